"""From records to documents. A record without a text column is written as "header: cell; header: cell"."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document, column, from_record
from ngm_core.documents.reading import Documents, Reading
from ngm_core.documents.tables import labelled_line
from ngm_core.errors import InputError

_MAX_METADATA_CHARACTERS = 200


def unfenced(text: str) -> str:
    """Without the fence that a table keeps when it is pasted from a chat or a web page. Lines keep their numbers."""
    if not text.startswith("```") or not text.rstrip().endswith("\n```"):
        return text
    return text[text.index("\n") :].rstrip().removesuffix("```")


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


def table_documents(records: list[tuple[int, Any]], reading: Reading) -> Documents:
    """Records, if there is a text column. If not, each row's text is all its cells."""
    settings = reading.settings
    if settings.text_column or any(column(record, "text") for _, record in records):
        yield from record_documents(records, reading)
        return
    for line, record in records:
        cells = flattened({key: cell for key, cell in record.items() if key != settings.vector_column})
        own = {key: record[key] for key in own_columns(record, settings)}
        yield line, row_document(line, labelled_line(dict.fromkeys(cells)), own, record, reading)


def own_columns(names: Iterable[str], settings: DocumentSettings) -> list[str]:
    """Those that give a row without a text column its id, vector or title. An `id` column is just one of its cells,
    unless it is named, since every table numbers its rows from 1."""
    names = list(names)
    wanted = filter(None, [settings.id_column, settings.vector_column, settings.title_column or "title"])
    return [key for name in wanted if (key := column(names, name)) is not None]


def row_document(line: int, text: str, own: dict[str, Any], values: dict[str, Any], reading: Reading) -> Document:
    """`own` holds the cells of `own_columns`. The short ones among `values` become metadata."""
    short = {key: cell for key, cell in values.items() if len(str(cell)) <= _MAX_METADATA_CHARACTERS}
    return replace(record_document(line, own | {"text": text, "metadata": short}, reading), is_row=True)


def record_documents(records: Iterable[tuple[int, Any]], reading: Reading) -> Documents:
    for line, record in records:
        yield line, record_document(line, record, reading)


def record_document(line: int, record: Any, reading: Reading) -> Document:
    try:
        return from_record(record, reading.part.source, reading.settings)
    except InputError as error:
        raise InputError(f"{reading.part.place(line)}: {error}. Fix or remove that record.") from None
