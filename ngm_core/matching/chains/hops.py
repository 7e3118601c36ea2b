"""The choices at each hop of a chain, with their features."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array, best, distinct, find, over_max, rank_within, run_starts
from ngm_core.config import MatchSettings
from ngm_core.graph.roles import Role
from ngm_core.matching.chains.features import ROLE_STRENGTH, Context, Extension, Relevance, same_text, tabulate
from ngm_core.matching.nodes.matches import match_nodes
from ngm_core.matching.retrieval.lexical import Lexical, document_scores, nearest, union
from ngm_core.matching.retrieval.term_matches import Reading
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View
from ngm_core.text import bm25

STOP = -1
# How many chunks each source puts on a shortlist.
_BY_TERMS, _BY_VECTOR, _BY_CLAUSE, _BY_MATCH = 24, 20, 6, 4
_BY_WINDOW, _BY_LINK, _BY_LACKING_TERMS, _FROM_FIRST_HOP, _BY_SENTENCE, _BY_RARE_TERM = 5, 24, 8, 10, 10, 8
_RARE_IN = 12  # chunks
_SUBJECTS_OF_A_HUB = 6
_COSINE_SCALE_RANK = 200


@dataclass(frozen=True)
class Choices:
    """One row for each choice, grouped by chain. A chain's first choice is STOP, except at the first hop."""

    chain: Array
    chunk: Array
    features: Array  # [choices, features]
    names: list[str]
    via: Callable[[Array], Array] | None = None  # the linking node of some choices


class Hops:
    def __init__(self, view: View, question: Question, settings: MatchSettings, at_least: int = 0) -> None:
        snapshot = view.snapshot
        self._view, self._question, self._hub_limit = view, question, settings.hub_limit
        self._lexical = lexical = Lexical.search(view, question)
        by_terms = lexical.top(_BY_TERMS)
        by_vector, cosines = nearest(view, question.vector, max(_COSINE_SCALE_RANK, at_least))
        self.matches = matches = match_nodes(view, question, by_terms, by_vector, settings)

        match, chunk, _, role = view.graph.chunks_of(matches.node, _BY_MATCH)
        by_match = chunk[(role <= Role.LEAD) | (matches.signals[match, 0] > 0.8)]
        masks = question.masks(question.clauses if question.clauses[1:] else [])
        by_clause = [lexical.top(_BY_CLAUSE, mask) for mask in masks]
        by_clause += [lexical.top(_BY_WINDOW, mask) for mask in question.windows] if len(question.windows) > 2 else []
        chunks = union(by_terms, by_vector[: max(_BY_VECTOR, at_least)], by_match, *by_clause)
        reading = Reading(view, question, chunks)
        top_bm25 = float(reading.bm25.sum(axis=1).max(initial=1e-6))
        top_idf, documents = bm25.highest_idf(len(snapshot.lengths)), document_scores(snapshot, lexical)
        cosines = snapshot.manifest.scale.to_question(cosines[:_COSINE_SCALE_RANK])
        self.context = Context(view, question, matches, top_bm25, top_idf, cosines, documents)
        relevance = Relevance(self.context, reading)
        table = tabulate(relevance.features, chunks.shape)
        self.first = Choices(np.zeros(len(chunks), int), chunks, table.T, list(relevance.features))
        plain = dict(zip(relevance.features, table, strict=True))
        guess = plain["bm25"] + plain["scaled cosine"] + plain["title named"] + plain["best clause"]
        self.likely = chunks[best(guess, _FROM_FIRST_HOP)]
        self._first = chunks, relevance.body, reading.headers

    def after(self, chains: Array) -> Choices:
        """For [chains, length] chunks. The order within a chain does not matter."""
        shortlists = self._shortlists(chains)
        chunks = union(chains.ravel(), *shortlists)
        reading = Reading(self._view, self._question, chunks)
        relevance = Relevance(self.context, reading)
        members = chunks.searchsorted(chains)
        extension = Extension(self.context, reading, relevance, members)

        # Column 0 is STOP.
        open_to = np.zeros((len(chains), len(chunks) + 1), bool)
        open_to[:, 0] = True
        for row, shortlist in enumerate(shortlists):
            open_to[row, chunks.searchsorted(shortlist) + 1] = True
        open_to[np.arange(len(chains))[:, None], members + 1] = False
        chain, column = open_to.nonzero()
        position, stops = column - 1, column == 0
        own = tabulate(relevance.features, chunks.shape)[:, position]
        own[[isinstance(value, np.ndarray) for value in relevance.features.values()]] *= ~stops
        pair = tabulate(extension.pair, (len(chains), len(chunks)))[:, chain, position] * ~stops
        of_chain = tabulate(extension.chain, (len(chains), 1))[:, chain, 0]
        return Choices(
            chain,
            np.where(stops, STOP, chunks[position]),
            np.concatenate([own, pair, of_chain, stops[None]]).T,
            [*relevance.features, *extension.pair, *extension.chain, "stop"],
            lambda choices: extension.via(chain[choices], position[choices]),
        )

    def _shortlists(self, chains: Array) -> list[Array]:
        """For each chain: chunks linked to it, chunks with the terms it lacks, and the likeliest first hops."""
        snapshot, lexical = self._view.snapshot, self._lexical
        members = union(chains.ravel())
        reading = Reading(self._view, self._question, members)
        positions = members.searchsorted(chains)
        lacking = 1 - reading.in_chunk[positions].max(axis=1)
        by_terms = (0.15 + 0.85 * lacking) @ lexical.weights.T  # [chains, chunks with any term]
        by_terms = np.concatenate([over_max(by_terms), np.zeros((len(chains), 1), np.float32)], axis=1)

        unexplained = 1 - reading.explained(self._question.idf)[positions].max(axis=1)
        first, sentences, starts = self._first
        by_sentence = np.maximum.reduceat(unexplained @ sentences.T, starts, axis=1)
        holder, sharing, rarity = self._rare_links(reading)

        aptness = over_max(reading.in_sentence @ self._question.shares)[reading.mention_sentence]
        strength = (
            snapshot.node_rarity[reading.mention_node] * ROLE_STRENGTH[reading.mention_role] * (0.75 + aptness / 4)
        )
        # Each (member, node) once, at its strongest.
        key = reading.mention_chunk << 32 | reading.mention_node
        order = np.lexsort((-strength, key))
        order = order[run_starts(key[order])]
        member, node, strength = reading.mention_chunk[order], reading.mention_node[order], strength[order]
        is_hub = self._view.graph.is_hub(node, self._hub_limit)
        limit = np.where(is_hub, _SUBJECTS_OF_A_HUB, self._hub_limit)
        link, linked, _, role = self._view.graph.chunks_of(node, limit)
        # A chunk about the node counts for more, and the first few such chunks for most.
        strength = strength[link] + (role <= Role.LEAD) * (0.3 + 0.5 / (1 + rank_within(link)))
        member = member[link]

        shortlists = []
        for row, chain in enumerate(positions):
            own = (member == chain[:, None]).any(axis=0).nonzero()[0]
            own = own[best(strength[own], 600)]
            scores = strength[own] + 0.8 * by_terms[row, find(lexical.chunks, linked[own])]
            ranked = dict.fromkeys(linked[own[best(scores, 3 * _BY_LINK)]].tolist())
            by_link = np.array(list(ranked)[: _BY_LINK + len(chain)], int)
            by_lacking = lexical.chunks[best(by_terms[row, :-1], _BY_LACKING_TERMS + len(chain))]
            own = (holder == chain[:, None]).any(axis=0).nonzero()[0]
            shared, at = np.unique(sharing[own], return_inverse=True)
            scores = np.sqrt(np.bincount(at, rarity[own])) / 2 + by_terms[row, find(lexical.chunks, shared)]
            by_rare_term = shared[best(scores, _BY_RARE_TERM + len(chain))]
            apt = first[best(by_sentence[row], _BY_SENTENCE)]
            shortlists.append(np.concatenate([by_link, by_lacking, by_rare_term, apt, self.likely]))
        return shortlists

    def _rare_links(self, reading: Reading) -> tuple[Array, Array, Array]:
        """Links through rare words, which need no name: the member, the chunk that shares a word, and its rarity."""
        lists = self._view.snapshot.term_chunks
        pairs = distinct(reading.sentence_chunk[reading.token_sentence] << 32 | reading.tokens)
        holders = self._view.holders(pairs & 0xFFFFFFFF, _RARE_IN + 1)
        pairs, holders = (each[(holders > 1) & (holders <= _RARE_IN)] for each in (pairs, holders))
        pair, chunk, _ = self._view.postings(lists, pairs & 0xFFFFFFFF, holders)
        return pairs[pair] >> 32, chunk, 1 / (holders[pair] - 1)

    def originals(self, chunks: list[int]) -> dict[int, int]:
        """For each chunk, the first in the list that is a version of the same text."""
        snapshot = self._view.snapshot
        first = same_text(snapshot, snapshot.vectors[np.array(chunks)]).argmax(axis=1)
        return dict(zip(chunks, np.array(chunks)[first].tolist(), strict=True))
