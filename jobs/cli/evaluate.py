"""Commands that use labelled questions."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import render
from .options import Config, IndexDir, Json, K
from .output import progress_bars, show

if TYPE_CHECKING:
    from ngm_core import Index
    from ngm_core.questions.labels import Labelled

Progress = Callable[[str, int, int], None]
Split = Annotated[str, typer.Option(help="Which qrels file to use.")]


def evaluate(
    dataset: Annotated[Path, typer.Argument(metavar="DATASET", help="A BEIR folder, or a data set's official file.")],
    path: IndexDir,
    split: Split = "dev",
    presets: Annotated[list[str] | None, typer.Option("--preset", metavar="NAME", help="Repeat it to compare.")] = None,
    pools: Annotated[
        list[str] | None,
        typer.Option("--pool", metavar="NAME", help="Run each preset over bm25, dense, hybrid, nodes or chains."),
    ] = None,
    k: K = 5,
    sweep: Annotated[bool, typer.Option("--sweep", help="Every k from 3 to 10.")] = False,
    answers: Annotated[bool, typer.Option("--answers", help="Also generate answers: EM, F1, context tokens.")] = False,
    judge: Annotated[
        bool, typer.Option("--judge", help="Have the LLM write questions, and judge the first preset against the rest.")
    ] = False,
    held_out: Annotated[
        bool, typer.Option("--held-out", help="Cross-validate: use scorers that were fitted without each question.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only the first questions.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="DIR", help="Write figures.json and figures.png.")] = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Score presets side by side, with 95% intervals. If DIR does not exist, the corpus is indexed there first.

    Example: ngm eval hotpotqa --index hotpotqa.ngm --preset default --preset hybrid --answers
    """
    from ngm_core.evaluation import judge as judging
    from ngm_core.evaluation import run

    if k < 1 or (judge and len(presets or []) * len(pools or [""]) < 2):
        raise typer.BadParameter("-k must be 1 or more, and --judge needs two presets.")
    if output:
        output.mkdir(parents=True, exist_ok=True)
    with progress_bars() as progress:
        index, questions = _prepare(dataset, split, path, config, progress)
        index, presets = run.over_pools(index, presets or ["default"], pools or [])
        if judge:
            figures = judging.judge(
                index, _track(progress, judging.write_questions(index, limit), "Judging"), presets, k
            )
        else:
            tracked, ks = _track(progress, questions[:limit], "Questions"), range(3, 11) if sweep else [k]
            figures = run.evaluate(index, tracked, presets, ks, answers=answers, held_out=held_out)
    if output:
        from ngm_core.evaluation.report import write_report

        write_report(figures, output)
    show(figures, as_json, render.figures)


def fit(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="As for eval.")],
    paths: Annotated[list[str], typer.Option("--index", metavar="DIR", help="Each data set's index, in order.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the scorers here, and leave the indexes as they are.")
    ] = None,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Do not start from the shipped scorers.")
    ] = False,
    split: Split = "dev",
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Refit the scorers on labelled questions. An index keeps them if they do better, cross-validated.

    Example: ngm fit labelled/ --index my.ngm
    """
    from ngm_core.evaluation.run import cross_validate
    from ngm_core.training.scorers.adoption import refit_indexes

    if len(datasets) != len(paths):
        raise typer.BadParameter("Give one --index for each data set.")
    if output and (not output.parent.is_dir() or output.is_dir()):
        raise typer.BadParameter("Name a file in a folder that exists.", param_hint="--output")
    figures = {}
    with progress_bars() as progress:
        sets = [_prepare(each, split, path, config, progress) for each, path in zip(datasets, paths, strict=True)]
        outcomes = refit_indexes(sets, cross_validate, output=output, from_scratch=from_scratch, progress=progress)
        for name, (index, _), outcome in zip(datasets, sets, outcomes, strict=True):
            figures[str(name)] = outcome.after
            if outcome.before:
                figures[f"{name}, before"] = outcome.before
                print(f"{index.path} {'now has the refitted' if outcome.adopted else 'keeps its'} scorers.")
    show(figures, as_json, render.figures)


def _prepare(
    source: Path, split: str, path: str, config: Path | None, progress: Progress
) -> tuple[Index, list[Labelled]]:
    from ngm_core import Index, load_settings
    from ngm_core.evaluation.datasets import load_dataset
    from ngm_core.evaluation.run import check_corpus

    dataset = load_dataset(source, split)
    index = Index.create(path, load_settings(config), exist_ok=True)
    if not index.info()["snapshot"]:
        index.add(dataset.corpus, progress=progress)
    check_corpus(index, dataset.questions)
    return index, dataset.questions


def _track[T](progress: Progress, items: Sequence[T], step: str) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        progress(step, done, len(items))
