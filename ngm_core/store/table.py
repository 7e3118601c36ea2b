"""The LanceDB table of chunks. Workers write fragments; the one writer commits them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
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

from ngm_core.arrays import Array
from ngm_core.errors import StoreError
from ngm_core.execution.paths import is_remote, write_whole
from ngm_core.store.lock import WriteLock
from ngm_core.store.schema import table_schema

CHUNKS = table_schema()
RETRY = -1  # the digest of a chunk that the next run should make again
_SMALL_FRAGMENT = 256  # rows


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
    def open(cls, root: Path, name: str, version: int, dimension: int) -> ChunkTable:
        table = cls(root / "lance" / f"{name}.lance", version)
        if not any(table.path.glob("_versions/*.manifest")):
            schema = CHUNKS.append(pa.field("vector", pa.list_(pa.float32(), dimension)))
            lance.write_dataset(schema.empty_table(), str(table.path), **table._options)
        return table

    def __reduce__(self) -> tuple[Any, ...]:
        return ChunkTable, (self.path, self.version)

    @cached_property
    def dataset(self) -> lance.LanceDataset:
        with self._reading():
            return lance.dataset(str(self.path), version=self.version, **self._options)

    def columns(self, *names: str) -> pa.Table:
        """Whole columns, in row order."""
        with self._reading():
            return self.dataset.to_table(columns=list(names))

    def integers(self, *names: str) -> list[Array]:
        table = self.columns(*names)
        return [table[name].to_numpy() for name in names]

    def take(self, rows: Array, columns: list[str] | None = None) -> pa.Table:
        with self._reading():
            return self.dataset.take(pa.array(rows), columns)

    def write(self, chunks: pa.Table) -> list[str]:
        """Write a fragment, and leave a marker so that a rerun finds it even if this run is killed."""
        fragments = [json.dumps(each.to_json()) for each in write_fragments(chunks, self.dataset, **self._options)]
        write_whole(self._markers / f"{uuid4().hex}.json", json.dumps(fragments).encode())
        return fragments

    def with_unfinished_work(self) -> ChunkTable:
        """A version that also holds the fragments of runs that were never published. A writer that had lost its lease
        may have marked one that is cleaned up by now."""
        marked = [each for marker in self._markers.glob("[!.]*.json") for each in json.loads(marker.read_text())]
        there = {path.name for path in self.path.glob("data/*")} if marked else set()
        fragments = [each for each in marked if all(file["path"] in there for file in json.loads(each)["files"])]
        return self.commit(fragments, np.empty(0, np.int64)) if fragments else self

    def commit(self, fragments: list[str], dropped: Array) -> ChunkTable:
        """A new version: this one, without the documents whose keys are `dropped`, with the fragments."""
        dataset = self._fresh()
        if dataset.latest_version != self.version:
            dataset.restore()
        expected = dataset.version + bool(len(dropped)) + bool(fragments)
        if len(dropped):
            dataset.delete(f"doc_key IN ({','.join(map(str, dropped.astype(np.int64).tolist()))})")
        if fragments:
            append = lance.LanceOperation.Append([FragmentMetadata.from_json(each) for each in fragments])
            dataset = lance.LanceDataset.commit(str(self.path), append, read_version=dataset.version, **self._options)
        if dataset.version != expected:  # Lance has merged in another writer's commit
            raise self._disturbed()
        return ChunkTable(self.path, dataset.version)

    def compact(self) -> ChunkTable:
        """A new version without deleted rows or tiny files. Call it on the latest."""
        dataset = self._fresh()
        done = dataset.optimize.compact_files(
            target_rows_per_fragment=_SMALL_FRAGMENT, materialize_deletions_threshold=0.0
        )
        if not done.fragments_removed:
            return self
        compacted = ChunkTable(self.path, dataset.version)
        before, after = (np.sort(each.integers("digest")[0]) for each in (self, compacted))
        if not np.array_equal(before, after):
            raise self._disturbed()
        return compacted

    def drop_history(self, lock: WriteLock) -> None:
        """Once this version is published. Searches never read the table, so no reader needs an older one. Lance
        leaves whatever is newer than this version, so a later writer's work is safe."""
        lock.remove(other for other in self.path.parent.glob("*") if other.name != self.path.name)  # and the markers
        lock.check()
        self.dataset.cleanup_old_versions(older_than=timedelta(0), delete_unverified=True)

    def _disturbed(self) -> StoreError:
        return StoreError(f"Another writer has changed {self.path}, so this change was not published. Run it again.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError) as error:
            cause = str(error).partition(", /")[0]  # Lance adds a place in its own source
            raise StoreError(
                f"Cannot read the table {self.path} ({cause}). If it is damaged, restore the index's folder from a "
                "copy, or index the sources into a new one. Searches do not read the table."
            ) from error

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
