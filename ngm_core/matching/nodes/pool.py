"""NGM-RAG's retrieval: the matched nodes and their edges, and the chunks that they came from."""

import numpy as np

from ngm_core.arrays import Array, best, distinct, find, rank_within
from ngm_core.graph.roles import Role
from ngm_core.matching.nodes.matches import NodeMatches
from ngm_core.records import Statement
from ngm_core.store.chunk import StoredChunk
from ngm_core.store.view import View

_CHUNKS_PER_NODE, _EDGES_PER_NODE = 50, 2000
_SUBJECT_WEIGHT = 4.0  # of a chunk about a node, against one that mentions it


def node_pool(view: View, matches: NodeMatches, size: int) -> tuple[Array, Array]:
    """Each match shares its score among the chunks that mention its node. Returns chunks and scores, best first."""
    found = view.mentioning(matches.node, _CHUNKS_PER_NODE)
    share = np.where(found.role <= Role.LEAD, _SUBJECT_WEIGHT, 1.0)
    share /= np.bincount(found.node, share)[found.node] ** 0.5
    worth = matches.score**2 / (1 + rank_within(matches.query))  # [matches]
    chunks, position = np.unique(found.chunk, return_inverse=True)
    scores = np.bincount(position, share * worth[found.node])
    order = best(scores, size)
    return chunks[order], scores[order] / max(scores.max(initial=0), 1e-9)


def statements(view: View, matches: NodeMatches, chunks: Array) -> dict[int, list[Statement]]:
    """For each chunk, what it says of the matched nodes: their descriptions, then their edges."""
    nodes, chunks, graph = distinct(matches.node), np.sort(chunks), view.graph
    stored = view.read(chunks)
    found: list[list[Statement]] = [[] for _ in chunks]

    mentions = graph.mentions(chunks)
    matched = find(nodes, mentions.node) >= 0
    for position, sentence in zip(mentions.chunk[matched].tolist(), mentions.sentence[matched].tolist(), strict=True):
        found[position].append(_description(stored[position], sentence))

    edges = graph.edges(nodes, _EDGES_PER_NODE)
    positions = find(chunks, graph.edge_chunks(edges.edge))
    wanted = positions >= 0
    own, other, edge = nodes[edges.node[wanted]], edges.other[wanted], edges.edge[wanted]
    heads = graph.edge_heads(edge)
    triples = zip(
        graph.names(heads), graph.edge_texts(edge), graph.names(np.where(heads == own, other, own)), strict=True
    )
    for position, (head, text, tail) in zip(positions[wanted].tolist(), triples, strict=True):
        found[position].append(Statement(f"({head}; {text}; {tail})", stored[position].start, stored[position].end))
    return {chunk: list(dict.fromkeys(own)) for chunk, own in zip(chunks.tolist(), found, strict=True)}


def _description(chunk: StoredChunk, sentence: int) -> Statement:
    """Sentence 0 is the header, for which the first of the text stands. After the text come the extractor's own."""
    at, starts = max(sentence - 1, 0), chunk.sentence_starts
    if at >= len(starts):
        return Statement(chunk.descriptions[at - len(starts)], chunk.start, chunk.end)
    text, start = chunk.sentences()[at].strip(), chunk.start + starts[at]
    return Statement(text, start, start + len(text))
