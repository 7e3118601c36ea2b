"""A segment's graph: nodes with their mentions and aliases, edges, and node vectors."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from ngm_core.arrays import Array, Ragged, distinct, find, run_starts
from ngm_core.gnn.lightgcn import normalised_adjacency, propagate
from ngm_core.graph.aliases import choose_aliases, is_short_form, short_keys
from ngm_core.graph.roles import USUALLY_A_NAME, Role
from ngm_core.graph.spellings import SEPARATOR
from ngm_core.indexing.segments.linked import Linked, as_strings
from ngm_core.store.segment import AppendedStrings, Keys, SegmentWriter
from ngm_core.text.words import fold, trigrams

_DIMENSIONS_AT_ONCE = 32
_SUBJECT_WEIGHT = 4  # in a node's feature, of a chunk about it against one that mentions it


class GraphAssembly:
    def __init__(self, linked: Linked, nodes: pa.Table, out: SegmentWriter) -> None:
        """`nodes` are those that the base lacks."""
        self._linked, self._nodes, self._out = linked, nodes, out
        self._old = linked.before("node_keys")
        self._size = self._old + len(nodes)
        self._names = as_strings(nodes["name"].combine_chunks())

    def write(self, vectors: Array) -> dict[str, int]:
        nodes = self._nodes
        self._out.save(
            node_keys=nodes["key"].to_numpy(),
            node_names=self._names,
            node_titled=nodes["titled"].to_numpy(),
        )
        self._spellings()
        self._trigrams()
        heads, tails = self._edges()
        self._node_vectors(self._mentions(self._aliases(heads, tails)), heads, tails, vectors)
        return {"nodes": self._size, "edges": self._linked.before("edge_chunks") + len(heads)}

    def _all(self, name: str, new: Array) -> Array:
        return np.concatenate([self._linked.base[name], new]) if self._linked.base else new

    def _spellings(self) -> None:
        """What lets a view name and alias the nodes by its own chunks. A delta lists all of its own."""
        linked = self._linked
        chunk, stated = linked.flat("spellings")
        encoded = stated.dictionary_encode()
        spellings, number = encoded.dictionary, encoded.indices.to_numpy()
        node, first = np.zeros(len(spellings), np.int32), linked.before("spelling_nodes")
        node[number] = linked.flat("spelling_nodes")[1].to_numpy()
        self._out.save(
            spellings=as_strings(spellings),
            spelling_nodes=node,
            spelling_titled=pc.ends_with(spellings, f"{SEPARATOR}true").to_numpy(zero_copy_only=False),
            spelling_counts=np.bincount(number, minlength=len(spellings)).astype(np.int32),
            node_spellings=Ragged.from_sorted(node, self._size, (first + node.argsort(kind="stable")).astype(np.int32)),
            chunk_spellings=Ragged.from_sorted(chunk, linked.size, (first + number).astype(np.int32)),
        )
        names = pc.list_element(pc.split_pattern(spellings, SEPARATOR, max_splits=2, reverse=True), 0)
        self._short_forms(names, node)

    def _short_forms(self, names: pa.Array, node: Array) -> None:
        """For the name of each spelling: whether it is a short form, and the short forms that it can have."""
        maybe = pc.match_substring_regex(names, r"^\p{Lu}(\p{Lu}|[. ])").to_numpy(zero_copy_only=False)
        is_short = [bool(is_short_form(name)) for name in names.filter(maybe).to_pylist()]
        self._out.save(short_nodes=distinct(node[maybe][is_short]))

        # Those of the nodes' usual names were worked out while merging.
        usual = pc.is_in(names, self._nodes["name"].combine_chunks()).to_numpy(zero_copy_only=False)
        others = np.array(list(map(short_keys, names.filter(~usual).to_pylist())), np.int64).reshape(-1, 2)
        keys = np.concatenate([self._nodes["acronym"].to_numpy(), self._nodes["initials"].to_numpy(), others.ravel()])
        nodes = np.concatenate([np.tile(np.arange(self._old, self._size), 2), node[~usual].repeat(2)])
        self._out.save_lookup("long_forms", keys[keys != 0], nodes[keys != 0])

    def _trigrams(self) -> None:
        owner, keys = trigrams([fold(name) for name in self._nodes["name"].to_pylist()])
        trigram, new_keys = self._linked.number("trigram_keys", pa.array(keys))
        pairs = distinct(trigram.astype(np.int64) << 32 | (owner + self._old))
        size = self._linked.before("trigram_keys") + len(new_keys)
        self._out.save(
            trigram_keys=new_keys, trigram_nodes=Ragged.from_sorted(pairs >> 32, size, pairs.astype(np.int32))
        )

    def _edges(self) -> tuple[Array, Array]:
        chunk, texts = self._linked.flat("edge_texts")
        heads, tails = (self._linked.flat(name)[1].to_numpy() for name in ("heads", "tails"))
        edge = np.arange(len(heads), dtype=np.int32) + self._linked.before("edge_chunks")
        ends, others = np.concatenate([heads, tails]), np.concatenate([tails, heads])
        order = ends.argsort(kind="stable")
        self._out.save(
            edge_chunks=chunk,
            edge_heads=heads,
            edge_texts=as_strings(texts),
            node_edges=Ragged.from_sorted(ends, self._size, others[order], np.tile(edge, 2)[order]),
        )
        return heads, tails

    def _aliases(self, heads: Array, tails: Array) -> Array:
        """For each node, the name that it is short for, or -1."""
        base, node_keys = self._linked.base, self._all("node_keys", self._nodes["key"].to_numpy())
        numbers = Keys((node_keys[: self._old], node_keys[self._old :]))
        keys = np.concatenate([self._nodes[name].to_numpy() for name in ("acronym", "initials")])
        full, short = np.tile(np.arange(self._old, self._size), 2), numbers.find(keys)
        beside = np.zeros(len(keys), bool)
        pairs = np.sort(np.minimum(heads, tails).astype(np.int64) << 32 | np.maximum(heads, tails))
        own = np.flatnonzero(short >= 0)
        beside[own] = find(pairs, np.minimum(full, short)[own] << 32 | np.maximum(full, short)[own]) >= 0
        fresh = find(base["alias_keys"], keys) < 0 if base else slice(None)
        keys, full = choose_aliases(keys[fresh], full[fresh], beside[fresh])
        self._out.save(alias_keys=keys, alias_nodes=full.astype(np.int32))

        short, full = numbers.find(self._all("alias_keys", keys)), self._all("alias_nodes", full)
        short, full = short[short >= 0], full[short >= 0]
        names = (AppendedStrings(base.strings("node_names"), self._names) if base else self._names).take(short)
        written_so = np.array([bool(is_short_form(name)) for name in names], bool)  # "Sun" is short for nothing
        stands_for = np.full(self._size, -1, np.int32)
        stands_for[short[written_so]] = full[written_so]
        return stands_for

    def _mentions(self, stands_for: Array) -> tuple[Array, Array, Array]:
        """Returns each (node, chunk) pair once, with its role."""
        linked, old, size = self._linked, self._old, self._size
        chunk, _ = linked.flat("mention_nodes")
        node, sentence, role = (
            linked.flat(f"mention_{name}")[1].to_numpy() for name in ("nodes", "sentences", "roles")
        )
        as_name = np.bincount(node, role <= Role.PART, size) / np.maximum(
            np.bincount(node, role <= Role.LOWER, size), 1
        )
        certainty = as_name[old:].astype(np.float32)
        # A word that happens to be capitalised somewhere makes no link where it is not. A title or a key term does.
        links = self._all("node_titled", self._nodes["titled"].to_numpy())
        links = links | (self._all("node_certainty", certainty) >= USUALLY_A_NAME)
        kept = np.flatnonzero((role <= Role.PART) | links[node])
        short = np.flatnonzero((role <= Role.WHOLE) & (stands_for[node] >= 0))
        seen_in = np.bincount(distinct(node.astype(np.int64) << 32 | chunk) >> 32, minlength=size)
        seen_in += np.bincount(stands_for[node[short]], minlength=size)
        at = np.concatenate([kept, short])
        order = at.argsort(kind="stable")
        chunk, sentence = chunk[at[order]], sentence[at[order]]
        node = np.concatenate([node[kept], stands_for[node[short]]])[order]
        role = np.concatenate([role[kept], np.full(len(short), Role.ALIAS, np.int8)])[order]
        self._out.save(chunk_nodes=Ragged.from_sorted(chunk, linked.size, node, sentence, role))

        ordinals = linked.column("ordinal").to_numpy()
        order = np.lexsort((role, node.astype(np.int64) << 32 | chunk))
        order = order[run_starts(node[order]) | run_starts(chunk[order])]
        later = ordinals[chunk[order] - linked.first] > 0
        order = order[(node[order].astype(np.int64) << 8 | role[order] << 1 | later).argsort(kind="stable")]
        chunk, node, sentence, role = chunk[order], node[order], sentence[order], role[order]
        opens = (role == Role.TITLE) & (ordinals[chunk - linked.first] == 0)
        self._out.save(
            node_titles=np.bincount(node[opens], minlength=size)[old:].astype(np.int32),
            node_certainty=certainty,
            node_rarity=(1 - np.log(np.maximum(seen_in[old:], 1)) / np.log(linked.size + 100)).astype(np.float32),
            node_chunks=Ragged.from_sorted(node, size, chunk, np.maximum(sentence, 1), role),
        )
        return node, chunk, role

    def _node_vectors(self, mentions: tuple[Array, Array, Array], heads: Array, tails: Array, vectors: Array) -> None:
        """LightGCN over the mean vector of each node's chunks. It is linear, so a few dimensions go at a time."""
        node, chunk, role = mentions
        present, row = np.unique(node, return_inverse=True)
        weight = np.where(role <= Role.LEAD, _SUBJECT_WEIGHT, 1).astype(np.float32)
        weight /= np.bincount(row, weight)[row]
        means = sparse.csr_array((weight, (row, chunk - self._linked.first)), shape=(len(present), len(vectors)))
        number = np.zeros(self._size, np.int32)
        number[present] = np.arange(len(present))
        adjacency = normalised_adjacency(number[heads], number[tails], len(present))
        stored = self._out.matrix("node_vectors", (len(self._nodes), vectors.shape[1]), np.float16)
        for start in range(0, vectors.shape[1], _DIMENSIONS_AT_ONCE):
            block = slice(start, start + _DIMENSIONS_AT_ONCE)
            stored[:, block] = propagate(adjacency, means @ vectors[:, block])[len(present) - len(self._nodes) :]
