"""The elements that stand within a line of text."""

import re

from ngm_core.documents.markup.page.controls import field_text, is_command, picture_text
from ngm_core.documents.markup.page.mathml import formula_text
from ngm_core.documents.markup.page.tree import Element

_NOTE_CLASSES = {"footnote-ref", "footnote-reference", "footnoteref", "fn-ref", "noteref", "sdfootnoteanc"}
_NOTE_MARK = re.compile(r"\[?(\d{1,4}|[a-z]|[*†‡]+)\]?")
_LONGEST_MARK = 6  # characters


def replacement(element: Element, parent: Element, is_linked: bool) -> str | None:
    """The text that stands for an element whose children are not read in the usual way."""
    match element.tag.rpartition(":")[2]:
        case "input" | "select" | "textarea":
            return f" {field_text(element)} "
        case "img" | "svg":
            text = picture_text(element, is_linked)
            return f" {text} " if text else ""
        case "math":
            return f" {formula_text(element)} " if element.get("display") == "block" else formula_text(element)
        case "button" if parent.tag not in ("h2", "h3", "h4", "dt", "p") and is_command(element):
            return " "
        case "rt":
            return f"({element.text()})"
    if 0 < element.size <= _LONGEST_MARK and _is_note_mark(element) and (mark := _NOTE_MARK.fullmatch(element.text())):
        return f" [{mark[1]}]"
    return None


def with_fractions(children: list[Element | str]) -> list[Element | str]:
    """A raised 1, a slash and a lowered 2 are a half, and no power of the figure before them."""
    joined: list[Element | str] = []
    for child in children:
        joined.append(child)
        match joined[-3:]:
            case [Element(tag="sup") as above, "/" | "⁄", Element(tag="sub") as below]:
                joined[-3:] = [f" {above.text()}/{below.text()}"]
    return joined


def _is_note_mark(element: Element) -> bool:
    if element.tag not in ("a", "sup"):
        return False
    if element.get("role") == "doc-noteref" or element.get("epub:type") == "noteref":
        return True
    parts = list(element.walk())
    if any(not _NOTE_CLASSES.isdisjoint(each.classes) for each in parts):
        return True
    return any(each.tag == "sup" for each in parts) and any("#" in each.get("href") for each in parts)
