"""What one question may see of a snapshot: what an index of those chunks alone would hold, statistics aside."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ngm_core.arrays import Array, distinct, run_starts
from ngm_core.errors import InputError
from ngm_core.store.chunk import StoredChunk
from ngm_core.store.filters import chunks_of_documents, example_of
from ngm_core.store.segment import Keep, Lists, gather_kept
from ngm_core.store.visible_graph import VisibleGraph
from ngm_core.text.words import hash_text, valid_text

if TYPE_CHECKING:
    from ngm_core.store.snapshot import Snapshot

T = TypeVar("T")
_NAMED_IN_A_MESSAGE = 5


@dataclass(frozen=True, eq=False)
class Visible:
    """The chunks that pass some filters, and what has been worked out about them. It lasts across questions."""

    allowed: Array | None  # None for all
    known: dict[object, Any] = field(default_factory=dict)


class View:
    """Every way to reach a chunk goes through here, and every way to reach a node through `graph`."""

    def __init__(self, snapshot: "Snapshot", visible: Visible, in_scope: Visible) -> None:
        self.snapshot, self.allowed = snapshot, visible.allowed
        self._visible, self._in_scope = visible, in_scope
        total = len(snapshot.lengths)
        self.size = total if self.allowed is None else len(self.chunks)
        self.is_empty = not self.size
        self.share = max(self.size, 1) / total

    def remembered(self, name: object, work_out: Callable[[], T]) -> T:
        """Once for these chunks. The value must not point at the view or its snapshot, which it would keep open."""
        known = self._visible.known
        if name not in known:
            known[name] = work_out()
        return known[name]

    def remembered_for_each(self, name: object, size: int, rows: Array, work_out: Callable[[Array], Array]) -> Array:
        """A number from 0 to 100 for some of `size` rows. Each row's is worked out once for these chunks."""
        known = self.remembered(name, lambda: np.zeros(size, np.int8))  # one more, so that 0 means unknown
        if len(new := distinct(rows[known[rows] == 0])):
            known[new] = 1 + work_out(new)
        return known[rows].astype(int) - 1

    @property
    def graph(self) -> VisibleGraph:
        return VisibleGraph(self)

    @property
    def chunks(self) -> Array:
        return self.remembered(
            "chunks", lambda: np.arange(self.size) if self.allowed is None else self.allowed.nonzero()[0]
        )

    @property
    def openings(self) -> Array:
        """The first visible chunk of each document."""
        return self.remembered("openings", lambda: self.chunks[run_starts(self.snapshot.doc_keys[self.chunks])])

    def document(self, key: int) -> Array:
        """A document's chunks, in order."""
        chunks = chunks_of_documents(self.snapshot.segments, np.array([key]))
        return chunks[self.allows(chunks)]

    def openings_of(self, keys: Array) -> Array:
        """The first chunks of those of the documents that are visible."""
        chunks = chunks_of_documents(self.snapshot.segments, keys)
        return chunks[(self.snapshot.ordinals[chunks] == 0) & self.allows(chunks)]

    def find_documents(self, ids: list[str]) -> Array:
        """The first chunk of the document that each id names, or -1. A full id always names its document, and a
        record's own id does while no other has it."""
        keys = np.array([hash_text(valid_text(each)) for each in ids], np.int64)
        owner, chunk = self._with_ids(keys)
        found = np.full(len(ids), -1)
        found[owner] = chunk
        is_full = self.snapshot.doc_keys[chunk] == keys[owner]
        found[owner[is_full]] = chunk[is_full]
        for at in np.setdiff1d(np.flatnonzero(np.bincount(owner) > 1), owner[is_full]):
            namesakes = sorted(each["doc_id"] for each in self.records(chunk[owner == at]))
            raise InputError(
                f"{len(namesakes)} documents have the id {ids[at]!r}. Give a full id, "
                f"such as {', '.join(map(repr, namesakes[:_NAMED_IN_A_MESSAGE]))}."
            )
        return found

    def stored(self, chunks: Array) -> list[StoredChunk]:
        snapshot = self.snapshot
        openings, position = np.unique(chunks - snapshot.ordinals[chunks], return_inverse=True)
        shared = np.bincount(self._with_ids(snapshot.id_keys[openings])[0], minlength=len(openings)) > 1
        documents = list(
            zip(snapshot.documents.take(openings), snapshot.metadata.take(openings), shared.tolist(), strict=True)
        )
        return [
            StoredChunk(chunk, *documents[at])
            for chunk, at in zip(snapshot.records.take(chunks), position.tolist(), strict=True)
        ]

    def records(self, chunks: Array) -> list[dict[str, Any]]:
        return [each.read() for each in self.stored(chunks)]

    def postings(self, lists: Lists, rows: Array, limit: int | Array) -> tuple[Array, ...]:
        """`lists.gather` for lists whose first column is a chunk. The filter applies before the limit."""
        return self.gather(lists, rows, limit, lambda _, chunk, *rest: self.allows(chunk))

    def gather(self, lists: Lists, rows: Array, limit: int | Array, keep: Keep) -> tuple[Array, ...]:
        """`keep` is asked only where some chunks are hidden."""
        return lists.gather(rows, limit) if self.allowed is None else gather_kept(lists, rows, limit, keep, self.share)

    def allows(self, chunks: Array) -> Array:
        return np.ones(len(chunks), bool) if self.allowed is None else self.allowed[chunks]

    def find_terms(self, keys: Array) -> Array:
        """-1 for a term that no visible chunk has."""
        numbers = self.snapshot.terms.find(keys)
        if self.allowed is not None:
            stored = np.flatnonzero(numbers >= 0)
            numbers[stored[self.holders(numbers[stored], 1) == 0]] = -1
        return numbers

    def holders(self, terms: Array, enough: int) -> Array:
        """In how many chunks each term is. The count may stop at `enough`."""
        lists = self.snapshot.term_chunks
        if self.allowed is None:
            return lists.lengths(terms)

        def count(new: Array) -> Array:
            return np.bincount(self.postings(lists, new, enough)[0], minlength=len(new))

        return self.remembered_for_each(("holders", enough), len(self.snapshot.terms), terms, count)

    def example_of(self, field: str) -> str | None:
        """One of the values that a field has in the caller's scope."""
        return example_of(self.snapshot.segments, field, self._in_scope.allowed)

    def _with_ids(self, keys: Array) -> tuple[Array, Array]:
        """Ids are told apart within the caller's scope, so that one from a filtered search also works without it."""
        owner, chunk = self.snapshot.ids.gather(keys)
        seen = slice(None) if self._in_scope.allowed is None else self._in_scope.allowed[chunk]
        return owner[seen], chunk[seen]
