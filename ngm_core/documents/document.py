"""A document, and how a record becomes one."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_jsonable_python

from ngm_core.config import DocumentSettings
from ngm_core.errors import InputError
from ngm_core.text.words import hash_text, valid_text


class Section(NamedTuple):
    """Runs from `start` to the next section. No chunk crosses its end."""

    start: int
    heading: str = ""  # the path of headings, joined by HEADING_SEPARATOR
    page: int | None = None


HEADING_SEPARATOR = " > "
COLUMN_SEPARATOR = " | "  # in a table's header row, which ends the heading path of its rows
MAX_ID_CHARACTERS = 2048
_USUAL = DocumentSettings()


class Converted(NamedTuple):
    text: str
    sections: list[Section]
    title: str = ""


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    title: str = ""
    source: str = ""
    metadata: str = "{}"  # JSON
    sections: list[Section] = field(default_factory=lambda: [Section(0)])
    triples: str = ""  # JSON, where the user brings the graph
    vector: bytes = b""  # float32, where the user brings the embedding
    fingerprint: str = ""  # of its file's bytes, where it is a whole file
    anonymous: bool = False  # its id was made from its content
    namespace: str = ""  # keeps apart records that different files, sheets or keys have given the same id

    @property
    def full_id(self) -> str:
        """Two documents are the same if and only if this is."""
        return self.namespace + self.id

    def digest(self) -> int:
        """Changes whenever anything stored about the document does. A file's is known without converting it."""
        content = [self.fingerprint] if self.fingerprint else [self.text, self.title, repr(self.sections)]
        return hash_text("\0".join([*content, self.source, self.metadata, self.triples, self.vector.hex()]))


def content_key(text: str, title: str, metadata: str) -> int:
    """Equal for documents that say the same, wherever they came from. White space is left out, so that it can also
    be worked out from a document's chunks."""
    return hash_text("\0".join(["".join(text.split()), title, metadata]))


def namespace_of(source: str, sheet: str = "") -> str:
    """For the records that have ids of their own in a file."""
    return f"{source}#{sheet}!" if sheet else f"{source}#"


def joined(pieces: Iterable[tuple[str, str, int | None]]) -> tuple[str, list[Section]]:
    """One text from (text, heading, page) pieces, each a section."""
    texts, sections, start = [], [], 0
    for text, heading, page in pieces:
        texts.append(text)
        sections.append(Section(start, heading, page))
        start += len(text) + 2
    return "\n\n".join(texts), sections or [Section(0)]


def column(names: Iterable[Any], wanted: str) -> Any:
    """The name that is `wanted`, whatever its case or padding; or None."""
    names, folded = list(names), wanted.strip().lower()
    return wanted if wanted in names else next((name for name in names if str(name).strip().lower() == folded), None)


def from_record(record: object, source: str = "", settings: DocumentSettings = _USUAL) -> Document:
    """`text` is required. `id` (or `_id`), `title` and `triples` are optional, and the other keys are metadata."""
    if not isinstance(record, Mapping):
        raise InputError('a record must be an object such as {"text": "..."}')
    rest = dict(record)

    def take(usual: str, named: str | None, required: bool = False) -> object:
        key = column(rest, named or usual)
        if key is None and (required or named):
            held = ", ".join(map(repr, record)) or "nothing"
            raise InputError(f'the record has no "{named or usual}" key, only {held}; --{usual}-column names another')
        return rest.pop(key, None)

    text = _text(take("text", settings.text_column, True), "text")
    title = _text(take("title", settings.title_column), "title").strip()
    given_id = _text(take("id", settings.id_column), "id").strip() or _text(rest.pop("_id", None), "id")
    vector = _vector(take("vector", settings.vector_column)) if settings.vector_column else b""
    if len(given_id) > MAX_ID_CHARACTERS:
        raise InputError(f"an id may have at most {MAX_ID_CHARACTERS:,} characters")
    triples = json.dumps(_mended(rest.pop("triples")), default=_plain) if isinstance(rest.get("triples"), list) else ""
    if isinstance(rest.get("metadata"), Mapping):  # BEIR and LangChain nest it
        rest = dict(rest.pop("metadata")) | rest
    metadata = json.dumps(
        to_jsonable_python(_mended(rest), inf_nan_mode="null", bytes_mode="base64", fallback=_plain), sort_keys=True
    )
    doc_id = given_id or (f"{source}#" if source else "") + f"{hash_text(f'{title}|{text}|{metadata}'):016x}"
    namespace = namespace_of(source) if source and given_id else ""
    return Document(
        doc_id,
        text,
        title,
        source,
        metadata,
        triples=triples,
        vector=vector,
        anonymous=not given_id,
        namespace=namespace,
    )


def _mended(value: Any) -> Any:
    if isinstance(value, str):
        return valid_text(value)
    if isinstance(value, Mapping):
        return {_mended(key): _mended(inner) for key, inner in value.items()}
    return list(map(_mended, value)) if isinstance(value, list | tuple) else value


def _vector(value: Any) -> bytes:
    try:
        with np.errstate(over="ignore"):
            vector = np.asarray(value, np.float32)
            if vector.ndim == 1 and 0 < vector @ vector < np.inf:
                return vector.tobytes()
    except TypeError, ValueError:
        pass
    raise InputError("a vector must be a list of finite numbers, not all zero")


def _text(value: object, key: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, Mapping | list | tuple | bytes):
        raise InputError(f'"{key}" must be a string, not a {type(value).__name__}')
    if isinstance(value, float) and value.is_integer():  # a spreadsheet has no integers
        value = int(value)
    return valid_text(str(value))


def _plain(value: Any) -> object:
    """NumPy values become Python's, and anything else its text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
