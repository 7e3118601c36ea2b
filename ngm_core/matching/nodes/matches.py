"""NGM-RAG's node matching: each query node takes its best graph nodes, by a weighted sum of three signals."""

from dataclasses import dataclass

import numpy as np
from rapidfuzz.fuzz import WRatio
from rapidfuzz.process import cdist

from ngm_core.arrays import Array, best
from ngm_core.config import MatchSettings
from ngm_core.matching.nodes.signals import CHUNKS_READ, DIRECT, node_signals, spelt_like
from ngm_core.matching.retrieval.lexical import LexicalHits
from ngm_core.questions.parsing import Question
from ngm_core.store.graph_view import GraphView
from ngm_core.store.view import View
from ngm_core.text.words import fold

_EQUAL_WEIGHTS = (1 / 3, 1 / 3, 1 / 3)
_SIMILAR_ENOUGH = 80  # of 100


@dataclass(frozen=True)
class NodeMatches:
    """One entry for each match, grouped by query node, best first. Every query node has equally many."""

    query: Array
    node: Array
    names: list[str]
    score: Array
    signals: Array  # [matches, 3]: direct, text, graph

    @property
    def direct(self) -> Array:
        return self.signals[:, DIRECT]


def match_nodes(
    view: View, question: Question, by_text: Array, by_vector: Array, settings: MatchSettings
) -> NodeMatches:
    """`by_text` and `by_vector` are the best chunks by each measure, best first."""
    trained = view.manifest.gine if settings.gnn == "auto" else None
    given = settings.direct_weight, settings.text_weight, settings.graph_weight
    fitted = trained.weights if trained else _EQUAL_WEIGHTS
    weights = np.array([usual if own is None else own for own, usual in zip(given, fitted, strict=True)], np.float32)
    signals = node_signals(view, question, by_text, by_vector, weights, use_gine=trained is not None)
    scores = signals.values @ (weights / weights.sum())  # [query nodes, nodes]
    top = (-scores).argsort(axis=1, kind="stable")[:, : settings.top_nodes]
    query, column = np.arange(len(scores)).repeat(top.shape[1]), top.ravel()
    return NodeMatches(
        query=query,
        node=signals.nodes[column],
        names=[signals.names[each] for each in column],
        score=scores[query, column],
        signals=signals.values[query, column],
    )


def match_nodes_alone(view: View, question: Question, settings: MatchSettings) -> NodeMatches:
    """Where no search has ranked the chunks yet."""
    by_text = LexicalHits.search(view, question).top(CHUNKS_READ)
    return match_nodes(view, question, by_text, view.nearest(question.vector, CHUNKS_READ).chunks, settings)


def similar_names(graph: GraphView, name: str) -> Array:
    """Nodes that are a slip of the keyboard or a missing word away from `name`, best first."""
    (nodes,) = spelt_like(graph, [fold(name)])
    (scores,) = cdist([fold(name)], list(map(fold, graph.names(nodes))), scorer=WRatio)
    order = best(scores, len(nodes))
    return nodes[order[scores[order] >= _SIMILAR_ENOUGH]]
