"""Files to documents."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array, find
from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document, content_key
from ngm_core.documents.readers import read_part
from ngm_core.documents.sources import Part
from ngm_core.documents.triples_file import read_triples
from ngm_core.errors import InputError
from ngm_core.execution.spill import load, spill
from ngm_core.text.words import hash_text

_FIELDS = ["id", "namespace", "text", "title", "source", "metadata", "sections", "triples"]
DOCUMENTS = pa.schema(
    {
        **dict.fromkeys(_FIELDS, pa.large_string()),
        "vector": pa.large_binary(),
        **dict.fromkeys(["doc_key", "id_key", "digest", "content", "size", "part", "line"], pa.int64()),
    }
)
SUMMARY = ["doc_key", "id_key", "digest", "content", "size", "source"]  # all that the driver learns of each document
_SAMPLES, _SAMPLE_CHARACTERS = 16, 400


@dataclass(frozen=True)
class Read:
    scratch: Path
    triples_file: Path | None
    indexed: str  # a spilled table of the stored documents' digests, sorted

    def __call__(self, parts: list[tuple[int, Part, DocumentSettings]]) -> dict[str, Any]:
        documents, failed = [], []
        for number, part, settings in parts:
            try:
                documents += [(number, *each) for each in read_part(part, settings, self._is_indexed)]
            except InputError as error:
                failed.append((number, str(error)))
        return self.store(documents) | {"failed": failed}

    def store(self, documents: list[tuple[int, int, Document]]) -> dict[str, Any]:
        """From (part, line, document). The size of a document with nothing to index is 0."""
        rows = [
            vars(document)
            | {
                "sections": json.dumps(document.sections),
                "doc_key": hash_text(document.full_id),
                "id_key": hash_text(document.id),
                "digest": document.digest(),
                "content": content_key(document.text, document.title, document.metadata),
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

    def _is_indexed(self, document: Document) -> bool:
        return bool(find(self._digests, np.array([self._with_triples(document).digest()]))[0] >= 0)

    @cached_property
    def _triples(self) -> dict[str, str]:
        return read_triples(self.triples_file) if self.triples_file else {}

    @cached_property
    def _digests(self) -> Array:
        return load(self.indexed)["digest"].to_numpy()
