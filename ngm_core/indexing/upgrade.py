"""Brings an index of format 1 to format 2. It needs neither the sources nor any embedding, and changes no id."""

import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array
from ngm_core.documents.chunking import MAX_HEADING_CHARACTERS, shortened
from ngm_core.documents.document import content_key, namespace_of
from ngm_core.execution.paths import SNAPSHOTS, local_copy
from ngm_core.indexing.publisher import store_weights
from ngm_core.indexing.stages.extract import numbered
from ngm_core.store.table import CHUNKS, RETRY, ChunkTable
from ngm_core.text.words import SIGNED_LETTER, hash_text

_SIGNED_WORD = re.compile(rf"\b{SIGNED_LETTER}")


@dataclass(frozen=True)
class UpgradeRows:
    old: ChunkTable
    new: ChunkTable

    def __call__(self, rows: Array) -> list[str]:
        """`rows` are whole documents, in order. Returns the fragments written."""
        table = self.old.take(rows)
        documents = groupby(table.drop_columns(["vector"]).to_pylist(), lambda row: row["doc_key"])
        chunks = [chunk for _, group in documents for chunk in _upgraded(list(group))]
        return self.new.write(pa.Table.from_pylist(chunks, CHUNKS).append_column("vector", table["vector"]))


def _upgraded(chunks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    first = chunks[0]
    has_own_id = first["source"] and not first["origin"] and first["doc_id"] != first["source"]
    namespace = namespace_of(first["source"], sheet=first["heading"]) if has_own_id else ""
    text = " ".join(chunk["text"] for chunk in chunks)
    fields = {
        "namespace": namespace,
        "doc_key": hash_text(namespace + first["doc_id"]),
        "id_key": first["doc_key"],
        "content": content_key(text, first["title"], first["metadata"]),
    }
    longest = max(len(first["title"]), *(len(chunk["heading"]) for chunk in chunks))
    if longest > MAX_HEADING_CHARACTERS or _SIGNED_WORD.search(text):  # its names are found differently now
        fields["digest"] = RETRY
    return [numbered(chunk | fields | {"heading": shortened(chunk["heading"])}, at) for at, chunk in enumerate(chunks)]


def upgraded_folder(root: Path, name: str) -> str:
    """A trained model or scorers, from a file for each array to a segment."""
    files = sorted(local_copy(root / SNAPSHOTS / name).glob("[!.]*.npy"))
    return store_weights(root, {path.stem: np.load(path, allow_pickle=False) for path in files})
