"""Where a question's terms, and the graph's nodes, occur in a shortlist of chunks."""

import numpy as np

from ngm_core.arrays import Array, expand, hits
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View
from ngm_core.text import bm25


class Reading:
    """Chunks and sentences are numbered within the shortlist."""

    def __init__(self, view: View, question: Question, chunks: Array) -> None:
        self.chunks, snapshot = chunks, view.snapshot
        terms = len(question.terms)
        counts = snapshot.sentence_counts[chunks]
        self.headers = counts.cumsum() - counts  # each chunk's first sentence
        self.sentence_chunk, sentences = expand(snapshot.first_sentences[chunks], counts)
        self.token_sentence, self.tokens = snapshot.sentence_terms.gather(sentences)

        self.hit_token, self.hit_term = hits(question.terms, self.tokens)
        hit_sentence = self.token_sentence[self.hit_token]
        self.hit_chunk = self.sentence_chunk[hit_sentence]
        self.in_sentence = np.zeros((len(sentences), terms), np.float32)
        self.in_sentence[hit_sentence, self.hit_term] = 1
        frequency = np.bincount(self.hit_chunk * terms + self.hit_term, minlength=len(chunks) * terms)
        frequency = frequency.reshape(len(chunks), terms)
        self.in_chunk = (frequency > 0).astype(np.float32)
        self.lengths = snapshot.lengths[chunks]
        self.bm25 = bm25.saturate(frequency, self.lengths[:, None], snapshot.mean_length) * question.idf

        self.mention_chunk, self.mention_node, sentence, self.mention_role = view.graph.mentions(chunks)
        self.mention_position = sentence
        self.mention_sentence = self.headers[self.mention_chunk] + sentence
        self.vectors = snapshot.vectors[chunks]

    def explained(self, idf: Array) -> Array:
        """[chunks, terms]: those in the header or the best sentence. A long chunk holds others by accident."""
        score = self.in_sentence @ idf
        score[self.headers] = -1
        is_best = score == np.maximum.reduceat(score, self.headers)[self.sentence_chunk]
        is_best[self.headers] = True
        return np.maximum.reduceat(self.in_sentence * is_best[:, None], self.headers)

    def best_sentence(self, shares: Array) -> Array:
        """For [n, terms] weights, [n, chunks]: the most that one sentence of each chunk holds."""
        return np.maximum.reduceat(shares @ self.in_sentence.T, self.headers, axis=1)
