"""Which chunks are candidates for a hop. Each source adds its best few, so the cost does not grow with the corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngm_core.arrays import (
    Array,
    best,
    distinct,
    distinct_pairs,
    find,
    over_max,
    pack_pairs,
    rank_within,
    run_starts,
    union,
)
from ngm_core.graph.roles import Role
from ngm_core.matching.chains.candidates import Candidates
from ngm_core.matching.chains.context import ROLE_STRENGTH, SearchContext
from ngm_core.matching.chains.features.relevance import Relevance
from ngm_core.matching.nodes.matches import NodeMatches
from ngm_core.matching.retrieval.lexical import LexicalHits
from ngm_core.matching.retrieval.term_matches import TermMatches, match_terms
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View

# For the first hop.
BY_TERMS = 24
_BY_VECTOR = 20
_BY_CLAUSE = 6  # for each clause
_BY_WINDOW = 5  # for each window of the question's terms
_BY_MATCH = 4  # for each matched node
_NEARLY_THE_NAME = 0.8  # the direct signal from which a mere mention of the node will do

# For each chain, at a later hop.
_BY_LINK = 24
_BY_LACKING_TERMS = 8
_BY_RARE_TERM = 8
_BY_SENTENCE = 10
_FROM_FIRST_HOP = 10
_LINKS_WEIGHED = 600  # the strongest, before the question's terms count
_RARE_IN = 12  # chunks, at most, that hold a rare term
_SUBJECTS_OF_A_HUB = 6
_TERM_HELD_ALREADY = 0.15  # its weight, against that of one that the chain lacks
_TERMS_AGAINST_LINKS = 0.8


def first_shortlist(
    view: View, question: Question, lexical: LexicalHits, by_vector: Array, node_matches: NodeMatches, at_least: int
) -> Array:
    """Sorted. `by_vector` has the nearest chunks, best first."""
    found = view.mentioning(node_matches.node, _BY_MATCH)
    by_match = found.chunk[(found.role <= Role.LEAD) | (node_matches.direct[found.node] > _NEARLY_THE_NAME)]
    by_part = [lexical.top(_BY_CLAUSE, mask) for mask in question.masks(question.separate_clauses)]
    if len(question.windows) > 2:
        by_part += [lexical.top(_BY_WINDOW, mask) for mask in question.windows]
    return union(lexical.top(BY_TERMS), by_vector[: max(_BY_VECTOR, at_least)], by_match, *by_part)


def likely_first_hops(first: Candidates) -> Array:
    """By a guess that needs no scorer, so that fitting meets the same candidates as a search."""
    guess = sum(first.feature(name) for name in ("bm25", "scaled cosine", "title named", "best clause"))
    return first.chunk[best(np.asarray(guess), _FROM_FIRST_HOP)]


class _Links(NamedTuple):
    """One entry for each way from a chain's member to another chunk."""

    member: Array  # its position among the members of all the chains
    chunk: Array
    strength: Array

    def of_chain(self, members: Array) -> Array:
        return np.flatnonzero((self.member == members[:, None]).any(axis=0))


@dataclass(frozen=True)
class LaterShortlists:
    context: SearchContext
    lexical: LexicalHits
    first_hop: Relevance  # of the first hop's candidates
    likely: Array  # the likeliest of those
    hub_limit: int

    def after(self, chains: Array) -> list[Array]:
        """For each of [chains, length]: chunks linked to it, chunks with the terms that it lacks, and the likeliest
        first hops. A shortlist may repeat a chunk, and hold the chain's own."""
        question, first = self.context.question, self.first_hop
        members = match_terms(self.context.view, question, distinct(chains.ravel()))
        positions = members.chunks.searchsorted(chains)
        by_terms = self._term_scores(lacking=1 - members.in_chunk[positions].max(axis=1))
        unexplained = 1 - members.explained(question.idf)[positions].max(axis=1)
        by_sentence = first.matches.max_by_chunk(unexplained @ first.body_idf.T, axis=1)  # [chains, first hops]
        node_links, term_links = self._node_links(members), self._rare_term_links(members)

        shortlists = []
        for chain, term_scores, sentence_scores in zip(positions, by_terms, by_sentence, strict=True):
            sources = [
                self._best_by_nodes(node_links, chain, term_scores),
                self._best_by_rare_terms(term_links, chain, term_scores),
                self.lexical.chunks[best(term_scores[:-1], _BY_LACKING_TERMS + len(chain))],
                first.matches.chunks[best(sentence_scores, _BY_SENTENCE)],
                self.likely,
            ]
            shortlists.append(np.concatenate(sources))
        return shortlists

    def _term_scores(self, lacking: Array) -> Array:
        """[chains, terms] to [chains, lexical hits + 1], in [0, 1]. The last is 0, for a chunk that is no hit."""
        weights = _TERM_HELD_ALREADY + (1 - _TERM_HELD_ALREADY) * lacking
        scores = over_max(weights @ self.lexical.weights.T)
        return np.concatenate([scores, np.zeros((len(lacking), 1), np.float32)], axis=1)

    def _node_links(self, members: TermMatches) -> _Links:
        """Strong where the node is rare, and stands in a sentence with much of the question."""
        view, mentions = self.context.view, members.mentions
        fit = over_max(members.in_sentence @ self.context.question.shares)[members.mention_sentence]
        strength = view.graph.rarity(mentions.node) * ROLE_STRENGTH[mentions.role] * (0.75 + fit / 4)
        pair = pack_pairs(mentions.chunk, mentions.node)
        order = np.lexsort((-strength, pair))
        strongest = order[run_starts(pair[order])]  # each (member, node) once

        nodes = mentions.node[strongest]
        limits = np.where(view.graph.is_hub(nodes, self.hub_limit), _SUBJECTS_OF_A_HUB, self.hub_limit)
        found = view.mentioning(nodes, limits)
        # A chunk about the node counts for more, and the first few such chunks for most.
        bonus = (found.role <= Role.LEAD) * (0.3 + 0.5 / (1 + rank_within(found.node)))
        mention = strongest[found.node]
        return _Links(member=mentions.chunk[mention], chunk=found.chunk, strength=strength[mention] + bonus)

    def _rare_term_links(self, members: TermMatches) -> _Links:
        """These need no name. Each is worth one over the number of other chunks with the term."""
        member, term = distinct_pairs(members.sentence_chunk[members.token_sentence], members.tokens)
        shared = self.context.view.sharing(term, _RARE_IN)
        return _Links(member=member[shared.term], chunk=shared.chunk, strength=1 / (shared.holders - 1))

    def _best_by_nodes(self, links: _Links, chain: Array, term_scores: Array) -> Array:
        """A chunk goes by its best link."""
        own = links.of_chain(chain)
        own = own[best(links.strength[own], _LINKS_WEIGHED)]
        chunks = links.chunk[own]
        scores = links.strength[own] + _TERMS_AGAINST_LINKS * term_scores[find(self.lexical.chunks, chunks)]
        ranked = dict.fromkeys(chunks[best(scores, 3 * _BY_LINK)].tolist())  # with room for repeats
        return np.array(list(ranked)[: _BY_LINK + len(chain)], int)

    def _best_by_rare_terms(self, links: _Links, chain: Array, term_scores: Array) -> Array:
        """A chunk goes by the sum of its links."""
        own = links.of_chain(chain)
        chunks, position = np.unique(links.chunk[own], return_inverse=True)
        shared = np.sqrt(np.bincount(position, links.strength[own])) / 2
        return chunks[best(shared + term_scores[find(self.lexical.chunks, chunks)], _BY_RARE_TERM + len(chain))]
