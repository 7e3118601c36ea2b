"""Refits the scorers on labelled data sets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ngm_core.api import Index
from ngm_core.errors import InputError
from ngm_core.execution.engine import Progress, no_progress
from ngm_core.matching.chains.scorers import FOLDS, SHIPPED, Scorer, Scorers, as_arrays, fold_of
from ngm_core.models.embedding.embedder import Embedder, load_embedder
from ngm_core.questions.labels import Labelled
from ngm_core.store.view import View
from ngm_core.training.scorers.examples import Example, hop_examples, review_examples
from ngm_core.training.scorers.fitting import fit_scorer

Datasets = Sequence[tuple[Index, list[Labelled]]]
_REVIEWED = 250  # questions of each data set; the cross-encoder is slow


def refit(datasets: Datasets, output: Path, from_scratch: bool = False, progress: Progress = no_progress) -> None:
    """Write scorers fitted on every question and, for cross-validation, on all but each fold's."""
    start = None if from_scratch else Scorers.load(SHIPPED)

    def fit(name: str, examples: list[list[Example]], fold: int | None) -> Scorer:
        own = [
            [each for each in of_set if each.scorer == name and fold_of(each.question) != fold] for of_set in examples
        ]
        if not any(own):
            raise InputError("Too few questions have gold documents in their index. Label at least ten.")
        return fit_scorer(own, getattr(start, name, None))

    def for_hops(index: Index, view: View, embedder: Embedder, question: Labelled) -> list[Example]:
        return hop_examples(view, embedder, question, index.settings.matching)

    def for_review(index: Index, view: View, embedder: Embedder, question: Labelled) -> list[Example]:
        # By scorers that have not seen the next fold, which this review is tested on.
        scorers = fitted[1 + (fold_of(question.id) + 1) % FOLDS]
        return review_examples(view, embedder, question, index.pipeline.preset("thorough").matching, scorers)

    folds = [None, *range(FOLDS)]
    examples = _gather(datasets, for_hops, None, "Reading", progress)
    hops = [(fit("first", examples, fold), fit("later", examples, fold)) for fold in folds]
    fitted = [Scorers(first, later, review=first) for first, later in hops]  # the review is fitted next
    examples = _gather(datasets, for_review, _REVIEWED, "Reviewing", progress)
    on_all, *without_fold = (
        replace(each, review=fit("review", examples, fold)) for each, fold in zip(fitted, folds, strict=True)
    )
    with output.open("wb") as file:
        np.savez_compressed(file, **as_arrays(on_all, without_fold))


def _gather(
    datasets: Datasets, make: Callable[..., list[Example]], limit: int | None, step: str, progress: Progress
) -> list[list[Example]]:
    gathered: list[list[Example]] = []
    done, total = 0, sum(len(questions[:limit]) for _, questions in datasets)
    for index, questions in datasets:
        manifest, view = index.published.latest()
        if not view or not manifest.embedder:
            raise InputError(f"{index.path} is empty. Index the data set's corpus first.")
        embedder = load_embedder(manifest.embedder, index.settings.embedder.runtime)
        gathered.append([])
        for question in questions[:limit]:
            gathered[-1] += make(index, view, embedder, question)
            progress(step, done := done + 1, total)
    return gathered
