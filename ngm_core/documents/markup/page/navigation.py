"""What only leads elsewhere: menus, breadcrumbs, "Previous" and "Next", tables of contents and generated indexes."""

import re
from collections.abc import Callable

from ngm_core.documents.markup.page.tree import BLOCK_TAGS, HEADINGS, Element

_ROLES = {"navigation", "menu", "menubar", "search", "doc-toc", "doc-index", "doc-pagelist"}
_GENERATED_CLASSES = {  # by DocBook, Sphinx, Texinfo and MediaWiki
    *("navheader", "navfooter", "indexdiv", "indexdiv-quicklinks", "list-of-tables", "list-of-figures"),
    *("list-of-examples", "sphinxsidebar", "indextable", "genindex-jumpbox", "modindex-jumpbox", "printindex"),
    *("nav-panel", "navbox", "catlinks"),
}
_MENU_WORDS = {
    *("menu", "nav", "navbar", "navigation", "pager", "pagination", "sharing", "share", "sidebar", "sidenav"),
    *("social", "subnav", "toc", "toctree", "topbar", "topnav"),
}
_WRAPPER_WORDS = {"has", "with", "no", "layout", "wrap"}  # "has-sidebar" is not the sidebar
_STEP = (
    r"prev(?:ious)?|next|up|home|top|back|contents|index|toc|(?:back|return|go) to (?:the )?top|skip to [\w ]{1,30}"
    r"|skip navigation|jump to (?:navigation|search|content)|edit (?:this page(?: on \w+)?|on github)"
    r"|zurück|weiter|nach oben|précédent|suivant|anterior|siguiente"
)
_STEP_LINK = re.compile(rf"\W*(?:{_STEP})(?: (?:page|chapter|section|post|topic))?\W*", re.IGNORECASE)
_STEP_LABEL = re.compile(r"\b(?:prev(?:ious)?|next|up)\s*:", re.IGNORECASE)
_SHARE_LINK = re.compile(r"/sharer\b|/intent/(?:tweet|post)|/shareArticle|/share-offsite|/pin/create")
_SHARE_LABEL = re.compile(r"\W*(?:(?:share|follow)\b(?: (?:this|us|on|it|page|post|article))*\W*)?", re.IGNORECASE)
_CONTENTS_TITLE = re.compile(r"(?:table of )?contents:?|on this page:?|in this article:?|[a-z_]|symbols", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[^\W\d]{2}[.!]$")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SHORT = 400  # characters
_LINK_SHARE_OF_A_MENU = 0.6
_FEWEST_CONTENTS_ENTRIES = 3


def is_navigation(element: Element) -> bool:
    if element.tag in ("nav", "search") or element.get("role") in _ROLES:
        # One that was left open holds the page's text.
        return is_mostly_links(element) or element.size - element.linked_size < _SHORT or not _holds_prose(element)
    if not _GENERATED_CLASSES.isdisjoint(element.classes):
        return True
    if element.tag == "a":
        return bool(_SHARE_LINK.search(element.get("href"))) or _is_skip_link(element)
    if element.tag not in BLOCK_TAGS or element.tag in HEADINGS or element.tag in ("td", "th", "tr", "li", "dt", "dd"):
        return False
    if element.attributes and (_is_share_bar(element) or (element.linked_size and _is_named_menu(element))):
        return True
    return is_table_of_contents(element) or (element.size < _SHORT and _is_step_bar(element))


def drop_navigation(parent: Element, is_unwanted: Callable[[Element], bool] = is_navigation) -> None:
    """For a text that has no site around it."""
    kept: list[Element | str] = []
    for child in parent.children:
        if isinstance(child, str):
            kept.append(child)
        elif is_unwanted(child) and not is_introduced(child, kept):
            drop_contents_title(kept)
        else:
            drop_navigation(child, is_unwanted)
            kept.append(child)
    parent.children = kept


def is_mostly_links(element: Element) -> bool:
    return element.linked_size > _LINK_SHARE_OF_A_MENU * element.size


def is_table_of_contents(element: Element) -> bool:
    """A list of nothing but links to places on the same page."""
    if element.tag not in ("ul", "ol", "dl") or not is_mostly_links(element):
        return False
    targets = [each.get("href") for each in element.walk() if each.is_link()]
    is_inward = len(targets) >= _FEWEST_CONTENTS_ENTRIES and all(re.match("#[^/!]", target) for target in targets)
    return is_inward and not _WORD.search(_unlinked_text(element))


def drop_contents_title(siblings: list[Element | str]) -> None:
    """From the end of what stands before a table of contents, or before one letter's part of an index."""
    last = _last_element(siblings)
    if last and last.tag in BLOCK_TAGS and last.size < _SHORT and _CONTENTS_TITLE.fullmatch(last.text()):
        last.children, last.size = [], 0


def is_introduced(element: Element, siblings: list[Element | str]) -> bool:
    """A list of links is content after a sentence such as "These calls are affected:"."""
    last = _last_element(siblings) if element.tag in ("ul", "ol") else None
    lead = last.text() if last and last.tag == "p" else ""
    return lead.endswith(":") and not _CONTENTS_TITLE.fullmatch(lead)


def _last_element(siblings: list[Element | str]) -> Element | None:
    return next((each for each in siblings[:-3:-1] if not isinstance(each, str)), None)


def is_trail(element: Element) -> bool:
    """Breadcrumbs that are not marked as such: "Home > Boats > Fees"."""
    if not element.linked_size or element.size > _SHORT or element.tag not in ("p", "div"):
        return False
    steps = re.split(r"\s*[>»›→/]\s*", _unlinked_text(element).strip())
    is_separated = len(steps) > 1 and not any(steps[1:-1]) and (not steps[0] or steps[0].endswith(":"))
    return is_separated and not any(each.tag in BLOCK_TAGS for each in element.elements())


def _is_skip_link(link: Element) -> bool:
    return link.get("href").startswith("#") and link.text().lower().startswith(("skip to", "skip nav"))


def _is_named_menu(element: Element) -> bool:
    words = element.name_words()
    if element.tag == "section" and not element.classes:  # its id is made from its heading
        return False
    if words & {"breadcrumb", "breadcrumbs"} and element.size < _SHORT and not _holds_prose(element):
        return True
    if words & _WRAPPER_WORDS or not words & _MENU_WORDS:
        return False
    return is_mostly_links(element) and not _holds_prose(element)


def _is_share_bar(element: Element) -> bool:
    if element.size > _SHORT or not element.name_words() & {"share", "sharing", "social"}:
        return False
    controls = [each for each in element.walk() if each.is_link() or each.tag == "button"]
    label = element.text(" ")
    for control in controls:
        label = label.replace(control.text(" "), "", 1)
    return bool(controls) and bool(_SHARE_LABEL.fullmatch(label))


def _holds_prose(element: Element) -> bool:
    paragraphs = (each for each in element.walk() if each.tag in ("p", "td", "dd") and not is_mostly_links(each))
    return any(_SENTENCE_END.search(each.text()) for each in paragraphs)


def _is_step_bar(element: Element) -> bool:
    """Links to the pages before and after. A table of them also gives those pages' names."""
    links = [each for each in element.walk() if each.is_link()]
    steps = [link for link in links if _is_step(link)]
    if not links or any(each.tag in HEADINGS for each in element.walk()):
        return False
    unlinked = _unlinked_text(element)
    if element.tag == "table":
        rows = [each for each in element.walk() if each.tag == "tr"]
        return len({link.text() or id(link) for link in steps}) > 1 and len(rows) <= 3 and not _holds_prose(element)
    if _WORD.search(_STEP_LABEL.sub("", unlinked)):
        return False
    return 2 * len(steps) > len(links) or bool(_STEP_LABEL.search(unlinked))


def _is_step(link: Element) -> bool:
    if link.get("rel") in ("prev", "next", "up"):
        return True
    return bool(_STEP_LINK.fullmatch(link.text() or " ".join(image.get("alt") for image in link.elements())))


def _unlinked_text(element: Element) -> str:
    if element.is_link():
        return " "
    return "".join([child if isinstance(child, str) else _unlinked_text(child) for child in element.children])
