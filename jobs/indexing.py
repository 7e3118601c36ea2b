"""Runs the indexing stages on Ray Data."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ray
import ray.data

from ngm_core import NgmError
from ngm_core.indexing.engine import Needs, Task


class _Worker:
    """Maps a batch of task numbers to their results."""

    def __init__(self, work: "ray.ObjectRef") -> None:
        self._stage, self._tasks = ray.get(work)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        results = []
        for number in batch["id"]:
            try:
                results.append({"result": self._stage(self._tasks[number])})
            except (NgmError, OSError) as error:  # as data, so that the user sees the message and not Ray's traceback
                results.append({"error": str(error)})
        return {"id": batch["id"], "outcome": list(map(json.dumps, results))}


class RayEngine:
    """Pass it to `Index.add`, inside `ray_session` or after your own `ray.init`.

    Stages hand each other files in the index folder, so a lost node costs only the tasks that it was running.
    """

    name = "ray"
    threads: int | None = 1

    def __init__(self, shards: int | None = None) -> None:
        """By default, work is cut into at least one shard for each CPU."""
        resources = ray.cluster_resources()
        self._cpus, self._gpus = max(int(resources.get("CPU", 1)), 1), int(resources.get("GPU", 0))
        self._shards = shards
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_options.verbose_progress = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)

    def shards(self, at_least: int) -> int:
        return self._shards or max(at_least, self._cpus)

    def map(self, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs) -> Iterator[tuple[int, Any]]:
        work = ray.put((stage, list(tasks)))
        numbers = ray.data.from_items([{"id": number} for number in range(len(tasks))], override_num_blocks=len(tasks))
        if needs == "nothing":
            mapped = numbers.map_batches(lambda batch: _Worker(work)(batch), batch_size=1, num_cpus=1)
        else:
            on_gpus = needs == "model" and self._gpus
            most = min(len(tasks), self._gpus if on_gpus else self._cpus)
            mapped = numbers.map_batches(
                _Worker,
                fn_constructor_args=[work],
                batch_size=1,
                compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=most, max_size=most),
                num_cpus=1,
                num_gpus=1 if on_gpus else 0,
            )
        for batch in mapped.iter_batches(batch_size=None, prefetch_batches=0):
            for number, outcome in zip(batch["id"], map(json.loads, batch["outcome"]), strict=True):
                if "error" in outcome:
                    raise NgmError(f"A Ray worker failed: {outcome['error']}")
                yield int(number), outcome["result"]
