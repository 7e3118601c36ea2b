"""The documents that an index holds, or that a run has read: a few numbers for each, and its source."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngm_core.arrays import Array, find, run_starts

COLUMNS = ["doc_key", "id_key", "digest", "content", "source"]


@dataclass(frozen=True)
class Catalogue:
    """Each array has an entry for each document."""

    keys: Array
    id_keys: Array
    digests: Array
    contents: Array
    files: Array  # positions in `sources`
    sources: list[str]  # sorted; records that came from no file have the empty one

    @classmethod
    def of(cls, table: pa.Table) -> Self:
        """From a row for each document."""
        sources = pc.unique(table["source"]).sort()
        keys, id_keys, digests, contents = (table[name].to_numpy() for name in COLUMNS[:4])
        return cls(
            keys, id_keys, digests, contents, pc.index_in(table["source"], sources).to_numpy(), sources.to_pylist()
        )

    @classmethod
    def of_chunks(cls, table: pa.Table) -> Self:
        """From a row for each chunk, in the order of the keys. A chunk marked for retry speaks for its document."""
        keys = table["doc_key"].to_numpy()
        order = np.lexsort((table["digest"].to_numpy(), keys))
        return cls.of(table.take(order[run_starts(keys[order])]))

    def positions(self, keys: Array) -> Array:
        """-1 for an unknown key. Only for a catalogue of chunks."""
        return find(self.keys, keys)

    def has(self, source: str) -> bool:
        return self.sources[(at := bisect_left(self.sources, source)) : at + 1] == [source]

    def size_of(self, source: str) -> int:
        return int(self._sizes[bisect_left(self.sources, source)])

    def inside(self, folder: str) -> list[str]:
        """The sources in a folder, however deep."""
        start, end = (bisect_left(self.sources, folder.rstrip("/") + mark) for mark in "/0")  # "0" follows "/"
        return self.sources[start:end]

    def from_sources(self, sources: Iterable[str]) -> Array:
        """Mask of the documents that came from them."""
        wanted = set(sources)
        return np.array([source in wanted for source in self.sources], bool)[self.files]

    def count_by_source(self, documents: Array) -> dict[str, int]:
        files, counts = np.unique(self.files[documents], return_counts=True)
        return {self.sources[file]: count for file, count in zip(files.tolist(), counts.tolist(), strict=True)}

    def content_by_source(self, documents: Array) -> dict[str, int]:
        """Equal for two files whose documents, of those given, say the same in any order."""
        totals = np.zeros(len(self.sources), np.int64)
        np.add.at(totals, self.files[documents], self.contents[documents])
        return {self.sources[file]: int(totals[file]) for file in np.unique(self.files[documents]).tolist()}

    @cached_property
    def _sizes(self) -> Array:
        return np.bincount(self.files)
