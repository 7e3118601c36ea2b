"""CSV and TSV files."""

import io
from itertools import pairwise

import regex

from ngm_core.documents.reading import Documents, Reading
from ngm_core.documents.records.clues import SAMPLE_ROWS, holds_data, is_column_name
from ngm_core.documents.records.delimited import fields_up_to, sample_records, split_records
from ngm_core.documents.records.grid import GridCell, GridRow, tidied
from ngm_core.documents.records.grid_documents import HEADER_REMEDY, grid_documents
from ngm_core.documents.records.rows import unfenced
from ngm_core.documents.sources import format_of
from ngm_core.errors import InputError
from ngm_core.text.decoding import decode

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # for a file of one column
_DELIMITER_REMEDY = 'Give one character, or "tab", with --delimiter or documents.delimiter.'
_EXCEL_HINT = regex.compile(r'"?sep=(.)[ \t",;]*[\r\n]+')
_PROSE = regex.compile(r"[.!?]$|^(?:\S+ ){4}")
_SAMPLE_RECORDS = 200
_LEAST_FIT = 0.5
_FIRST_LINE_WEIGHT = 0.25


def read_csv(data: bytes, reading: Reading) -> Documents:
    text = unfenced(decode(data).rstrip("\x1a"))
    lines = io.StringIO(text, newline="").readlines()
    hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
    if hint:
        lines[0] = "\n"
    with fields_up_to(len(text)):
        delimiter = _given_delimiter(reading) or (hint[1] if hint else _find_delimiter(lines, reading))
        records = list(split_records(lines, delimiter, reading.part.place))
    rows = []
    for position, (line, fields) in enumerate(records):
        cells = {at: GridCell(cell, cell) for at, cell in enumerate(map(tidied, fields)) if cell}
        if cells:
            rows.append(GridRow(line, position, cells, len(fields)))
    header_row = reading.settings.header_row
    if rows and header_row and not any(row.number == header_row for row in rows):
        raise InputError(f"{reading.part.source}: no row begins on line {header_row}. {HEADER_REMEDY}")
    return grid_documents(rows if header_row is not None else _with_comments_whole(rows, lines), reading)


def _given_delimiter(reading: Reading) -> str | None:
    given = reading.settings.delimiter
    if given and given.lower() in ("tab", "\\t"):
        return "\t"
    if given and (len(given) > 1 or given in '"\r\n'):
        raise InputError(f"{given!r} cannot be a delimiter. {_DELIMITER_REMEDY}")
    return given


def _find_delimiter(lines: list[str], reading: Reading) -> str:
    """The one that cuts the most records into as many fields as their neighbours have."""
    lines = lines[max((reading.settings.header_row or 0) - 1, 0) :]
    samples = {each: sample_records(lines, each, _SAMPLE_RECORDS) for each in _DELIMITERS}
    fits = {each: _fit(records) for each, records in samples.items()}
    best = [each for each in _DELIMITERS if fits[each] == max(fits.values())]
    if fits[best[0]] < _LEAST_FIT or _is_one_column(samples[best[0]], reading):
        return _NO_DELIMITER
    if "\t" in best or (format_of(reading.part.path) == ".tsv" and fits["\t"] >= 1):  # text seldom holds a tab
        return "\t"
    best = [each for each in best if not _is_punctuation(samples[each], each)] or best
    widths = {each: max(map(len, samples[each])) for each in best}
    best = [each for each in best if widths[each] == max(widths.values())]
    if len(best) > 1:
        choices = " or ".join(map(repr, best))
        raise InputError(f"{reading.part.source}: the delimiter is ambiguous: it may be {choices}. {_DELIMITER_REMEDY}")
    return best[0]


def _fit(records: list[list[str]]) -> float:
    """From 0 to 1.25. A quote that is left at the edge of a field shows that it was cut in the wrong place."""
    if not records:
        return 0
    widths = [0 if _has_loose_quote(fields) else len(fields) for fields in records]
    split = sum(width > 1 for width in widths) / len(widths)
    alike = [before == after > 1 for before, after in pairwise(widths)] or [widths[0] > 1]
    return (split + sum(alike) / len(alike)) / 2 + _FIRST_LINE_WEIGHT * (widths[0] > 1)


def _has_loose_quote(fields: list[str]) -> bool:
    return any(field.endswith('"') and field.count('"') == 1 and not field[-2:-1].isdigit() for field in fields)


def _is_one_column(records: list[list[str]], reading: Reading) -> bool:
    """Whether the first line is the whole header, and not a title, so that the commas below it are part of the text."""
    if len(records[0]) > 1 or len(records) < 2:
        return False
    name = records[0][0].strip()
    if name.lower() == (reading.settings.text_column or "text").lower() or reading.settings.header_row:
        return True
    has_header_below = any(is_column_name(field) for field in records[1])
    is_prose = len({len(fields) for fields in records[1:]}) > 1 or any(_PROSE.search(field) for field in records[1])
    return len(name.split()) == 1 and not has_header_below and (is_prose or name.islower() or is_column_name(name))


def _is_punctuation(records: list[list[str]], delimiter: str) -> bool:
    """Whether each comma stands in a field of another delimiter's, as a decimal comma does."""
    if delimiter != ",":
        return False
    others = [field for fields in records for field in fields if any(each in field for each in ";|")]
    return bool(others) and not any(regex.search(r"[;|] ", field) for field in others) and _has_decimals(records)


def _has_decimals(records: list[list[str]]) -> bool:
    return all(
        any(regex.search(r"[;|]-?[\d.]+$", before) and after[:1].isdigit() for before, after in pairwise(fields))
        for fields in records[1:] or records
    )


def _with_comments_whole(rows: list[GridRow], lines: list[str]) -> list[GridRow]:
    """Opening lines that begin with "#" are the table's title. The last may be its header, if it has the width."""
    count = next((at for at, row in enumerate(rows) if not lines[row.number - 1].startswith("#")), 0)
    if (
        count
        and rows[count - 1].width == rows[count].width
        and holds_data(rows[count], rows[count + 1 : count + SAMPLE_ROWS])
    ):
        count -= 1
    for at in range(count):
        if lines[rows[at].number - 1].startswith("# "):
            comment = lines[rows[at].number - 1].strip("# \t\r\n,;")
            rows[at] = rows[at]._replace(cells={0: GridCell(comment, comment)})
    return rows
