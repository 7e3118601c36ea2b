"""A published snapshot, read as one corpus however many segments hold it."""

import json
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, rank_within, run_starts
from ..locations import SNAPSHOTS
from ..models.onnx_models import start_session
from .filters import matching_chunks
from .manifest import Manifest
from .neighbours import Neighbours
from .segment import Appended, AppendedStrings, Column, Keys, Lists, Merged, Segment


class Snapshot:
    """Immutable. Chunks, sentences, terms, nodes and edges are known by their row numbers."""

    def __init__(self, root: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self.segments = [Segment(root / SNAPSHOTS / name) for name in manifest.segments]

        self.records = self._strings("records")  # JSON: all that a passage shows
        self.vectors = self._column("vectors")
        self.doc_keys = self._column("doc_keys")
        self.ordinals = self._column("ordinals")
        self.lengths = self._column("lengths")  # in terms
        self.first_sentences = self._column("first_sentences")  # a chunk's first sentence is its header
        self.sentence_counts = self._column("sentence_counts")
        self.chunk_nodes = self._lists("chunk_nodes")  # node, sentence in the chunk, role
        self.sentence_terms = self._lists("sentence_terms")  # term, in reading order

        self.terms = self._keys("term_keys")
        self.term_idf = self._column("term_idf")
        self.term_chunks = self._lists("term_chunks")  # chunk, BM25 weight without the IDF; heaviest first
        self.mean_length = float(self.segments[0]["mean_length"][0])

        self.nodes = self._keys("node_keys")
        self.node_names = self._strings("node_names")
        self.node_types = self._strings("node_types")
        self.node_vectors = self._column("node_vectors")
        self.node_rarity = self._column("node_rarity")  # IDF, scaled to [0, 1]
        self.node_titled = self._column("node_titled")
        self.node_titles = self._column("node_titles")  # documents about it
        self.node_certainty = self._column("node_certainty")  # share of its occurrences that are written as a name
        self.node_chunks = self._lists("node_chunks")  # chunk, describing sentence, role; strongest role first
        self.node_edges = self._lists("node_edges")  # other node, edge
        self.edge_chunks = self._column("edge_chunks")
        self.edge_heads = self._column("edge_heads")
        self.edge_texts = self._strings("edge_texts")
        self.aliases = self._keys("alias_keys")  # of short forms
        self.alias_nodes = self._column("alias_nodes")  # the name that each stands for
        self.trigrams = self._keys("trigram_keys")
        self.trigram_nodes = self._lists("trigram_nodes")

        self.gine_vectors: Column | None = None
        if manifest.gine:
            self._network = Segment(root / SNAPSHOTS / manifest.gine.model)["network"]
            parts = [Segment(root / SNAPSHOTS / name)["vectors"] for name in manifest.gine.vectors]
            self.gine_vectors = _joined(parts) if parts else None

        self.neighbours = Neighbours(self.segments[0]["neighbours"]) if "neighbours" in self.segments[0] else None
        self.scorers = Segment(root / SNAPSHOTS / manifest.scorers) if manifest.scorers else None
        self.live: Array | None = None
        if len(dead := self.segments[-1]["tombstones"]):
            self.live = np.ones(len(self.lengths), bool)
            self.live[dead] = False
        self._whole = View(self, self.live)
        self._view = lru_cache(maxsize=32)(self._filtered)

    @cached_property
    def gine(self) -> Any:
        """The trained model, as an ONNX Runtime session."""
        return start_session(self._network.tobytes())

    def view(self, *filters: dict[str, Any] | None) -> "View":
        """The chunks that pass every filter."""
        given = [where for where in filters if where]
        return self._view(json.dumps(given, sort_keys=True, default=_listed)) if given else self._whole

    def _filtered(self, filters: str) -> "View":
        masks = [matching_chunks(self.segments, where, len(self.lengths)) for where in json.loads(filters)]
        return View(self, np.logical_and.reduce(masks if self.live is None else [*masks, self.live]))

    def _column(self, name: str) -> Column:
        return _joined([segment[name] for segment in self.segments])

    def _lists(self, name: str) -> Lists:
        parts = [segment.ragged(name) for segment in self.segments]
        return Merged(*parts) if parts[1:] else parts[0]

    def _strings(self, name: str) -> Any:
        parts = [segment.strings(name) for segment in self.segments]
        return AppendedStrings(*parts) if parts[1:] else parts[0]

    def _keys(self, name: str) -> Keys:
        return Keys(tuple(segment[name] for segment in self.segments))


class View:
    """The chunks that one question may see. Every way to reach a chunk goes through here."""

    def __init__(self, snapshot: Snapshot, allowed: Array | None) -> None:
        self.snapshot = snapshot
        self.allowed = allowed
        self.size = len(snapshot.lengths) if allowed is None else int(np.count_nonzero(allowed))
        self.is_empty = not self.size

    @cached_property
    def chunks(self) -> Array:
        return np.arange(self.size) if self.allowed is None else self.allowed.nonzero()[0]

    @cached_property
    def openings(self) -> Array:
        """The first visible chunk of each document."""
        return self.chunks[run_starts(self.snapshot.doc_keys[self.chunks])]

    def document(self, key: int) -> Array:
        """A document's chunks, in order."""
        found, first = [], 0
        for keys in (segment["doc_keys"] for segment in self.snapshot.segments):
            found.append(first + np.arange(keys.searchsorted(key), keys.searchsorted(key, "right")))
            first += len(keys)
        chunks = np.concatenate(found)
        return chunks if self.allowed is None else chunks[self.allowed[chunks]]

    def postings(self, lists: Lists, rows: Array, limit: int | Array) -> tuple[Array, ...]:
        """`lists.gather` for lists whose first column is a chunk. The filter applies before the limit."""
        if self.allowed is None:
            return lists.gather(rows, limit)
        limits, lengths = np.broadcast_to(limit, len(rows)), lists.lengths(rows)
        depth = limits * (2 * len(self.allowed) // max(self.size, 1)) + 16
        while True:
            columns = lists.gather(rows, depth)
            kept = self.allowed[columns[1]].nonzero()[0]
            owner = columns[0][kept]
            short = (np.bincount(owner, minlength=len(rows)) < limits) & (depth < lengths)
            if not short.any():
                break
            depth = np.where(short, lengths, depth)
        in_delta = columns[1][kept] >= len(self.snapshot.segments[0]["lengths"])  # each segment has the whole limit
        kept = kept[rank_within(2 * owner + in_delta) < limits[owner]]
        return tuple(column[kept] for column in columns)


def _joined(parts: list[Array]) -> Column:
    return Appended(*parts) if parts[1:] else parts[0]


def _listed(value: object) -> object:
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)
