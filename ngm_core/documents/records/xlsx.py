"""Excel's zipped format. Only the cells that hold something are visited, wherever on the sheet they lie."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from ngm_core.documents.number_formats import serial_number
from ngm_core.documents.office.package import Element, Package, Part, is_true
from ngm_core.documents.records.archive_xml import attributes, parsed, related, streamed
from ngm_core.documents.records.grid import GridCell
from ngm_core.documents.records.workbook import Area, Sheet, TextStyle, number_cell, text_cell, truth_cell
from ngm_core.documents.records.xlsx_styles import CellStyle, Runs, cell_styles, runs_of, unescaped

_LAST_COLUMN = 16_383
_LAST_ROW = 1_048_576
_PLAIN = CellStyle()


class _Book(NamedTuple):
    package: Package
    styles: dict[str, CellStyle]
    strings: list[Runs]
    from_1904: bool
    is_uncalculated: bool  # its writer put 0 for each formula, and left the rest to Excel


def xlsx_sheets(package: Package) -> Iterator[Sheet]:
    path = next(iter(related(package, "", "officeDocument")), "xl/workbook.xml")
    if not path.endswith(".xml") or (workbook := parsed(package, path)).find("{*}sheets") is None:
        raise ValueError("it is not an XLSX workbook")
    strings = related(package, path, "sharedStrings")
    book = _Book(
        package=package,
        styles=cell_styles(parsed(package, next(iter(related(package, path, "styles")), ""))),
        strings=[runs_of(string) for each in strings[:1] for _, string in streamed(package, each, "si")],
        from_1904=any(is_true(each.get("date1904")) for each in workbook.iterfind("{*}workbookPr")),
        is_uncalculated=any(is_true(each.get("fullCalcOnLoad")) for each in workbook.iterfind("{*}calcPr")),
    )
    main, seen = Part(package, path, workbook), set()
    for entry in map(attributes, workbook.iterfind("{*}sheets/{*}sheet")):
        sheet = Sheet(unescaped(entry["name"]), is_hidden=entry.get("state", "visible") != "visible")
        if not sheet.is_hidden and (part := main.target(entry["id"])) not in seen:
            seen.add(part)
            _read_sheet(book, part, sheet)
            _stress_declared_headers(package, part, sheet)
            sheet.text_boxes = list(_text_boxes(package, part))
        yield sheet


def _read_sheet(book: _Book, path: str, sheet: Sheet) -> None:
    number = 0
    for name, element in streamed(book.package, path, "row", "col", "mergeCell", "autoFilter"):
        is_hidden = is_true(element.get("hidden")) and element.get("outlineLevel", "0") == "0"
        if name == "row":
            number = int(element.get("r") or number + 1)
            _read_row(book, element, number, sheet)
            if is_hidden:
                sheet.hidden_rows.add(number)
        elif name == "col" and is_hidden and len(sheet.hidden_columns) <= _LAST_COLUMN:
            first, last = int(element.get("min")), int(element.get("max"))
            sheet.hidden_columns.update(range(max(first - 1, 0), min(last, _LAST_COLUMN + 1)))
        elif name == "mergeCell":
            sheet.merged.append(_area(element.get("ref")))
        elif name == "autoFilter" and element.getparent().getparent() is None:  # not that of a saved view
            _show_filtered(element, sheet)


def _read_row(book: _Book, row: Element, number: int, sheet: Sheet) -> None:
    at = -1
    for cell in row.iterchildren("{*}c"):
        name = cell.get("r")
        at = _column(name.rstrip("0123456789")) if name else at + 1
        if len(cell):
            sheet.put(number, at, _cell(book, cell, sheet))


def _cell(book: _Book, cell: Element, sheet: Sheet) -> GridCell | None:
    kind, (code, font) = cell.get("t", "n"), book.styles.get(cell.get("s", "0"), _PLAIN)
    value, has_formula = None, False
    for child in cell:
        tag = str(child.tag)
        if tag.endswith("}v"):
            value = child.text or ""
        elif tag.endswith("}f"):
            has_formula = True
        elif tag.endswith("}is"):
            return _styled(runs_of(child), font)
    if has_formula and (value is None or (kind == "n" and (not value or (value == "0" and book.is_uncalculated)))):
        sheet.unsaved_formulas += 1
        return None
    if not value:
        return None
    if kind == "s":
        return _styled(book.strings[int(value)], font)
    if kind == "b":
        return truth_cell(is_true(value), font)
    if kind in ("n", "d"):
        with suppress(ValueError):
            number = float(value) if kind == "n" else serial_number(datetime.fromisoformat(value), book.from_1904)
            return number_cell(number, code, font, book.from_1904)
    return text_cell([(unescaped(value), font)])


def _styled(runs: Runs, font: TextStyle) -> GridCell | None:
    return text_cell([(text, style or font) for text, style in runs])


def _show_filtered(auto_filter: Element, sheet: Sheet) -> None:
    """The rows that a filter hides are still the table's data. Those added since it was set lie below its area."""
    if len(auto_filter):
        top = _area(auto_filter.get("ref", "A1")).top
        sheet.hidden_rows = {row for row in sheet.hidden_rows if row < top}


def _stress_declared_headers(package: Package, path: str, sheet: Sheet) -> None:
    """The header of a range that is formatted as a table is bold by the table's style, not by its cells'."""
    for table in (parsed(package, each) for each in related(package, path, "table")):
        for auto_filter in table.iterfind("{*}autoFilter"):
            _show_filtered(auto_filter, sheet)
        if table.get("ref") and table.get("headerRowCount") != "0":
            top, left, _, right = _area(table.get("ref"))
            cells = sheet.cells.get(top, {})
            cells.update({at: cell._replace(is_stressed=True) for at, cell in cells.items() if left <= at <= right})


def _text_boxes(package: Package, path: str) -> Iterator[str]:
    for drawing in related(package, path, "drawing"):
        for shape in parsed(package, drawing).iter("{*}sp"):
            if any(is_true(each.get("hidden")) for each in shape.iter("{*}cNvPr")):
                continue
            lines = [text_cell(map(_drawn_run, each.iter("{*}r", "{*}fld", "{*}br"))) for each in shape.iter("{*}p")]
            if text := "\n".join(line.text for line in lines if line):
                yield text


def _drawn_run(run: Element) -> tuple[str, TextStyle]:
    given = next(map(attributes, run.iterfind("{*}rPr")), {})
    is_raised = given.get("baseline", "0")[:1] not in "0-"
    style = TextStyle(is_struck=given.get("strike", "noStrike") != "noStrike", is_raised=is_raised)
    return run.findtext("{*}t", "\n"), style


def _area(reference: str) -> Area:
    """From "B2:D9", "B2", "B:D" or "2:9"."""
    first, _, last = reference.replace("$", "").partition(":")
    last = last or first
    left, right = first.rstrip("0123456789"), last.rstrip("0123456789")
    return Area(
        top=int(first.removeprefix(left) or 1),
        left=_column(left or "A"),
        bottom=int(last.removeprefix(right) or _LAST_ROW),
        right=_column(right) if right else _LAST_COLUMN,
    )


@lru_cache(maxsize=_LAST_COLUMN + 1)
def _column(letters: str) -> int:
    number = 0
    for letter in letters[:3].upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1
