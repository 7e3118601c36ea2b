"""From the cells of a sheet or a CSV file to documents: one for each row of each table, and one for each note."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import regex

from ngm_core.documents.document import Document, column, from_record
from ngm_core.documents.reading import Documents, Reading
from ngm_core.documents.records import clues
from ngm_core.documents.records.body import grouped, start_of_notes
from ngm_core.documents.records.forms import is_form, labelled_values, unheaded_text
from ngm_core.documents.records.grid import GridRow, Rows, used_columns
from ngm_core.documents.records.headers import column_names, find_header
from ngm_core.documents.records.regions import find_regions
from ngm_core.documents.records.rows import own_columns, record_document, row_document
from ngm_core.documents.tables import CELL_SEPARATOR, labelled_line
from ngm_core.errors import InputError

HEADER_REMEDY = "Give the header's line with --header-row or documents.header_row, or 0 if there is none."
_MOST_TITLE_CHARACTERS = 200
_MOST_FORM_ROWS = 60  # a longer one is a list, and each row a document
_MOST_EMPTY_COLUMNS = 500  # that a row's metadata lists
_ROW_NUMBERS = regex.compile(r"(?:^n|id|no|nr|num|number|index|row|rank|#)\.?$", regex.IGNORECASE)
_NO_COLUMNS = dict.fromkeys(["text_column", "title_column", "id_column", "vector_column"])


class _Table(NamedTuple):
    above: Rows
    header: Rows
    body: Rows
    names: dict[int, str]  # by column, as shown
    keys: dict[int, str]  # by column, as metadata has them


def grid_documents(rows: Rows, reading: Reading) -> Documents:
    """Columns that the settings name must be in one of the tables, but need not be in all."""
    if not rows:
        return
    settings = reading.settings
    named = [name for key in _NO_COLUMNS if (name := getattr(settings, key))]
    tables = list(_tables(rows, reading))
    fits = [all(column(table.keys.values(), name) for name in named) for table in tables]
    unnamed = replace(reading, settings=settings.model_copy(update=_NO_COLUMNS)) if any(fits) else reading
    for number, table in enumerate(tables):
        for line, document in _table_documents(table, reading if fits[number] else unnamed):
            if number and document.anonymous:  # two tables may have a row alike
                document = replace(document, id=f"{document.id}-t{number + 1}")
            yield line, document


def _tables(rows: Rows, reading: Reading) -> Iterator[_Table]:
    settings = reading.settings
    if settings.header_row == 0:
        yield _table([], [], rows)
        return
    given = next((at for at, row in enumerate(rows) if row.number == settings.header_row), None)
    if given is not None:
        yield _table(rows[:given], rows[given : given + 1], rows[given + 1 :])
        return
    for above, region in find_regions(rows, settings.text_column or "text"):
        start, end, is_in_doubt = find_header(region, settings.text_column)
        if is_in_doubt and region[start].width:  # one setting could not serve all the sheets of a workbook
            place = reading.part.place(region[start].number)
            raise InputError(f"{place}: it is ambiguous whether this line is the header or data. {HEADER_REMEDY}")
        yield _table([*above, *region[:start]], region[start:end], region[end:])


def _table(above: Rows, header: Rows, body: Rows) -> _Table:
    """A blank or repeated header's key takes its column's number."""
    names = column_names(header)
    if header and _lacks_corner(header[-1], body):
        names = {at + 1: name for at, name in names.items()}
    keys: dict[str, int] = {}
    for at in sorted({*names, *used_columns(body)}):
        name = names.get(at, "")
        keys[name if name and name not in keys else f"{name or 'column'} {at + 1}"] = at
    repeats = {row.text for row in header}
    openings = {row.cells[row.first_column].text for row in header}
    body = [row for row in body if row.cells[row.first_column].text not in openings or row.text not in repeats]
    return _Table(above, header, body, names, {at: key for key, at in keys.items()})


def _lacks_corner(header: GridRow, body: Rows) -> bool:
    """R numbers the rows of a table, and writes no field above those numbers."""
    if len(body) < 2 or _ROW_NUMBERS.search(header.own_cells[0].text):
        return False
    is_one_wider = all(row.width == header.width + 1 == row.last_column + 1 for row in body)
    return is_one_wider and all(row.own_cells[0].text == str(number) for number, row in enumerate(body, 1))


def _table_documents(table: _Table, reading: Reading) -> Documents:
    title = " ".join(row.text for row in table.above)
    if len(title) > _MOST_TITLE_CHARACTERS or sum(not row.is_lone for row in table.above) > 1:
        first = table.above[0]
        title = first.text if first.is_lone and len(first.text) <= _MOST_TITLE_CHARACTERS else ""
        yield _whole(table.above, "", reading)
    text_key = column(table.keys.values(), reading.settings.text_column or "text")
    end = start_of_notes(table.body)
    if text_key and any(table.keys[row.first_column] == text_key and len(row.cells) == 1 for row in table.body[end:]):
        end = len(table.body)
    body, notes = table.body[:end], table.body[end:]

    if text_key or (reading.settings.text_column and body):
        yield from _records(table, body, reading)
    elif table.header and not body:
        text = "\n".join(CELL_SEPARATOR.join(cell.text for cell in row.own_cells) for row in table.header)
        yield table.header[0].number, _note(text, title, {}, reading)
    elif not table.header and len(body) <= _MOST_FORM_ROWS and _is_one_record(body, reading):
        yield _whole(body, title, reading)
    else:
        for line, document in _rows(table, body, reading):
            yield line, replace(document, title=title) if title and not document.title else document
    if notes:
        yield _whole(notes, title, reading)


def _is_one_record(body: Rows, reading: Reading) -> bool:
    is_prose = not body[0].width and all(row.is_lone for row in body)
    return reading.settings.header_row != 0 and (is_prose or is_form(body))


def _whole(rows: Rows, title: str, reading: Reading) -> tuple[int, Document]:
    """Notes, or a form, as one document."""
    values = {label.text.removesuffix(":"): value.value for row in rows for label, value in labelled_values(row)}
    short = {label: value for label, value in values.items() if len(f"{label}{value}") <= _MOST_TITLE_CHARACTERS}
    return rows[0].number, _note("\n".join(map(unheaded_text, rows)), title, short, reading)


def _note(text: str, title: str, metadata: dict[str, Any], reading: Reading) -> Document:
    return replace(from_record({"text": text, "title": title, "metadata": metadata}, reading.part.source), is_row=True)


def _records(table: _Table, body: Rows, reading: Reading) -> Documents:
    """Of a table that has a text column."""
    settings, keys = reading.settings, table.keys
    id_keys = [column(keys.values(), settings.id_column or "id"), "_id"]
    own = [*id_keys, column(keys.values(), settings.text_column or "text"), *own_columns(keys.values(), settings)]
    empty = _empty_values(table) | {key: "" for key in own if key in keys.values()}
    for row in body:
        if _overflows(row, table):
            place = reading.part.place(row.number)
            raise InputError(f"{place}: more cells than the header has. Put the text in double quotes.")
        record = dict(empty)
        for at, cell in row.cells.items():
            if not (cell.is_from_above and keys[at] in id_keys) and not (cell.is_from_left and keys[at] in own):
                record[keys[at]] = cell.text if keys[at] in own else cell.value
        yield row.number, record_document(row.number, record, reading)


def _rows(table: _Table, body: Rows, reading: Reading) -> Documents:
    """Of a table that has no text column."""
    names, keys = table.names, table.keys
    own_keys = own_columns(keys.values(), reading.settings)
    own_places = [at for at, key in keys.items() if key in own_keys]
    sample = [row for row in body[: clues.SAMPLE_ROWS] if len(row.cells) > 2]
    figures = {at for at in list(names)[1:] if clues.usual_kind(sample, at) == "number"}
    empty = _empty_values(table)
    has_overflows = 2 * sum(_overflows(row, table) for row in body) < len(body)
    for row, group in grouped(body) if names else ((row, "") for row in body):
        values = empty | {keys[at]: cell.value for at, cell in row.cells.items()}
        if not names:
            text = unheaded_text(row)
        elif (has_overflows and _overflows(row, table)) or _is_aside(row, figures):
            text, values = unheaded_text(row), {}  # its cells do not stand under their headers
        else:
            pairs = (
                (names.get(at, ""), cell.text)
                for at, cell in row.cells.items()
                if not (cell.is_from_left and names.get(at) in (None, names.get(at - 1)))
            )
            text = labelled_line([("", group), *pairs])
        own = {keys[at]: row.cells[at].text if at in row.cells else "" for at in own_places}
        yield row.number, row_document(row.number, text, own, values, reading)


def _empty_values(table: _Table) -> dict[str, Any]:
    return {table.keys[at]: "" for at in list(table.names)[:_MOST_EMPTY_COLUMNS]}


def _overflows(row: GridRow, table: _Table) -> bool:
    """Whether a line of a CSV file runs past its header, as it does if a cell holds the delimiter."""
    if not row.width or not table.header:
        return False
    return row.last_column >= table.header[-1].width and row.last_column not in table.names


def _is_aside(row: GridRow, figures: set[int]) -> bool:
    """Whether it is a label and a value that only happen to stand in the table's columns, as "Tax" and its sum do."""
    if len(row.cells) > 1 and row.is_lone:
        return True
    if len(row.cells) != 2:
        return False
    label = row.cells[row.first_column]
    return row.first_column in figures and clues.kind_of(label) in ("word", "code")
