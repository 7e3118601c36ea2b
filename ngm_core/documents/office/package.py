"""The zip archive of XML parts that both Office and OpenDocument files are."""

import io
import posixpath
import re
import zipfile
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

type Element = etree._Element

_SCHEMAS = "http://schemas.openxmlformats.org"
W = f"{{{_SCHEMAS}/wordprocessingml/2006/main}}"
P = f"{{{_SCHEMAS}/presentationml/2006/main}}"
A = f"{{{_SCHEMAS}/drawingml/2006/main}}"
M = f"{{{_SCHEMAS}/officeDocument/2006/math}}"
R = f"{{{_SCHEMAS}/officeDocument/2006/relationships}}"
_ALTERNATIVES = f"{{{_SCHEMAS}/markup-compatibility/2006}}"
_STRICT_NAMESPACE = re.compile(rb"(?<=[\"'])http://purl\.oclc\.org/ooxml/(\w+)/")
_MOST_DIGITS = 12


class Relationship(NamedTuple):
    kind: str  # the last word of its type: "styles", "slide", "hyperlink"
    target: str  # a part's name, or an address outside the file


class Package:
    def __init__(self, data: bytes) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile as error:
            raise ValueError("it is not a zip archive") from error
        self._names = {name.replace("\\", "/").lower(): name for name in self._archive.namelist()}

    def has(self, name: str) -> bool:
        return name.lower() in self._names

    def read(self, name: str) -> bytes:
        if not self.has(name):
            raise ValueError(f"it lacks {name}")
        return self._archive.read(self._names[name.lower()])

    def xml(self, name: str) -> Element:
        data = self.read(name)
        # Files saved as "Strict Open XML" have the same elements under other namespaces.
        if b"purl.oclc.org" in data:
            data = _STRICT_NAMESPACE.sub(_SCHEMAS.encode() + rb"/\1/2006/", data)
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            root = etree.fromstring(data, parser)
        except etree.XMLSyntaxError as error:
            raise ValueError(f"{name} is damaged: {error.msg}") from error
        if root.getroottree().docinfo.doctype:
            etree.strip_elements(root, etree.Entity, with_tail=False)
        _keep_first_alternatives(root)
        return root

    def main_part(self) -> Part:
        main = Part(self, "", etree.Element("package")).first_related("officeDocument")
        if main is None:
            raise ValueError("it holds no Office document")
        return main


class Part:
    """One XML file of an Office package, with the parts and addresses that it refers to."""

    def __init__(self, package: Package, name: str, root: Element | None = None) -> None:
        self.package = package
        self.name = name
        self.root = package.xml(name) if root is None else root
        self.relationships: dict[str, Relationship] = {}
        folder, file_name = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file_name}.rels")
        for each in package.xml(listing) if package.has(listing) else ():
            target = each.get("Target", "")
            if each.get("TargetMode") != "External" and not target.startswith("#"):
                target = posixpath.normpath(posixpath.join(folder, unquote(target))).lstrip("/")
            self.relationships[each.get("Id", "")] = Relationship(each.get("Type", "").rpartition("/")[2], target)

    def target(self, relationship_id: str | None) -> str:
        found = self.relationships.get(relationship_id or "")
        return found.target if found else ""

    def first_target(self, kind: str) -> str:
        return next((each.target for each in self.relationships.values() if each.kind == kind), "")

    def first_related(self, kind: str) -> Part | None:
        name = self.first_target(kind)
        return Part(self.package, name) if self.package.has(name) else None


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def integer(text: str | None, default: int = 0) -> int:
    digits = (text or "").removeprefix("-")
    return int(text) if text and digits.isdecimal() and len(digits) <= _MOST_DIGITS else default


def attribute(element: Element | None, path: str, name: str, default: str = "") -> str:
    """Of the first element at `path` below `element`."""
    found = None if element is None else element.find(path)
    return default if found is None else found.get(name, default)


def is_true(text: str | None) -> bool:
    return text in ("1", "true", "on")


def _keep_first_alternatives(root: Element) -> None:
    """A text box or an equation is stored again, in an older form, for older programs."""
    alternatives = list(root.iter(f"{_ALTERNATIVES}AlternateContent"))
    for each in alternatives:
        del each[1:]
    if alternatives:
        etree.strip_tags(root, f"{_ALTERNATIVES}*")
