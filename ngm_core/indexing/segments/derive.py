"""From a version of the chunk table to the segments of its snapshot."""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ngm_core.arrays import Array, best
from ngm_core.execution.engine import Needs
from ngm_core.execution.paths import SNAPSHOTS
from ngm_core.indexing.publisher import new_folder_name
from ngm_core.indexing.runner import Runner
from ngm_core.indexing.segments.assembly import Assemble
from ngm_core.indexing.segments.linking import CountNames, LinkChunks, MergeNames
from ngm_core.store.manifest import Manifest
from ngm_core.store.schema import SegmentArrays
from ngm_core.store.segment import Segment
from ngm_core.store.table import ChunkTable
from ngm_core.text.language import languages_to_stem
from ngm_core.text.words import LARGEST_KEY, Languages

MAX_DELTA = 0.01  # of the base's chunks, added and deleted together
_CHUNKS_PER_TASK = 4096
_CHUNKS_PER_MERGE = 100_000
_LANGUAGE_SAMPLE = 256  # chunks


class _SegmentPlan(NamedTuple):
    rows: Array  # of the table, that go into it
    languages: Languages
    base: Path | None  # for a delta
    tombstones: Array  # the base's chunks that are gone


def derive(root: Path, table: ChunkTable, before: Manifest, changed: Array | None, runner: Runner) -> dict[str, Any]:
    """The manifest's fields for the new snapshot. `changed` holds the keys of the documents added, edited or
    deleted since `before`; None derives everything afresh."""
    keys, ordinals = table.integers("doc_key", "ordinal")
    counts = {"documents": int((ordinals == 0).sum()), "chunks": len(keys)}
    if not len(keys):
        return counts | {"segments": [], "nodes": 0, "edges": 0}
    plan = _plan_delta(root, before, keys, changed) or _plan_base(table, len(keys))

    rows, base = plan.rows, plan.base
    tasks = [rows[group] for group in runner.cut(np.ones(len(rows)), _CHUNKS_PER_TASK)] or [rows]
    counted = runner.run("Counting names", CountNames(runner.scratch, table), tasks)
    ranges = runner.engine.shards(len(rows) // _CHUNKS_PER_MERGE + 1)
    bounds = list(pairwise(LARGEST_KEY * number // ranges for number in range(ranges + 1)))
    merged = runner.run("Merging names", MergeNames(runner.scratch, counted, base), bounds)
    link = LinkChunks(runner.scratch, table, merged, base, plan.languages)
    linked = runner.run("Linking", link, tasks, Needs(pool=True))
    name = new_folder_name()
    (sizes,) = runner.run("Assembling", Assemble(linked, merged, base, plan.tombstones), [root / SNAPSHOTS / name])
    return counts | sizes | {"segments": [base.name, name] if base else [name], "languages": plan.languages}


def _plan_delta(root: Path, before: Manifest, keys: Array, changed: Array | None) -> _SegmentPlan | None:
    """One delta for all that has changed since the base, unless that is too much. `keys` are the table's."""
    if not before.segments or changed is None:
        return None
    folders = [root / SNAPSHOTS / name for name in before.segments]
    base, *deltas = (SegmentArrays.read(Segment(folder)) for folder in folders)
    touched = changed
    for delta in deltas:
        touched = np.concatenate([touched, delta.doc_keys, base.doc_keys[delta.tombstones]])
    added, deleted = np.flatnonzero(np.isin(keys, touched)), np.flatnonzero(np.isin(base.doc_keys, touched))
    if len(added) + len(deleted) > MAX_DELTA * len(base.doc_keys):
        return None
    return _SegmentPlan(rows=added, languages=before.languages, base=folders[0], tombstones=deleted)


def _plan_base(table: ChunkTable, size: int) -> _SegmentPlan:
    """The sample that decides the languages goes by the texts' hashes, and not by the order in which they came."""
    (text_keys,) = table.integers("text_key")
    sample = best(-text_keys, _LANGUAGE_SAMPLE)
    languages = languages_to_stem(table.take(sample, ["text"])["text"].to_pylist())
    return _SegmentPlan(rows=np.arange(size), languages=languages, base=None, tombstones=np.empty(0, np.int64))
