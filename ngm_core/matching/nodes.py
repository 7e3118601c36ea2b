"""NGM-RAG's node matching: each query node against graph nodes, by name, by description and by GNN vector."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from .. import bm25
from ..arrays import Array, best, distinct, hits, over_max, unit
from ..config import MatchSettings
from ..graph.extraction import Role
from ..store.snapshot import Snapshot, View
from ..words import fold, name_key, trigrams
from .question import Question
from .shortlists import union

DESCRIPTION_SENTENCES = 3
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
    """`by_text` and `by_vector` are the chunks whose nodes those two signals shortlist."""
    snapshot, query_nodes = view.snapshot, question.graph.nodes
    query_names = [fold(node.name) for node in query_nodes]
    exact = snapshot.nodes.find(np.array([name_key(name) for name in query_names], np.int64))
    weights = np.array([settings.direct_weight, settings.text_weight, settings.graph_weight], np.float32)
    shortlists = [exact[:0]]
    if settings.direct_weight:
        shortlists += [exact[exact >= 0], *_by_spelling(snapshot, query_names)]
    shortlists += [
        _subjects(snapshot, chunks) for chunks, used in ((by_text, weights[1]), (by_vector, weights[2])) if used
    ]

    nodes = union(*shortlists)
    owner, sentences = descriptions(view, nodes)
    visible = distinct(owner)  # a node that only excluded chunks mention does not exist for this question
    nodes, owner = nodes[visible], visible.searchsorted(owner)
    names = snapshot.node_names.take(nodes)

    signals = np.empty((len(query_nodes), len(nodes), 3), np.float32)
    direct = cdist(query_names, [fold(name) for name in names], scorer=Levenshtein.normalized_similarity)
    signals[..., 0] = np.maximum(direct, exact[:, None] == nodes)
    masks = question.masks([node.description for node in query_nodes])
    signals[..., 1] = over_max(masks @ _description_bm25(snapshot, question, owner, sentences, len(nodes)).T)
    # Every query node's feature is the question's vector, which LightGCN can only rescale.
    signals[..., 2] = over_max(np.maximum(unit(snapshot.node_vectors[nodes].astype(np.float32)) @ question.vector, 0))
    signals *= weights > 0
    scores = signals @ (weights / weights.sum())

    top = (-scores).argsort(axis=1, kind="stable")[:, : settings.top_nodes]
    query, column = np.arange(len(query_nodes)).repeat(top.shape[1]), top.ravel()
    return Matches(
        query, nodes[column], [names[each] for each in column], scores[query, column], signals[query, column]
    )


def descriptions(view: View, nodes: Array) -> tuple[Array, Array]:
    """The first few visible sentences that mention each node: the node's position, and the sentence."""
    owner, chunk, sentence, _ = view.postings(view.snapshot.node_chunks, nodes, DESCRIPTION_SENTENCES)
    return owner, view.snapshot.first_sentences[chunk] + sentence


def _description_bm25(snapshot: Snapshot, question: Question, owner: Array, sentences: Array, size: int) -> Array:
    """[nodes, terms]"""
    sentence, tokens = snapshot.sentence_terms.gather(sentences)
    token, term = hits(question.terms, tokens)
    terms = len(question.terms)
    counts = np.bincount(owner[sentence[token]] * terms + term, minlength=size * terms).reshape(size, terms)
    lengths = np.bincount(owner[sentence], minlength=size)
    return bm25.saturate(counts, lengths[:, None], max(len(tokens) / max(size, 1), 1)) * question.idf


def _by_spelling(snapshot: Snapshot, names: list[str]) -> list[Array]:
    """For each name, the nodes that share most of its rarer trigrams."""
    owner, keys = trigrams(names)
    numbers = snapshot.trigrams.find(keys)
    owner, numbers = owner[numbers >= 0], numbers[numbers >= 0]
    sizes = snapshot.trigram_nodes.lengths(numbers)
    order = np.lexsort((sizes, owner))
    owner, numbers, sizes = owner[order], numbers[order], sizes[order]
    spent = sizes.cumsum() - sizes
    spent -= spent[owner.searchsorted(owner)]
    trigram, node = snapshot.trigram_nodes.gather(numbers, np.maximum(_TRIGRAM_POSTINGS - spent, 0))
    pairs, shared = np.unique(owner[trigram] << 32 | node, return_counts=True)
    bounds = pairs.searchsorted(np.arange(len(names) + 1) << 32).tolist()
    return [pairs[start:end][best(shared[start:end], _BY_SPELLING)] & 0xFFFFFFFF for start, end in pairwise(bounds)]


def _subjects(snapshot: Snapshot, chunks: Array) -> Array:
    """What the chunks are about, and their first few names, since many chunks have no subject."""
    owner, node, _, role = snapshot.chunk_nodes.gather(chunks, 16)
    named = role <= Role.WHOLE
    owner, node, role = owner[named], node[named], role[named]
    return node[(role <= Role.LEAD) | (np.arange(len(owner)) - owner.searchsorted(owner) < 4)]
