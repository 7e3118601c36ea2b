"""A published snapshot's files, mapped. Only the store reads it: all else goes through a `View`."""

import json
from datetime import date
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ngm_core.errors import StoreError
from ngm_core.execution.paths import SNAPSHOTS
from ngm_core.models.onnx_models import start_session
from ngm_core.records import Where
from ngm_core.store.codes import Codes, can_read_codes
from ngm_core.store.columns import Column, joined_column
from ngm_core.store.filters import matching_chunks
from ngm_core.store.manifest import Manifest
from ngm_core.store.schema import GINE_NETWORK, GINE_VECTORS, CorpusArrays, SegmentArrays
from ngm_core.store.segment import Segment
from ngm_core.store.visible import VisibleChunks

_FILTERS_KEPT = 32


class Snapshot:
    """Immutable. Nothing in here points back at it, so its files close as soon as its last reader lets go."""

    def __init__(self, root: Path, manifest: Manifest) -> None:
        def load(name: str) -> Segment:
            return Segment(root / SNAPSHOTS / name)

        segments = [load(name) for name in manifest.segments]
        self.manifest = manifest
        self.arrays = CorpusArrays.read(segments)
        self.segments = [SegmentArrays.read(segment) for segment in segments]
        self.mean_length = float(self.segments[0].mean_length[0])
        self.scorers = load(manifest.scorers) if manifest.scorers else None

        self.gine_vectors: Column | None = None
        if manifest.gine:
            self._network = load(manifest.gine.model)[GINE_NETWORK]
            if manifest.gine.vectors:
                self.gine_vectors = joined_column([load(name)[GINE_VECTORS] for name in manifest.gine.vectors])

        total, live = len(self.arrays.lengths), None
        if len(deleted := self.segments[-1].tombstones):
            live = np.ones(total, bool)
            live[deleted] = False
        self._live = VisibleChunks(live, total)
        self._filtered = lru_cache(maxsize=_FILTERS_KEPT)(partial(_filtered, self.segments, self._live))

    @cached_property
    def codes(self) -> Codes | None:
        """Of the base's vectors, if it is large."""
        base = self.segments[0]
        return Codes(base.codes, base.vectors) if base.codes is not None and can_read_codes() else None

    @cached_property
    def gine(self) -> Any:
        """The trained model, as an ONNX Runtime session."""
        return start_session(self._network.tobytes())

    def visible(self, *filters: Where | None) -> VisibleChunks:
        """The chunks that pass all the filters."""
        given = [where for where in filters if where]
        return self._filtered(json.dumps(given, sort_keys=True, default=_plain)) if given else self._live


def load_snapshot(root: Path, manifest: Manifest) -> Snapshot | None:
    """An index with no chunks has none."""
    try:
        return Snapshot(root, manifest) if manifest.segments else None
    except (OSError, KeyError, ValueError) as error:
        raise StoreError(f"Cannot load the snapshot in {root} ({error}). Restore it, or run `ngm compact`.") from None


def _filtered(segments: list[SegmentArrays], live: VisibleChunks, filters: str) -> VisibleChunks:
    masks = [matching_chunks(segments, where, live.total) for where in json.loads(filters)]
    if live.allowed is not None:
        masks.append(live.allowed)
    return VisibleChunks(np.logical_and.reduce(masks), live.total)


def _plain(value: object) -> object:
    """A filter's value as JSON can hold it."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value.isoformat() if isinstance(value, date) else str(value)
