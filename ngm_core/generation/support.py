"""Whether the evidence covers a question well enough to answer it."""

import math

from ..graph.names import name_spans
from ..records import Passage
from ..words import UNSPACED_RUN, terms

# A logistic regression's weights, for questions that a corpus can answer against questions that it cannot.
_COSINE, _NAMES, _MISSING = 16.0, 2.2, 2.4
_READ = 5  # passages, as when the weights were fitted
_BIGRAMS_PER_WORD = 4  # that go missing with one word of an unspaced script


def support(question: str, passages: list[Passage]) -> float:
    """It rises with the best cosine and the share of the question's names found, and falls with the terms not found."""
    held = [set(terms(f"{each.title} {each.heading} {each.text}")) for each in passages[:_READ]]
    names = [name for start, end in name_spans(question) if (name := set(terms(question[start:end])))]
    found = sum(any(name <= each for each in held) for name in names) / len(names) if names else 1.0
    asked, spaced = (set(terms(text)).difference(*held) for text in (question, UNSPACED_RUN.sub(" ", question)))
    missing = len(spaced) + len(asked - spaced) / _BIGRAMS_PER_WORD
    cosine = max(each.why.signals["cosine"] for each in passages)
    return _COSINE * cosine + _NAMES * found - _MISSING * math.log1p(missing)
