"""OpenDocument spreadsheets, which hold each cell as it is shown as well as its value."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

import regex

from ngm_core.documents.number_formats import GENERAL, Comparable, comparable
from ngm_core.documents.office.package import Element, Package, local_name
from ngm_core.documents.records.archive_xml import attributes, parsed, streamed
from ngm_core.documents.records.grid import GridCell
from ngm_core.documents.records.workbook import Area, Sheet, TextStyle, check_copies, text_cell

_MOST_COLUMNS = 16_384
_MOST_ROWS = 1_048_576
_MOST_SPACES = 100
_BOLD_WEIGHTS = ("bold", "600", "700", "800", "900")
_STROKE_PROPERTIES = ("text-line-through-style", "text-line-through-type")
_LABEL_DIGITS = regex.compile(r"[^\d.,]*0\d[\d ()-]*|[\d() ]+-[\d -]+")
_DURATION = regex.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")

_Styles = dict[str, dict[str, str]]  # the properties that each sets, with those of its parents


def ods_sheets(package: Package) -> Iterator[Sheet]:
    if next(parsed(package, "META-INF/manifest.xml").iter("{*}encryption-data"), None) is not None:
        raise ValueError("it is encrypted")
    styles: _Styles = {}
    for each in parsed(package, "styles.xml").iterfind("{*}styles/{*}style"):
        _add_style(each, styles)
    table, copies = _Table(styles), 0
    for name, element in streamed(package, "content.xml", "style", "table-column", "table-row", "shapes", "table"):
        if name == "style":
            _add_style(element, styles)
        elif name == "table-column":
            table.add_columns(element)
        elif name == "table-row":
            table.add_rows(element)
            check_copies(copies + table.copies)
        elif name == "shapes":
            table.add_text_boxes(element)
        elif local_name(element.getparent()) == "spreadsheet":
            given = attributes(element)
            table.sheet.name = given.get("name", "")
            table.sheet.is_hidden = styles.get(given.get("style-name", ""), {}).get("display") == "false"
            yield table.sheet
            table, copies = _Table(styles), copies + table.copies


class _Table:
    """A sheet as it is being read."""

    def __init__(self, styles: _Styles) -> None:
        self.sheet = Sheet("")
        self.copies = 0
        self._styles = styles
        self._column_styles: list[str] = []
        self._row = 1

    def add_columns(self, column: Element) -> None:
        given, first = attributes(column), len(self._column_styles)
        count = min(int(given.get("number-columns-repeated", 1)), _MOST_COLUMNS - first)
        self._column_styles += [given.get("default-cell-style-name", "")] * count
        if _is_hidden(column):
            self.sheet.hidden_columns.update(range(first, first + count))

    def add_rows(self, row: Element) -> None:
        given = attributes(row)
        count = min(int(given.get("number-rows-repeated", 1)), _MOST_ROWS)
        cells = dict(self._cells(row, given.get("default-cell-style-name")))
        self.copies += len(cells) * (count - 1)
        check_copies(self.copies)
        for number in range(self._row, self._row + count) if cells else ():
            self.sheet.cells[number] = dict(cells)
        if _is_hidden(row) and (cells or count == 1):
            self.sheet.hidden_rows.update(range(self._row, self._row + count))
        self._row += count

    def add_text_boxes(self, holder: Element) -> None:
        for box in holder.iter("{*}text-box", "{*}custom-shape"):
            if shown := self._text(box, TextStyle()):
                self.sheet.text_boxes.append(shown.text)

    def _cells(self, row: Element, row_style: str | None) -> Iterator[tuple[int, GridCell]]:
        at = 0
        for element in row:
            given = attributes(element)
            count = min(int(given.get("number-columns-repeated", 1)), _MOST_COLUMNS - at)
            if local_name(element) == "table-cell" and (cell := self._cell(element, given, at, row_style)):
                self.copies += max(count - 1, 0)
                yield from ((each, cell) for each in range(at, at + count))
                rows, columns = int(given.get("number-rows-spanned", 1)), int(given.get("number-columns-spanned", 1))
                if rows > 1 or columns > 1:
                    self.sheet.merged.append(Area(self._row, at, self._row + rows - 1, at + columns - 1))
            at += count

    def _cell(self, element: Element, given: dict[str, str], at: int, row_style: str | None) -> GridCell | None:
        if any(local_name(child) != "p" for child in element):
            self.add_text_boxes(element)
        column_style = self._column_styles[at] if at < len(self._column_styles) else ""
        style = self._style(given.get("style-name") or row_style or column_style, TextStyle())
        cell = self._text(element, style)
        if element.find("{*}p") is None:  # some writers leave it to the spreadsheet to show the value
            saved = next((value for name, value in given.items() if name.endswith("value")), None)
            self.sheet.unsaved_formulas += saved is None and "formula" in given and "value-type" not in given
            cell = text_cell([(saved or "", style)])
        return cell and cell._replace(value=_value(given, cell.text))

    def _text(self, holder: Element, style: TextStyle) -> GridCell | None:
        runs = []
        for paragraph in holder.iterchildren("{*}p", "{*}h"):
            runs += [*self._runs(paragraph, style), ("\n", TextStyle())]
        return text_cell(runs)

    def _runs(self, element: Element, style: TextStyle) -> Iterator[tuple[str, TextStyle]]:
        yield element.text or "", style
        for child in element:
            name, given = local_name(child), attributes(child)
            if name == "s":
                yield " " * min(int(given.get("c", 1)), _MOST_SPACES), style
            elif name in ("tab", "line-break"):
                yield "\t" if name == "tab" else "\n", style
            elif name != "annotation":
                yield from self._runs(child, self._style(given.get("style-name", ""), style))
            yield child.tail or "", style

    def _style(self, name: str, outer: TextStyle) -> TextStyle:
        given = self._styles.get(name, {})
        if "font-weight" in given:
            outer = outer._replace(is_bold=given["font-weight"] in _BOLD_WEIGHTS)
        if strokes := [given[name] for name in _STROKE_PROPERTIES if name in given]:
            outer = outer._replace(is_struck="none" not in strokes)
        if position := given.get("text-position"):  # "super 58%", or a percentage of the font's height
            is_lowered = position.startswith(("sub", "-"))
            outer = outer._replace(is_raised=not is_lowered and not position.startswith("0"), is_lowered=is_lowered)
        return outer


def _add_style(style: Element, styles: _Styles) -> None:
    given = attributes(style)
    properties = dict(styles.get(given.get("parent-style-name", ""), {}))
    for each in style.iterchildren("{*}text-properties", "{*}table-properties"):
        properties |= attributes(each)
    styles[given.get("name", "")] = properties


def _is_hidden(row_or_column: Element) -> bool:
    is_outlined = local_name(row_or_column.getparent()).endswith("-group")
    return attributes(row_or_column).get("visibility") == "collapse" and not is_outlined


def _value(given: dict[str, str], shown: str) -> Comparable:
    if "boolean-value" in given:
        return given["boolean-value"] == "true"
    try:
        if "date-value" in given:
            moment = datetime.fromisoformat(given["date-value"])
            return moment.date() if moment.time() == time() else moment
        if duration := _DURATION.fullmatch(given.get("time-value", "")):
            days, hours, minutes, seconds = (float(each or 0) for each in duration.groups()[1:])
            elapsed = timedelta(days, hours=hours, minutes=minutes, seconds=seconds) * (-1 if duration[1] else 1)
            return elapsed if elapsed.days else (datetime.min + elapsed).time()
        if "value" in given and not _LABEL_DIGITS.fullmatch(shown) and given.get("value-type") != "error":
            return comparable(float(given["value"]), GENERAL)
    except ValueError, OverflowError:
        pass
    return shown
