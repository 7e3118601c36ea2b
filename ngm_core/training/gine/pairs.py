"""Training and validation pairs, made from the graph itself: a small subgraph as a question, and the node it means."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array, best, distinct
from ngm_core.execution.spill import spill
from ngm_core.matching.nodes.signals import CHUNKS_READ, node_signals
from ngm_core.matching.retrieval.lexical import LexicalHits
from ngm_core.models.embedding.embedder import load_embedder
from ngm_core.questions.parsing import Question, read_question
from ngm_core.questions.plan import QueryEdge, QueryGraph, QueryNode
from ngm_core.questions.typos import drop_letter
from ngm_core.store.graph_view import GraphView
from ngm_core.store.manifest import Manifest
from ngm_core.store.table import vector_column
from ngm_core.store.view import View, open_view

KINDS = ("intact", "misspelt", "shortened", "described")
NEGATIVES = 4
_HELD_OUT = 5  # one name in this many is kept from training
_LEXICAL = np.array([0.5, 0.5, 0], np.float32)  # the signals' weights, without the graph's
_RARE_ENOUGH = 0.4
_MOST_REPEATS = 20
_EDGES_DRAWN_FROM = 64
_WORDS_KEPT, _NEIGHBOURS_NAMED = 0.7, 0.6  # shares
_PAIRS = pa.schema(
    dict.fromkeys(["kind", "text", "graph"], pa.string()) | {"positive": pa.int64(), "negatives": pa.list_(pa.int64())}
)


def held_out(nodes: Array) -> Array:
    """Nodes are numbered by the hash of their names, so this is a random fifth."""
    return nodes % _HELD_OUT == 0


def anchors(view: View, count: int, validation: bool) -> Array:
    """Random nodes that have edges and are not everywhere, with repeats if the graph is small."""
    nodes = np.random.default_rng(0).permutation(view.graph.stored_nodes)[: 10 * count]
    nodes = nodes[(held_out(nodes) == validation) & (view.graph.rarity(nodes) > _RARE_ENOUGH)]
    nodes = nodes[distinct(view.graph.edges(nodes, 1).node)]
    nodes = nodes[distinct(view.mentioning(nodes, 1).node)]
    return np.resize(nodes, min(count, _MOST_REPEATS * len(nodes)))


def training_view(root: Path, manifest: Manifest) -> View:
    view = open_view(root, manifest)
    assert view  # an empty index is refused before any stage runs
    return view


def as_question(view: View, text: str, vector: Array, graph: str) -> Question:
    names, edges = json.loads(graph)
    nodes = [QueryNode(name, text) for name in names]
    return read_question(text, vector, view, QueryGraph(nodes, [QueryEdge(*edge) for edge in edges]))


def first_node_signals(view: View, question: Question, weights: Array, use_gine: bool) -> tuple[Array, Array]:
    """The real matcher's shortlist for the question's first node, and [nodes, 3] signals."""
    by_text = LexicalHits.search(view, question).top(CHUNKS_READ)
    signals = node_signals(
        view, question, by_text, view.nearest(question.vector, CHUNKS_READ).chunks, weights, use_gine
    )
    return signals.nodes, signals.values[0]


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
        view, embedder = training_view(self.root, self.manifest), load_embedder(self.manifest.embedder, self.runtime)
        rows, vectors = [], []
        for number, node in zip(task[0].tolist(), task[1].tolist(), strict=True):
            rng = random.Random(number)
            kind = rng.choice(KINDS)
            text, graph = _subgraph(view.graph, node, kind, rng)
            vectors.append(embedder.queries([text])[0])
            positive, negatives = _labels(view, as_question(view, text, vectors[-1], graph), node, kind)
            rows.append({"kind": kind, "text": text, "graph": graph, "positive": positive, "negatives": negatives})
        table = pa.Table.from_pylist(rows, _PAIRS)
        return spill(self.folder, table.append_column("vector", vector_column(np.stack(vectors))))


def _labels(view: View, question: Question, node: int, kind: str) -> tuple[int, list[int]]:
    """The right node, and the wrong ones that the direct and text matchers like best."""
    is_held_out = held_out(np.array(node))
    nodes, signals = first_node_signals(view, question, _LEXICAL, use_gine=False)
    ranked = nodes[best(signals @ _LEXICAL, 4 * NEGATIVES)]
    ranked = ranked[held_out(ranked) == is_held_out].tolist()
    # For an intact name the label is those matchers' best node, as in the paper.
    positive = ranked[0] if kind == "intact" and ranked and not is_held_out else node
    return positive, [each for each in ranked if each != positive][:NEGATIVES]


def _changed(name: str, kind: str, rng: random.Random) -> str:
    words = name.split()
    if kind == "misspelt":
        return drop_letter(drop_letter(name, rng) if len(name) > 10 else name, rng)
    if kind == "shortened" and len(words) > 1:
        return rng.choice([words[0], words[-1], f"{words[0][0]}. {words[-1]}"])
    if kind == "shortened":
        return name[: len(name) // 2 + 1]
    return "" if kind == "described" else name


def _subgraph(graph: GraphView, node: int, kind: str, rng: random.Random) -> tuple[str, str]:
    """The node's name, changed as `kind` says, with some words and the far ends of one or two of its edges. Returns
    that as a text, and as the JSON of a query graph."""
    name = _changed(graph.names(np.array([node]))[0], kind, rng)
    _, others, edges = graph.edges(np.array([node]), _EDGES_DRAWN_FROM)
    picked = rng.sample(range(len(others)), min(len(others), rng.choice([1, 2])))
    others, edges = others[picked], edges[picked]
    names, links, phrases = [name], [], [name]
    for other, neighbour, text in zip(others, graph.names(others), graph.edge_texts(edges), strict=True):
        relation = " ".join(word for word in text.split()[-8:] if rng.random() < _WORDS_KEPT)
        # Real questions often name one thing only; and training must not see a held-out name.
        is_wanted = kind == "described" or rng.random() < _NEIGHBOURS_NAMED
        if is_wanted and (held_out(np.array(node)) or not held_out(other)):
            phrases.append(f"{relation} {neighbour}")
            links.append((0, len(names), relation))
            names.append(neighbour)
        else:
            phrases.append(relation)
    return " ".join(filter(None, phrases)) or "?", json.dumps([names, links])
