"""Refits the chain scorers on labelled data sets, and cross-validates them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from ..api import Index
from ..errors import InputError
from ..matching.fitting import Example, examples_of, fit_scorers
from ..models.embedder import load_embedder
from ..store.snapshot import Published
from ..words import hash_text
from .datasets import Labelled
from .run import Figure, retrieval_scores, summarise

Track = Callable[[list[Labelled], str], Iterable[Labelled]]


def refit(
    datasets: list[tuple[Index, list[Labelled]]], output: Path, folds: int = 2, track: Track = lambda items, _: items
) -> list[dict[str, Figure]]:
    """Write scorers fitted on every question. Returns each data set's figures, from scorers that never saw the
    question at hand; none if `folds` is 1."""
    examples = [_examples(index, track(questions, f"Reading {index.path.name}")) for index, questions in datasets]
    scores: list[dict[str, list[float]]] = [defaultdict(list) for _ in datasets]
    with TemporaryDirectory() as scratch:
        for fold in range(folds if folds > 1 else 0):
            path = Path(scratch, f"{fold}.npz")
            fit_scorers(
                [[each for each in of_set if fold_of(each.question, folds) != fold] for of_set in examples]
            ).save(path)
            for (index, questions), by_metric in zip(datasets, scores, strict=True):
                matching = index.settings.matching.model_copy(update={"scorers": path})
                tested = Index(index.path, index.settings.model_copy(update={"matching": matching}))
                held_out = [question for question in questions if fold_of(question.id, folds) == fold]
                for question in track(held_out, f"Fold {fold + 1} of {index.path.name}"):
                    for metric, value in retrieval_scores(
                        question, tested.search(question.text, 10).passages, 5
                    ).items():
                        by_metric[metric].append(value)
    fit_scorers(examples).save(output)
    return [summarise(by_metric) for by_metric in scores]


def fold_of(question_id: str, folds: int) -> int:
    """By id, so that a question used with two corpora is held out of both at once."""
    return hash_text(question_id) % folds


def _examples(index: Index, questions: Iterable[Labelled]) -> list[Example]:
    manifest, snapshot = Published(index.path).latest()
    if not snapshot or not manifest.embedder:
        raise InputError(f"{index.path} is empty. Index the data set's corpus.jsonl first.")
    embedder = load_embedder(manifest.embedder, index.settings.embedder.runtime)
    return [
        each for question in questions for each in examples_of(snapshot, embedder, question, index.settings.matching)
    ]
