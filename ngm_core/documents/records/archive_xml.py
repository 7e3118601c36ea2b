"""The XML inside a zipped workbook. Entities are not expanded, and nothing is fetched."""

import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

Element = Any  # lxml has no type annotations


class Relation(NamedTuple):
    kind: str
    path: str


def parsed(archive: ZipFile, path: str) -> Element:
    """An empty element if the archive has no such member."""
    if path not in archive.NameToInfo:
        return etree.Element("missing")
    return etree.fromstring(archive.read(path), etree.XMLParser(resolve_entities=False, remove_comments=True))


def streamed(archive: ZipFile, path: str, *names: str) -> Iterator[tuple[str, Element]]:
    """The elements of those names, each once it is whole. It is emptied afterwards, so a large sheet is never held."""
    with archive.open(path) as stream:
        tags = [f"{{*}}{name}" for name in names]
        for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, remove_comments=True):
            yield local_name(element), element
            element.clear(keep_tail=True)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attributes(element: Element) -> dict[str, str]:
    """By their names without a namespace, which differs between versions of a format."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def relations_of(archive: ZipFile, path: str) -> dict[str, Relation]:
    """The parts that a part of an XLSX workbook refers to, by their ids."""
    folder, name = posixpath.split(path)
    members = {member.lower(): member for member in archive.namelist()}  # Excel ignores case
    found = {}
    for each in parsed(archive, posixpath.join(folder, "_rels", f"{name}.rels")).iterfind("{*}Relationship"):
        target = posixpath.join(folder, unquote(each.get("Target", "")).replace("\\", "/"))
        target = posixpath.normpath(target).lstrip("/")
        target = members.get(target.lower(), target)
        found[each.get("Id")] = Relation(posixpath.basename(each.get("Type", "")), target)
    return found


def related(archive: ZipFile, path: str, kind: str) -> list[str]:
    paths = (each.path for each in relations_of(archive, path).values() if each.kind == kind)
    return [each for each in dict.fromkeys(paths) if each in archive.NameToInfo]
