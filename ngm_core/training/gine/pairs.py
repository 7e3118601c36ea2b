"""Training and validation pairs, made from the graph itself: a small subgraph as a question, and the node it means."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array, best
from ngm_core.execution.spill import spill
from ngm_core.matching.nodes.matches import node_signals
from ngm_core.matching.retrieval.lexical import Lexical, nearest
from ngm_core.models.embedding.embedder import load_embedder
from ngm_core.questions.parsing import Question, read_question
from ngm_core.questions.plan import QueryEdge, QueryGraph, QueryNode
from ngm_core.questions.typos import drop_letter
from ngm_core.store.manifest import Manifest
from ngm_core.store.snapshot import Snapshot
from ngm_core.store.table import vector_column

KINDS = ("intact", "misspelt", "shortened", "described")
NEGATIVES = 4
_HELD_OUT = 5  # one name in this many is kept from training
_LEXICAL = np.array([0.5, 0.5, 0], np.float32)


def held_out(nodes: Array) -> Array:
    """Nodes are numbered by the hash of their names, so this is a random fifth."""
    return nodes % _HELD_OUT == 0


def anchors(snapshot: Snapshot, count: int, validation: bool) -> Array:
    """Random nodes that have edges and are not everywhere, with repeats if the graph is small."""
    nodes = np.random.default_rng(0).permutation(len(snapshot.nodes))[: 10 * count]
    nodes = nodes[(held_out(nodes) == validation) & (snapshot.node_edges.lengths(nodes) > 0)]
    nodes = nodes[snapshot.node_rarity[nodes] > 0.4]
    nodes = nodes[np.isin(np.arange(len(nodes)), snapshot.view().graph.chunks_of(nodes, 1)[0])]
    return np.resize(nodes, min(count, 20 * len(nodes)))


def as_question(snapshot: Snapshot, text: str, vector: Array, graph: str) -> Question:
    names, edges = json.loads(graph)
    nodes = [QueryNode(name, text) for name in names]
    return read_question(text, vector, snapshot.view(), QueryGraph(nodes, [QueryEdge(*edge) for edge in edges]))


def first_node_signals(snapshot: Snapshot, question: Question, used: Array, gine: bool) -> tuple[Array, Array]:
    """The real matcher's shortlist for the question's first node, and [nodes, 3] signals."""
    view = snapshot.view()
    by_text, by_vector = Lexical.search(view, question).top(24), nearest(view, question.vector, 24)[0]
    nodes, _, signals = node_signals(view, question, by_text, by_vector, used, gine)
    return nodes, signals[0]


@dataclass(frozen=True)
class MakePairs:
    folder: Path
    root: Path
    manifest: Manifest
    runtime: str

    @np.errstate(invalid="ignore")  # as in Matcher.match
    def __call__(self, task: tuple[Array, Array]) -> str:
        """From pair numbers, which seed them, and anchor nodes."""
        assert self.manifest.embedder
        snapshot, embedder = Snapshot(self.root, self.manifest), load_embedder(self.manifest.embedder, self.runtime)
        rows, vectors = [], []
        for number, node in zip(task[0].tolist(), task[1].tolist(), strict=True):
            rng = random.Random(number)
            kind = rng.choice(KINDS)
            text, graph = _subgraph(snapshot, node, kind, rng)
            vectors.append(embedder.queries([text])[0])
            nodes, signals = first_node_signals(
                snapshot, as_question(snapshot, text, vectors[-1], graph), _LEXICAL, False
            )
            ranked = nodes[best(signals @ _LEXICAL, 4 * NEGATIVES)]
            ranked = ranked[held_out(ranked) == held_out(np.array(node))].tolist()
            # For an intact name the label is the direct and text matchers' best node, as in the paper.
            positive = ranked[0] if kind == "intact" and ranked and not held_out(np.array(node)) else node
            negatives = [each for each in ranked if each != positive][:NEGATIVES]
            rows.append({"kind": kind, "text": text, "graph": graph, "positive": positive, "negatives": negatives})
        schema = pa.schema(
            dict.fromkeys(["kind", "text", "graph"], pa.string())
            | {"positive": pa.int64(), "negatives": pa.list_(pa.int64())}
        )
        return spill(
            self.folder, pa.Table.from_pylist(rows, schema).append_column("vector", vector_column(np.stack(vectors)))
        )


def _subgraph(snapshot: Snapshot, node: int, kind: str, rng: random.Random) -> tuple[str, str]:
    """The node's name, changed as `kind` says, with some words and the far ends of one or two of its edges."""
    (name,) = snapshot.node_names.take(np.array([node]))
    words = name.split()
    if kind == "misspelt":
        name = drop_letter(drop_letter(name, rng) if len(name) > 10 else name, rng)
    elif kind == "shortened":
        name = (
            rng.choice([words[0], words[-1], f"{words[0][0]}. {words[-1]}"])
            if words[1:]
            else name[: len(name) // 2 + 1]
        )
    elif kind == "described":
        name = ""
    _, others, edges = snapshot.node_edges.gather(np.array([node]), 64)
    picked = rng.sample(range(len(others)), min(len(others), rng.choice([1, 2])))
    names, links, phrases = [name], [], [name]
    for other, neighbour, text in zip(
        others[picked], snapshot.node_names.take(others[picked]), snapshot.edge_texts.take(edges[picked]), strict=True
    ):
        relation = " ".join(word for word in text.split()[-8:] if rng.random() < 0.7)
        # Real questions often name one thing only; and training must not see a held-out name.
        is_named = (kind == "described" or rng.random() < 0.6) and (held_out(np.array(node)) or not held_out(other))
        phrases.append(f"{relation} {neighbour}" if is_named else relation)
        if is_named:
            links.append((0, len(names), relation))
            names.append(neighbour)
    return " ".join(filter(None, phrases)) or "?", json.dumps([names, links])
