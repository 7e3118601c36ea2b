"""The linked chunks of one segment, in their final order."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngm_core.arrays import Array, Strings
from ngm_core.store.columns import Keys
from ngm_core.store.schema import CorpusArrays, SegmentArrays
from ngm_core.store.segment import Segment


class RowCounts(NamedTuple):
    chunks: int = 0
    sentences: int = 0
    terms: int = 0
    nodes: int = 0
    edges: int = 0
    spellings: int = 0
    trigrams: int = 0


@dataclass(frozen=True)
class BaseSegment:
    """The segment that a delta continues, and whose statistics it borrows."""

    arrays: CorpusArrays
    mean_length: float

    @classmethod
    def load(cls, folder: Path) -> Self:
        segment = Segment(folder)
        return cls(CorpusArrays.read([segment]), float(SegmentArrays.read(segment).mean_length[0]))

    def row_counts(self) -> RowCounts:
        arrays, last_chunk = self.arrays, np.array([len(self.arrays.lengths) - 1])
        return RowCounts(
            chunks=len(arrays.lengths),
            sentences=int(arrays.first_sentences[last_chunk][0] + arrays.sentence_counts[last_chunk][0]),
            terms=len(arrays.term_keys),
            nodes=len(arrays.node_keys),
            edges=len(arrays.edge_chunks),
            spellings=len(arrays.spellings),
            trigrams=len(arrays.trigram_keys),
        )


class LinkedChunks:
    """With a base, they form a delta, and continue its numbering."""

    def __init__(self, table: pa.Table, base: BaseSegment | None) -> None:
        self.table, self.base = table, base
        # The order depends on content alone, so ties in a search do not depend on how the input was sharded.
        self.order = np.lexsort((table["ordinal"].to_numpy(), table["doc_key"].to_numpy()))
        self.before = base.row_counts() if base else RowCounts()  # so also the first number of each kind
        self.total = self.before.chunks + len(table)  # chunks, with the base's

    def column(self, name: str) -> pa.Array:
        return self.table[name].combine_chunks().take(self.order)

    def flat(self, name: str) -> tuple[Array, pa.Array]:
        """For a list column: the chunk of each value, and the values."""
        column = self.column(name)
        chunks = np.arange(self.before.chunks, self.total, dtype=np.int32)
        return chunks.repeat(pc.list_value_length(column).to_numpy()), column.flatten()

    def values(self, name: str) -> Array:
        """Of a list column of numbers."""
        return self.column(name).flatten().to_numpy()


def number_keys(keys: pa.Array, old: Keys | None) -> tuple[Array, Array]:
    """Each key's number, and the sorted keys that the base's `old` ones lack."""
    encoded = keys.dictionary_encode()
    seen = encoded.dictionary.to_numpy()
    new = np.sort(seen[old.find(seen) < 0] if old is not None else seen)
    return keys_after(old, new).find(seen).astype(np.int32)[encoded.indices.to_numpy()], new


def keys_after(old: Keys | None, new: Array) -> Keys:
    return Keys((new,) if old is None else (*old.parts, new))


def as_strings(column: pa.Array) -> Strings:
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1]
    return Strings(bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]])
