"""The visible chunks nearest to a vector."""

from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array, best
from ngm_core.store.snapshot import Snapshot
from ngm_core.store.visible import VisibleChunks

_SCANNED = 8192  # a filter that leaves no more chunks is searched exactly
_FEW = 0.25  # of the chunks: below it, picking out their vectors is faster than scanning all


class Nearest(NamedTuple):
    """Best first."""

    chunks: Array
    cosines: Array


def find_nearest(snapshot: Snapshot, visible: VisibleChunks, vector: Array, count: int) -> Nearest:
    candidates = _by_codes(snapshot, visible, vector, count) if visible.size > _SCANNED else None
    chunks, cosines = candidates or (visible.chunks, _scan(snapshot, visible, vector))
    order = best(cosines, count)
    return Nearest(chunks[order], cosines[order])


def _by_codes(snapshot: Snapshot, visible: VisibleChunks, vector: Array, count: int) -> tuple[Array, Array] | None:
    """The base's likeliest chunks and all of the delta's, with their cosines."""
    if not snapshot.codes or not (found := snapshot.codes.near(vector, count, visible.bits)):
        return None
    if len(snapshot.segments) == 1:
        return found
    (base, delta), (chunks, cosines) = snapshot.segments, found
    added = np.arange(len(base.vectors), visible.total)
    seen = visible.allows(added)
    return np.concatenate([chunks, added[seen]]), np.concatenate([cosines, (delta.vectors @ vector)[seen]])


def _scan(snapshot: Snapshot, visible: VisibleChunks, vector: Array) -> Array:
    """The cosine of each visible chunk."""
    if visible.size < _FEW * visible.total:
        blocks = np.array_split(visible.chunks, visible.size // _SCANNED + 1)
        return np.concatenate([snapshot.arrays.vectors[block] @ vector for block in blocks])
    cosines = np.concatenate([segment.vectors @ vector for segment in snapshot.segments])
    return cosines if visible.allowed is None else cosines[visible.chunks]
