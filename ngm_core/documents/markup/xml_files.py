"""An XML data file as labelled values."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ngm_core.documents.blocks import Block, Converted, superscript
from ngm_core.documents.tables import labelled_line
from ngm_core.text.decoding import decode

_SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"
_LONGEST_RECORD = 800  # characters; a longer one is told part by part
_LONGEST_CONTEXT = 200
_INLINE_TAGS = {"b", "i", "u", "em", "strong", "span", "sub", "emphasis", "italic", "bold"}

Pairs = list[tuple[str, str]]


def read_xml(data: bytes) -> Converted:
    from lxml.etree import XMLSyntaxError

    try:
        root = parse_xml(data)
    except XMLSyntaxError as error:
        raise ValueError(f"it is not well-formed XML: {error.msg}") from None
    return Converted(list(_blocks(root, "")))


def parse_xml(data: bytes, recover: bool = False) -> Any:
    """Entities are not expanded, and nothing is fetched."""
    from lxml import etree

    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        recover=recover,
    )
    return etree.fromstring(decode(data, is_html=True).lstrip().encode(), parser)


def _blocks(element: Any, above: str) -> Iterator[Block]:
    """A row for each record. The records within one are told what it is, such as an order's lines its number."""
    name = _name(element.tag)
    if _is_value(element):
        if pairs := _pairs(element, name):
            yield Block("paragraph" if _size(pairs) > _LONGEST_RECORD else "row", labelled_line(pairs), context=above)
        return
    children = _children(element)
    counts = Counter(child.tag for child in children)
    parts = [(child, _as_field(child, is_repeated=counts[child.tag] > 1)) for child in children]
    fields = _attributes(element)
    single_fields = [pair for child, found in parts if found and counts[child.tag] == 1 for pair in found]
    opening = _opening_fields(fields + single_fields)
    own = f"{name} ({opening})" if opening else name
    within = f"{above} > {own}" if above and len(above) + len(own) < _LONGEST_CONTEXT else own
    context, size = above, 0
    for child, found in parts:
        if fields and (found is None or size > _LONGEST_RECORD):
            yield Block("row", f"{name} — {labelled_line(fields)}", context=context)
            fields, context, size = [], within, 0
        if found is None:
            yield from _blocks(child, within)
        else:
            fields += found
            size += _size(found)
    if fields:
        yield Block("row", f"{name} — {labelled_line(fields)}", context=context)


def _size(pairs: Pairs) -> int:
    return sum(len(label) + len(value) for label, value in pairs)


def _as_field(child: Any, is_repeated: bool) -> Pairs | None:
    """None for what is a record of its own, or is too long to stand among others."""
    name = _name(child.tag)
    if _is_value(child):
        pairs = None if is_repeated and child.attrib else _pairs(child, name)
    elif not is_repeated and all(_is_value(each) and not each.attrib for each in _children(child)):
        inner = [*_attributes(child), *(pair for each in _children(child) for pair in _pairs(each, _name(each.tag)))]
        pairs = [(f"{name} {label}", value) for label, value in inner]
    else:
        return None
    is_short = pairs is not None and _size(pairs) <= _LONGEST_RECORD
    return pairs if is_short and not (is_repeated and len(child.text or "") > _LONGEST_CONTEXT) else None


def _opening_fields(fields: Pairs) -> str:
    """Whole ones only: a value that is cut short is a false one."""
    return labelled_line(pair for pair in fields[:3] if len(pair[1]) < _LONGEST_CONTEXT // 4)


def _pairs(value: Any, name: str) -> Pairs:
    text = " ".join(_text(value).split())
    return [(name, text)] * bool(text) + [(f"{name} {label}", each) for label, each in _attributes(value)]


def _text(element: Any) -> str:
    pieces = [element.text or ""]
    for child in element:
        if not isinstance(child.tag, str):  # an entity
            pieces.append(child.text)
        elif _name(child.tag) == "sup":
            pieces.append(superscript(_text(child)))
        else:
            pieces.append(_text(child) if _name(child.tag) in _INLINE_TAGS else f" {_text(child)} ")
        pieces.append(child.tail or "")
    return "".join(pieces)


def _attributes(element: Any) -> Pairs:
    held = [(key, value) for key, value in element.items() if value.strip() and not key.startswith(_SCHEMA_INSTANCE)]
    return [(_name(key), " ".join(value.split())) for key, value in held]


def _is_value(element: Any) -> bool:
    """It holds no elements, or running text among them."""
    texts = [element.text, *(child.tail for child in element)]
    return not _children(element) or any(text and text.strip() for text in texts)


def _children(element: Any) -> list[Any]:
    return [child for child in element if isinstance(child.tag, str)]


def _name(tag: str) -> str:
    return tag.rpartition("}")[2]
