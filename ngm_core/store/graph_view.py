"""The graph of a view's chunks.

The stored graph is that of all the chunks. Where some are hidden, by a filter or a deletion, the visible ones alone
decide which nodes there are, how each is spelt, which are titles, and what a short form stands for.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ngm_core.arrays import Array, best, distinct, distinct_pairs, find, pack_pairs, rank_within, unit, unpack_pairs
from ngm_core.graph.aliases import choose_aliases, is_short_form, short_keys, with_long_forms
from ngm_core.graph.roles import Role, makes_a_link
from ngm_core.graph.spellings import Spelling, usual_spelling
from ngm_core.store.columns import by_row, whole
from ngm_core.store.snapshot import Snapshot
from ngm_core.store.visible import VisibleChunks
from ngm_core.text.words import trigrams

_ALL = 2**31  # as a limit


class Mentions(NamedTuple):
    """One entry for each sentence in which a chunk mentions a node."""

    chunk: Array  # its position among those asked for
    node: Array
    sentence: Array  # in the chunk, where 0 is the header
    role: Array


class NodeChunks(NamedTuple):
    """One entry for each chunk that mentions a node."""

    node: Array  # its position among those asked for
    chunk: Array
    sentence: Array  # the one that describes the node
    role: Array


class Edges(NamedTuple):
    """One entry for each edge of a node."""

    node: Array  # its position among those asked for
    other: Array
    edge: Array


class _Standing(NamedTuple):
    """For each stored node."""

    exists: Array
    titled: Array


class GraphView:
    def __init__(self, snapshot: Snapshot, visible: VisibleChunks) -> None:
        self._snapshot, self._arrays, self._visible = snapshot, snapshot.arrays, visible
        self._is_whole = visible.allowed is None
        self.stored_nodes = len(snapshot.arrays.node_keys)  # node numbers lie below this

    # Finding nodes.

    def find(self, keys: Array) -> Array:
        """The node of each name key, or -1."""
        nodes = self._arrays.node_keys.find(keys)
        if not self._is_whole:
            stored = np.flatnonzero(nodes >= 0)
            nodes[stored[~self.exists(nodes[stored])]] = -1
        return nodes

    def spelt_like(self, names: list[str], count: int, postings: int) -> list[Array]:
        """For each folded name, the `count` nodes that share most of its trigrams. It reads about so many `postings`
        for each name, rarest trigram first."""
        lists = self._arrays.trigram_nodes
        owner, keys = trigrams(names)
        numbers = self._arrays.trigram_keys.find(keys)
        owner, numbers = owner[numbers >= 0], numbers[numbers >= 0]
        sizes = lists.lengths(numbers)
        order = np.lexsort((sizes, owner))
        owner, numbers, sizes = owner[order], numbers[order], sizes[order]

        spent = sizes.cumsum() - sizes
        spent -= spent[owner.searchsorted(owner)]  # on the same name's rarer trigrams
        budget = int(postings / self._share_of_nodes())  # so that as many are visible as without a filter
        trigram, node = lists.gather(numbers, np.maximum(budget - spent, 0))
        seen = self.exists(node)
        pairs, shared = np.unique(pack_pairs(owner[trigram[seen]], node[seen]), return_counts=True)
        name, node = unpack_pairs(pairs)
        bounds = name.searchsorted(np.arange(len(names) + 1)).tolist()
        return [node[start:end][best(shared[start:end], count)] for start, end in pairwise(bounds)]

    def stands_for(self, keys: Array) -> Array:
        """For the key of each short form, the one node that it can stand for, or -1."""
        owner, full = self._arrays.long_forms.gather(keys)
        seen = self.exists(full)
        owner, full = distinct_pairs(owner[seen], full[seen])
        fits = [key in short_keys(name) for key, name in zip(keys[owner].tolist(), self.names(full), strict=True)]
        owner, full = owner[fits], full[fits]

        short = self.find(keys)
        contested = np.flatnonzero((np.bincount(owner, minlength=len(keys)) > 1) & (short >= 0))
        edges = self.edges(short[contested])
        beside = np.isin(pack_pairs(owner, full), pack_pairs(contested[edges.node], edges.other))
        chosen, nodes = choose_aliases(owner + 1, full, beside)  # it passes over the key 0
        found = np.full(len(keys), -1)
        found[chosen - 1] = nodes
        return found

    def aliases(self) -> tuple[Array, Array]:
        """The nodes that are short forms, sorted, and the node that each stands for."""

        def work_out() -> tuple[Array, Array]:
            short = distinct(whole(self._arrays.short_nodes))
            short = short[self.exists(short)]
            short = short[[bool(is_short_form(name)) for name in self.names(short)]]
            full = self.stands_for(self._arrays.node_keys[short])
            return short[full >= 0], full[full >= 0]

        return self._visible.remembered("aliases", work_out)

    # What the visible chunks say of a node.

    def exists(self, nodes: Array) -> Array:
        """Whether a visible chunk states each as a name. That the words occur in one is not enough."""
        return np.ones(len(nodes), bool) if self._is_whole else self._standing().exists[nodes]

    def titled(self, nodes: Array) -> Array:
        """Whether a document is about each."""
        return self._arrays.node_titled[nodes] if self._is_whole else self._standing().titled[nodes]

    def names(self, nodes: Array) -> list[str]:
        """Of nodes that exist."""
        names = self._arrays.node_names.take(nodes)
        if not self._is_whole:
            varying = np.flatnonzero(self._arrays.node_spellings.lengths(nodes) > 1)
            for at, spelling in zip(varying.tolist(), self.spellings(nodes[varying]), strict=True):
                names[at] = spelling.name
        return names

    def spellings(self, nodes: Array) -> list[Spelling]:
        """The usual one of each."""
        known: dict[int, Spelling] = self._visible.remembered("spellings", dict)
        if new := [node for node in nodes.tolist() if node not in known]:
            owner, number = self._arrays.node_spellings.gather(np.array(new))
            counts = self._spelling_counts()[number]
            seen = counts > 0
            counted = list(zip(self._arrays.spellings.take(number[seen]), counts[seen].tolist(), strict=True))
            bounds = pairwise(owner[seen].searchsorted(np.arange(len(new) + 1)).tolist())
            for node, (start, end) in zip(new, bounds, strict=True):
                known[node] = usual_spelling(counted[start:end])
        return [known[node] for node in nodes.tolist()]

    def is_hub(self, nodes: Array, limit: int) -> Array:
        """Whether each is in more than `limit` chunks."""

        def recount(doubted: Array) -> Array:
            return np.bincount(self.node_chunks(doubted, limit + 1).node, minlength=len(doubted)) > limit

        is_hub = self._arrays.node_chunks.lengths(nodes) > limit
        if not self._is_whole:
            name = ("hub", limit)
            is_hub[is_hub] = self._visible.remembered_for_each(name, self.stored_nodes, nodes[is_hub], recount)
        return is_hub

    # A node's statistics, which are those of the whole index.

    def rarity(self, nodes: Array) -> Array:
        """Its IDF, scaled to [0, 1]."""
        return self._arrays.node_rarity[nodes]

    def certainty(self, nodes: Array) -> Array:
        """The share of its occurrences that are written as a name."""
        return self._arrays.node_certainty[nodes]

    def title_counts(self, nodes: Array) -> Array:
        """How many documents are about it."""
        return self._arrays.node_titles[nodes]

    def vectors(self, nodes: Array) -> Array:
        """[nodes, dimensions] by LightGCN, of unit length."""
        return unit(self._arrays.node_vectors[nodes].astype(np.float32))

    def gine_vectors(self, nodes: Array) -> Array:
        """[nodes, width], in an index that has a trained GINE."""
        assert self._snapshot.gine_vectors is not None
        return self._snapshot.gine_vectors[nodes].astype(np.float32)

    @property
    def gine(self) -> Any:
        """That model, as an ONNX Runtime session."""
        return self._snapshot.gine

    # Mentions and edges.

    def mentions(self, chunks: Array) -> Mentions:
        stored = Mentions(*self._arrays.chunk_nodes.gather(self._visible.checked(chunks)))
        if self._is_whole:
            return stored
        kept = np.flatnonzero(self._counts_as_mention(stored.node, stored.role))
        short, full = self.aliases()
        stands_for = np.append(full, -1)[find(short, stored.node[kept])]
        at, node, role = with_long_forms(stored.node[kept], stored.role[kept], stands_for)
        return Mentions(chunk=stored.chunk[kept[at]], node=node, sentence=stored.sentence[kept[at]], role=role)

    def node_chunks(self, nodes: Array, limit: int | Array) -> NodeChunks:
        """See `View.mentioning`."""

        def keep(owner: Array, chunk: Array, _: Array, role: Array) -> Array:
            kept = self._visible.allows(chunk)
            kept[kept] = self._counts_as_mention(nodes[owner[kept]], role[kept])
            return kept

        stated = NodeChunks(*self._visible.gather(self._arrays.node_chunks, nodes, limit, keep))
        return stated if self._is_whole else self._with_short_forms(nodes, np.full(len(nodes), limit), stated)

    def edges(self, nodes: Array, limit: int = _ALL) -> Edges:
        """The first `limit` of each node."""

        def keep(_owner: Array, _other: Array, edge: Array) -> Array:
            return self._visible.allows(self.edge_chunks(edge))

        return Edges(*self._visible.gather(self._arrays.node_edges, nodes, limit, keep))

    def edge_chunks(self, edges: Array) -> Array:
        """The chunk that states each."""
        return self._arrays.edge_chunks[edges]

    def edge_heads(self, edges: Array) -> Array:
        return self._arrays.edge_heads[edges]

    def edge_texts(self, edges: Array) -> list[str]:
        self._visible.checked(self.edge_chunks(edges))
        return self._arrays.edge_texts.take(edges)

    def _with_short_forms(self, nodes: Array, limits: Array, stated: NodeChunks) -> NodeChunks:
        """Where a node's list has room, the chunks that have only its short form come last."""
        short, full = self.aliases()
        room = limits - np.bincount(stated.node, minlength=len(nodes))
        long_forms = self._visible.remembered("long forms", lambda: np.sort(full))
        wanting = np.flatnonzero((room > 0) & (find(long_forms, nodes) >= 0))
        if not len(wanting):
            return stated
        at, alias = (nodes[wanting, None] == full).nonzero()
        depth = 2 * limits[wanting[at]]  # some of these chunks spell the name out as well
        row, chunk, sentence, role = self._visible.postings(self._arrays.node_chunks, short[alias], depth)
        owner = wanting[at[row]]

        pairs, theirs = pack_pairs(owner, chunk), find(wanting, stated.node) >= 0
        spelt_out = np.sort(pack_pairs(stated.node[theirs], stated.chunk[theirs]))
        new = np.flatnonzero((role <= Role.WHOLE) & (find(spelt_out, pairs) < 0))
        new = new[np.unique(pairs[new], return_index=True)[1]]
        new = new[np.lexsort((self._arrays.ordinals[chunk[new]] > 0, owner[new]))]  # documents' first chunks lead
        new = new[rank_within(owner[new]) < room[owner[new]]]
        added = owner[new], chunk[new], sentence[new], np.full(len(new), Role.ALIAS, np.int8)
        return NodeChunks(*by_row(stated, added))

    def _counts_as_mention(self, nodes: Array, roles: Array) -> Array:
        """The stored aliases are those of all the chunks, so they are left out."""
        standing = self._standing()
        links = makes_a_link(roles, standing.titled[nodes], self.certainty(nodes))
        return links & standing.exists[nodes] & (roles != Role.ALIAS)

    def _share_of_nodes(self) -> float:
        """Of the stored nodes, those that exist here. Never 0."""
        if self._is_whole:
            return 1.0
        return self._visible.remembered("nodes", lambda: (self._standing().exists.sum() + 1) / (self.stored_nodes + 1))

    def _standing(self) -> _Standing:
        def work_out() -> _Standing:
            stated = np.flatnonzero(self._spelling_counts())
            nodes = self._arrays.spelling_nodes[stated]
            exists, titled = np.zeros((2, self.stored_nodes), bool)
            exists[nodes] = True
            titled[nodes[self._arrays.spelling_titled[stated]]] = True
            return _Standing(exists, titled)

        return self._visible.remembered("standing", work_out)

    def _spelling_counts(self) -> Array:
        """How often the visible chunks state each spelling. If the hidden ones are fewer, it reads those."""

        def work_out() -> Array:
            visible, totals = self._visible, whole(self._arrays.spelling_counts)
            if visible.allowed is None:
                return totals
            is_small = visible.share < 0.5
            _, numbers = self._arrays.chunk_spellings.gather(
                visible.chunks if is_small else np.flatnonzero(~visible.allowed)
            )
            counts = np.bincount(numbers, minlength=len(totals)).astype(np.int32)
            return counts if is_small else totals - counts

        return self._visible.remembered("spelling counts", work_out)
