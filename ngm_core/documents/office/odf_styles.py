"""What OpenDocument's styles, with all that they inherit, say about text, cells and slides."""

import re
from collections.abc import Iterable

from ngm_core.documents.office.lines import Look, Position
from ngm_core.documents.office.package import Element, local_name

_ODF = "urn:oasis:names:tc:opendocument:xmlns"
OFFICE = f"{{{_ODF}:office:1.0}}"
STYLE = f"{{{_ODF}:style:1.0}}"
TEXT = f"{{{_ODF}:text:1.0}}"
TABLE = f"{{{_ODF}:table:1.0}}"
DRAW = f"{{{_ODF}:drawing:1.0}}"
HREF = "{http://www.w3.org/1999/xlink}href"
XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
_LONGEST_INHERITANCE = 30
_BOLD = {"bold", "600", "700", "800", "900"}
_LOWERED = re.compile(r"sub|-")
_RAISED = re.compile(r"super|0*[1-9]")
_SAID_OF_THE_STYLE = ("default-outline-level", "list-style-name", "data-style-name", "master-page-name")


def settings_of(element: Element) -> dict[str, str]:
    """Its attributes, without their namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}


class Styles:
    def __init__(self, sheets: Iterable[Element]) -> None:
        """Of two styles of one name, the later counts."""
        self.others: dict[tuple[str, str], Element] = {}  # list styles and the like, by tag and name
        self._styles: dict[tuple[str, str], Element] = {}
        self._resolved: dict[tuple[str, str], dict[str, str]] = {}
        for style in (style for sheet in sheets for style in sheet):
            name = style.get(f"{STYLE}name", "")
            if style.tag == f"{STYLE}style":
                self._styles[style.get(f"{STYLE}family", ""), name] = style
            else:
                self.others[local_name(style), name] = style

    def properties(self, family: str, name: str) -> dict[str, str]:
        """With "role" for a style that is, or is based on, the one for titles or for captions."""
        if (family, name) not in self._resolved:
            self._resolved[family, name] = self._resolve(family, name)
        return self._resolved[family, name]

    def look(self, family: str, name: str, outer: Look) -> Look:
        properties, look = self.properties(family, name), outer
        if "font-weight" in properties:
            look = look._replace(is_bold=properties["font-weight"] in _BOLD)
        if strike := properties.get("text-line-through-style") or properties.get("text-line-through-type"):
            look = look._replace(is_struck=strike != "none")
        if "display" in properties:
            look = look._replace(is_hidden=properties["display"] == "none")
        if "text-position" in properties:
            look = look._replace(position=_position(properties["text-position"]))
        if font := properties.get("font-name") or properties.get("font-family"):
            look = look._replace(font=font.strip("'").removesuffix("1"))  # a font's second declaration is numbered
        return look

    def _resolve(self, family: str, name: str) -> dict[str, str]:
        properties: dict[str, str] = {}
        for _ in range(_LONGEST_INHERITANCE):
            if name in ("Title", "Subtitle", "Caption"):
                properties.setdefault("role", name.lower())
            style = self._styles.get((family, name))
            if style is None:
                break
            own = settings_of(style)
            inner = {key: value for child in style for key, value in settings_of(child).items()}
            properties = inner | {key: own[key] for key in _SAID_OF_THE_STYLE if key in own} | properties
            name = own.get("parent-style-name", "")
        return properties


def _position(setting: str) -> Position:
    if _LOWERED.match(setting):
        return "subscript"
    return "superscript" if _RAISED.match(setting) else "baseline"
