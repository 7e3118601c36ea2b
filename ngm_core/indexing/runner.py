"""Cuts work into tasks and runs them on an engine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ngm_core.arrays import Array
from ngm_core.execution.engine import Engine, Needs, Progress
from ngm_core.store.lock import WriteLock


@dataclass(frozen=True)
class Runner:
    engine: Engine
    scratch: Path
    progress: Progress
    lock: WriteLock

    def cut(self, costs: Array, per_task: float) -> list[Array]:
        """Positions of the items in each task: runs of about equal total cost."""
        if not len(costs):
            return []
        total = costs.sum()
        shard = (costs.cumsum() - costs) * (self.engine.shards(math.ceil(total / per_task)) / total)
        return np.split(np.arange(len(costs)), np.flatnonzero(np.diff(shard.astype(int))) + 1)

    def run[Task](
        self, step: str, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs | None = None
    ) -> list[Any]:
        """Results in the order of the tasks."""
        results: dict[int, Any] = {}
        if tasks:
            self.progress(step, 0, len(tasks))
            for position, result in self.engine.map(stage, tasks, needs or Needs()):
                results[position] = result
                self.progress(step, len(results), len(tasks))
        return [results[position] for position in range(len(tasks))]
