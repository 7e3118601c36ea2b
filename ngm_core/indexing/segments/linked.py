"""The linked chunks of one segment, in their final order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ngm_core.arrays import Array, Strings
from ngm_core.store.segment import Keys, Segment


class Linked:
    """With a base, they form a delta, and continue its numbering."""

    def __init__(self, table: pa.Table, base: Segment | None) -> None:
        self.table, self.base = table, base
        # The order depends on content alone, so ties in a search do not depend on how the input was sharded.
        self.order = np.lexsort((table["ordinal"].to_numpy(), table["doc_key"].to_numpy()))
        self.first = self.before("lengths")
        self.size = self.first + len(table)

    def before(self, name: str) -> int:
        return len(self.base[name]) if self.base else 0

    def column(self, name: str) -> pa.Array:
        return self.table[name].combine_chunks().take(self.order)

    def flat(self, name: str) -> tuple[Array, pa.Array]:
        """A list column's values, and the chunk of each."""
        column = self.column(name)
        chunks = np.arange(self.first, self.size, dtype=np.int32)
        return chunks.repeat(pc.list_value_length(column).to_numpy()), column.flatten()

    def number(self, name: str, keys: pa.Array) -> tuple[Array, Array]:
        """Each key's number, and the sorted keys that the base lacks."""
        encoded = keys.dictionary_encode()
        seen = encoded.dictionary.to_numpy()
        old = self.base[name] if self.base else seen[:0]
        new = np.sort(seen[Keys((old,)).find(seen) < 0])
        return Keys((old, new)).find(seen).astype(np.int32)[encoded.indices.to_numpy()], new


def as_strings(column: pa.Array) -> Strings:
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64)[column.offset : column.offset + len(column) + 1]
    return Strings(bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]])
