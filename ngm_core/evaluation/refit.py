"""Refits the chain scorers on labelled data sets."""

from collections.abc import Iterable
from pathlib import Path

from ..api import Index
from ..errors import InputError
from ..matching.fitting import Example, examples_of, fit_scorers
from ..matching.scorers import FOLDS, fold_of, save_scorers
from ..models.embedder import load_embedder
from ..store.published import Published
from .labels import Labelled


def refit(datasets: list[tuple[Index, Iterable[Labelled]]], output: Path) -> None:
    """Write scorers fitted on every question and, for cross-validation, on all but each fold's."""
    examples = [_examples(index, questions) for index, questions in datasets]
    without_fold = [
        fit_scorers([[each for each in of_set if fold_of(each.question) != fold] for of_set in examples])
        for fold in range(FOLDS)
    ]
    save_scorers(output, fit_scorers(examples), without_fold)


def _examples(index: Index, questions: Iterable[Labelled]) -> list[Example]:
    manifest, snapshot = Published(index.path).latest()
    if not snapshot or not manifest.embedder:
        raise InputError(f"{index.path} is empty. Index the data set's corpus.jsonl first.")
    embedder = load_embedder(manifest.embedder, index.settings.embedder.runtime)
    return [
        each for question in questions for each in examples_of(snapshot, embedder, question, index.settings.matching)
    ]
