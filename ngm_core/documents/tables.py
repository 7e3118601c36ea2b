"""Tables as text, and as records. A row always keeps its headers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document, column, from_record
from ngm_core.documents.sources import Part
from ngm_core.errors import InputError

NumberedRows = list[tuple[int, Any]]  # each with its line
_HEADER_WITHIN = 30  # rows
_MAX_METADATA_CHARACTERS = 200


def labelled_rows(grid: Sequence[Sequence[str]], header_rows: int) -> Iterator[str]:
    """Each row as "header: cell; header: cell"."""
    rows = [[" ".join(cell.split()) for cell in row] for row in grid]
    headers = [" ".join(dict.fromkeys(cells)).strip() for cells in zip_longest(*rows[:header_rows], fillvalue="")]
    for row in rows[header_rows:]:
        yield _line(zip_longest(headers, row, fillvalue=""))
    body = [cells for cells in zip_longest(*rows[header_rows:], fillvalue="")]  # noqa: C416
    yield "; ".join(header for header, cells in zip_longest(headers, body, fillvalue="") if header and not any(cells))


def flattened(value: Any, label: str = "") -> Iterator[tuple[str, str]]:
    """Nested values as (path of keys, text)."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from flattened(inner, f"{label} {key}".strip())
    elif isinstance(value, list) and any(isinstance(item, Mapping | list) for item in value):
        for item in value:
            yield from flattened(item, label)
    elif value is not None and not isinstance(value, bytes):
        yield label, ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def grid_documents(grid: NumberedRows, part: Part, settings: DocumentSettings) -> Iterator[tuple[int, Document]]:
    """The header is the first row that names the text column or, failing that, the first that is about as full as
    the rest. What stands above it is the table's title."""
    rows = [(line, cells) for line, cells in grid if any(cell != "" for cell in cells)]
    if not rows:
        return
    filled = [sum(cell != "" for cell in cells) for _, cells in rows[:_HEADER_WITHIN]]
    usual = max(Counter(filled).items(), key=lambda pair: pair[::-1])[0]
    full = next(at for at, count in enumerate(filled) if count >= min(usual, max(2, 0.7 * usual)))
    named = (at for at in range(min(full + 3, len(rows))) if column(rows[at][1], settings.text_column or "text"))
    top = next(named, full)
    title = " ".join(str(cell) for _, cells in rows[:top] for cell in cells if cell != "")
    header = _distinct([" ".join(str(cell).split()) for cell in rows[top][1]])
    records = []
    for line, cells in rows[top + 1 :]:
        if any(cell != "" for cell in cells[len(header) :]) and column(header, settings.text_column or "text"):
            raise InputError(f"{part.place(line)}: more cells than the header has. Put the text in double quotes.")
        pairs = zip_longest(_distinct(header + [""] * (len(cells) - len(header))), cells, fillvalue="")
        if cells != rows[top][1]:  # a header may be repeated
            records.append((line, {name: cell for name, cell in pairs if cell != "" or name in rows[top][1]}))
    if records or column(header, settings.text_column or "text"):
        yield from table_documents(records, part, settings, title)
    else:
        yield 0, from_record({"text": "; ".join(header), "title": title}, part.source)


def table_documents(
    records: NumberedRows, part: Part, settings: DocumentSettings, title: str = ""
) -> Iterator[tuple[int, Document]]:
    """Records, if there is a text column. If not, each row's text is all its cells; an `id` column is then just one
    of them, unless it is named, since every table numbers its rows from 1."""
    if settings.text_column or any(column(record, "text") for _, record in records):
        yield from record_documents(records, part, settings)
        return
    for line, record in records:
        text = _line(flattened({key: cell for key, cell in record.items() if key != settings.vector_column}))
        short = {key: cell for key, cell in record.items() if len(str(cell)) <= _MAX_METADATA_CHARACTERS}
        wanted = {settings.id_column, settings.vector_column, settings.title_column or "title"} - {None}
        own = {key: record[key] for name in wanted if (key := column(record, str(name))) is not None}
        for _, row in record_documents([(line, own | {"text": text, "metadata": short})], part, settings):
            yield line, replace(row, title=row.title or title)


def record_documents(
    records: Iterable[tuple[int, Any]], part: Part, settings: DocumentSettings
) -> Iterator[tuple[int, Document]]:
    source = part.source
    for line, record in records:
        try:
            yield line, from_record(record, source, settings)
        except InputError as error:
            raise InputError(f"{part.place(line)}: {error}. Fix or remove that record.") from None


def _line(pairs: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{header}: {cell}" if header else cell for header, cell in dict.fromkeys(pairs) if cell)


def _distinct(names: list[str]) -> list[str]:
    """A blank or repeated header takes its column's number."""
    seen: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        seen[name if name and name not in seen else f"{name or 'column'} {number}"] = None
    return list(seen)
