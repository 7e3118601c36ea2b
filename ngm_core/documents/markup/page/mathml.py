"""A page's MathML formula on one line."""

from typing import Any

from ngm_core.documents.markup.page.tree import Element

_ATTRIBUTES = ("open", "close", "linethickness")


def formula_text(formula: Element) -> str:
    from ngm_core.documents.office.equations import linear  # few pages need it, or lxml

    return linear(_as_xml(formula))


def _as_xml(element: Element) -> Any:
    from lxml import etree

    name = element.tag.rpartition(":")[2]
    kept = {key: _printable(element.get(key)) for key in _ATTRIBUTES if key in element.attributes}
    copy = etree.Element(name if name.isascii() and name.isalpha() else "annotation", kept)
    copy.extend(map(_as_xml, element.elements()))
    copy.text = None if len(copy) else _printable(element.text())
    return copy


def _printable(text: str) -> str:
    """XML cannot hold control characters."""
    return "".join(character for character in text if " " <= character < "\ufffe" or character > "\uffff")
