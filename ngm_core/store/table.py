"""The LanceDB table of chunks. Workers write fragments; the one writer commits them."""

import json
import os
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any
from uuid import uuid4

import lance
import numpy as np
import pyarrow as pa
from lance.fragment import FragmentMetadata, write_fragments

from ..arrays import Array
from ..locations import is_remote, remove_tree, write_whole

RETRY = -1  # the digest of a chunk that the next run should make again
_SMALL_FRAGMENT = 256  # rows
_TEXT = pa.large_string()
_MENTION = pa.struct(
    {"name": pa.string(), "sentence": pa.int32(), "role": pa.int8(), "type": pa.string(), "description": pa.string()}
)
_RELATION = pa.struct({"head": pa.string(), "tail": pa.string(), "text": pa.string()})
CHUNKS = pa.schema(
    {
        "doc_id": _TEXT,
        "doc_key": pa.int64(),  # hash of doc_id
        "digest": pa.int64(),  # of the document, and of the settings that chunked and extracted it
        "origin": pa.int64(),  # hash of the source, for a record that has no id of its own; else 0
        "ordinal": pa.int32(),
        "title": _TEXT,
        "source": _TEXT,
        "metadata": _TEXT,
        "page": pa.int32(),
        "heading": _TEXT,
        "start": pa.int64(),
        "end": pa.int64(),
        "header": _TEXT,
        "text": _TEXT,
        "text_key": pa.int64(),  # hash of what is embedded
        "sentences": pa.list_(pa.int32()),
        "mentions": pa.list_(_MENTION),
        "relations": pa.list_(_RELATION),
    }
)


def vector_column(vectors: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel()), vectors.shape[1])


def vector_matrix(column: pa.ChunkedArray) -> Array:
    return column.combine_chunks().flatten().to_numpy().reshape(len(column), column.type.list_size)


@dataclass(frozen=True)
class ChunkTable:
    """One version of the table. Versions after the published one are unfinished work."""

    path: Path
    version: int

    @classmethod
    def open(cls, root: Path, name: str, version: int, dimension: int) -> "ChunkTable":
        table = cls(root / "lance" / f"{name}.lance", version)
        if not any(table.path.glob("_versions/*.manifest")):
            schema = CHUNKS.append(pa.field("vector", pa.list_(pa.float32(), dimension)))
            lance.write_dataset(schema.empty_table(), str(table.path), **table._options)
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        return ChunkTable, (self.path, self.version)

    @cached_property
    def dataset(self) -> lance.LanceDataset:
        return lance.dataset(str(self.path), version=self.version, **self._options)

    def integers(self, *columns: str) -> list[Array]:
        """Whole columns, in row order."""
        table = self.dataset.to_table(columns=list(columns))
        return [table[column].to_numpy() for column in columns]

    def sources(self) -> tuple[Array, Array, list[str]]:
        """Each chunk's document key and source number, and the sources."""
        table = self.dataset.to_table(columns=["doc_key", "source"])
        encoded = table["source"].combine_chunks().dictionary_encode()
        return table["doc_key"].to_numpy(), encoded.indices.to_numpy(), encoded.dictionary.to_pylist()

    def take(self, rows: Array, columns: list[str] | None = None) -> pa.Table:
        return self.dataset.take(pa.array(rows), columns)

    def write(self, chunks: pa.Table) -> list[str]:
        """Write a fragment, and leave a marker so that a rerun finds it even if this run is killed."""
        fragments = [json.dumps(each.to_json()) for each in write_fragments(chunks, self.dataset, **self._options)]
        write_whole(self._markers / f"{uuid4().hex}.json", json.dumps(fragments).encode())
        return fragments

    def with_unfinished_work(self) -> "ChunkTable":
        """A version that also holds the fragments of runs that were never published."""
        fragments = [each for marker in self._markers.glob("*.json") for each in json.loads(marker.read_text())]
        return self.commit(fragments, np.empty(0, np.int64)) if fragments else self

    def commit(self, fragments: list[str], dropped: Array) -> "ChunkTable":
        """A new version: this one, without the documents whose keys are `dropped`, with the fragments."""
        if self.dataset.latest_version != self.version:
            self._fresh().restore()
        dataset = lance.dataset(str(self.path), **self._options)
        if len(dropped):
            dataset.delete(f"doc_key IN ({','.join(map(str, dropped.astype(np.int64).tolist()))})")
        if fragments:
            append = lance.LanceOperation.Append([FragmentMetadata.from_json(each) for each in fragments])
            dataset = lance.LanceDataset.commit(str(self.path), append, read_version=dataset.version, **self._options)
        return ChunkTable(self.path, dataset.version)

    def compact(self) -> "ChunkTable":
        """A new version without deleted rows or tiny files. Call it on the latest."""
        dataset = self._fresh()
        dataset.optimize.compact_files(target_rows_per_fragment=_SMALL_FRAGMENT, materialize_deletions_threshold=0.0)
        return ChunkTable(self.path, dataset.latest_version)

    def drop_history(self) -> None:
        """Once this version is published. Searches never read the table, so no reader needs an older one."""
        for other in self.path.parent.glob("*"):  # the markers, and the tables of earlier embedders
            if other.name != self.path.name:
                remove_tree(other)
        self.dataset.cleanup_old_versions(older_than=timedelta(0), delete_unverified=True)

    def _fresh(self) -> lance.LanceDataset:
        """One that may be changed in place."""
        return ChunkTable(self.path, self.version).dataset

    @property
    def _options(self) -> dict[str, Any]:
        """Lance reads the usual AWS variables itself, but wants leave to use a plain-HTTP endpoint."""
        plain = is_remote(self.path) and os.environ.get("AWS_ENDPOINT_URL", "").startswith("http://")
        return {"storage_options": {"allow_http": "true"}} if plain else {}

    @property
    def _markers(self) -> Path:
        return self.path.with_suffix(".unfinished")
