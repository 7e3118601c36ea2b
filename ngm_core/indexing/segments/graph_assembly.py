"""A segment's graph: nodes with their mentions and aliases, edges, and node vectors."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from ngm_core.arrays import Array, Ragged, Strings, distinct_pairs, find, pack_pairs, run_starts, union
from ngm_core.gnn.lightgcn import normalised_adjacency, propagate
from ngm_core.graph.aliases import choose_aliases, is_short_form, with_long_forms
from ngm_core.graph.roles import Role, makes_a_link
from ngm_core.indexing.segments.linked import LinkedChunks, as_strings, keys_after
from ngm_core.indexing.segments.new_nodes import NewNodes, write_names
from ngm_core.indexing.segments.ordinary_words import OrdinaryWords
from ngm_core.store.columns import AppendedStrings, Texts, whole
from ngm_core.store.segment import SegmentWriter

_DIMENSIONS_AT_ONCE = 32
_SUBJECT_WEIGHT = 4  # in a node's feature, of a chunk about it against one that mentions it


class _EdgeEnds(NamedTuple):
    heads: Array
    tails: Array


class _Occurrences(NamedTuple):
    """One entry for each time that a node's name occurs."""

    chunk: Array
    node: Array
    sentence: Array  # in the chunk
    role: Array

    def take(self, entries: Array) -> _Occurrences:
        return _Occurrences(*(column[entries] for column in self))


def write_graph(linked: LinkedChunks, merged: pa.Table, vectors: Array, out: SegmentWriter) -> dict[str, int]:
    """`merged` has the nodes that the base lacks, and `vectors` is [chunks, dimensions]. Returns the graph's size."""
    nodes = NewNodes.of(merged, first=linked.before.nodes)
    write_names(linked, nodes, out)
    ordinary = OrdinaryWords(linked, nodes)
    edges = _write_edges(linked, nodes, ordinary, out)
    _write_node_vectors(linked, nodes, _write_mentions(linked, nodes, ordinary, edges, out), edges, vectors, out)
    return {"nodes": nodes.total, "edges": linked.before.edges + len(edges.heads)}


def _write_edges(linked: LinkedChunks, nodes: NewNodes, ordinary: OrdinaryWords, out: SegmentWriter) -> _EdgeEnds:
    """Each edge is listed under both of its ends."""
    chunk, texts = linked.flat("edge_texts")
    heads, tails = linked.values("heads"), linked.values("tails")
    kept = ordinary.keeps(heads, chunk) & ordinary.keeps(tails, chunk)
    chunk, texts, heads, tails = chunk[kept], texts.filter(kept), heads[kept], tails[kept]
    edge = np.arange(len(heads), dtype=np.int32) + linked.before.edges
    ends, others = np.concatenate([heads, tails]), np.concatenate([tails, heads])
    order = ends.argsort(kind="stable")
    out.save(
        edge_chunks=chunk,
        edge_heads=heads,
        edge_texts=as_strings(texts),
        node_edges=Ragged.from_sorted(ends, nodes.total, others[order], np.tile(edge, 2)[order]),
    )
    return _EdgeEnds(heads, tails)


def _write_aliases(linked: LinkedChunks, nodes: NewNodes, edges: _EdgeEnds, out: SegmentWriter) -> Array:
    """Returns [all nodes]: the node that each is short for, or -1. The base's aliases stay as they are."""
    base = linked.base.arrays if linked.base else None
    numbers = keys_after(base.node_keys if base else None, nodes.keys)
    keys, full = nodes.short_keys, nodes.short_key_nodes
    if base:
        is_new = find(whole(base.alias_keys), keys) < 0
        keys, full = keys[is_new], full[is_new]
    keys, full = choose_aliases(keys, full, beside=_share_an_edge(numbers.find(keys), full, edges))
    out.save(alias_keys=keys, alias_nodes=full.astype(np.int32))

    new_names = as_strings(nodes.names)
    names: Texts = new_names
    if base:
        assert isinstance(base.node_names, Strings)
        keys, full = np.concatenate([whole(base.alias_keys), keys]), np.concatenate([whole(base.alias_nodes), full])
        names = AppendedStrings(base.node_names, new_names)
    short = numbers.find(keys)
    short, full = short[short >= 0], full[short >= 0]
    written_so = np.array([bool(is_short_form(name)) for name in names.take(short)], bool)  # "Sun" is short for nothing
    stands_for = np.full(nodes.total, -1, np.int32)
    stands_for[short[written_so]] = full[written_so]
    return stands_for


def _share_an_edge(one: Array, other: Array, edges: _EdgeEnds) -> Array:
    """For each pair of nodes. `one` may be -1, for none."""

    def undirected(first: Array, second: Array) -> Array:
        return pack_pairs(np.minimum(first, second), np.maximum(first, second))

    shared, known = np.zeros(len(one), bool), one >= 0
    shared[known] = find(np.sort(undirected(*edges)), undirected(one[known], other[known])) >= 0
    return shared


def _write_mentions(
    linked: LinkedChunks, nodes: NewNodes, ordinary: OrdinaryWords, edges: _EdgeEnds, out: SegmentWriter
) -> _Occurrences:
    """Each chunk's nodes, each node's chunks, and the nodes' statistics. Returns each (node, chunk) pair once."""
    stands_for = _write_aliases(linked, nodes, edges, out)
    chunk, node = linked.flat("mention_nodes")
    found = _Occurrences(chunk, node.to_numpy(), linked.values("mention_sentences"), linked.values("mention_roles"))
    certainty = _certainty(found, nodes) * ~ordinary.nodes[nodes.first :]
    rarity = _rarity(found, stands_for, nodes, linked.total)

    all_titled, all_certainty = nodes.titled, certainty
    if linked.base:
        all_titled = np.concatenate([whole(linked.base.arrays.node_titled), nodes.titled])
        all_certainty = np.concatenate([whole(linked.base.arrays.node_certainty), certainty])
    found = found.take(
        ordinary.kept_mentions & makes_a_link(found.role, all_titled[found.node], all_certainty[found.node])
    )
    at, node, role = with_long_forms(found.node, found.role, stands_for[found.node])
    found = _Occurrences(chunk=found.chunk[at], node=node, sentence=found.sentence[at], role=role)
    out.save(chunk_nodes=Ragged.from_sorted(found.chunk, linked.total, found.node, found.sentence, found.role))

    opens_document = linked.column("ordinal").to_numpy() == 0  # [the segment's chunks]
    pairs = _strongest_first(found, opens_document, linked.before.chunks)
    is_about = (pairs.role == Role.TITLE) & opens_document[pairs.chunk - linked.before.chunks]
    describing = np.maximum(pairs.sentence, 1)  # a header describes nothing, so the sentence after it does
    out.save(
        node_titles=np.bincount(pairs.node[is_about], minlength=nodes.total)[nodes.first :].astype(np.int32),
        node_certainty=certainty,
        node_rarity=rarity,
        node_chunks=Ragged.from_sorted(pairs.node, nodes.total, pairs.chunk, describing, pairs.role),
    )
    return pairs


def _certainty(found: _Occurrences, nodes: NewNodes) -> Array:
    """[new nodes]: the share of each one's occurrences that are written as a name."""
    as_a_name = np.bincount(found.node, found.role <= Role.PART, nodes.total)
    in_any_case = np.bincount(found.node, found.role <= Role.LOWER, nodes.total)
    return (as_a_name / np.maximum(in_any_case, 1))[nodes.first :].astype(np.float32)


def _rarity(found: _Occurrences, stands_for: Array, nodes: NewNodes, chunks: int) -> Array:
    """[new nodes]: from 1 for a node in one chunk, to near 0 for one in all. Its short form counts too."""
    seen_in = np.bincount(distinct_pairs(found.node, found.chunk)[0], minlength=nodes.total)
    long_forms = stands_for[found.node[found.role <= Role.WHOLE]]
    seen_in += np.bincount(long_forms[long_forms >= 0], minlength=nodes.total)
    return (1 - np.log(np.maximum(seen_in[nodes.first :], 1)) / np.log(chunks + 100)).astype(np.float32)


def _strongest_first(found: _Occurrences, opens_document: Array, first_chunk: int) -> _Occurrences:
    """Each (node, chunk) pair once, in its strongest role. By node, then role, then with documents' first chunks."""
    order = np.lexsort((found.role, pack_pairs(found.node, found.chunk)))
    order = order[run_starts(found.node[order]) | run_starts(found.chunk[order])]
    is_later = ~opens_document[found.chunk[order] - first_chunk]
    rank = 2 * found.role[order] + is_later
    return found.take(order[pack_pairs(found.node[order], rank).argsort(kind="stable")])


def _write_node_vectors(
    linked: LinkedChunks, nodes: NewNodes, pairs: _Occurrences, edges: _EdgeEnds, vectors: Array, out: SegmentWriter
) -> None:
    """LightGCN over the mean vector of each node's chunks. It is linear, so a few dimensions go at a time."""
    present = union(pairs.node, np.arange(nodes.first, nodes.total))  # in a delta, some old nodes and then all the new
    row = present.searchsorted(pairs.node)
    weight = np.where(pairs.role <= Role.LEAD, _SUBJECT_WEIGHT, 1).astype(np.float32)
    weight /= np.bincount(row, weight)[row]
    column = pairs.chunk - linked.before.chunks
    means = sparse.csr_array((weight, (row, column)), shape=(len(present), len(vectors)))

    row_of_node = np.zeros(nodes.total, np.int32)
    row_of_node[present] = np.arange(len(present))
    adjacency = normalised_adjacency(row_of_node[edges.heads], row_of_node[edges.tails], len(present))
    stored = out.matrix("node_vectors", (len(nodes.keys), vectors.shape[1]), np.float16)
    first_new_row = len(present) - len(nodes.keys)
    for start in range(0, vectors.shape[1], _DIMENSIONS_AT_ONCE):
        block = slice(start, start + _DIMENSIONS_AT_ONCE)
        stored[:, block] = propagate(adjacency, means @ vectors[:, block])[first_new_row:]
