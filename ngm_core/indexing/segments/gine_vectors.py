"""GINE vectors for the nodes of a snapshot. Nodes added after training get theirs here too."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngm_core.execution.paths import SNAPSHOTS
from ngm_core.execution.spill import load, spill
from ngm_core.gnn.subgraphs import SKETCH, around, run_gine
from ngm_core.indexing.publisher import new_folder_name
from ngm_core.indexing.runner import Runner
from ngm_core.store.manifest import Manifest
from ngm_core.store.schema import GINE_VECTORS, CorpusArrays
from ngm_core.store.segment import Segment, new_segment
from ngm_core.store.table import vector_column, vector_matrix
from ngm_core.store.view import open_stored_graph

_NODES_PER_TASK = 16_384
_NODES_AT_ONCE = 512


def with_node_vectors(root: Path, before: Manifest, manifest: Manifest, runner: Runner) -> Manifest:
    """`manifest`, with vectors for each of its segments. Those that `before` has from the same model are kept."""
    if not (gine := manifest.gine):
        return manifest
    assert manifest.embedder
    same_model = before.gine and before.gine.model == gine.model
    known = dict(zip(before.segments, before.gine.vectors, strict=True)) if before.gine and same_model else {}
    bare = manifest.model_copy(update={"gine": gine.model_copy(update={"vectors": []})})
    first = 0
    for name in manifest.segments:
        count = len(CorpusArrays.read([Segment(root / SNAPSHOTS / name)]).node_keys)
        if name not in known:
            groups = runner.cut(np.ones(count), _NODES_PER_TASK)
            ranges = [(first + int(group[0]), first + int(group[-1]) + 1) for group in groups]
            pieces = runner.run("Node vectors", _Compute(runner.scratch, root, bare), ranges)
            known[name] = new_folder_name()
            shape = count, manifest.embedder.dimension + SKETCH
            runner.run("Storing vectors", _Join(pieces, shape), [root / SNAPSHOTS / known[name]])
        first += count
    return manifest.model_copy(
        update={"gine": gine.model_copy(update={"vectors": [known[name] for name in manifest.segments]})}
    )


@dataclass(frozen=True)
class _Compute:
    scratch: Path
    root: Path
    manifest: Manifest

    def __call__(self, bounds: tuple[int, int]) -> str:
        graph = open_stored_graph(self.root, self.manifest)
        blocks = np.array_split(np.arange(*bounds), (bounds[1] - bounds[0] - 1) // _NODES_AT_ONCE + 1)
        vectors = np.concatenate([run_gine(graph, around(graph, nodes)).astype(np.float16) for nodes in blocks])
        return spill(self.scratch, pa.table({"vector": vector_column(vectors)}))


@dataclass(frozen=True)
class _Join:
    pieces: list[str]
    shape: tuple[int, int]

    def __call__(self, folder: Path) -> None:
        with new_segment(folder) as out:
            vectors, first = out.matrix(GINE_VECTORS, self.shape, np.float16), 0
            for piece in map(load, self.pieces):
                vectors[first : first + len(piece)] = vector_matrix(piece["vector"])
                first += len(piece)
