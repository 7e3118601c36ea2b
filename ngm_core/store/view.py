"""The one way to read an index. A view shows what an index of its chunks alone would hold, statistics aside.

Filters and deletions apply in here, before any limit. Callers get chunk, term and node numbers, which mean something
only to views of the same snapshot, and never the stored arrays.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ngm_core.arrays import Array, expand, run_starts
from ngm_core.errors import InputError
from ngm_core.records import Where
from ngm_core.store.chunk import EncodedChunk, StoredChunk
from ngm_core.store.filters import chunks_of_documents, example_of
from ngm_core.store.graph_view import GraphView, NodeChunks
from ngm_core.store.manifest import Manifest
from ngm_core.store.nearest import Nearest, find_nearest
from ngm_core.store.segment import Segment
from ngm_core.store.snapshot import Snapshot, load_snapshot
from ngm_core.store.visible import VisibleChunks
from ngm_core.text import bm25
from ngm_core.text.words import hash_text, valid_text, word

_NAMED_IN_A_MESSAGE = 5


class Postings(NamedTuple):
    """One entry for each chunk that holds a term."""

    term: Array  # its position among those asked for
    chunk: Array
    weight: Array  # BM25, without the IDF


class SharedTerms(NamedTuple):
    """One entry for each chunk that holds a rare term."""

    term: Array  # its position among those asked for
    chunk: Array
    holders: Array  # how many chunks hold that term


class ChunkTerms(NamedTuple):
    """Some chunks' text, as terms. Their sentences are numbered end to end, and each chunk's first is its header."""

    sentence_counts: Array  # [chunks]
    sentence_chunk: Array  # [sentences], as positions among the chunks
    token_sentence: Array  # [tokens]
    tokens: Array  # [tokens]: terms, in reading order


class View:
    def __init__(self, snapshot: Snapshot, visible: VisibleChunks, scope: Where | None = None) -> None:
        """Get one from `Published` or `open_view`."""
        self._snapshot, self._arrays, self._visible, self._scope = snapshot, snapshot.arrays, visible, scope
        self._in_scope = snapshot.visible(scope)
        self.manifest = snapshot.manifest
        self.graph = GraphView(snapshot, visible)
        self.size = visible.size  # in chunks
        self.is_empty = not visible.size

    @classmethod
    def of(cls, snapshot: Snapshot, where: Where | None = None, scope: Where | None = None) -> Self:
        """The chunks that pass the caller's own filter, among those that `scope` lets the caller see at all."""
        return cls(snapshot, snapshot.visible(where, scope), scope)

    def with_filter(self, where: Where | None) -> Self:
        """The same snapshot and scope, under another filter of the caller's."""
        return self.of(self._snapshot, where, self._scope)

    def remembered[T](self, name: object, work_out: Callable[[], T]) -> T:
        """Once for these chunks. The value must not point at a view, whose files it would keep open."""
        return self._visible.remembered(name, work_out)

    # Finding chunks.

    def lexical(self, terms: Array, limit: int | None = None) -> Postings:
        """The first `limit` chunks of each term, heaviest first."""
        lists = self._arrays.term_chunks
        return Postings(*self._visible.postings(lists, terms, lists.lengths(terms) if limit is None else limit))

    def nearest(self, vector: Array, count: int) -> Nearest:
        return find_nearest(self._snapshot, self._visible, vector, count)

    def mentioning(self, nodes: Array, limit: int | Array) -> NodeChunks:
        """The first `limit` chunks of each node, strongest role first."""
        return self.graph.node_chunks(nodes, limit)

    def sharing(self, terms: Array, most: int) -> SharedTerms:
        """The chunks of those of the terms that from two to `most` chunks hold."""
        holders = self._count_holders(terms, most + 1)
        rare = np.flatnonzero((holders > 1) & (holders <= most))
        owner, chunk, _ = self._visible.postings(self._arrays.term_chunks, terms[rare], holders[rare])
        return SharedTerms(term=rare[owner], chunk=chunk, holders=holders[rare[owner]])

    @property
    def chunks(self) -> Array:
        """All of them, in the order of their documents' keys within each segment."""
        return self._visible.chunks

    # Reading chunks.

    def read(self, chunks: Array) -> list[StoredChunk]:
        return [each.decode() for each in self.read_encoded(chunks)]

    def read_encoded(self, chunks: Array) -> list[EncodedChunk]:
        """For chunks of which few will be decoded."""
        return self._encoded(self._visible.checked(chunks))

    def read_terms(self, chunks: Array) -> ChunkTerms:
        counts = self._arrays.sentence_counts[self._visible.checked(chunks)]
        sentence_chunk, sentences = expand(self._arrays.first_sentences[chunks], counts)
        token_sentence, tokens = self._arrays.sentence_terms.gather(sentences)
        return ChunkTerms(counts, sentence_chunk, token_sentence, tokens)

    def sentence_terms(self, chunks: Array, sentences: Array | int) -> tuple[Array, ...]:
        """Of one sentence of each chunk, where 0 is the header: each token's position in `chunks`, and its term."""
        first = self._arrays.first_sentences[self._visible.checked(chunks)]
        return self._arrays.sentence_terms.gather(first + sentences)

    def vectors(self, chunks: Array) -> Array:
        """[chunks, dimensions], of unit length."""
        return self._arrays.vectors[self._visible.checked(chunks)]

    def lengths(self, chunks: Array) -> Array:
        """In terms."""
        return self._arrays.lengths[chunks]

    def ordinals(self, chunks: Array) -> Array:
        """Each one's place in its document, from 0."""
        return self._arrays.ordinals[chunks]

    def document_keys(self, chunks: Array) -> Array:
        return self._arrays.doc_keys[chunks]

    # Terms. Their statistics are those of the whole index.

    def find_terms(self, tokens: list[str]) -> Array:
        """Each word's term, by the index's own stemmers. -1 for a stop word, and for one that no visible chunk has."""
        keys = np.array([word(token, self.manifest.languages).term for token in tokens], np.int64)
        terms = self._arrays.term_keys.find(keys)
        if self._visible.allowed is not None:
            stored = np.flatnonzero(terms >= 0)
            terms[stored[self._count_holders(terms[stored], 1) == 0]] = -1
        return terms

    def idf(self, terms: Array) -> Array:
        return self._arrays.term_idf[terms]

    @property
    def highest_idf(self) -> float:
        return bm25.highest_idf(self._visible.total)

    @property
    def mean_length(self) -> float:
        return self._snapshot.mean_length

    # Documents.

    @property
    def first_chunks(self) -> Array:
        """The first visible chunk of each document."""
        return self.remembered("first chunks", lambda: self.chunks[run_starts(self.document_keys(self.chunks))])

    def document_chunks(self, keys: Array) -> Array:
        """The chunks of some documents. Each one's are in order."""
        chunks = chunks_of_documents(self._snapshot.segments, keys)
        return chunks[self._visible.allows(chunks)]

    def first_chunks_of(self, keys: Array) -> Array:
        """For those of the documents that are visible."""
        chunks = self.document_chunks(keys)
        return chunks[self.ordinals(chunks) == 0]

    def find_documents(self, ids: list[str]) -> Array:
        """The first chunk of the document that each id names, or -1. A full id always names its document, and a
        record's own id does while no other has it."""
        keys = np.array([hash_text(valid_text(each)) for each in ids], np.int64)
        owner, chunk = self._with_ids(keys)
        found = np.full(len(ids), -1)
        found[owner] = chunk
        is_full = self.document_keys(chunk) == keys[owner]
        found[owner[is_full]] = chunk[is_full]
        for at in np.setdiff1d(np.flatnonzero(np.bincount(owner) > 1), owner[is_full]):
            namesakes = sorted(each.decode().doc_id for each in self._encoded(chunk[owner == at]))
            raise InputError(
                f"{len(namesakes)} documents have the id {ids[at]!r}. Give a full id, "
                f"such as {', '.join(map(repr, namesakes[:_NAMED_IN_A_MESSAGE]))}."
            )
        return found

    def example_of(self, field: str) -> str | None:
        """One of the values that a field has in the caller's scope."""
        return example_of(self._snapshot.segments, field, self._in_scope.allowed)

    @property
    def own_scorers(self) -> Segment | None:
        """The weights of the chain scorers that were fitted for this index, if any were."""
        return self._snapshot.scorers

    def _encoded(self, chunks: Array) -> list[EncodedChunk]:
        arrays = self._arrays
        firsts, position = np.unique(chunks - arrays.ordinals[chunks], return_inverse=True)
        shared = np.bincount(self._with_ids(arrays.id_keys[firsts])[0], minlength=len(firsts)) > 1
        documents, metadata, is_shared = arrays.documents.take(firsts), arrays.metadata.take(firsts), shared.tolist()
        return [
            EncodedChunk(chunk, documents[at], metadata[at], is_shared[at])
            for chunk, at in zip(arrays.records.take(chunks), position.tolist(), strict=True)
        ]

    def _count_holders(self, terms: Array, enough: int) -> Array:
        """In how many chunks each term is. The count may stop at `enough`."""
        lists, visible = self._arrays.term_chunks, self._visible
        if visible.allowed is None:
            return lists.lengths(terms)

        def count(new: Array) -> Array:
            return np.bincount(visible.postings(lists, new, enough)[0], minlength=len(new))

        return visible.remembered_for_each(("holders", enough), len(self._arrays.term_keys), terms, count)

    def _with_ids(self, keys: Array) -> tuple[Array, Array]:
        """Ids are told apart within the caller's scope, so that one from a filtered search also works without it."""
        owner, chunk = self._arrays.ids.gather(keys)
        seen = self._in_scope.allows(chunk)
        return owner[seen], chunk[seen]


def open_view(root: Path, manifest: Manifest, scope: Where | None = None) -> View | None:
    """Of one snapshot, which need not be published yet. An index with no chunks has none."""
    snapshot = load_snapshot(root, manifest)
    return View.of(snapshot, scope=scope) if snapshot else None


def open_stored_graph(root: Path, manifest: Manifest) -> GraphView:
    """With the nodes of deleted chunks too. They need vectors, since a later change can bring them back."""
    snapshot = Snapshot(root, manifest)
    return GraphView(snapshot, VisibleChunks(None, len(snapshot.arrays.lengths)))
