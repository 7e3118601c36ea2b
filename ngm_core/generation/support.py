"""Whether the evidence covers a question well enough to answer it."""

import math

import numpy as np

from ngm_core.graph.names import name_spans
from ngm_core.records import Passage
from ngm_core.text.words import UNSPACED_RUN, terms

# Of a logistic regression, for questions that a corpus can answer against those that it cannot.
_WEIGHTS = 16.0, 2.2, -2.4
_READ = 5  # passages, as when the weights were fitted
_BIGRAMS_PER_WORD = 4  # that go missing with one word of an unspaced script


def support(question: str, passages: list[Passage]) -> float:
    return float(np.dot(_WEIGHTS, signs(question, passages)))


def signs(question: str, passages: list[Passage]) -> tuple[float, float, float]:
    """The best cosine, the share of the question's names found, and the logarithm of its terms not found."""
    held = [set(terms(f"{each.title} {each.heading} {each.text}")) for each in passages[:_READ]]
    names = [name for start, end in name_spans(question) if (name := set(terms(question[start:end])))]
    found = sum(any(name <= each for each in held) for name in names) / len(names) if names else 1.0
    asked, spaced = (set(terms(text)).difference(*held) for text in (question, UNSPACED_RUN.sub(" ", question)))
    missing = len(spaced) + len(asked - spaced) / _BIGRAMS_PER_WORD
    return max(each.why.signals["cosine"] for each in passages), found, math.log1p(missing)
