"""The XML inside a zipped workbook, whose sheets may be too large to hold as trees."""

import io
from collections.abc import Iterator

from lxml import etree

from ngm_core.documents.office.package import Element, Package, Part, local_name


def parsed(package: Package, path: str) -> Element:
    """An empty element if there is no such part."""
    return package.xml(path) if package.has(path) else etree.Element("missing")


def streamed(package: Package, path: str, *names: str) -> Iterator[tuple[str, Element]]:
    """The elements of those names, each once it is whole. It is emptied afterwards."""
    stream, tags = io.BytesIO(package.read(path)), [f"{{*}}{name}" for name in names]
    for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True):
        yield local_name(element), element
        element.clear(keep_tail=True)


def attributes(element: Element) -> dict[str, str]:
    """By their names without a namespace, which differs between versions of a format."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def related(package: Package, path: str, kind: str) -> list[str]:
    """The parts of one kind that a part refers to. It is not itself parsed."""
    relationships = Part(package, path, etree.Element("unread")).relationships.values()
    return list(dict.fromkeys(each.target for each in relationships if each.kind == kind and package.has(each.target)))
