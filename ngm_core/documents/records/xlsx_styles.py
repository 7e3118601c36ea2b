"""The styles and the strings that the cells of an XLSX workbook refer to."""

from typing import NamedTuple

import regex

from ngm_core.documents.number_formats import BUILT_IN_CODES, GENERAL
from ngm_core.documents.office.package import Element, is_true, local_name
from ngm_core.documents.records.workbook import TextStyle

Runs = list[tuple[str, TextStyle | None]]  # a run without a style has its cell's
_ESCAPE = regex.compile(r"_x([0-9A-Fa-f]{4})_")


class CellStyle(NamedTuple):
    code: str = GENERAL
    font: TextStyle = TextStyle()


def cell_styles(styles: Element) -> dict[str, CellStyle]:
    """By the number that a cell gives."""
    given = {int(each.get("numFmtId")): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = BUILT_IN_CODES | given
    fonts = dict(enumerate(map(_font, styles.iterfind("{*}fonts//{*}font"))))
    return {
        str(number): CellStyle(
            code=codes.get(int(style.get("numFmtId", 0)), GENERAL),
            font=fonts.get(int(style.get("fontId", 0)), TextStyle()),
        )
        for number, style in enumerate(styles.iterfind("{*}cellXfs//{*}xf"))
    }


def runs_of(string: Element) -> Runs:
    """Without the guides to pronunciation that Japanese text carries."""
    runs: Runs = []
    for child in string:
        name = local_name(child)
        if name == "t":
            runs.append((unescaped(child.text or ""), None))
        elif name == "r":
            font = child.find("{*}rPr")
            runs.append((unescaped(child.findtext("{*}t") or ""), None if font is None else _font(font)))
    return runs


def unescaped(text: str) -> str:
    """A character that XML cannot hold is written as _x000D_."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _font(font: Element) -> TextStyle:
    given = {local_name(each): each.get("val", "true") for each in font}
    return TextStyle(
        is_bold=is_true(given.get("b")),
        is_struck=is_true(given.get("strike")),
        is_raised=given.get("vertAlign") == "superscript",
        is_lowered=given.get("vertAlign") == "subscript",
    )
