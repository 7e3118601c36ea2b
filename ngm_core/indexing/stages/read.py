"""Files to documents."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array, find
from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document, outline_json
from ngm_core.documents.formats import PICTURES
from ngm_core.documents.origin import Origin
from ngm_core.documents.readers import NotADocumentError, read_part
from ngm_core.documents.sources import Part, format_of
from ngm_core.documents.triples_file import read_triples
from ngm_core.errors import InputError
from ngm_core.execution.spill import load, spill
from ngm_core.text.words import hash_text

_FIELDS = ["id", "namespace", "text", "title", "source", "metadata", "place", "outline", "triples"]
DOCUMENTS = pa.schema(
    {
        **dict.fromkeys(_FIELDS, pa.large_string()),
        "vector": pa.large_binary(),
        **dict.fromkeys(["doc_key", "id_key", "digest", "content", "size", "part", "line"], pa.int64()),
    }
)
SUMMARY = ["doc_key", "id_key", "digest", "content", "size", "source"]  # all that the driver learns of each document
_READ_BY_OCR = {*PICTURES, ".pdf"}
_SAMPLES, _SAMPLE_CHARACTERS = 16, 400


class ReadTask(NamedTuple):
    number: int
    part: Part
    settings: DocumentSettings
    origin: Origin


@dataclass(frozen=True)
class Read:
    scratch: Path
    triples_file: Path | None
    indexed: str  # a spilled table of the stored documents' digests, sorted
    textless: frozenset[int]  # the digests of files in which OCR has found nothing

    def __call__(self, tasks: list[ReadTask]) -> dict[str, Any]:
        documents, failed, skipped, textless, left_out = [], [], [], [], list[str]()
        for number, part, settings, origin in tasks:
            try:
                read = read_part(part, settings, partial(self._is_known, origin), left_out)
            except NotADocumentError as error:
                skipped.append((number, error.reason, str(error)))
                continue
            except InputError as error:
                failed.append((number, str(error)))
                continue
            for line, document in read:
                if format_of(part.path) in _READ_BY_OCR and (not document.text or self._is_textless(document)):
                    document = replace(document, text="")
                    textless.append(document.digest())
                documents.append((number, line, origin.stamped(document)))
        outcomes = {"failed": failed, "skipped": skipped, "textless": textless, "left_out": Counter(left_out)}
        return self.store(documents) | outcomes

    def store(self, documents: list[tuple[int, int, Document]]) -> dict[str, Any]:
        """From (part, line, document). The size of a document with nothing to index is 0."""
        rows = [
            vars(document)
            | {
                "outline": outline_json(document),
                "doc_key": hash_text(document.full_id),
                "id_key": hash_text(document.id),
                "digest": document.digest(),
                "content": document.content(),
                "size": len(document.text.strip()),
                "part": part,
                "line": line,
            }
            for part, line, document in ((part, line, self._with_triples(each)) for part, line, each in documents)
        ]
        table = pa.Table.from_pylist(rows, DOCUMENTS)
        sampled = (each.text for _, _, each in documents[:: len(rows) // _SAMPLES + 1])
        return {
            "path": spill(self.scratch, table),
            "summary": spill(self.scratch, table.select(SUMMARY)),
            "samples": [text[max(len(text) - _SAMPLE_CHARACTERS, 0) // 2 :][:_SAMPLE_CHARACTERS] for text in sampled],
        }

    def _with_triples(self, document: Document) -> Document:
        triples = self._triples and (self._triples.get(document.full_id) or self._triples.get(document.id))
        return replace(document, triples=triples) if triples else document

    def _is_known(self, origin: Origin, document: Document) -> bool:
        digest = self._with_triples(origin.stamped(document)).digest()
        return bool(find(self._digests, np.array([digest]))[0] >= 0) or self._is_textless(document)

    def _is_textless(self, document: Document) -> bool:
        return document.digest() in self.textless

    @cached_property
    def _triples(self) -> dict[str, str]:
        return read_triples(self.triples_file) if self.triples_file else {}

    @cached_property
    def _digests(self) -> Array:
        return load(self.indexed)["digest"].to_numpy()
