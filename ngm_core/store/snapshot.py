"""A published snapshot, read as one corpus however many segments hold it."""

import json
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, rank_within
from ..documents.sources import MANIFEST
from ..errors import StoreError
from ..models.onnx_models import start_session
from .manifest import SNAPSHOTS, Manifest, read_manifest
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
        self.trigrams = self._keys("trigram_keys")
        self.trigram_nodes = self._lists("trigram_nodes")

        self.gine_vectors: Column | None = None
        if manifest.gine:
            self._network = Segment(root / SNAPSHOTS / manifest.gine.model)["network"]
            parts = [Segment(root / SNAPSHOTS / name)["vectors"] for name in manifest.gine.vectors]
            self.gine_vectors = _joined(parts) if parts else None

        self.live: Array | None = None
        if len(dead := self.segments[-1]["tombstones"]):
            self.live = np.ones(len(self.lengths), bool)
            self.live[dead] = False
        self._view = lru_cache(maxsize=32)(self._filtered)

    @cached_property
    def gine(self) -> Any:
        """The trained model, as an ONNX Runtime session."""
        return start_session(self._network.tobytes())

    def view(self, where: dict[str, Any] | None = None) -> "View":
        return self._view(json.dumps(where, sort_keys=True, default=_listed)) if where else View(self, self.live)

    def _filtered(self, where: str) -> "View":
        from .filters import matching_chunks

        allowed = matching_chunks(
            [segment["facets"] for segment in self.segments], json.loads(where), len(self.lengths)
        )
        return View(self, allowed if self.live is None else allowed & self.live, filtered=True)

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

    def __init__(self, snapshot: Snapshot, allowed: Array | None, filtered: bool = False) -> None:
        self.snapshot = snapshot
        self.allowed = allowed
        self.is_empty = filtered and allowed is not None and not allowed.any()
        self._filtered = filtered

    def postings(self, lists: Lists, rows: Array, limit: int | Array) -> tuple[Array, ...]:
        """`lists.gather` for lists whose first column is a chunk."""
        if self.allowed is None:
            return lists.gather(rows, limit)
        # A filter may exclude all of a list's head, so it applies before the limit. Tombstones are too few for that.
        columns = lists.gather(rows, None if self._filtered else 2 * limit + 64)
        kept = self.allowed[columns[1]].nonzero()[0]
        if self._filtered:
            owner = columns[0][kept]
            kept = kept[rank_within(owner) < np.broadcast_to(limit, len(rows))[owner]]
        return tuple(column[kept] for column in columns)


class Published:
    """Follows an index's manifest, so that each question sees the latest snapshot, and only that one."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._state: tuple[object, Manifest, Snapshot | None] | None = None

    def latest(self) -> tuple[Manifest, Snapshot | None]:
        """An index with no chunks has no snapshot."""
        while True:
            stamp, state = self._stamp(), self._state
            if state and state[0] == stamp:
                return state[1:]
            manifest = read_manifest(self.root)
            try:
                self._state = stamp, manifest, Snapshot(self.root, manifest) if manifest.segments else None
            except (OSError, KeyError, ValueError, EOFError) as error:
                if stamp == self._stamp():  # else a writer has just cleaned up, and there is a newer one
                    raise StoreError(
                        f"The snapshot in {self.root} is damaged ({error}). Restore it, or index into a new folder."
                    ) from None

    def _stamp(self) -> object:
        try:
            status = (self.root / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size


def _joined(parts: list[Array]) -> Column:
    return Appended(*parts) if parts[1:] else parts[0]


def _listed(value: object) -> object:
    return sorted(value, key=str) if isinstance(value, set | frozenset) else str(value)
