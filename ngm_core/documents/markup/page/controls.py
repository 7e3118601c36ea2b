"""What a form's fields, a button or a picture show, as words."""

import re

from ngm_core.documents.markup.page.tree import Element

_SHOW_NO_VALUE = {"hidden", "password", "submit", "reset", "button", "image", "file"}
_COMMAND = re.compile(
    r"\W*(?:(?:copy|share|tweet|print|close|toggle|subscribe|search|menu|submit|send|dismiss|(?:sign|log) ?(?:in|up))"
    r"\b[^?]{0,25}|(?:show|read|load) (?:more|less)\W*|)",
    re.IGNORECASE,
)
_NO_DESCRIPTION = re.compile(
    r"\S+\.(?:png|jpe?g|gif|svg|webp)|image|img|icon|picture|photo|screenshot|alt(?: text)?|.*\blogo|\[\w+\]",
    re.IGNORECASE,
)
_FEWEST_WORDS_OF_LINKED_PICTURE = 4  # fewer name a badge or a button


def field_text(field: Element) -> str:
    if field.tag == "textarea":
        return field.raw_text()
    if field.tag == "select":
        options = [each for each in field.walk() if each.tag == "option"]
        chosen = [option for option in options if "selected" in option.attributes]
        if not chosen and "multiple" not in field.attributes:
            chosen = options[:1]
        return ", ".join(option.text() or option.get("label") for option in chosen)
    kind = field.get("type").lower()
    if kind in ("checkbox", "radio"):
        if field.name_words() & {"toggle", "toggler", "tabbed"} or field.get("id").startswith("__"):
            return ""  # it drives a style sheet, and is not shown
        return "[x]" if "checked" in field.attributes else "[ ]"
    return "" if kind in _SHOW_NO_VALUE else field.get("value")


def is_command(button: Element) -> bool:
    """Such as "Copy" or "Share", as opposed to the name of a panel that it opens."""
    if button.get("type") in ("submit", "reset") or "copy" in button.name_words():
        return True
    words = button.name_words()
    is_opener = "aria-expanded" in button.attributes or bool(words & {"accordion", "collapsible", "question"})
    opens_panel = is_opener and not words & {"menu", "nav", "navbar"}
    return not opens_panel and bool(_COMMAND.fullmatch(button.text()))


def picture_text(picture: Element, is_linked: bool) -> str:
    if picture.tag == "svg":
        return "; ".join(filter(None, (each.text(" ") for each in picture.walk() if each.tag == "text")))
    description = picture.get("alt").strip()
    if is_linked and len(description.split()) < _FEWEST_WORDS_OF_LINKED_PICTURE:
        return ""
    return "" if _NO_DESCRIPTION.fullmatch(description) else description
