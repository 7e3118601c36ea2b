"""Where a question's terms, and the graph's nodes, occur in a shortlist of chunks."""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array, count_pairs, hits
from ngm_core.questions.parsing import Question
from ngm_core.store.graph_view import Mentions
from ngm_core.store.view import View
from ngm_core.text import bm25


@dataclass(frozen=True)
class TermMatches:
    """Chunks, sentences and tokens are numbered within the shortlist, and terms as in the question."""

    chunks: Array  # [chunks]: their numbers in the view
    vectors: Array  # [chunks, dimensions]
    lengths: Array  # [chunks], in terms
    headers: Array  # [chunks]: each one's first sentence, which is its title and heading
    sentence_chunk: Array  # [sentences]
    token_sentence: Array  # [tokens]
    tokens: Array  # [tokens]: the view's terms, in reading order

    hit_token: Array  # [hits]: the tokens that are terms of the question
    hit_term: Array  # [hits]
    in_sentence: Array  # [sentences, terms]: 1 where it holds the term
    in_chunk: Array  # [chunks, terms]: the same
    bm25: Array  # [chunks, terms]

    mentions: Mentions
    mention_sentence: Array  # [mentions]

    def max_by_chunk(self, values: Array, axis: int = 0) -> Array:
        """From a value for each sentence along `axis`, to the highest in each chunk."""
        return np.maximum.reduceat(values, self.headers, axis=axis)

    def best_sentence(self, weights: Array) -> Array:
        """For [n, terms] weights, [n, chunks]: the most that one sentence of each chunk holds."""
        return self.max_by_chunk(weights @ self.in_sentence.T, axis=1)

    def explained(self, idf: Array) -> Array:
        """[chunks, terms]: those in the header or the best sentence. A long chunk holds others by accident."""
        score = self.in_sentence @ idf
        score[self.headers] = -1
        counts = score == self.max_by_chunk(score)[self.sentence_chunk]
        counts[self.headers] = True
        return self.max_by_chunk(self.in_sentence * counts[:, None])


def match_terms(view: View, question: Question, chunks: Array) -> TermMatches:
    text, terms = view.read_terms(chunks), len(question.terms)
    headers = text.sentence_counts.cumsum() - text.sentence_counts
    hit_token, hit_term = hits(question.terms, text.tokens)
    hit_sentence = text.token_sentence[hit_token]
    in_sentence = np.zeros((len(text.sentence_chunk), terms), np.float32)
    in_sentence[hit_sentence, hit_term] = 1
    counts = count_pairs(text.sentence_chunk[hit_sentence], hit_term, (len(chunks), terms))
    lengths, mentions = view.lengths(chunks), view.graph.mentions(chunks)
    return TermMatches(
        chunks=chunks,
        vectors=view.vectors(chunks),
        lengths=lengths,
        headers=headers,
        sentence_chunk=text.sentence_chunk,
        token_sentence=text.token_sentence,
        tokens=text.tokens,
        hit_token=hit_token,
        hit_term=hit_term,
        in_sentence=in_sentence,
        in_chunk=(counts > 0).astype(np.float32),
        bm25=bm25.saturate(counts, lengths[:, None], view.mean_length) * question.idf,
        mentions=mentions,
        mention_sentence=headers[mentions.chunk] + mentions.sentence,
    )


def clause_fit(question: Question, matches: TermMatches) -> Array:
    """[clauses, chunks]: the share of each clause's IDF that a chunk holds, averaged with that of its best sentence."""
    weights = question.masks(question.clauses) * question.idf
    shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    return (matches.best_sentence(shares) + shares @ matches.in_chunk.T) / 2
