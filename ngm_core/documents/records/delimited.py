"""Splitting the lines of a CSV or TSV file into fields, also where a quote has gone astray."""

import csv
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

import regex

from ngm_core.errors import InputError

_PADDED_QUOTE = regex.compile(r'" +(?:[,;|\t\r\n]|$)')
_reading_csv = threading.Lock()


def split_records(lines: list[str], delimiter: str, place: Callable[[int], str]) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of the line on which it begins. An empty line is an empty record."""
    start = width = 0
    while start < len(lines):
        offset, reader = start, _reader(lines, start, delimiter, strict=True)
        with suppress(csv.Error):
            for fields in reader:
                end = offset + reader.line_num
                if delimiter == "\t" and end - start > 1 and _are_rows(lines[start:end], delimiter, width):
                    break
                yield start + 1, fields
                start, width = end, len(fields) or width
        if start < len(lines):
            fields, count = _badly_quoted(lines, start, delimiter, width)
            if not count:
                raise InputError(
                    f"{place(start + 1)}: a quote opens a cell and is not closed. "
                    "Put that cell in double quotes, and double each quote inside it."
                )
            yield start + 1, fields
            start += count


def sample_records(lines: list[str], delimiter: str, count: int) -> list[list[str]]:
    """The first that are not empty. Each is whole, however long it is."""
    records = []
    with suppress(InputError):
        for fields in islice((fields for _, fields in split_records(lines, delimiter, str) if any(fields)), count):
            records.append(fields)
    return records


@contextmanager
def fields_up_to(characters: int) -> Iterator[None]:
    """The csv module has one limit for the whole process, so it is put back."""
    with _reading_csv:
        before = csv.field_size_limit()
        csv.field_size_limit(max(before, characters))
        try:
            yield
        finally:
            csv.field_size_limit(before)


def _reader(lines: list[str], start: int, delimiter: str, **options: Any) -> Any:
    rest = map(lines.__getitem__, range(start, len(lines)))
    return csv.reader(rest, delimiter=delimiter, skipinitialspace=delimiter != " ", **options)


def _badly_quoted(lines: list[str], start: int, delimiter: str, width: int) -> tuple[list[str], int]:
    """The fields of a record that breaks the rules, and the number of its lines, or 0 if it cannot be told."""
    line = lines[start]
    if '\\"' in line:
        with suppress(csv.Error):
            reader = _reader(lines, start, delimiter, strict=True, escapechar="\\")
            return next(reader), reader.line_num
    literal = line.rstrip("\r\n").split(delimiter)
    alone = csv.reader([line, ""], delimiter=delimiter, skipinitialspace=delimiter != " ")
    fields = next(alone)
    if alone.line_num == 1:  # its quotes are closed, but more follows them
        is_prose = len(literal) == len(fields) and not _PADDED_QUOTE.search(line) and not line.rstrip().endswith('"')
        return literal if is_prose or (delimiter == "\t" and not _PADDED_QUOTE.search(line)) else fields, 1
    following = [each for each in lines[start + 1 : start + 3] if each.strip()]
    are_rows_next = all(len(each) == len(literal) for each in _each_alone(following, delimiter))
    if len(literal) == (width or len(literal)) and (are_rows_next or delimiter == "\t"):
        return literal, 1
    reader = _reader(lines, start, delimiter)
    fields = next(reader)
    is_closed = start + reader.line_num < len(lines) or lines[-1].rstrip().endswith('"')
    return fields, reader.line_num if is_closed and len(fields) == width and not are_rows_next else 0


def _each_alone(lines: list[str], delimiter: str) -> list[list[str]]:
    """Each line read as a record of its own."""
    return [next(csv.reader([line], delimiter=delimiter)) for line in lines]


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether the lines of one quoted cell are each a whole row. Most TSV files do not quote at all."""
    filled = [line for line in lines if line.strip()]
    return width > 1 and all(line.count(delimiter) == width - 1 and line[0] != delimiter for line in filled)
