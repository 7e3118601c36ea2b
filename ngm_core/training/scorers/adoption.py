"""Whether an index takes refitted scorers: only if they do at least as well, cross-validated."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ngm_core.api import Index
from ngm_core.execution.engine import LocalEngine, Progress, no_progress
from ngm_core.indexing.publisher import publish_snapshot, store_weights
from ngm_core.indexing.writing import writing
from ngm_core.questions.labels import Labelled
from ngm_core.records import Figure
from ngm_core.store.manifest import read_manifest
from ngm_core.training.scorers.refit import Datasets, refit

Measure = Callable[[Index, list[Labelled]], dict[str, Figure]]  # such as `evaluation.run.cross_validate`
_DECIDING = ("facts@5", "recall@5", "mrr")  # each breaks a tie in those before it


@dataclass(frozen=True)
class RefitOutcome:
    after: dict[str, Figure]
    before: dict[str, Figure] | None = None  # unless the index was to be left as it is
    adopted: bool = False


def refit_indexes(
    datasets: Datasets,
    measure: Measure,
    *,
    output: Path | None = None,
    from_scratch: bool = False,
    progress: Progress = no_progress,
) -> list[RefitOutcome]:
    """Fit one set of scorers on all the data sets, and measure it on each. With `output` it is written there, and no
    index changes."""
    outcomes = []
    with TemporaryDirectory() as scratch:
        file = (output or Path(scratch, "scorers.npz")).resolve()
        refit(datasets, file, from_scratch, progress)
        for index, questions in datasets:
            matching = index.settings.matching.model_copy(update={"scorers": file})
            after = measure(Index(index.path, index.settings.model_copy(update={"matching": matching})), questions)
            if output:
                outcomes.append(RefitOutcome(after))
                continue
            before = measure(index, questions)
            if is_better := _merit(after) >= _merit(before):
                adopt(index, file)
            outcomes.append(RefitOutcome(after, before, adopted=is_better))
    return outcomes


def adopt(index: Index, scorers: Path) -> None:
    """Publish a snapshot that searches with these scorers."""
    with writing(index.path, LocalEngine(), None) as runner, np.load(scorers, allow_pickle=False) as arrays:
        folder = store_weights(index.path, arrays)
        publish_snapshot(runner.lock, read_manifest(index.path).model_copy(update={"scorers": folder}))
    index.published.forget()


def _merit(figures: dict[str, Figure]) -> list[float]:
    return [figures[metric].mean for metric in _DECIDING if metric in figures]
