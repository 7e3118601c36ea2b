"""Answers in the documents' own words, where a small reader cannot write them."""

import math
from collections import Counter

from rapidfuzz.distance import Levenshtein

from ngm_core.generation.citations import citation
from ngm_core.generation.context import PromptContext, Sentence, valued_sentences
from ngm_core.records import Citation, Passage
from ngm_core.text.words import terms

_LIKELY = 0.15  # of the best passage's score
_WORTH_A_SECOND = 0.1  # of the first sentence's fit


def best_sentences(question: str, passages: list[Passage]) -> tuple[str, list[Citation]]:
    """The sentence with most of the question, and then the one that adds most."""
    sentences, top = valued_sentences(question, passages, False), max(each.score for each in passages) or 1
    frequency = Counter(term for each in sentences for term in each.terms)
    weights = {term: math.log(1 + len(sentences) / frequency[term]) for term in terms(question) if term in frequency}

    def fit(sentence: Sentence, met: frozenset[int]) -> float:
        matched = sum(weights.get(term, 0) * (0.4 if term in met else 1) for term in sentence.terms)
        return (matched + 0.01) * (passages[sentence.passage - 1].score / top + _LIKELY**2) ** 0.3

    chosen = [first := max(sentences, key=lambda each: fit(each, frozenset()))]
    second = max((each for each in sentences if each != first), key=lambda each: fit(each, first.terms), default=None)
    if second and fit(second, first.terms) > _WORTH_A_SECOND * fit(first, frozenset()):
        chosen.append(second)
    chosen.sort(key=lambda each: (each.passage != first.passage, each.start))
    return " ".join(each.text for each in chosen), [citation(each, passages) for each in chosen]


def themes(passages: list[Passage]) -> tuple[str, list[Citation]]:
    """For a broad question: each passage's theme, with a sentence that shows it."""
    lines, cited = [], []
    for number, passage in enumerate(passages, 1):
        theme = passage.why.covers[0] if passage.why.covers else passage.title
        sentences = [each for each in valued_sentences(theme, passages, False) if each.passage == number]
        cited.append(citation(max(sentences, key=lambda each: each.value * min(len(each.terms), 8)), passages))
        lines.append(f"- {theme}: {' '.join(cited[-1].text.split())} [{number}]")
    return "\n".join(lines), cited


def respelt(answer: str, context: PromptContext, as_read: list[str]) -> str:
    """A reader drops the letters that its vocabulary lacks. `as_read` is each sentence without them."""
    for sentence, read in zip(context.sentences, as_read, strict=True):
        if answer in read and (found := _word_span(answer, sentence.text, read)):
            return found
    return answer


def _word_span(answer: str, text: str, read: str) -> str:
    """The words of `text` that became `answer` in `read`."""
    at = read.index(answer)
    blocks = [block for block in Levenshtein.opcodes(read, text) if block.tag == "equal"]
    kept = [
        block.dest_start + i - block.src_start
        for block in blocks
        for i in range(block.src_start, block.src_end)
        if at <= i < at + len(answer)
    ]
    if not kept:
        return ""
    start, end = kept[0], kept[-1] + 1
    while start and text[start - 1].isalpha():
        start -= 1
    while end < len(text) and text[end].isalpha():
        end += 1
    return text[start:end]
