"""Takes out of a tree what a reader neither sees nor can open, and turns styles into the tags that mean the same."""

import re

from ngm_core.documents.markup.page.styles import Style, StyleSheet
from ngm_core.documents.markup.page.tree import BLOCK_TAGS, HEADINGS, Element, Page

_STRUCK = {"del", "s", "strike"}
_KEEP_THEIR_PLACE = {"td", "th", "tr", "li"}  # the cells and the numbers after them must not shift
_FOR_SCREEN_READERS = {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"}
_DECORATIONS = {
    *(
        "katex-html",
        "mathjax",
        "mathjax_preview",
        "mathjax_display",
        "mathjax_chtml",
        "mathjax_svg",
    ),  # a formula's second form
    *("headerlink", "hash-link", "viewcode-link", "mw-editsection", "mw-cite-backlink", "footnote-backref"),
    *("material-icons", "material-symbols-outlined", "linenos", "lineno", "lnt"),
}
_PERMALINK_SIGNS = {"¶", "#", "§", "🔗", "⚓", "↩", "↩︎", "↑"}
_PANEL_WORDS = {
    "accordion",
    "answer",
    "collapse",
    "collapsible",
    "faq",
    "pane",
    "panel",
    "spoiler",
    "tab",
    "tabcontent",
}
_CONTROL_WORDS = {"accordion", "collapsible", "expander", "question", "toggle", "toggler", "trigger"}
_NAMING_ATTRIBUTE = re.compile(r"aria-controls|popovertarget|onclick|data-.*(?:target|tab|toggle|open|panel|modal).*")
_IDENTIFIER = re.compile(r"[\w-]+")
_BOLD_WEIGHTS = {"bold", "bolder", "600", "700", "800", "900"}
_WHOLE_PAGE_SHARE = 0.8


def keep_visible(page: Page) -> None:
    page.body.measure()
    sight = _Sight(page)
    sight.prune(page.body, in_cell=False)
    _label_tab_panels(page.body)
    page.body.measure()


class _Sight:
    def __init__(self, page: Page) -> None:
        self._sheet = StyleSheet(page.style_sheet)
        self._page_size = page.body.size
        self._opened = {name for element in page.body.walk() if element.attributes for name in _targets(element)}

    def prune(self, parent: Element, in_cell: bool, is_row_of_boxes: bool = False) -> None:
        kept: list[Element | str] = []
        before: Element | None = None
        for child in parent.children:
            if isinstance(child, str):
                kept.append(child)
                continue
            style = self._sheet.style_of(child)
            is_hidden = _is_hidden(child, style, in_cell) and not self._can_be_seen(child, before)
            before = child
            if is_hidden and style.get("visibility") != "hidden":
                continue
            if is_hidden or child.tag in _STRUCK or "line-through" in style.get("text-decoration", ""):
                kept.append(_emptied(child))
            elif _is_decoration(child):
                kept.append(Element("span", {"id": child.get("id") or child.get("name")}, []))  # links may lead to it
            else:
                self.prune(child, in_cell or child.tag == "td", style.get("display", "").endswith(("flex", "grid")))
                if style:
                    _apply(style, child)
                kept += [" ", child, " "] if is_row_of_boxes else [child]
        parent.children = kept

    def _can_be_seen(self, hidden: Element, before: Element | None) -> bool:
        """Whether a control opens it, or it is the page itself, which a script shows once it has loaded."""
        if hidden.get("id") in self._opened or hidden.get("hidden") == "until-found":
            return True
        if hidden.get("role") in ("tabpanel", "region") or hidden.name_words() & _PANEL_WORDS:
            return True
        if hidden.size > _WHOLE_PAGE_SHARE * self._page_size and any(each.tag in HEADINGS for each in hidden.walk()):
            return True
        return before is not None and any(map(_opens_what_follows, [before, *before.elements()]))


def _targets(control: Element) -> list[str]:
    """The ids that it may open."""
    names = [control.get("href")[1:]] if control.get("href").startswith("#") else []
    for attribute, value in control.attributes.items():
        if value and _NAMING_ATTRIBUTE.fullmatch(attribute):
            names += [value, *_IDENTIFIER.findall(value)]
    return [name for name in names if name]


def _opens_what_follows(control: Element) -> bool:
    if "aria-controls" in control.attributes:
        return False
    if "aria-expanded" in control.attributes or "onclick" in control.attributes:
        return True
    return bool(control.name_words() & _CONTROL_WORDS) or (control.tag == "button" and control.text().endswith("?"))


def _is_hidden(element: Element, style: Style, in_cell: bool) -> bool:
    if "hidden" in element.attributes or style.get("display") == "none" or style.get("visibility") == "hidden":
        return True
    if element.tag == "noscript" or (element.tag == "dialog" and "open" not in element.attributes):
        return True
    # In a cell, such text says what the tick or the cross beside it shows.
    return not in_cell and not _FOR_SCREEN_READERS.isdisjoint(element.classes)


def _is_decoration(element: Element) -> bool:
    if element.tag == "a" and element.size > len("[source]"):  # some themes make a heading its own permalink
        return False
    if "#" in element.get("href") and element.text() in _PERMALINK_SIGNS:
        return True
    if element.tag.startswith("mjx-"):
        return element.tag == "mjx-math"  # the drawn form, beside the MathML
    return not _DECORATIONS.isdisjoint(element.classes)


def _emptied(element: Element) -> Element | str:
    if element.tag not in _KEEP_THEIR_PLACE:
        return Element("div", {}, []) if element.tag in BLOCK_TAGS else ""
    element.children = [_emptied(cell) for cell in element.elements()] if element.tag == "tr" else []
    return element


def _apply(style: Style, element: Element) -> None:
    if style.get("font-weight") in _BOLD_WEIGHTS:
        element.attributes = {**element.attributes, "data-bold": ""}
    if element.tag in ("span", "font"):
        if style.get("vertical-align") in ("super", "sub"):
            element.tag = "sup" if style["vertical-align"] == "super" else "sub"
        elif style.get("display") == "block":
            element.tag = "div"
        elif style.get("mso-list") == "ignore":  # the number that Word writes before a list's item
            element.children = [*element.children, " "]
    elif element.tag in ("div", "p") and style.get("white-space", "").startswith("pre"):
        element.children = [piece for child in element.children for piece in _with_line_breaks(child)]


def _with_line_breaks(child: Element | str) -> list[Element | str]:
    if not isinstance(child, str):
        return [child]
    return [piece for line in child.split("\n") for piece in (Element("br", {}, []), line)][1:]


def _label_tab_panels(body: Element) -> None:
    """A tab's name moves into its panel: "Monthly", "Yearly", "$9", "$90" in a row would not say which is which."""
    by_id = {element.get("id"): element for element in body.walk() if element.get("id")}
    named_by = {each.get("aria-labelledby"): each for each in by_id.values() if each.get("role") == "tabpanel"}
    labelled: set[Element] = set()
    for tab in [element for element in body.walk() if element.attributes and _is_tab(element)]:
        panels = [by_id[name] for name in _targets(tab) if name in by_id]
        panel = panels[0] if panels else named_by.get(tab.get("id") or "#")
        if panel and panel not in labelled and not any(each is panel or each.tag in HEADINGS for each in tab.walk()):
            labelled.add(panel)
            label = Element("summary", {}, [tab.text(" ")])
            panel.children, tab.children = [Element("details", {}, [label, *panel.children])], []


def _is_tab(element: Element) -> bool:
    kind = element.get("role") or element.get("data-toggle") or element.get("data-bs-toggle")
    return kind in ("tab", "pill") or "tablinks" in element.classes
