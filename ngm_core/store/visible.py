"""The chunks of a snapshot that pass some filters, and are not deleted."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ngm_core.arrays import Array, distinct
from ngm_core.store.columns import Keep, Lists, gather_kept


class VisibleChunks:
    """It lasts across questions, and keeps what has been worked out about these chunks."""

    def __init__(self, allowed: Array | None, total: int) -> None:
        """`allowed` is a mask of all `total` chunks, or None where none is hidden."""
        self.allowed, self.total = allowed, total
        self.size = total if allowed is None else int(np.count_nonzero(allowed))
        self.share = max(self.size, 1) / total
        self._known: dict[object, Any] = {}

    @cached_property
    def chunks(self) -> Array:
        return np.arange(self.total) if self.allowed is None else self.allowed.nonzero()[0]

    @cached_property
    def bits(self) -> Array | None:
        return None if self.allowed is None else np.packbits(self.allowed, bitorder="little")

    def allows(self, chunks: Array) -> Array:
        return np.ones(len(chunks), bool) if self.allowed is None else self.allowed[chunks]

    def checked(self, chunks: Array) -> Array:
        """Chunk numbers come from a view, so a hidden one is a bug. It must not become a leak."""
        if self.allowed is not None and not self.allowed[chunks].all():
            raise LookupError("A view was asked for a chunk that it hides.")
        return chunks

    def gather(self, lists: Lists, rows: Array, limit: int | Array, keep: Keep) -> tuple[Array, ...]:
        """`lists.gather`, with the filter applied before the limit. `keep` is asked only where chunks are hidden."""
        return lists.gather(rows, limit) if self.allowed is None else gather_kept(lists, rows, limit, keep, self.share)

    def postings(self, lists: Lists, rows: Array, limit: int | Array) -> tuple[Array, ...]:
        """`gather`, for lists whose first column is a chunk."""
        return self.gather(lists, rows, limit, lambda _, chunk, *rest: self.allows(chunk))

    def remembered[T](self, name: object, work_out: Callable[[], T]) -> T:
        """Once for these chunks. The value must not point at a view or a snapshot, whose files it would keep open."""
        if name not in self._known:
            self._known[name] = work_out()
        return self._known[name]

    def remembered_for_each(self, name: object, size: int, rows: Array, work_out: Callable[[Array], Array]) -> Array:
        """A number from 0 to 100 for some of `size` rows. Each row's is worked out once for these chunks."""
        known = self.remembered(name, lambda: np.zeros(size, np.int8))  # one more, so that 0 means unknown
        if len(new := distinct(rows[known[rows] == 0])):
            known[new] = 1 + work_out(new)
        return known[rows].astype(int) - 1
