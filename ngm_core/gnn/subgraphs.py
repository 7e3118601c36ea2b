"""GINE's inputs: small graphs around a few nodes, read from the memory-mapped snapshot. No torch here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array, offsets_of, rank_within, unit
from ngm_core.store.snapshot import Snapshot
from ngm_core.text.words import fold, trigrams

SKETCH = 192  # dimensions for a name or a relation's text
FANOUT = 16
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Subgraph(NamedTuple):
    """Vectors are wanted for the first `centres` nodes."""

    nodes: Array  # [nodes, embedding + SKETCH]
    ends: Array  # [2, edges]: from, to
    edges: Array  # [edges, SKETCH]
    centres: int


def sketch(texts: list[str]) -> Array:
    """Signed counts of hashed character trigrams. Unlike embedding each name, it costs next to nothing, and a
    misspelt name stays near the right one."""
    owner, keys = trigrams([fold(text) for text in texts])
    mixed = keys.view(np.uint64) * _MIX
    mixed = ((mixed ^ mixed >> np.uint64(31)) * _MIX >> np.uint64(40)).astype(np.int64)
    counts = np.bincount(owner * SKETCH + (mixed >> 1) % SKETCH, (mixed & 1) * 2.0 - 1, len(texts) * SKETCH)
    return unit(counts.reshape(len(texts), SKETCH).astype(np.float32))


def around(snapshot: Snapshot, centres: Array, hidden: Callable[[Array], Array] | None = None) -> Subgraph:
    """Each node with its rarest neighbours, which say most about it. `hidden` marks nodes to leave out."""
    owner, other, edge = snapshot.node_edges.gather(centres, 4 * FANOUT)
    _, first = np.unique(owner << 32 | other, return_index=True)
    if hidden:
        first = first[~hidden(other[first])]
    first = first[np.lexsort((-snapshot.node_rarity[other[first]], owner[first]))]
    first = first[rank_within(owner[first]) < FANOUT]
    neighbours, position = np.unique(other[first], return_inverse=True)
    nodes = np.concatenate([centres, neighbours])
    features = [unit(snapshot.node_vectors[nodes].astype(np.float32)), sketch(snapshot.node_names.take(nodes))]
    ends = np.stack([position + len(centres), owner[first]])
    return Subgraph(np.concatenate(features, axis=1), ends, sketch(snapshot.edge_texts.take(edge[first])), len(centres))


def of_questions(
    vectors: Array, names: Sequence[list[str]], edges: Sequence[Sequence[tuple[int, int, str]]]
) -> Subgraph:
    """Several query graphs as one. A question is its nodes' one chunk, so its vector is their embedding feature."""
    sizes = np.array([len(each) for each in names])
    starts = offsets_of(sizes).tolist()
    ends = [(start + head, start + tail) for start, own in zip(starts, edges, strict=False) for head, tail, _ in own]
    one_way = np.array(ends, np.int64).reshape(-1, 2).T
    texts = sketch([text for own in edges for _, _, text in own])
    features = np.concatenate(
        [vectors.repeat(sizes, axis=0), sketch([name for each in names for name in each])], axis=1
    )
    return Subgraph(features, np.concatenate([one_way, one_way[::-1]], axis=1), np.tile(texts, (2, 1)), len(features))


def run_gine(snapshot: Snapshot, graph: Subgraph) -> Array:
    """[centres, width], of unit length, by the snapshot's trained model."""
    inputs = {"nodes": graph.nodes, "ends": graph.ends, "edges": graph.edges}
    return snapshot.gine.run(None, inputs)[0][: graph.centres]
