"""Each chunk against the question. Every feature here is [chunks], or one number for the question."""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array
from ngm_core.matching.chains.context import SearchContext
from ngm_core.matching.chains.features.names import NamesHeld, name_features, names_held
from ngm_core.matching.chains.features.table import Features
from ngm_core.matching.retrieval.term_matches import TermMatches, clause_fit
from ngm_core.questions.parsing import Question

_NO_HEADER = 1e-6  # as the IDF of a header with no term, so that it can be divided by
_COSINE_GAP_SHARPNESS = 12
_LEADING_COSINES = 5


@dataclass(frozen=True)
class Relevance:
    """What the features of all three scorers are made from."""

    matches: TermMatches
    names: NamesHeld
    cosine: Array  # [chunks], to the question
    documents: Array  # [chunks]: their keys
    clause_fit: Array  # [clauses, chunks]
    in_header: Array  # [chunks, terms]
    explained: Array  # [chunks, terms]: 1 where the term is in the header or the best sentence
    in_phrase: Array  # [chunks, terms]: 1 where the term stands beside its neighbour in the question
    phrase_starts: Array  # the hits that the next term of the question follows directly
    header_chunk: Array  # [header tokens]
    header_terms: Array  # [header tokens]
    header_idf: Array  # [chunks], of all of the header's terms
    sentence_share: Array  # [sentences], of the question's IDF
    body_idf: Array  # [sentences, terms]: the scaled IDF of each term held; 0 in a header

    @property
    def has_header(self) -> Array:
        return self.header_idf > 10 * _NO_HEADER


def measure_relevance(context: SearchContext, matches: TermMatches) -> Relevance:
    view, question = context.view, context.question
    header_chunk, header_terms = view.sentence_terms(matches.chunks, 0)
    body_idf = matches.in_sentence * (question.idf / context.top_idf)
    body_idf[matches.headers] = 0
    phrase_starts, in_phrase = _phrases(question, matches)
    return Relevance(
        matches=matches,
        names=names_held(context, matches),
        cosine=view.manifest.scale.to_question(matches.vectors @ question.vector),
        documents=view.document_keys(matches.chunks),
        clause_fit=clause_fit(question, matches),
        in_header=matches.in_sentence[matches.headers],
        explained=matches.explained(question.idf),
        in_phrase=in_phrase,
        phrase_starts=phrase_starts,
        header_chunk=header_chunk,
        header_terms=header_terms,
        header_idf=np.bincount(header_chunk, view.idf(header_terms), len(matches.chunks)) + _NO_HEADER,
        sentence_share=matches.in_sentence @ question.shares,
        body_idf=body_idf,
    )


def relevance_features(context: SearchContext, relevance: Relevance) -> Features:
    return {
        **_cosine_features(context, relevance),
        **_term_features(context, relevance),
        **_sentence_features(context, relevance),
        **name_features(context, relevance.names),
        **_place_features(context, relevance),
        **_question_features(context),
    }


def _cosine_features(context: SearchContext, relevance: Relevance) -> Features:
    """The chunk's cosine, alone and against those of the nearest chunks."""
    cosine, top = relevance.cosine, context.top_cosines
    highest, lowest = top[0], top[-1]
    rank = (-top).searchsorted(-cosine - 1e-5)  # the margin keeps a chunk from ranking behind itself
    return {
        "cosine": cosine,
        "scaled cosine": np.maximum(cosine - lowest, -0.1) / max(highest - lowest, 0.05),
        "cosine rank": 1 / np.sqrt(1 + rank),
        "cosine gap": np.exp(np.minimum(cosine - highest, 0) * _COSINE_GAP_SHARPNESS),
    }


def _term_features(context: SearchContext, relevance: Relevance) -> Features:
    """How much of the question the chunk, its header and its document hold."""
    question, matches = context.question, relevance.matches
    return {
        "bm25": matches.bm25.sum(axis=1) / context.top_bm25,
        "bm25 of the document": context.document_scores[relevance.documents],
        "terms covered": matches.in_chunk @ question.shares,
        "terms explained": relevance.explained @ question.shares,
        "rarest term": (matches.in_chunk * question.idf).max(axis=1, initial=0) / context.top_idf,
        "terms in phrases": relevance.in_phrase @ question.shares,
        "terms in the header": relevance.in_header @ question.shares,
        "header in the question": relevance.in_header @ question.idf / relevance.header_idf,
        "best clause": relevance.clause_fit.max(axis=0),
    }


def _sentence_features(context: SearchContext, relevance: Relevance) -> Features:
    """How much of it one sentence holds. Each is worked out for [sentences], and the chunk takes its best."""
    matches, body_idf = relevance.matches, relevance.body_idf
    held = body_idf.sum(axis=1)
    own_idf = np.bincount(matches.token_sentence, context.view.idf(matches.tokens), len(held))
    brevity = (1 / np.sqrt(own_idf / context.top_idf + 2)).astype(np.float32)
    phrase_sentence = matches.token_sentence[matches.hit_token[relevance.phrase_starts]]
    second_terms = matches.hit_term[relevance.phrase_starts + 1]
    in_phrases = np.bincount(phrase_sentence, body_idf[phrase_sentence, second_terms], len(held))
    beyond_header = (body_idf * (1 - relevance.in_header[matches.sentence_chunk])).sum(axis=1)
    by_sentence = {
        "terms in the best sentence": relevance.sentence_share,
        "idf in a sentence": held / 3,
        "dense idf in a sentence": held * brevity,
        "window in a sentence": (body_idf @ context.question.windows.T).max(axis=1) / 2,
        "phrases in a sentence": in_phrases / 2,
        "idf beyond the header in a sentence": beyond_header / 3,
    }
    return {name: matches.max_by_chunk(values) for name, values in by_sentence.items()}


def _place_features(context: SearchContext, relevance: Relevance) -> Features:
    """What kind of chunk it is, whatever the question."""
    ordinals = context.view.ordinals(relevance.matches.chunks)
    return {
        "place in its document": np.log1p(ordinals) / 3,
        "opens its document": ordinals == 0,
        "has a header": relevance.has_header,
        "length": np.log1p(relevance.matches.lengths) / 5,
    }


def _question_features(context: SearchContext) -> Features:
    """What kind of question it is. They tell a scorer how far to trust the other features."""
    question, top = context.question, context.top_cosines
    return {
        "question terms": np.log1p(len(question.terms)) / 3,
        "unknown terms": question.unknown,
        "clauses": np.log(len(question.clauses)),
        "top cosine": top[0],
        "cosine lead": top[0] - top[:_LEADING_COSINES][-1],
    }


def _phrases(question: Question, matches: TermMatches) -> tuple[Array, Array]:
    """`Relevance.phrase_starts` and `in_phrase`."""
    term, token = matches.hit_term, matches.hit_token
    starts = np.flatnonzero((token[1:] - token[:-1] == 1) & question.phrases[term[:-1], term[1:]])
    chunk = matches.sentence_chunk[matches.token_sentence[token[starts]]]
    in_phrase = np.zeros_like(matches.in_chunk)
    in_phrase[chunk, term[starts]] = 1
    in_phrase[chunk, term[starts + 1]] = 1
    return starts, in_phrase
