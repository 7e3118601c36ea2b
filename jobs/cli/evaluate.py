"""Commands that use labelled questions."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from . import render
from .options import Config, IndexDir, Json, K, open_index
from .output import progress_bars, show

T = TypeVar("T")
Split = Annotated[str, typer.Option(help="Which qrels file to use.")]


def evaluate(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A folder in BEIR layout.")],
    path: IndexDir,
    split: Split = "dev",
    presets: Annotated[list[str] | None, typer.Option("--preset", metavar="NAME", help="Repeat it to compare.")] = None,
    k: K = 5,
    answers: Annotated[bool, typer.Option("--answers", help="Also generate answers: EM, F1, context tokens.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only the first questions.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Score presets side by side, with 95% intervals.

    Example: ngm eval hotpotqa --index hotpotqa.ngm --preset default --preset hybrid --answers
    """
    from ngm_core.evaluation import run
    from ngm_core.evaluation.datasets import load_dataset

    index, questions = open_index(path, config), load_dataset(dataset, split)[:limit]
    run.check_corpus(index, questions)
    with progress_bars() as progress:
        figures = run.evaluate(index, _track(progress, questions, "Questions"), presets or ["default"], k, answers)
    show(figures, as_json, render.figures)


def fit(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Folders in BEIR layout.")],
    paths: Annotated[list[Path], typer.Option("--index", metavar="DIR", help="Each data set's index, in order.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the scorers.")],
    split: Split = "dev",
    folds: Annotated[int, typer.Option(min=1, help="For cross-validation; 1 skips it.")] = 2,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Refit the chain scorers on labelled questions, and print cross-validated figures.

    Example: ngm fit labelled/ --index my.ngm --output mine.npz, then set matching.scorers to that file.
    """
    from ngm_core.evaluation.datasets import load_dataset
    from ngm_core.evaluation.refit import refit
    from ngm_core.evaluation.run import check_corpus

    if len(datasets) != len(paths):
        raise typer.BadParameter("Give one --index for each data set.")
    if not output.parent.is_dir() or output.is_dir():
        raise typer.BadParameter("Name a file in a folder that exists.", param_hint="--output")
    pairs = [(open_index(path, config), load_dataset(each, split)) for each, path in zip(datasets, paths, strict=True)]
    for pair in pairs:
        check_corpus(*pair)
    with progress_bars() as progress:
        figures = refit(pairs, output, folds, partial(_track, progress))
    show(
        {dataset.resolve().name: each for dataset, each in zip(datasets, figures, strict=True)}, as_json, render.figures
    )


def _track(progress: Callable[[str, int, int], None], items: Sequence[T], step: str) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(step, done, len(items))
