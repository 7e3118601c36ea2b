"""A published snapshot, read as one corpus however many segments hold it."""

import json
from datetime import date
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ngm_core.arrays import Array
from ngm_core.errors import StoreError
from ngm_core.execution.paths import SNAPSHOTS
from ngm_core.models.onnx_models import start_session
from ngm_core.store.filters import matching_chunks
from ngm_core.store.manifest import Manifest
from ngm_core.store.neighbours import Codes, can_read_codes
from ngm_core.store.segment import Appended, AppendedStrings, Column, Keys, Lists, Lookup, Merged, Segment
from ngm_core.store.view import View, Visible


class Snapshot:
    """Immutable. Chunks, sentences, terms, nodes and edges are known by their row numbers."""

    def __init__(self, root: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self.segments = [Segment(root / SNAPSHOTS / name) for name in manifest.segments]

        self.records = self._strings("records")  # JSON
        self.documents = self._strings("documents")  # JSON at a document's first chunk, as is the metadata
        self.metadata = self._strings("metadata")
        self.vectors = self._column("vectors")
        self.doc_keys = self._column("doc_keys")
        self.id_keys = self._column("id_keys")
        self.ids = self._lookup("ids")  # from the hash of an id, or of a full id, to first chunks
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
        self.node_keys = self._column("node_keys")
        self.node_names = self._strings("node_names")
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
        self.spellings = self._strings("spellings")  # each way in which a chunk states a name: see graph/spellings.py
        self.spelling_nodes = self._column("spelling_nodes")
        self.spelling_titled = self._column("spelling_titled")
        self.node_spellings = self._lists("node_spellings")
        self.chunk_spellings = self._lists("chunk_spellings")
        self.long_forms = self._lookup("long_forms")  # from the key of an acronym or of initials to nodes
        self.trigrams = self._keys("trigram_keys")
        self.trigram_nodes = self._lists("trigram_nodes")

        self.gine_vectors: Column | None = None
        if manifest.gine:
            self._network = Segment(root / SNAPSHOTS / manifest.gine.model)["network"]
            parts = [Segment(root / SNAPSHOTS / name)["vectors"] for name in manifest.gine.vectors]
            self.gine_vectors = _joined(parts) if parts else None

        self.scorers = Segment(root / SNAPSHOTS / manifest.scorers) if manifest.scorers else None
        self.live: Array | None = None
        if len(dead := self.segments[-1]["tombstones"]):
            self.live = np.ones(len(self.lengths), bool)
            self.live[dead] = False
        # Nothing in here points back at the snapshot, so its files close as soon as its last reader lets go.
        self._whole = Visible(self.live)
        self._filtered = lru_cache(maxsize=32)(partial(_filtered, self.segments, self.live))

    @cached_property
    def codes(self) -> Codes | None:
        """Of the base's vectors, if it is large."""
        base = self.segments[0]
        return Codes(base["codes"], base["vectors"]) if "codes" in base and can_read_codes() else None

    @cached_property
    def gine(self) -> Any:
        """The trained model, as an ONNX Runtime session."""
        return start_session(self._network.tobytes())

    def view(self, where: dict[str, Any] | None = None, scope: dict[str, Any] | None = None) -> View:
        """The chunks that pass the caller's own filter, among those that `scope` lets the caller see at all."""
        return View(self, self._visible(where, scope), self._visible(scope))

    def _visible(self, *filters: dict[str, Any] | None) -> Visible:
        given = [where for where in filters if where]
        return self._filtered(json.dumps(given, sort_keys=True, default=_plain)) if given else self._whole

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

    def _lookup(self, name: str) -> Lookup:
        return Lookup(tuple((segment[f"{name}_keys"], segment[f"{name}_values"]) for segment in self.segments))


def load_snapshot(root: Path, manifest: Manifest) -> Snapshot | None:
    """An index with no chunks has none."""
    try:
        return Snapshot(root, manifest) if manifest.segments else None
    except (OSError, KeyError, ValueError) as error:
        raise StoreError(f"Cannot load the snapshot in {root} ({error}). Restore it, or run `ngm compact`.") from None


def _filtered(segments: list[Segment], live: Array | None, filters: str) -> Visible:
    size = sum(len(segment["lengths"]) for segment in segments)
    masks = [matching_chunks(segments, where, size) for where in json.loads(filters)]
    return Visible(np.logical_and.reduce(masks if live is None else [*masks, live]))


def _joined(parts: list[Array]) -> Column:
    return Appended(*parts) if parts[1:] else parts[0]


def _plain(value: object) -> object:
    """A filter's value as JSON can hold it."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.isoformat() if isinstance(value, date) else str(value)
