"""Scores presets side by side on labelled questions."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ngm_core.api import Index
from ngm_core.config import PresetSettings
from ngm_core.errors import InputError
from ngm_core.evaluation import metrics
from ngm_core.generation.support import support
from ngm_core.matching.chains.scorers import FOLDS, fold_of
from ngm_core.questions.labels import Labelled, holds_fact
from ngm_core.questions.lookalikes import to_read, without_preface
from ngm_core.records import NOT_FOUND, Figure, Passage
from ngm_core.text.markers import without_markers

_RANKS = 10


Figures = dict[str, dict[str, Figure]]  # by preset, then by metric


def check_corpus(index: Index, questions: list[Labelled]) -> None:
    """An index of another corpus would only score zeros."""
    gold = sorted({document for question in questions for document in question.gold})
    view = index.published.view()
    if not view or (gold and all(view.with_filter({key: gold}).is_empty for key in ("doc_id", "copy_of"))):
        raise InputError(f"{index.path} holds none of the gold documents. Index the data set's corpus first.")


def over_pools(index: Index, presets: list[str], pools: list[str]) -> tuple[Index, list[str]]:
    """Each preset over each pool, as further presets."""
    crossed = {
        f"{preset}/{pool}": PresetSettings(extends=preset, matching={"pool": pool})
        for preset in presets
        for pool in pools
    }
    settings = index.settings.model_copy(update={"presets": index.settings.presets | crossed})
    return Index(index.path, settings), list(crossed) or presets


def evaluate(
    index: Index,
    questions: Iterable[Labelled],
    presets: list[str],
    ks: Sequence[int] = (5,),
    *,
    answers: bool = False,
    held_out: bool = False,
) -> Figures:
    """Shares are in percent. With `answers`, the generator runs too. With `held_out`, each question is searched
    with chain scorers that were fitted without it."""
    index = _with_reference_bm25(index, presets)
    indexes = [_without_fold(index, fold) if held_out else index for fold in range(FOLDS)]
    scores: dict[str, dict[str, list[float]]] = {preset: defaultdict(list) for preset in presets}
    for preset in presets:
        index.search("Load the models before anything is timed.", preset=preset)
    for question in questions:
        tested = indexes[fold_of(question.id)]
        for preset in presets:
            started = time.perf_counter()
            result = tested.search(question.text, max(*ks, _RANKS), question.where, preset, history=question.history)
            latency = {"latency_ms": (time.perf_counter() - started) * 1000}
            row = _retrieval_scores(question, result.passages, ks)
            asked, passages = to_read(result)
            supported = passages and support(asked, passages[:5]) >= index.settings.llm.min_support
            row["refused_unanswerable" if question.is_unanswerable else "refused"] = 100.0 * (not supported)
            has_answer = bool(question.answers or question.answer_sets) and not question.is_unanswerable
            for k in ks if answers and has_answer else ():
                suffix = f"@{k}" if len(ks) > 1 else ""
                row |= {metric + suffix: value for metric, value in _answer_scores(tested, question, k, preset).items()}
            for metric, value in (row | latency).items():
                scores[preset][metric].append(value)
    return {preset: summarise(by_metric) for preset, by_metric in scores.items()}


def cross_validate(index: Index, questions: list[Labelled]) -> dict[str, Figure]:
    """The `default` preset's figures, with scorers that were fitted without each question."""
    return evaluate(index, questions, ["default"], held_out=True)["default"]


def summarise(scores: dict[str, list[float]]) -> dict[str, Figure]:
    return {
        metric: Figure(len(values), *np.round(metrics.mean_and_interval(values), 3).tolist())
        for metric, values in scores.items()
    }


def _with_reference_bm25(index: Index, presets: list[str]) -> Index:
    """The BM25 baseline is rank-bm25's, as in the papers."""
    own = dict(index.settings.presets)
    for name in presets:
        if index.pipeline.preset(name).matching.pool == "bm25":
            changes = own.get(name, PresetSettings())
            own[name] = changes.model_copy(update={"matching": changes.matching | {"pool": "rank-bm25"}})
    return _with_settings(index, presets=own)


def _without_fold(index: Index, fold: int) -> Index:
    return _with_settings(index, matching=index.settings.matching.model_copy(update={"fold": fold}))


def _with_settings(index: Index, **sections: object) -> Index:
    tested = Index(index.path, index.settings.model_copy(update=sections))
    tested.generator, tested.published = index.generator, index.published  # one model and one snapshot for both
    return tested


def _retrieval_scores(question: Labelled, passages: list[Passage], ks: Sequence[int]) -> dict[str, float]:
    """A gold document counts as found when one of the passages comes from it, or from a `copy_of` it. Every selector
    is greedy, so the first k passages of a longer result are those that a search for k gives."""
    scores: dict[str, float] = {}
    found = [passage.metadata.get("copy_of", passage.doc_id) for passage in passages]
    texts = {k: " ".join(f"{passage.title} {passage.text}" for passage in passages[:k]) for k in ks}
    if question.gold:
        scores |= {f"recall@{k}": 100 * metrics.recall(found[:k], question.gold) for k in sorted({2, *ks})}
        scores |= {f"all_evidence@{k}": 100.0 * (set(question.gold) <= set(found[:k])) for k in ks}
        scores["mrr"] = metrics.reciprocal_rank(found[:_RANKS], question.gold)
    elif question.answers and not question.is_claim and not question.is_unanswerable:
        scores |= {f"answer_found@{k}": 100 * metrics.readings_answered(texts[k], [question.answers]) for k in ks}
    if facts := question.facts:
        scores |= {f"facts@{k}": 100 * sum(holds_fact(texts[k], fact) for fact in facts) / len(facts) for k in ks}
    if question.evidence:
        scores |= {f"evidence@{k}": 100 * metrics.evidence_found(passages, question.evidence, k) for k in ks}
    if question.answer_sets:
        scores |= {f"readings@{k}": 100 * metrics.readings_answered(texts[k], question.answer_sets) for k in ks}
    return scores


def _answer_scores(index: Index, question: Labelled, k: int, preset: str) -> dict[str, float]:
    asked = f"Is it true that {question.text.rstrip(' .')}? Yes or no?" if question.is_claim else question.text
    answer = index.ask(asked, k, question.where, preset, history=question.history)
    text = without_markers(without_preface(answer.text))
    if question.is_claim:
        affirms = metrics.normalise(text).partition(" ")[0] in ("yes", "true")
        verdict = "NOT ENOUGH INFO" if text == NOT_FOUND else "SUPPORTS" if affirms else "REFUTES"
        scores = {"accuracy": 100.0 * (verdict in question.answers)}
    elif question.answer_sets:
        scores = {"answer_coverage": 100 * metrics.readings_answered(text, question.answer_sets)}
    else:
        scores = {
            "em": 100 * metrics.exact_match(text, question.answers),
            "f1": 100 * metrics.f1(text, question.answers),
        }
    return scores | {"context_tokens": float(answer.usage.context_tokens)}
