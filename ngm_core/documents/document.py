"""A document, and how a record becomes one."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic_core import to_jsonable_python

from ngm_core.config import DocumentSettings
from ngm_core.documents.blocks import Kind
from ngm_core.errors import InputError
from ngm_core.text.words import hash_text, valid_text


class Section(NamedTuple):
    """Runs from `start` to the next section. No chunk crosses its end."""

    start: int
    heading: str = ""  # the path of headings, joined by HEADING_SEPARATOR
    page: int | None = None


class BlockSpan(NamedTuple):
    """Where a block lies in its document's text."""

    start: int
    end: int
    kind: Kind = "paragraph"
    context: str = ""  # see `Block.context`


class Mark(NamedTuple):
    """A link's target or an anchor's name, at an offset in the document's text."""

    offset: int
    name: str


HEADING_SEPARATOR = " > "
MAX_ID_CHARACTERS = 2048
_USUAL = DocumentSettings()


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    title: str = ""
    source: str = ""
    metadata: str = "{}"  # JSON
    sections: list[Section] = field(default_factory=lambda: [Section(0)])
    blocks: Sequence[BlockSpan] = ()  # none where the text is as the user gave it
    links: Sequence[Mark] = ()
    anchors: Sequence[Mark] = ()
    triples: str = ""  # JSON, where the user brings the graph
    vector: bytes = b""  # float32, where the user brings the embedding
    fingerprint: str = ""  # of all that it was made from, where that is known without converting its file
    anonymous: bool = False  # its id was made from its content
    namespace: str = ""  # keeps apart records that different files, sheets or keys have given the same id
    is_row: bool = False  # of a table with no text column
    place: str = ""  # the words of its file's name and folders
    own_content: int | None = None  # `content`, from before its origin added to its title or metadata

    @property
    def full_id(self) -> str:
        """Two documents are the same if and only if this is."""
        return self.namespace + self.id

    def digest(self) -> int:
        """Changes whenever anything stored about the document does. A file's is known without converting it."""
        content = [self.fingerprint]
        if not self.fingerprint:
            content = [self.text, self.title, repr(self.sections), self.metadata, self.place]
        return hash_text("\0".join([*content, self.source, self.triples, self.vector.hex()]))

    def content(self) -> int:
        if self.own_content is not None:
            return self.own_content
        return content_key(self.text, self.title, self.metadata)

    def with_metadata(self, metadata: Mapping[str, Any]) -> Self:
        stored = metadata_json(metadata)
        return replace(self, metadata=stored, fingerprint=self.fingerprint and self.fingerprint + stored)


def outline_json(document: Document) -> str:
    """What a document has beside its plain fields, on its way from one stage to the next."""
    return json.dumps([document.sections, document.blocks, document.links, document.anchors, document.is_row])


def with_outline(document: Document, stored: str) -> Document:
    sections, blocks, links, anchors, is_row = json.loads(stored)
    return replace(
        document,
        sections=list(map(Section._make, sections)),
        blocks=list(map(BlockSpan._make, blocks)),
        links=list(map(Mark._make, links)),
        anchors=list(map(Mark._make, anchors)),
        is_row=is_row,
    )


def content_key(text: str, title: str, metadata: str) -> int:
    """Equal for documents that say the same, wherever they came from. White space is left out, so that it can also
    be worked out from a document's chunks."""
    return hash_text("\0".join(["".join(text.split()), title, metadata]))


def namespace_of(source: str, sheet: str = "") -> str:
    """For the records that have ids of their own in a file."""
    return f"{source}#{sheet}!" if sheet else f"{source}#"


def metadata_json(metadata: Mapping[str, Any]) -> str:
    plain = to_jsonable_python(_mended(metadata), inf_nan_mode="null", bytes_mode="base64", fallback=_plain)
    return json.dumps(plain, sort_keys=True)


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
    metadata = metadata_json(rest)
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
