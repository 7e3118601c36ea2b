"""NGM-RAG's retrieval: the matched nodes and their edges, and the chunks that they came from."""

import numpy as np

from ngm_core.arrays import Array, best, distinct, find, rank_within
from ngm_core.graph.roles import Role
from ngm_core.matching.nodes.matches import Matches
from ngm_core.records import Statement
from ngm_core.store.view import View

_CHUNKS_PER_NODE, _EDGES_PER_NODE = 50, 2000


def node_pool(view: View, matches: Matches, size: int) -> tuple[Array, Array]:
    """Each match shares its score among the chunks that mention its node, most to one that is about it."""
    match, chunk, _, role = view.graph.chunks_of(matches.node, _CHUNKS_PER_NODE)
    share = np.where(role <= Role.LEAD, 4.0, 1.0)
    share /= np.bincount(match, share)[match] ** 0.5
    chunks, position = np.unique(chunk, return_inverse=True)
    scores = np.bincount(position, share * (matches.score**2 / (1 + rank_within(matches.query)))[match])
    order = best(scores, size)
    return chunks[order], scores[order] / max(scores.max(initial=0), 1e-9)


def statements(view: View, matches: Matches, chunks: Array) -> dict[int, list[Statement]]:
    """For each chunk, what it says of the matched nodes: their descriptions, then their edges."""
    nodes, chunks = distinct(matches.node), np.sort(chunks)
    snapshot, graph, records = view.snapshot, view.graph, view.records(chunks)
    found: list[dict[Statement, None]] = [{} for _ in chunks]

    owner, node, sentence, _ = graph.mentions(chunks)
    matched = find(nodes, node) >= 0
    for position, number in zip(owner[matched].tolist(), sentence[matched].tolist(), strict=True):
        record = records[position]
        bounds, number = [*record["sentences"], len(record["text"])], max(number, 1)
        if number < len(bounds):
            text, start = (
                record["text"][bounds[number - 1] : bounds[number]].strip(),
                record["start"] + bounds[number - 1],
            )
            found[position][Statement(text, start, start + len(text))] = None
        else:
            found[position][Statement(record["descriptions"][number - len(bounds)], record["start"], record["end"])] = (
                None
            )

    owner, other, edge = graph.edges(nodes, _EDGES_PER_NODE)
    positions = find(chunks, snapshot.edge_chunks[edge])
    own, other, edge, positions = (column[positions >= 0] for column in (nodes[owner], other, edge, positions))
    heads = snapshot.edge_heads[edge]
    ends = (graph.names(each) for each in (heads, np.where(heads == own, other, own)))
    for position, text, head, tail in zip(positions.tolist(), snapshot.edge_texts.take(edge), *ends, strict=True):
        found[position][
            Statement(f"({head}; {text}; {tail})", records[position]["start"], records[position]["end"])
        ] = None
    return {chunk: list(each) for chunk, each in zip(chunks.tolist(), found, strict=True)}
