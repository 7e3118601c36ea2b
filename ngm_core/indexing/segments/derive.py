"""From a version of the chunk table to the segments of its snapshot."""

from itertools import pairwise
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from ngm_core.arrays import Array
from ngm_core.execution.engine import Needs
from ngm_core.execution.paths import SNAPSHOTS
from ngm_core.indexing.runner import Runner
from ngm_core.indexing.segments.assembly import Assemble
from ngm_core.indexing.segments.linking import CountNames, LinkChunks, MergeNames
from ngm_core.store.segment import Segment
from ngm_core.store.table import ChunkTable

MAX_DELTA = 0.01  # of the base's chunks, added and deleted together
_CHUNKS_PER_TASK = 4096
_CHUNKS_PER_MERGE = 100_000


def derive(root: Path, table: ChunkTable, segments: list[str], changed: Array | None, runner: Runner) -> dict[str, Any]:
    """The manifest's fields for the new snapshot. `changed` holds the keys of the documents added, edited or
    deleted since `segments`; None derives everything afresh."""
    keys, ordinals = table.integers("doc_key", "ordinal")
    counts = {"documents": int((ordinals == 0).sum()), "chunks": len(keys)}
    if not len(keys):
        return counts | {"segments": [], "nodes": 0, "edges": 0}
    base, rows, tombstones = None, np.arange(len(keys)), np.empty(0, np.int64)
    if segments and changed is not None:
        old, *deltas = (Segment(root / SNAPSHOTS / name) for name in segments)
        touched = np.concatenate(
            [changed, *(part for delta in deltas for part in (delta["doc_keys"], old["doc_keys"][delta["tombstones"]]))]
        )
        added, dead = (np.flatnonzero(np.isin(column, touched)) for column in (keys, old["doc_keys"]))
        if len(added) + len(dead) <= MAX_DELTA * len(old["doc_keys"]):
            base, rows, tombstones = root / SNAPSHOTS / segments[0], added, dead

    tasks = [rows[group] for group in runner.cut(np.ones(len(rows)), _CHUNKS_PER_TASK)] or [rows]
    counted = runner.run("Counting names", CountNames(runner.scratch, table), tasks)
    ranges = runner.engine.shards(len(rows) // _CHUNKS_PER_MERGE + 1)
    bounds = list(pairwise((2**63 - 1) * number // ranges for number in range(ranges + 1)))
    merged = runner.run("Merging names", MergeNames(runner.scratch, counted, base), bounds)
    linked = runner.run("Linking", LinkChunks(runner.scratch, table, merged, base), tasks, Needs(pool=True))
    name = uuid4().hex[:12]
    (sizes,) = runner.run("Assembling", Assemble(linked, merged, base, tombstones), [root / SNAPSHOTS / name])
    return counts | sizes | {"segments": [segments[0], name] if base else [name]}
