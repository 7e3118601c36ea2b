"""Fits passages to a token budget by leaving out the sentences that matter least."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ngm_core.records import Passage, Statement
from ngm_core.text.sentences import sentence_spans
from ngm_core.text.words import terms


@dataclass(frozen=True)
class Sentence:
    passage: int  # counts from 1
    start: int  # in the document
    end: int
    text: str
    terms: frozenset[int]
    value: float


@dataclass(frozen=True)
class PromptContext:
    passages: list[Passage]
    sentences: list[Sentence]  # in reading order
    tokens: int

    def blocks(self) -> list[tuple[int, str, str]]:
        """Number, title and kept text of each passage that has any."""
        kept: dict[int, list[str]] = {}
        for sentence in self.sentences:
            kept.setdefault(sentence.passage, []).append(sentence.text)
        return [(number, _label(self.passages[number - 1]), _run_together(texts)) for number, texts in kept.items()]


_LABEL_TOKENS = 5  # a passage's number and the marks around its title


def build_context(
    question: str, passages: list[Passage], of_graph: bool, budget: int, count_tokens: Callable[[list[str]], list[int]]
) -> PromptContext:
    """`of_graph` shows the matched nodes and edges of each passage in place of its text."""
    sentences = valued_sentences(question, passages, of_graph)
    costs = count_tokens([sentence.text for sentence in sentences])
    labels = dict(enumerate(count_tokens(list(map(_label, passages))), 1))
    kept, used = [], 0
    for cost, sentence in sorted(zip(costs, sentences, strict=True), key=lambda pair: -pair[1].value):
        cost += labels[sentence.passage] + _LABEL_TOKENS if sentence.passage in labels else 0
        if used + cost <= budget:
            kept.append(sentence)
            labels.pop(sentence.passage, None)
            used += cost
    return PromptContext(passages, sorted(kept, key=lambda sentence: (sentence.passage, sentence.start)), used)


def _run_together(sentences: list[str]) -> str:
    """A heading or a table's row has no full stop, and a reader would take it for the start of the next."""
    closed = [f"{text}." if text[-1:].isalnum() else text for text in sentences[:-1]]
    return " ".join([*closed, sentences[-1]])


def _label(passage: Passage) -> str:
    """The heading may be a table's header row."""
    return ", ".join(dict.fromkeys(filter(None, [passage.title, passage.heading])))


def _statements(passage: Passage) -> list[Statement]:
    spans = sentence_spans(passage.text)
    return [Statement(passage.text[start:end], passage.start + start, passage.start + end) for start, end in spans]


def valued_sentences(question: str, passages: list[Passage], of_graph: bool) -> list[Sentence]:
    """A sentence matters for the question's terms, for naming a chain's link, and for opening a likely passage."""
    pieces = [
        (number, passage, each, frozenset(terms(each.text)))
        for number, passage in enumerate(passages, 1)
        for each in (of_graph and passage.why.graph) or _statements(passage)
    ]
    frequency = Counter(term for *_, held in pieces for term in held)
    asked = {term: math.log(1 + len(pieces) / frequency[term]) for term in terms(question) if term in frequency}
    total = sum(asked.values()) or 1
    top = max(passage.score for passage in passages) or 1
    links = {
        frozenset(terms(hop.via))
        for passage in passages
        if passage.score > top / 10
        for hop in passage.why.chain
        if hop.via
    }
    sentences = []
    for number, passage, each, held in pieces:
        fit = sum(weight for term, weight in asked.items() if term in held) / total
        linking = any(link and link <= held for link in links)
        value = (passage.score / top + 0.01) ** 0.5 * (0.15 + fit + 0.2 * linking + 0.2 * (each.start == passage.start))
        sentences.append(
            Sentence(passage=number, start=each.start, end=each.end, text=each.text, terms=held, value=value)
        )
    return sentences
