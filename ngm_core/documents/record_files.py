"""Files that hold many documents: JSON, CSV, spreadsheets and Parquet."""

import csv
import io
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import regex

from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document, Section, column, namespace_of
from ngm_core.documents.sources import Part
from ngm_core.documents.tables import flattened, grid_documents, record_documents, table_documents
from ngm_core.errors import InputError
from ngm_core.text.decoding import decode
from ngm_core.text.words import valid_text

Documents = Iterator[tuple[int, Document]]
_EXCEL_HINT = regex.compile(r'"?sep=.[ \t",;]*(?=[\r\n])')
_SNIFFED = 20_000  # characters
_reading_csv = threading.Lock()


def check_unpacked(size: int, part: Part, settings: DocumentSettings) -> None:
    if size > settings.max_unpacked_mb << 20:
        limit = settings.max_unpacked_mb
        raise InputError(f"{part.source}: unpacks to over {limit} MB. Split it, or raise documents.max_unpacked_mb.")


def json_lines(text: str, place: Callable[[int], str]) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. `place` names a line for a message."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")  # U+2028 is legal inside a JSON string
    for number, line in enumerate(lines, 1):
        try:
            if line := line.strip().strip("\ufeff\x1a"):
                yield number, json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{place(number)}: not valid JSON ({cause}). Fix or remove that line.") from None


def read_json_lines(data: bytes, part: Part, settings: DocumentSettings) -> Documents:
    return record_documents(json_lines(decode(data), part.place), part, settings)


def read_json(data: bytes, part: Part, settings: DocumentSettings) -> Documents:
    """A list of records, alone or under one key; one record; or anything else, as one document of its values."""
    text = decode(data)
    try:
        value = json.loads(text.strip("\x1a \t\r\n") or "[]", strict=False)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return read_json_lines(data, part, settings)
    if isinstance(value, dict) and column(value, settings.text_column or "text"):
        value = [value]
    elif isinstance(value, dict):
        lists = [inner for inner in value.values() if _is_table(inner)]
        if len(lists) == 1 and (len(value) == 1 or column(lists[0][0], settings.text_column or "text")):
            value = lists[0]
    if _is_table(value):
        return table_documents(list(enumerate(value, 1)), part, settings)
    text = "\n\n".join(f"{label}: {each}" if label else each for label, each in flattened(value))
    return iter([(0, Document(part.source, valid_text(text), source=part.source))])


def read_csv(data: bytes, part: Part, settings: DocumentSettings) -> Documents:
    from clevercsv import Sniffer

    text = decode(data).rstrip("\x1a")
    text = text[hint.end() :] if (hint := _EXCEL_HINT.match(text)) else text
    sample = text[:_SNIFFED].replace("\0", "")  # the sniffer refuses NUL, and the reader does not
    dialect = Sniffer().sniff(sample, delimiters=",;\t|") if sample.strip() else None
    delimiter = (dialect and dialect.delimiter) or "\t"  # a file of one column has none
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    with _fields_up_to(len(text)):
        grid = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    return grid_documents(grid, part, settings)


def read_sheets(data: bytes, part: Part, settings: DocumentSettings) -> Documents:
    """A row's page is its sheet's number, and its heading the sheet's name."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for number, name in enumerate(book.sheet_names, 1):
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        grid = [(line, list(map(_cell, row))) for line, row in enumerate(rows, 1)]
        for line, row in grid_documents(grid, part, settings):
            row = replace(row, sections=[Section(0, name, number)])
            if row.anonymous:
                yield line, replace(row, id=f"{row.id}-{number}")
            else:
                yield line, replace(row, namespace=namespace_of(part.source, name))


def read_parquet(_: bytes, part: Part, settings: DocumentSettings) -> Documents:
    """Row groups are shared evenly among the file's parts."""
    from pyarrow.parquet import ParquetFile

    size, first = part.path.stat().st_size, 1
    with part.path.open("rb") as stream:
        file = ParquetFile(stream)
        for group in range(file.num_row_groups):
            about = file.metadata.row_group(group)
            if part.start <= group * size // file.num_row_groups < part.end:
                check_unpacked(about.total_byte_size, part, settings)
                table = file.read_row_group(group)
                vectors = column(table.column_names, settings.vector_column) if settings.vector_column else None
                records = table.drop_columns([vectors] if vectors else []).to_pylist()
                for record, vector in zip(records, table[vectors].to_numpy() if vectors else (), strict=False):
                    record[vectors] = vector
                yield from table_documents(list(enumerate(records, first)), part, settings)
            first += about.num_rows


@contextmanager
def _fields_up_to(characters: int) -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back."""
    with _reading_csv:
        before = csv.field_size_limit()
        csv.field_size_limit(max(before, characters))
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(f"{value:.15g}")  # as the spreadsheet shows it
    return value.strip() if isinstance(value, str) else value
