"""JSON and JSON Lines."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from ngm_core.documents.document import Document, column
from ngm_core.documents.reading import Documents, Reading
from ngm_core.documents.records.rows import flattened, record_documents, table_documents, unfenced
from ngm_core.errors import InputError
from ngm_core.text.decoding import decode
from ngm_core.text.words import valid_text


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


def read_json_lines(data: bytes, reading: Reading) -> Documents:
    """Some programs write one list under this name."""
    text = unfenced(decode(data))
    if not reading.part.start and text.lstrip().startswith("["):
        with suppress(ValueError):
            if _is_table(records := json.loads(text, strict=False)) or not records:
                return record_documents(enumerate(records, 1), reading)
    return record_documents(json_lines(text, reading.part.place), reading)


def read_json(data: bytes, reading: Reading) -> Documents:
    """A list of records, alone or under one key; one record; or anything else, as one document of its values."""
    try:
        value = json.loads(unfenced(decode(data)).rstrip("\x1a \t\r\n").lstrip("\x1a") or "[]", strict=False)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise ValueError(f"it is not valid JSON: {error.msg}, line {error.lineno}, column {error.colno}") from None
        return read_json_lines(data, reading)
    text_column = reading.settings.text_column or "text"
    if isinstance(value, dict) and column(value, text_column):
        value = [value]
    elif isinstance(value, dict):
        lists = [inner for inner in value.values() if _is_table(inner)]
        if len(lists) == 1 and (len(value) == 1 or column(lists[0][0], text_column)):
            value = lists[0]
    if _is_table(value):
        return table_documents(list(enumerate(value, 1)), reading)
    text = "\n\n".join(f"{label}: {each}" if label else each for label, each in flattened(value))
    source = reading.part.source
    return iter([(0, Document(source, valid_text(text), source=source))])


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)
