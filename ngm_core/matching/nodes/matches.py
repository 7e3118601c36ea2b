"""NGM-RAG's node matching: each query node against graph nodes, by name, by description and by GNN vector."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import WRatio
from rapidfuzz.process import cdist

from ngm_core.arrays import Array, best, hits, over_max, unit
from ngm_core.config import MatchSettings
from ngm_core.gnn.subgraphs import of_questions, run_gine
from ngm_core.graph.aliases import is_short_form
from ngm_core.graph.roles import Role
from ngm_core.matching.retrieval.lexical import Lexical, nearest, union
from ngm_core.matching.retrieval.term_matches import Reading
from ngm_core.questions.parsing import Question
from ngm_core.store.snapshot import Snapshot
from ngm_core.store.view import View
from ngm_core.text import bm25
from ngm_core.text.words import fold, name_key, trigrams

DESCRIPTION_SENTENCES = 3
_CHUNKS, _NEIGHBOURS = 6, 12  # whose nodes the text and graph signals shortlist
_ALIAS_SIMILARITY = 0.9
_BY_SPELLING = 8  # shortlisted for each name
_TRIGRAM_POSTINGS = 1500  # read for each name, rarest trigram first


@dataclass(frozen=True)
class Matches:
    """The best nodes for each query node: one entry a pair, grouped by query node, best first."""

    query: Array
    node: Array
    names: list[str]
    score: Array
    signals: Array  # [pairs, 3]: direct, text, graph


def match_nodes(view: View, question: Question, by_text: Array, by_vector: Array, settings: MatchSettings) -> Matches:
    """`by_text` and `by_vector` are the best chunks by each measure, best first."""
    trained = view.snapshot.manifest.gine if settings.gnn == "auto" else None
    given = settings.direct_weight, settings.text_weight, settings.graph_weight
    fitted = trained.weights if trained else (1 / 3, 1 / 3, 1 / 3)
    weights = np.array([usual if own is None else own for own, usual in zip(given, fitted, strict=True)], np.float32)
    nodes, names, signals = node_signals(view, question, by_text, by_vector, weights, trained is not None)
    scores = signals @ (weights / weights.sum())
    top = (-scores).argsort(axis=1, kind="stable")[:, : settings.top_nodes]
    query, column = np.arange(len(scores)).repeat(top.shape[1]), top.ravel()
    return Matches(
        query, nodes[column], [names[each] for each in column], scores[query, column], signals[query, column]
    )


def match_nodes_alone(view: View, question: Question, settings: MatchSettings) -> Matches:
    """Where no search has ranked the chunks yet."""
    by_text, by_vector = Lexical.search(view, question).top(_CHUNKS), nearest(view, question.vector, _CHUNKS)[0]
    return match_nodes(view, question, by_text, by_vector, settings)


def node_signals(
    view: View, question: Question, by_text: Array, by_vector: Array, weights: Array, use_gine: bool
) -> tuple[Array, list[str], Array]:
    """The union of the signals' shortlists, its names, and [query nodes, nodes, 3] signals. A signal whose weight is
    zero shortlists nothing and stays zero."""
    snapshot, graph, query_nodes = view.snapshot, view.graph, question.graph.nodes
    direct_on, text_on, graph_on = (weights > 0).tolist()
    query_names = [fold(node.name) for node in query_nodes]
    keys = np.array([name_key(name) for name in query_names], np.int64)
    exact, spelt_out = graph.find(keys), np.full(len(keys), -1)
    if short := [at for at, node in enumerate(query_nodes) if is_short_form(node.name)]:
        spelt_out[short] = graph.stands_for(keys[short])
    known = np.concatenate([exact[exact >= 0], spelt_out[spelt_out >= 0]])
    shortlists = [_named_in(view, question, union(by_text[: _CHUNKS * text_on], by_vector[: _CHUNKS * graph_on]))]
    if direct_on:
        shortlists += [known, *_by_spelling(view, query_names)]
    if graph_on:
        shortlists.append(graph.edges(known, _NEIGHBOURS)[1])

    nodes = union(*shortlists)
    names, (owner, sentences) = graph.names(nodes), descriptions(view, nodes)

    signals = np.zeros((len(query_nodes), len(nodes), 3), np.float32)
    if direct_on:
        direct = cdist(query_names, [fold(name) for name in names], scorer=Levenshtein.normalized_similarity)
        direct = np.maximum(direct, _ALIAS_SIMILARITY * (spelt_out[:, None] == nodes))
        signals[..., 0] = np.maximum(direct, exact[:, None] == nodes)
    if text_on:
        masks = question.masks([node.description for node in query_nodes])
        signals[..., 1] = over_max(masks @ _description_bm25(snapshot, question, owner, sentences, len(nodes)).T)
    if graph_on:
        signals[..., 2] = over_max(np.maximum(_graph_cosines(snapshot, question, nodes, use_gine), 0))
    return nodes, names, signals


def _graph_cosines(snapshot: Snapshot, question: Question, nodes: Array, use_gine: bool) -> Array:
    if use_gine and snapshot.gine_vectors is not None:
        graph = of_questions(
            question.vector[None], [[node.name for node in question.graph.nodes]], [question.graph.edges]
        )
        return run_gine(snapshot, graph) @ snapshot.gine_vectors[nodes].astype(np.float32).T
    # Every query node's feature is the question's vector, which LightGCN can only rescale.
    return unit(snapshot.node_vectors[nodes].astype(np.float32)) @ question.vector


def descriptions(view: View, nodes: Array) -> tuple[Array, Array]:
    """The first few visible sentences that mention each node: the node's position, and the sentence."""
    owner, chunk, sentence, role = view.graph.chunks_of(nodes, DESCRIPTION_SENTENCES)
    spelt_out = role != Role.ALIAS
    return owner[spelt_out], (view.snapshot.first_sentences[chunk] + sentence)[spelt_out]


def _description_bm25(snapshot: Snapshot, question: Question, owner: Array, sentences: Array, size: int) -> Array:
    """[nodes, terms]"""
    sentence, tokens = snapshot.sentence_terms.gather(sentences)
    token, term = hits(question.terms, tokens)
    terms = len(question.terms)
    counts = np.bincount(owner[sentence[token]] * terms + term, minlength=size * terms).reshape(size, terms)
    lengths = np.bincount(owner[sentence], minlength=size)
    return bm25.saturate(counts, lengths[:, None], max(len(tokens) / max(size, 1), 1)) * question.idf


def similar_names(view: View, name: str) -> Array:
    """Nodes that are a slip of the keyboard or a missing word away from `name`, best first."""
    (nodes,) = _by_spelling(view, [fold(name)])
    (scores,) = cdist([fold(name)], list(map(fold, view.graph.names(nodes))), scorer=WRatio)
    order = best(scores, len(nodes))
    return nodes[order[scores[order] >= 80]]


def _by_spelling(view: View, names: list[str]) -> list[Array]:
    """For each name, the nodes that share most of its rarer trigrams."""
    snapshot, (owner, keys) = view.snapshot, trigrams(names)
    numbers = snapshot.trigrams.find(keys)
    owner, numbers = owner[numbers >= 0], numbers[numbers >= 0]
    sizes = snapshot.trigram_nodes.lengths(numbers)
    order = np.lexsort((sizes, owner))
    owner, numbers, sizes = owner[order], numbers[order], sizes[order]
    spent = sizes.cumsum() - sizes
    spent -= spent[owner.searchsorted(owner)]
    budget = int(_TRIGRAM_POSTINGS / view.graph.share)  # so that as many are visible as without a filter
    trigram, node = snapshot.trigram_nodes.gather(numbers, np.maximum(budget - spent, 0))
    seen = view.graph.exists(node)
    pairs, shared = np.unique(owner[trigram[seen]] << 32 | node[seen], return_counts=True)
    bounds = pairs.searchsorted(np.arange(len(names) + 1) << 32).tolist()
    return [pairs[start:end][best(shared[start:end], _BY_SPELLING)] & 0xFFFFFFFF for start, end in pairwise(bounds)]


def _named_in(view: View, question: Question, chunks: Array) -> Array:
    """What the chunks are about, and the names in the sentence of each that has most of the question."""
    if not len(chunks):
        return chunks
    reading = Reading(view, question, chunks)
    share = reading.in_sentence @ question.shares
    share[reading.headers] = 0
    is_best = (share > 0) & (share == np.maximum.reduceat(share, reading.headers)[reading.sentence_chunk])
    role = reading.mention_role
    return reading.mention_node[(role <= Role.LEAD) | ((role == Role.WHOLE) & is_best[reading.mention_sentence])][:200]
