"""NGM-RAG's three signals between a query node and a graph node: by name, by description and by GNN vector."""

from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ngm_core.arrays import Array, count_pairs, hits, over_max, union
from ngm_core.gnn.subgraphs import of_questions, run_gine
from ngm_core.graph.aliases import is_short_form
from ngm_core.graph.roles import Role
from ngm_core.matching.retrieval.term_matches import match_terms
from ngm_core.questions.parsing import Question
from ngm_core.questions.plan import QueryNode
from ngm_core.store.graph_view import GraphView
from ngm_core.store.view import View
from ngm_core.text import bm25
from ngm_core.text.words import fold, name_key

DIRECT, TEXT, GRAPH = range(3)  # the signals' places in an array
CHUNKS_READ = 6  # of the best by terms and by vector, whose names the text and graph signals shortlist
_NAMES_FROM_CHUNKS = 200
_NEIGHBOURS = 12  # of each node that the question names
_BY_SPELLING = 8  # shortlisted for each name
_TRIGRAM_POSTINGS = 1500  # read for each name
_DESCRIPTION_SENTENCES = 3
_ALIAS_SIMILARITY = 0.9


class NodeSignals(NamedTuple):
    nodes: Array  # the union of the signals' shortlists
    names: list[str]
    values: Array  # [query nodes, nodes, 3], each in [0, 1]


def node_signals(
    view: View, question: Question, by_text: Array, by_vector: Array, weights: Array, use_gine: bool
) -> NodeSignals:
    """`by_text` and `by_vector` are the best chunks by each measure, best first. A signal whose weight is zero
    shortlists nothing and stays zero."""
    graph, is_on = view.graph, (weights > 0).tolist()
    query_names = [fold(node.name) for node in question.graph.nodes]
    exact, spelt_out = _named_nodes(graph, question.graph.nodes)
    named = np.concatenate([exact[exact >= 0], spelt_out[spelt_out >= 0]])

    chunks, shortlists = [np.empty(0, int)], []
    if is_on[DIRECT]:
        shortlists += [named, *spelt_like(graph, query_names)]
    if is_on[TEXT]:
        chunks.append(by_text[:CHUNKS_READ])
    if is_on[GRAPH]:
        chunks.append(by_vector[:CHUNKS_READ])
        shortlists.append(graph.edges(named, _NEIGHBOURS).other)
    nodes = union(_nodes_in(view, question, union(*chunks)), *shortlists)
    names = graph.names(nodes)

    values = np.zeros((len(query_names), len(nodes), 3), np.float32)
    if is_on[DIRECT]:
        similarity = cdist(query_names, [fold(name) for name in names], scorer=Levenshtein.normalized_similarity)
        similarity = np.maximum(similarity, _ALIAS_SIMILARITY * (spelt_out[:, None] == nodes))
        values[..., DIRECT] = np.maximum(similarity, exact[:, None] == nodes)
    if is_on[TEXT]:
        masks = question.masks([node.description for node in question.graph.nodes])
        values[..., TEXT] = over_max(masks @ _description_bm25(view, question, nodes).T)
    if is_on[GRAPH]:
        values[..., GRAPH] = over_max(np.maximum(_graph_cosines(graph, question, nodes, use_gine), 0))
    return NodeSignals(nodes, names, values)


def spelt_like(graph: GraphView, folded_names: list[str]) -> list[Array]:
    """The direct signal's shortlist for each name."""
    return graph.spelt_like(folded_names, _BY_SPELLING, _TRIGRAM_POSTINGS)


def _named_nodes(graph: GraphView, query_nodes: list[QueryNode]) -> tuple[Array, Array]:
    """[query nodes] twice: the node of that very name, and the one that the name is short for. -1 for none."""
    keys = np.array([name_key(fold(node.name)) for node in query_nodes], np.int64)
    spelt_out = np.full(len(keys), -1)
    if short := [at for at, node in enumerate(query_nodes) if is_short_form(node.name)]:
        spelt_out[short] = graph.stands_for(keys[short])
    return graph.find(keys), spelt_out


def _nodes_in(view: View, question: Question, chunks: Array) -> Array:
    """What the chunks are about, and the names in the sentence of each that has most of the question."""
    if not len(chunks):
        return chunks
    matches = match_terms(view, question, chunks)
    share = matches.in_sentence @ question.shares  # [sentences]
    share[matches.headers] = 0
    is_best = (share > 0) & (share == matches.max_by_chunk(share)[matches.sentence_chunk])
    role = matches.mentions.role
    wanted = (role <= Role.LEAD) | ((role == Role.WHOLE) & is_best[matches.mention_sentence])
    return matches.mentions.node[wanted][:_NAMES_FROM_CHUNKS]


def _description_bm25(view: View, question: Question, nodes: Array) -> Array:
    """[nodes, terms]. A node's description is the first few visible sentences that spell its name out."""
    found = view.mentioning(nodes, _DESCRIPTION_SENTENCES)
    spelt_out = found.role != Role.ALIAS
    sentence, tokens = view.sentence_terms(found.chunk[spelt_out], found.sentence[spelt_out])
    token_node = found.node[spelt_out][sentence]
    token, term = hits(question.terms, tokens)
    counts = count_pairs(token_node[token], term, (len(nodes), len(question.terms)))
    lengths = np.bincount(token_node, minlength=len(nodes))
    mean_length = max(len(tokens) / max(len(nodes), 1), 1)
    return bm25.saturate(counts, lengths[:, None], mean_length) * question.idf


def _graph_cosines(graph: GraphView, question: Question, nodes: Array, use_gine: bool) -> Array:
    """[query nodes, nodes], or [nodes] where it is the same for each."""
    if use_gine:
        names = [node.name for node in question.graph.nodes]
        query_graph = of_questions(question.vector[None], [names], [question.graph.edges])
        return run_gine(graph, query_graph) @ graph.gine_vectors(nodes).T
    # Every query node's feature is the question's vector, which LightGCN can only rescale.
    return graph.vectors(nodes) @ question.vector
