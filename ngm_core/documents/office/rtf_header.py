"""The tables at the start of an RTF file: fonts, which say how its bytes are encoded, colours and styles."""

import codecs
from typing import NamedTuple

from lxml import etree

from ngm_core.documents.office.package import Element, W
from ngm_core.documents.office.rtf_syntax import Control, Group
from ngm_core.documents.office.symbols import is_symbol_font

_CODE_PAGES = {0: 1252, 2: 1252, 77: 10000, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
_CODE_PAGES |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850}
_DOCUMENT_CODE_PAGES = {"mac": 10000, "pc": 437, "pca": 850}


class Font(NamedTuple):
    name: str
    encoding: str


class Header:
    def __init__(self, document: Group) -> None:
        self.controls = document.controls()
        usual_page = next((page for name, page in _DOCUMENT_CODE_PAGES.items() if name in self.controls), None)
        self.encoding = _encoding(self.controls.get("ansicpg") or usual_page, "cp1252")
        self.colours = _colours(document)
        self.styles = _styles(document, self.encoding)
        self._fonts = _fonts(document, self.encoding)

    def font(self, number: int | None) -> Font:
        return self._fonts.get(self.controls.get("deff") if number is None else number) or Font("", self.encoding)


def word_element(parent: Element, name: str, value: object = None) -> Element:
    return etree.SubElement(parent, W + name, {} if value is None else {f"{W}val": str(value)})


def _styles(document: Group, encoding: str) -> Element:
    """Only their names and levels: the text repeats its styles' formatting."""
    root = etree.Element(f"{W}styles")
    for entry in (entry for sheet in document.find("stylesheet") for entry in sheet.groups()):
        controls = entry.controls()
        if entry.is_optional or "s" not in controls:
            continue
        style = word_element(root, "style")
        style.set(f"{W}styleId", str(controls["s"]))
        word_element(style, "name", entry.text(encoding).strip(" ;").partition(",")[0])
        word_element(style, "basedOn", controls.get("sbasedon", ""))
        if "outlinelevel" in controls:
            word_element(word_element(style, "pPr"), "outlineLvl", controls["outlinelevel"])
    return root


def _colours(document: Group) -> dict[int, str]:
    colours: dict[int, str] = {}
    number = 0
    for item in (item for table in document.find("colortbl") for item in table.items):
        if isinstance(item, bytes):
            number += item.count(b";")
        elif isinstance(item, Control) and item.name in ("red", "green", "blue"):
            colours[number] = f"{colours.get(number, '')[:4]}{item.number or 0:02x}"
    return colours


def _fonts(document: Group, usual_encoding: str) -> dict[int | None, Font]:
    """Each has a group of its own in the table, or they follow one another."""
    found: dict[int | None, Font] = {}
    for table in document.find("fonttbl"):
        entries = [each for each in table.groups() if not each.is_optional]
        number = None
        for item in [*table.items, *(item for entry in entries for item in entry.items)]:
            font = found.get(number, Font("", usual_encoding))
            if isinstance(item, bytes) and not font.name:
                found[number] = font._replace(name=item.decode("latin-1").strip(" ;"))
            elif isinstance(item, Control) and item.name == "f":
                number = item.number
            elif isinstance(item, Control) and item.name in ("fcharset", "cpg") and item.number is not None:
                page = item.number if item.name == "cpg" else _CODE_PAGES.get(item.number)
                found[number] = font._replace(encoding=_encoding(page, usual_encoding))
    return {n: font._replace(encoding="latin-1") if is_symbol_font(font.name) else font for n, font in found.items()}


def _encoding(code_page: int | None, fallback: str) -> str:
    try:
        return codecs.lookup("mac-roman" if code_page == 10000 else f"cp{code_page}").name
    except LookupError:
        return fallback
