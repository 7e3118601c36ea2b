"""The candidates for each hop of one question's chains, with their features."""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array, union
from ngm_core.config import MatchSettings
from ngm_core.matching.chains.candidates import STOP, Candidates
from ngm_core.matching.chains.context import SearchContext
from ngm_core.matching.chains.features.links import node_links, term_link_features
from ngm_core.matching.chains.features.progress import chain_features, gain_features, measure_progress, overlap_features
from ngm_core.matching.chains.features.relevance import measure_relevance, relevance_features
from ngm_core.matching.chains.features.table import tabulate
from ngm_core.matching.chains.shortlists import BY_TERMS, LaterShortlists, first_shortlist, likely_first_hops
from ngm_core.matching.nodes.matches import match_nodes
from ngm_core.matching.retrieval.lexical import DocumentScores, LexicalHits
from ngm_core.matching.retrieval.term_matches import match_terms
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View

_COSINES_COMPARED = 200  # a chunk's cosine is judged against those of so many nearest chunks


@dataclass(frozen=True)
class Hops:
    context: SearchContext
    first: Candidates
    shortlists: LaterShortlists

    def after(self, chains: Array) -> Candidates:
        """For [chains, length] chunks. The order within a chain does not matter."""
        context, shortlists = self.context, self.shortlists.after(chains)
        chunks = union(chains.ravel(), *shortlists)
        members = chunks.searchsorted(chains)
        relevance = measure_relevance(context, match_terms(context.view, context.question, chunks))
        progress = measure_progress(context, relevance, members)
        links = node_links(context, relevance, progress)
        of_chunk = relevance_features(context, relevance)
        of_chain = chain_features(context, relevance, progress)
        of_pair = {
            **gain_features(context, relevance, progress),
            **overlap_features(context, relevance, progress),
            **links.features,
            **term_link_features(context, relevance, progress),
        }

        chain, position = _rows(chunks, members, shortlists)
        stops = position == STOP
        # Stopping has the features of the question and of the chain, and zeros for those of a chunk.
        chunk_values = tabulate(of_chunk, chunks.shape)[:, position]
        chunk_values[[isinstance(value, np.ndarray) for value in of_chunk.values()]] *= ~stops
        pair_values = tabulate(of_pair, (len(chains), len(chunks)))[:, chain, position] * ~stops
        chain_values = tabulate(of_chain, (len(chains), 1))[:, chain, 0]
        return Candidates(
            chain=chain,
            chunk=np.where(stops, STOP, chunks[position]),
            features=np.concatenate([chunk_values, pair_values, chain_values, stops[None]]).T,
            names=[*of_chunk, *of_pair, *of_chain, "stop"],
            linking_nodes=lambda rows: links.linking_nodes(chain[rows], position[rows]),
        )


def prepare_hops(view: View, question: Question, settings: MatchSettings, at_least: int = 0) -> Hops:
    """Retrieves by terms and by vector, and matches the nodes. The first hop has `at_least` so many candidates."""
    lexical = LexicalHits.search(view, question)
    nearest = view.nearest(question.vector, max(_COSINES_COMPARED, at_least))
    node_matches = match_nodes(view, question, lexical.top(BY_TERMS), nearest.chunks, settings)
    chunks = first_shortlist(view, question, lexical, nearest.chunks, node_matches, at_least)
    matches = match_terms(view, question, chunks)
    context = SearchContext(
        view=view,
        question=question,
        node_matches=node_matches,
        top_bm25=float(matches.bm25.sum(axis=1).max(initial=1e-6)),
        top_idf=view.highest_idf,
        top_cosines=view.manifest.scale.to_question(nearest.cosines[:_COSINES_COMPARED]),
        document_scores=DocumentScores.of(view, lexical),
    )
    relevance = measure_relevance(context, matches)
    first = Candidates.of_one_list(chunks, relevance_features(context, relevance))
    later = LaterShortlists(context, lexical, relevance, likely_first_hops(first), settings.hub_limit)
    return Hops(context, first, later)


def _rows(chunks: Array, members: Array, shortlists: list[Array]) -> tuple[Array, Array]:
    """Each candidate's chain, and its position among `chunks`: STOP, then the chain's shortlist less its members."""
    is_open = np.zeros((len(members), len(chunks)), bool)
    for row, shortlist in zip(is_open, shortlists, strict=True):
        row[chunks.searchsorted(shortlist)] = True
    is_open[np.arange(len(members))[:, None], members] = False
    chain, column = np.concatenate([np.ones((len(members), 1), bool), is_open], axis=1).nonzero()
    return chain, np.where(column == 0, STOP, column - 1)
