"""A second look at the chains' best chunks, with a cross-encoder. A later hop shares few words with the question, so
it is also read beside the sentence that links to it."""

import numpy as np

from ngm_core.arrays import Array, best
from ngm_core.matching.chains.candidates import Candidates, Chain, RankedChunks
from ngm_core.matching.chains.context import NO_LINK, SearchContext
from ngm_core.matching.chains.features.relevance import Relevance, measure_relevance, relevance_features
from ngm_core.matching.chains.features.review import (
    NO_PARENT,
    UNREAD,
    CrossEncoderLogits,
    logit_features,
    mass_features,
)
from ngm_core.matching.chains.scorers import Scorer
from ngm_core.matching.retrieval.term_matches import match_terms
from ngm_core.models.embedding.reranker import Reranker
from ngm_core.store.chunk import StoredChunk
from ngm_core.store.graph_view import GraphView
from ngm_core.text.words import fold

_READ, _READ_PER_CLAUSE, _MOST_READ = 16, 8, 40
_BY_LINK, _BY_CLAUSE = 12, 8  # chunks that are read beside their link, and against each clause
_QUESTION_CHARACTERS = 600
_MASS_LEFT_UNREAD = 1e-6  # so that chunks that were not read keep their order, behind the others


def reviewed(context: SearchContext, ranked: RankedChunks, scorer: Scorer, reranker: Reranker, k: int) -> RankedChunks:
    """The chunks that were read share their mass anew."""
    candidates = review_candidates(context, ranked, reranker)
    unread = ranked.mass[len(candidates.chunk) : k] * _MASS_LEFT_UNREAD
    mass = np.concatenate([scorer.probabilities(candidates) * ranked.mass.sum(), unread])
    order = best(mass, len(mass))
    return RankedChunks(chunks=ranked.chunks[order], mass=mass[order], likeliest=ranked.likeliest)


def review_candidates(context: SearchContext, ranked: RankedChunks, reranker: Reranker) -> Candidates:
    size = min(_READ + _READ_PER_CLAUSE * (len(context.question.clauses) - 1), _MOST_READ)
    chunks = ranked.chunks[:size]
    relevance = measure_relevance(context, match_terms(context.view, context.question, chunks))
    position = {chunk: at for at, chunk in enumerate(chunks.tolist())}
    chains = [ranked.likeliest.get(chunk, ()) for chunk in position]
    parents = np.array([position.get(chain[-2].chunk, NO_PARENT) if len(chain) > 1 else NO_PARENT for chain in chains])
    features = {
        **mass_features(context, relevance, ranked.mass[:size], parents),
        **logit_features(_cross_encode(context, relevance, chains, parents, reranker), parents),
        **relevance_features(context, relevance),
    }
    return Candidates.of_one_list(chunks, features)


def _cross_encode(
    context: SearchContext, relevance: Relevance, chains: list[Chain], parents: Array, reranker: Reranker
) -> CrossEncoderLogits:
    """All pairs go to the model in one call, which spreads them over the cores."""
    question, stored = context.question, context.view.read(relevance.matches.chunks)
    asked = question.text[:_QUESTION_CHARACTERS]
    passages = [f"{each.title} {each.heading}. {each.text}" for each in stored]

    def best_sentence(at: int, term_mask: Array) -> str:
        sentences, first = stored[at].sentences(), relevance.matches.headers[at] + 1
        return sentences[int((relevance.body_idf[first : first + len(sentences)] @ term_mask).argmax())]

    pairs = [(asked, passage) for passage in passages]
    linked = np.flatnonzero(parents != NO_PARENT)[:_BY_LINK]
    for at in linked:
        naming = _sentence_naming(context.view.graph, chains[at][-1].via, stored[parents[at]])
        pairs.append((f"{asked} {naming or best_sentence(parents[at], question.shares > 0)}", passages[at]))
    clauses = question.separate_clauses
    fitting = [best(fit, _BY_CLAUSE) for fit in relevance.clause_fit[: len(clauses)]]
    for clause, mask, own in zip(clauses, question.masks(clauses), fitting, strict=True):
        pairs += [(clause[:_QUESTION_CHARACTERS], f"{stored[at].title}. {best_sentence(at, mask)}") for at in own]

    ends = np.cumsum([len(stored), len(linked), *map(len, fitting)])
    whole, beside_links, *against_clauses = np.split(reranker.logits(pairs), ends[:-1])
    by_link, by_clause = np.full(len(stored), UNREAD), np.full((len(question.clauses), len(stored)), UNREAD)
    by_link[linked] = beside_links
    for clause_number, (own, logits) in enumerate(zip(fitting, against_clauses, strict=True)):
        by_clause[clause_number, own] = logits
    return CrossEncoderLogits(whole, by_link, by_clause)


def _sentence_naming(graph: GraphView, node: int, chunk: StoredChunk) -> str | None:
    if node == NO_LINK:
        return None
    name = fold(graph.names(np.array([node]))[0])
    return next((sentence for sentence in chunk.sentences() if name in fold(sentence)), None)
