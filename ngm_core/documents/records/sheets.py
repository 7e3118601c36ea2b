"""Spreadsheets. A row's page is its sheet's number, and its heading the sheet's name."""

import io
import zipfile
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from heapq import nsmallest

from ngm_core.documents.document import Section, from_record, namespace_of
from ngm_core.documents.office.package import Package
from ngm_core.documents.reading import Documents, Reading
from ngm_core.documents.records.grid import GridRow
from ngm_core.documents.records.grid_documents import grid_documents
from ngm_core.documents.records.headers import HEADER_WITHIN
from ngm_core.documents.records.workbook import Sheet, check_copies

_ZIP = b"PK"


def read_sheets(data: bytes, reading: Reading) -> Documents:
    source, copies = reading.part.source, 0
    for number, sheet in enumerate(_sheets(data, reading), 1):
        if sheet.is_hidden:
            reading.left_out.append("hidden sheet")
            continue
        reading.left_out.extend(["formula with no saved result"] * sheet.unsaved_formulas)
        copies += sheet.fill_merged()
        check_copies(copies)
        documents = list(grid_documents(_rows_in_sight(sheet, reading), reading))
        documents += [(0, replace(from_record({"text": text}, source), is_row=True)) for text in sheet.text_boxes]
        for line, row in documents:
            sections = [Section(0, sheet.name, number)]
            if row.anonymous:
                yield line, replace(row, sections=sections, id=f"{row.id}-{number}")
            else:
                yield line, replace(row, sections=sections, namespace=namespace_of(source, sheet.name))


def _sheets(data: bytes, reading: Reading) -> Iterator[Sheet]:
    """By what the file is, since exports often have the wrong ending."""
    if not data.startswith(_ZIP):
        from ngm_core.documents.records.xls import xls_sheets

        return xls_sheets(data)
    reading.check_unpacked(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
    package = Package(data)
    if package.has("content.xml"):
        from ngm_core.documents.records.ods import ods_sheets

        return ods_sheets(package)
    from ngm_core.documents.records.xlsx import xlsx_sheets

    return xlsx_sheets(package)


def _rows_in_sight(sheet: Sheet, reading: Reading) -> list[GridRow]:
    """What is hidden leaves no gap, so it does not split a table."""
    hidden_columns = sheet.hidden_columns - _wanted_columns(sheet, reading)
    used = {at for cells in sheet.cells.values() for at in cells}
    reading.left_out.extend(["hidden column"] * len(hidden_columns & used))
    reading.left_out.extend(["hidden row"] * len(sheet.hidden_rows & sheet.cells.keys()))
    rows_out, columns_out = sorted(sheet.hidden_rows), sorted(hidden_columns)
    places = {at: at - bisect_left(columns_out, at) for at in used - hidden_columns}
    rows = []
    for number in sorted(sheet.cells.keys() - sheet.hidden_rows):
        cells = {places[at]: cell for at, cell in sorted(sheet.cells[number].items()) if at in places}
        if cells:
            first = next(iter(cells))
            if cells[first].is_from_left:
                cells[first] = cells[first]._replace(is_from_left=False)
            rows.append(GridRow(number, number - bisect_left(rows_out, number), cells))
    return rows


def _wanted_columns(sheet: Sheet, reading: Reading) -> set[int]:
    """A column of ids is often hidden, and is read all the same, as is any that the settings name."""
    settings = reading.settings
    names = [settings.id_column or "id", settings.text_column, settings.title_column]
    wanted = {name.strip().lower() for name in names if name}
    top = nsmallest(HEADER_WITHIN, sheet.cells)
    return {at for row in top for at, cell in sheet.cells[row].items() if cell.text.lower() in wanted}
