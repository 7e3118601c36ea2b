"""A chunk as a snapshot stores it. What belongs to its whole document is stored once, with the first chunk."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import to_json

from ngm_core.text.sentences import split_sentences
from ngm_core.text.words import hash_text

_OF_DOCUMENT = ("namespace", "doc_id", "title", "source")
_OF_CHUNK = ("text", "page", "heading", "start", "end", "sentences")


@dataclass(frozen=True)
class StoredChunk:
    doc_id: str  # as the caller should name the document: its own id or, while another has that too, its full id
    own_id: str
    namespace: str  # which, before its own id, makes the full one
    title: str
    source: str
    metadata_json: str
    text: str
    page: int | None
    heading: str
    start: int  # in the document's text
    end: int
    sentence_starts: list[int]  # in `text`
    descriptions: list[str]  # of its names, where an extractor wrote any

    @property
    def chunk_id(self) -> str:
        return f"{hash_text(f'{self.doc_id}|{self.start}|{self.text}'):016x}"

    def metadata(self) -> dict[str, Any]:
        return json.loads(self.metadata_json)

    def sentences(self) -> list[str]:
        return split_sentences(self.text, self.sentence_starts)


class EncodedChunk(NamedTuple):
    """Still as JSON, since few of a search's candidates are ever read."""

    chunk: str
    document: str
    metadata: str
    shares_its_id: bool  # with another document that the caller may see

    def decode(self) -> StoredChunk:
        chunk, document = json.loads(self.chunk), json.loads(self.document)
        return StoredChunk(
            doc_id=document["namespace"] + document["doc_id"] if self.shares_its_id else document["doc_id"],
            own_id=document["doc_id"],
            namespace=document["namespace"],
            title=document["title"],
            source=document["source"],
            metadata_json=self.metadata,
            text=chunk["text"],
            page=chunk["page"],
            heading=chunk["heading"],
            start=chunk["start"],
            end=chunk["end"],
            sentence_starts=chunk["sentences"],
            descriptions=chunk["descriptions"],
        )


def encode_chunk(row: dict[str, Any], descriptions: list[str]) -> bytes:
    """From a row of the chunk table."""
    return to_json({key: row[key] for key in _OF_CHUNK} | {"descriptions": descriptions})


def encode_document(row: dict[str, Any]) -> bytes:
    """Nothing, for all but a document's first chunk."""
    return b"" if row["ordinal"] else to_json({key: row[key] for key in _OF_DOCUMENT})
