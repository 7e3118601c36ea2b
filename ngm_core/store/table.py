"""The LanceDB table of chunks. Workers write fragments; the one writer commits them."""

import json
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import lance
import numpy as np
import pyarrow as pa
from lance.fragment import FragmentMetadata, write_fragments

from ..arrays import Array

RETRY = -1  # the digest of a chunk that the next run should make again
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
    return pa.FixedSizeListArray.from_arrays(pa.array(vectors.ravel(), pa.float32()), vectors.shape[1])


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
            lance.write_dataset(schema.empty_table(), table.path)
        return table

    def dataset(self) -> lance.LanceDataset:
        return lance.dataset(self.path, version=self.version)

    def integers(self, *columns: str) -> list[Array]:
        """Whole columns, in row order."""
        table = self.dataset().to_table(columns=list(columns))
        return [table[column].to_numpy() for column in columns]

    def take(self, rows: Array, columns: list[str] | None = None) -> pa.Table:
        return self.dataset().take(pa.array(rows), columns)

    def write(self, chunks: pa.Table) -> list[str]:
        """Write a fragment, and leave a marker so that a rerun finds it even if this run is killed."""
        fragments = [json.dumps(each.to_json()) for each in write_fragments(chunks, self.path)]
        self._markers.mkdir(exist_ok=True)
        draft = self._markers / uuid4().hex
        draft.write_text(json.dumps(fragments))
        draft.replace(draft.with_suffix(".json"))
        return fragments

    def with_unfinished_work(self) -> "ChunkTable":
        """A version that also holds the fragments of runs that were never published."""
        fragments = [each for marker in self._markers.glob("*.json") for each in json.loads(marker.read_text())]
        return self.commit(fragments, np.empty(0, np.int64)) if fragments else self

    def commit(self, fragments: list[str], dropped: Array) -> "ChunkTable":
        """A new version: this one, without the documents whose keys are `dropped`, with the fragments."""
        dataset = self.dataset()
        if dataset.latest_version != self.version:
            dataset.restore()
        dataset = lance.dataset(self.path)
        if len(dropped):
            dataset.delete(f"doc_key IN ({','.join(map(str, dropped.astype(np.int64).tolist()))})")
        if fragments:
            append = lance.LanceOperation.Append([FragmentMetadata.from_json(each) for each in fragments])
            dataset = lance.LanceDataset.commit(self.path, append, read_version=dataset.version)
        return ChunkTable(self.path, dataset.version)

    def compact(self) -> "ChunkTable":
        """A new version in few files, which hold no deleted row."""
        dataset = self.dataset()
        dataset.optimize.compact_files(target_rows_per_fragment=65_536, materialize_deletions_threshold=0.0)
        return ChunkTable(self.path, dataset.latest_version)

    def drop_history(self) -> None:
        """Once this version is published. Searches never read the table, so no reader needs an older one."""
        for marker in self._markers.glob("*"):
            marker.unlink()
        self.dataset().cleanup_old_versions(older_than=timedelta(0), delete_unverified=True)

    @property
    def _markers(self) -> Path:
        return self.path.with_suffix(".unfinished")
