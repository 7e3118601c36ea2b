"""GINE's inputs: small graphs around a few nodes, read through a view. No torch here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array, offsets_of, pack_pairs, rank_within, unit
from ngm_core.store.graph_view import GraphView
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


def around(graph: GraphView, centres: Array, hidden: Callable[[Array], Array] | None = None) -> Subgraph:
    """Each node with its rarest neighbours, which say most about it. `hidden` marks nodes to leave out."""
    owner, other, edge = graph.edges(centres, 4 * FANOUT)
    _, kept = np.unique(pack_pairs(owner, other), return_index=True)  # the first edge to each neighbour
    if hidden:
        kept = kept[~hidden(other[kept])]
    kept = kept[np.lexsort((-graph.rarity(other[kept]), owner[kept]))]
    kept = kept[rank_within(owner[kept]) < FANOUT]
    neighbours, position = np.unique(other[kept], return_inverse=True)
    nodes = np.concatenate([centres, neighbours])
    return Subgraph(
        nodes=np.concatenate([graph.vectors(nodes), sketch(graph.names(nodes))], axis=1),
        ends=np.stack([position + len(centres), owner[kept]]),
        edges=sketch(graph.edge_texts(edge[kept])),
        centres=len(centres),
    )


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


def run_gine(graph: GraphView, subgraph: Subgraph) -> Array:
    """[centres, width], of unit length, by the index's trained model."""
    inputs = {"nodes": subgraph.nodes, "ends": subgraph.ends, "edges": subgraph.edges}
    return graph.gine.run(None, inputs)[0][: subgraph.centres]
