"""Scores presets side by side on labelled questions."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..api import Index
from ..errors import InputError
from ..generation.citations import without_markers
from ..records import Answer, Passage
from ..store.snapshot import Published
from . import metrics
from .datasets import Labelled

_RANKS = 10


@dataclass(frozen=True)
class Figure:
    """A mean over `questions` questions, with its 95% interval."""

    questions: int
    mean: float
    low: float
    high: float


def check_corpus(index: Index, questions: list[Labelled]) -> None:
    """An index of another corpus would only score zeros."""
    gold = sorted({document for question in questions for document in question.gold})
    _, snapshot = Published(index.path).latest()
    if not snapshot or (gold and snapshot.view({"doc_id": gold}).is_empty):
        raise InputError(f"{index.path} holds none of the gold documents. Index the data set's corpus.jsonl first.")


def evaluate(
    index: Index, questions: Iterable[Labelled], presets: list[str], k: int = 5, answers: bool = False
) -> dict[str, dict[str, Figure]]:
    """Figures by preset and metric. Shares are in percent. With `answers`, the generator runs too."""
    scores: dict[str, dict[str, list[float]]] = {preset: defaultdict(list) for preset in presets}
    for preset in presets:
        index.search("Load the models before anything is timed.", preset=preset)
    for question in questions:
        for preset in presets:
            started = time.perf_counter()
            passages = index.search(question.text, max(k, _RANKS), preset=preset).passages
            latency = {"latency_ms": (time.perf_counter() - started) * 1000}
            row = retrieval_scores(question, passages, k)
            if answers and (question.answers or question.answer_sets):
                row |= _answer_scores(question, index.ask(question.text, k, preset=preset))
            for metric, value in (row | latency).items():
                scores[preset][metric].append(value)
    return {preset: summarise(by_metric) for preset, by_metric in scores.items()}


def summarise(scores: dict[str, list[float]]) -> dict[str, Figure]:
    return {
        metric: Figure(len(values), *np.round(metrics.mean_and_interval(values), 3).tolist())
        for metric, values in scores.items()
    }


def retrieval_scores(question: Labelled, passages: list[Passage], k: int) -> dict[str, float]:
    """A gold document counts as found when one of the passages comes from it."""
    scores = {}
    found = [passage.doc_id for passage in passages]
    if question.gold:
        scores["recall@2"] = 100 * metrics.recall(found[:2], question.gold)
        scores[f"recall@{k}"] = 100 * metrics.recall(found[:k], question.gold)
        scores[f"all_evidence@{k}"] = 100.0 * (set(question.gold) <= set(found[:k]))
        scores["mrr"] = metrics.reciprocal_rank(found[:_RANKS], question.gold)
    if question.facts:
        held = [any(metrics.holds_fact(passage.text, fact) for passage in passages[:k]) for fact in question.facts]
        scores[f"facts@{k}"] = 100 * sum(held) / len(held)
    if question.answer_sets:
        text = " ".join(f"{passage.title} {passage.text}" for passage in passages[:k])
        scores[f"readings@{k}"] = 100 * metrics.readings_answered(text, question.answer_sets)
    return scores


def _answer_scores(question: Labelled, answer: Answer) -> dict[str, float]:
    text = without_markers(answer.text)
    scores = {"context_tokens": float(answer.usage.context_tokens)}
    if question.answer_sets:
        return {"answer_coverage": 100 * metrics.readings_answered(text, question.answer_sets)} | scores
    return {
        "em": 100 * metrics.exact_match(text, question.answers),
        "f1": 100 * metrics.f1(text, question.answers),
    } | scores
