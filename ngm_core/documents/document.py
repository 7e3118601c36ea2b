"""A document, and how a record becomes one."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from ..errors import InputError
from ..words import hash_text


class Section(NamedTuple):
    """Runs from `start` to the next section. No chunk crosses its end."""

    start: int
    heading: str = ""  # the path of headings, joined by HEADING_SEPARATOR
    page: int | None = None


HEADING_SEPARATOR = " > "


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    title: str = ""
    source: str = ""
    metadata: str = "{}"  # JSON
    sections: list[Section] = field(default_factory=lambda: [Section(0)])
    triples: str = ""  # JSON, where the user brings the graph

    def digest(self) -> int:
        """Changes whenever anything stored about the document does."""
        return hash_text(
            "\0".join([self.text, self.title, self.source, self.metadata, repr(self.sections), self.triples])
        )


def from_record(record: object, source: str = "") -> Document:
    """`text` is required. `id` (or `_id`), `title` and `triples` are optional, and the other keys are metadata."""
    if not isinstance(record, Mapping):
        raise InputError('a record must be an object such as {"text": "..."}')
    rest = dict(record)
    if "text" not in rest:
        raise InputError(f'the record has no "text" key, only {", ".join(map(repr, rest)) or "nothing"}')
    text = _text(rest.pop("text"), "text")
    title = _text(rest.pop("title", None), "title")
    given_id = _text(rest.pop("id" if rest.get("id") is not None else "_id", None), "id")
    triples = json.dumps(rest.pop("triples"), default=_plain) if isinstance(rest.get("triples"), list) else ""
    if isinstance(rest.get("metadata"), Mapping):  # BEIR and LangChain nest it
        rest = dict(rest.pop("metadata")) | rest
    plain = to_jsonable_python(rest, inf_nan_mode="null", fallback=_plain)
    metadata = json.dumps(plain, sort_keys=True)
    doc_id = given_id or f"{hash_text(f'{title}|{text}|{metadata}'):016x}"
    return Document(doc_id, text, title, source, metadata, triples=triples)


def _text(value: object, key: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, Mapping | list | tuple | bytes):
        raise InputError(f'"{key}" must be a string, not a {type(value).__name__}')
    return str(value).encode(errors="replace").decode()  # JSON can hold half of a surrogate pair


def _plain(value: Any) -> object:
    """NumPy values become Python's, and anything else its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
