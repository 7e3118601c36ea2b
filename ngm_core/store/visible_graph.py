"""The graph of a view's chunks.

The stored graph is that of all the chunks. Where some are hidden, by a filter or a deletion, the visible ones alone
decide which nodes there are, how each is spelt, which are titles, and what a short form stands for.
"""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ngm_core.arrays import Array, distinct, find, rank_within
from ngm_core.graph.aliases import choose_aliases, is_short_form, short_keys
from ngm_core.graph.roles import USUALLY_A_NAME, Role
from ngm_core.graph.spellings import Spelling, usual_spelling
from ngm_core.store.segment import by_row

if TYPE_CHECKING:
    from ngm_core.store.view import View

_ALL = 2**31  # as a limit


class VisibleGraph:
    def __init__(self, view: "View") -> None:
        self._view, self._snapshot, self._is_whole = view, view.snapshot, view.allowed is None

    @property
    def share(self) -> float:
        """Of the stored nodes, those that exist here. Never 0."""
        if self._is_whole:
            return 1.0
        return self._view.remembered("nodes", lambda: (self._standing()[0].sum() + 1) / (len(self._snapshot.nodes) + 1))

    def find(self, keys: Array) -> Array:
        """The node of each name key, or -1."""
        nodes = self._snapshot.nodes.find(keys)
        if not self._is_whole:
            stored = np.flatnonzero(nodes >= 0)
            nodes[stored[~self.exists(nodes[stored])]] = -1
        return nodes

    def exists(self, nodes: Array) -> Array:
        """Whether a visible chunk states each as a name. That the words occur in one is not enough."""
        return np.ones(len(nodes), bool) if self._is_whole else self._standing()[0][nodes]

    def titled(self, nodes: Array) -> Array:
        return self._snapshot.node_titled[nodes] if self._is_whole else self._standing()[1][nodes]

    def names(self, nodes: Array) -> list[str]:
        """Of nodes that exist."""
        names = self._snapshot.node_names.take(nodes)
        if not self._is_whole:
            varying = np.flatnonzero(self._snapshot.node_spellings.lengths(nodes) > 1)
            for at, spelling in zip(varying.tolist(), self.spellings(nodes[varying]), strict=True):
                names[at] = spelling.name
        return names

    def spellings(self, nodes: Array) -> list[Spelling]:
        known: dict[int, Spelling] = self._view.remembered("spellings", dict)
        if new := [node for node in nodes.tolist() if node not in known]:
            owner, number = self._snapshot.node_spellings.gather(np.array(new))
            counts = self._spelling_counts()[number]
            seen = counts > 0
            counted = list(zip(self._snapshot.spellings.take(number[seen]), counts[seen].tolist(), strict=True))
            bounds = pairwise(owner[seen].searchsorted(np.arange(len(new) + 1)).tolist())
            known.update(
                (node, usual_spelling(counted[start:end])) for node, (start, end) in zip(new, bounds, strict=True)
            )
        return [known[node] for node in nodes.tolist()]

    def mentions(self, chunks: Array) -> tuple[Array, ...]:
        """Each mention's position in `chunks`, its node, its sentence in the chunk, and its role."""
        columns = self._snapshot.chunk_nodes.gather(chunks)
        if self._is_whole:
            return columns
        owner, node, sentence, role = columns
        kept = np.flatnonzero(self._counts_as_mention(node, role))
        short, full = self.aliases()
        alias = find(short, node[kept])
        is_short = (alias >= 0) & (role[kept] <= Role.WHOLE)
        at = np.concatenate([kept, kept[is_short]])
        order = at.argsort(kind="stable")  # a long form follows its short form, as in the stored lists
        node = np.concatenate([node[kept], full[alias[is_short]]])[order]
        role = np.concatenate([role[kept], _alias_roles(kept[is_short])])[order]
        return owner[at[order]], node, sentence[at[order]], role

    def chunks_of(self, nodes: Array, limit: int | Array) -> tuple[Array, ...]:
        """Each node's first chunks, strongest role first: the node's position, the chunk, the sentence, the role."""

        def keep(owner: Array, chunk: Array, _: Array, role: Array) -> Array:
            kept = self._view.allows(chunk)
            kept[kept] = self._counts_as_mention(nodes[owner[kept]], role[kept])
            return kept

        stated = self._view.gather(self._snapshot.node_chunks, nodes, limit, keep)
        return stated if self._is_whole else self._with_short_forms(nodes, np.full(len(nodes), limit), stated)

    def is_hub(self, nodes: Array, limit: int) -> Array:
        """Whether each is in more than `limit` chunks."""

        def recount(doubted: Array) -> Array:
            return np.bincount(self.chunks_of(doubted, limit + 1)[0], minlength=len(doubted)) > limit

        is_hub = self._snapshot.node_chunks.lengths(nodes) > limit
        if not self._is_whole:
            is_hub[is_hub] = self._view.remembered_for_each(
                ("hub", limit), len(self._snapshot.nodes), nodes[is_hub], recount
            )
        return is_hub

    def edges(self, nodes: Array, limit: int = _ALL) -> tuple[Array, ...]:
        """Each node's first edges: the node's position, the other node, and the edge."""
        view, chunks = self._view, self._snapshot.edge_chunks
        return view.gather(self._snapshot.node_edges, nodes, limit, lambda _, __, edge: view.allows(chunks[edge]))

    def stands_for(self, keys: Array) -> Array:
        """For the key of each short form, the one node that it can stand for, or -1."""
        owner, full = self._snapshot.long_forms.gather(keys)
        pairs = distinct((owner << 32 | full)[self.exists(full)])
        owner, full = pairs >> 32, pairs & 0xFFFFFFFF
        fits = [key in short_keys(name) for key, name in zip(keys[owner].tolist(), self.names(full), strict=True)]
        owner, full = owner[fits], full[fits]

        short = self.find(keys)
        contested = np.flatnonzero((np.bincount(owner, minlength=len(keys)) > 1) & (short >= 0))
        at, other, _ = self.edges(short[contested])
        beside = np.isin(owner << 32 | full, contested[at] << 32 | other)
        chosen, nodes = choose_aliases(owner + 1, full, beside)  # it passes over the key 0
        found = np.full(len(keys), -1)
        found[chosen - 1] = nodes
        return found

    def aliases(self) -> tuple[Array, Array]:
        """The nodes that are short forms, sorted, and the node that each stands for."""

        def work_out() -> tuple[Array, Array]:
            short = distinct(np.concatenate([segment["short_nodes"] for segment in self._snapshot.segments]))
            short = short[self.exists(short)]
            short = short[[bool(is_short_form(name)) for name in self.names(short)]]
            full = self.stands_for(self._snapshot.node_keys[short])
            return short[full >= 0], full[full >= 0]

        return self._view.remembered("aliases", work_out)

    def _with_short_forms(self, nodes: Array, limits: Array, stated: tuple[Array, ...]) -> tuple[Array, ...]:
        """Where a node's list has room, the chunks that have only its short form come last."""
        short, full = self.aliases()
        room = limits - np.bincount(stated[0], minlength=len(nodes))
        long_forms = self._view.remembered("long forms", lambda: np.sort(full))
        wanting = np.flatnonzero((room > 0) & (find(long_forms, nodes) >= 0))
        if not len(wanting):
            return stated
        at, alias = (nodes[wanting, None] == full).nonzero()
        row, chunk, sentence, role = self._view.postings(
            self._snapshot.node_chunks, short[alias], 2 * limits[wanting[at]]
        )
        owner = wanting[at[row]]
        pairs, theirs = owner << 32 | chunk, find(wanting, stated[0]) >= 0
        spelt_out = np.sort(stated[0][theirs] << 32 | stated[1][theirs])
        new = np.flatnonzero((role <= Role.WHOLE) & (find(spelt_out, pairs) < 0))
        new = new[np.unique(pairs[new], return_index=True)[1]]
        new = new[np.lexsort((self._snapshot.ordinals[chunk[new]] > 0, owner[new]))]
        new = new[rank_within(owner[new]) < room[owner[new]]]
        return by_row(stated, (owner[new], chunk[new], sentence[new], _alias_roles(new)))

    def _counts_as_mention(self, nodes: Array, roles: Array) -> Array:
        """The stored aliases are those of all the chunks, so they are left out."""
        exists, titled = self._standing()
        links = titled[nodes] | (self._snapshot.node_certainty[nodes] >= USUALLY_A_NAME)
        return exists[nodes] & (roles != Role.ALIAS) & ((roles <= Role.PART) | links)

    def _standing(self) -> Array:
        """[2, nodes]: whether each exists, and whether it is a title."""

        def work_out() -> Array:
            stated = np.flatnonzero(self._spelling_counts())
            nodes = self._snapshot.spelling_nodes[stated]
            standing = np.zeros((2, len(self._snapshot.nodes)), bool)
            standing[0, nodes] = standing[1, nodes[self._snapshot.spelling_titled[stated]]] = True
            return standing

        return self._view.remembered("standing", work_out)

    def _spelling_counts(self) -> Array:
        """How often the visible chunks state each spelling. If the hidden ones are fewer, it reads those."""

        def work_out() -> Array:
            view, lists = self._view, self._snapshot.chunk_spellings
            totals = np.concatenate([segment["spelling_counts"] for segment in self._snapshot.segments])
            if view.allowed is None:
                return totals
            is_small = view.share < 0.5
            numbers = lists.gather(view.chunks if is_small else np.flatnonzero(~view.allowed))[1]
            counts = np.bincount(numbers, minlength=len(totals)).astype(np.int32)
            return counts if is_small else totals - counts

        return self._view.remembered("spelling counts", work_out)


def _alias_roles(entries: Array) -> Array:
    return np.full(len(entries), Role.ALIAS, np.int8)
