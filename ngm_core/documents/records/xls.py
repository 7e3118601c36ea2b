"""Excel's binary format, up to Excel 2003."""

import io
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import xlrd

from ngm_core.documents.number_formats import BUILT_IN_CODES, GENERAL
from ngm_core.documents.records.grid import GridCell
from ngm_core.documents.records.workbook import Area, Sheet, TextStyle, number_cell, text_cell, truth_cell

_RAISED, _LOWERED = 1, 2
_BOLD_WEIGHT = 600
_LOCAL_DATES = (14, 22)


def xls_sheets(data: bytes) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # many exporters lay the file out wrongly, and Excel opens it
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        is_encrypted = "encrypted" in str(error) or "EncryptedPackage".encode("utf-16-le") in data
        raise ValueError("it is encrypted" if is_encrypted else "it is not a spreadsheet, or is damaged") from None
    fonts = [
        TextStyle(
            font.weight >= _BOLD_WEIGHT, bool(font.struck_out), font.escapement == _RAISED, font.escapement == _LOWERED
        )
        for font in book.font_list
    ]
    styles = [(_code(book, style.format_key), _font(fonts, style.font_index)) for style in book.xf_list]
    for number in range(book.nsheets):
        source = book.sheet_by_index(number)
        sheet = Sheet(source.name, is_hidden=bool(source.visibility))
        for row in range(0 if sheet.is_hidden else source.nrows):
            for at, cell in enumerate(source.row(row)):
                if cell.ctype not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    code, style = styles[cell.xf_index] if cell.xf_index < len(styles) else (GENERAL, TextStyle())
                    changes = [
                        (start, _font(fonts, font)) for start, font in source.rich_text_runlist_map.get((row, at), [])
                    ]
                    sheet.put(row + 1, at, _cell(cell, code, style, changes, bool(book.datemode)))
        sheet.merged = [Area(top + 1, left, bottom, right - 1) for top, bottom, left, right in source.merged_cells]
        sheet.hidden_columns = {at for at, about in source.colinfo_map.items() if _is_hidden(about)}
        if ("_FilterDatabase".lower(), number) not in book.name_and_scope_map:  # which rows a filter hides is not told
            sheet.hidden_rows = {row + 1 for row, about in source.rowinfo_map.items() if _is_hidden(about)}
        book.unload_sheet(number)
        yield sheet


def _is_hidden(row_or_column: Any) -> bool:
    return bool(row_or_column.hidden) and not row_or_column.outline_level


def _font(fonts: list[TextStyle], number: int) -> TextStyle:
    return fonts[number] if number < len(fonts) else TextStyle()


def _code(book: Any, key: int) -> str:
    """For a code that the file does not spell out, xlrd gives the American one."""
    given = book.format_map[key].format_str if key in book.format_map else None
    if not given or key in _LOCAL_DATES or given == xlrd.formatting.std_format_strings.get(key):
        return BUILT_IN_CODES.get(key, GENERAL)
    return given


def _cell(
    cell: Any, code: str, style: TextStyle, changes: list[tuple[int, TextStyle]], from_1904: bool
) -> GridCell | None:
    """`changes` says where in the text each further style begins."""
    if cell.ctype == xlrd.XL_CELL_TEXT:
        edges = pairwise([(0, style), *changes, (len(cell.value), style)])
        return text_cell((cell.value[start:end], each) for (start, each), (end, _) in edges)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return truth_cell(bool(cell.value), style)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return text_cell([(xlrd.error_text_from_code.get(cell.value, "#N/A"), style)])
    return number_cell(cell.value, code, style, from_1904)
