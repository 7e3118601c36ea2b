"""Notes, warnings and other boxes, whose titles speak only for what is inside them."""

import re

from ngm_core.documents.markup.page.tree import HEADINGS, Element

_BOX_CLASSES = {
    *("admonition", "admonitionblock", "alert", "attention", "callout", "caution", "danger", "hint", "important"),
    *("info", "markdown-alert", "note", "notice", "seealso", "sidebar", "theme-admonition", "tip", "warning"),
}
_BOX_TAGS = {"aside", "blockquote"}
_TITLE_WORDS = {"title", "heading", "header", "label"}
_USUAL_TITLE = re.compile(r"(?:note|tip|hint|warning|caution|important|danger|attention|info):?", re.I)
_LONGEST_TITLE = 200  # characters


def box_title(element: Element) -> Element | None:
    """Where the element is a box that opens with a title."""
    if element.tag in ("details", "fieldset"):
        title = _opening(element)
        is_plain = title is not None and not any(each.tag in HEADINGS for each in title.walk())
        return title if title and is_plain and title.tag in ("summary", "legend") else None
    is_box = element.tag in _BOX_TAGS or element.get("role") == "note" or not _BOX_CLASSES.isdisjoint(element.classes)
    title = _opening(element) if is_box or element.tag == "div" else None
    while title is not None:
        if title.size <= _LONGEST_TITLE and title.size < element.size and _is_title(title, is_box):
            is_only_heading = not any(each.tag in HEADINGS and each is not title for each in element.walk())
            return title if is_only_heading or title.tag not in HEADINGS else None
        title = _opening(title) if is_box else None
    return None


def table_title(element: Element) -> str:
    """A title that stands before a table, in a wrapper with it, rather than in its <caption>."""
    if element.tag == "figure":
        return " ".join(each.text() for each in element.elements() if each.tag == "figcaption")
    title = _opening(element) if "table" in element.classes else None
    return title.text() if title and "title" in title.classes else ""


def _opening(element: Element) -> Element | None:
    """The child that its text begins in."""
    for child in element.children:
        if isinstance(child, str):
            if child.strip():
                return None
        elif child.size:
            return child
    return None


def _is_title(element: Element, is_in_box: bool) -> bool:
    if element.tag in ("h1", "table", "tbody", "tr"):
        return False
    is_usual = bool(_USUAL_TITLE.fullmatch(element.text()))
    if not is_in_box:
        return is_usual and element.tag in HEADINGS
    return is_usual or element.tag in HEADINGS or bool(element.name_words() & _TITLE_WORDS)
