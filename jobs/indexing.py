"""Runs the indexing stages on Ray Data."""

import gc
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import ray
import ray.data
from ray import cloudpickle
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ngm_core import NgmError
from ngm_core.execution.engine import Needs
from ngm_core.execution.process import take_over_process

from .gpus import usable_gpus
from .runtime import cluster_address, only_errors_from


class _Worker:
    """Maps a block of tasks to their outcomes."""

    def __init__(self, stage: Callable[[Any], Any]) -> None:
        self._stage = stage
        take_over_process()

    def __call__(self, block: pa.Table) -> pa.Table:
        outcomes = [json.dumps(self._run(cloudpickle.loads(task))) for task in block["task"].to_pylist()]
        return pa.table({"number": block["number"], "outcome": outcomes})

    def _run(self, task: Any) -> dict[str, Any]:
        try:
            return {"result": self._stage(task)}
        except (NgmError, OSError) as error:  # as data, so that the user sees the message and not Ray's traceback
            return {"error": str(error)}


class RayEngine:
    """Pass it to `Index.add`, inside `ray_session` or after your own `ray.init`.

    Stages hand each other files in the index folder, so a lost node costs only the tasks that it was running.
    """

    name = "ray"
    threads: int | None = 1

    def __init__(self, shards: int | None = None) -> None:
        """By default, work is cut into at least one shard for each CPU."""
        self._cpus, self._gpus = max(int(ray.cluster_resources().get("CPU", 1)), 1), usable_gpus()
        self._shards = shards

    def check_visible(self, paths: list[Path]) -> None:
        """On a cluster, each node is asked. Nodes that join later are taken to be like these."""
        nodes = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        if not paths or not (cluster_address() or nodes[1:]):
            return
        probe = ray.remote(num_cpus=0)(lambda: [str(path) for path in paths if not path.exists()])
        pinned = (
            probe.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], True)) for node in nodes
        )
        for node, missing in zip(nodes, ray.get([each.remote() for each in pinned]), strict=True):
            if missing:
                raise NgmError(
                    f"The node {node['NodeManagerAddress']} cannot see {missing[0].partition('/scratch/')[0]}. "
                    "Put the sources and the index on S3 or on a disk that all nodes share, or use --engine local."
                )

    def shards(self, at_least: int) -> int:
        return self._shards or max(at_least, self._cpus)

    def map[Task](self, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs) -> Iterator[tuple[int, Any]]:
        with only_errors_from("ray.data"):
            yield from self._map(stage, tasks, needs)

    def _map[Task](
        self, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs
    ) -> Iterator[tuple[int, Any]]:
        rows = [{"number": number, "task": cloudpickle.dumps(task)} for number, task in enumerate(tasks)]
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        context = dataset.context  # its own copy of the process's
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_options.verbose_progress = False
        options = {"batch_size": None, "batch_format": "pyarrow", "num_cpus": 1}
        if not needs.pool:
            dataset = dataset.map_batches(lambda block: _Worker(stage)(block), **options)
        else:
            gpus = needs.gpus if self._gpus else 0
            if gpus > self._gpus:
                raise NgmError(
                    f"The model needs {gpus} GPUs, and the cluster has {self._gpus}. Lower llm.tensor_parallel."
                )
            most = min(len(tasks), self._cpus, self._gpus // gpus if gpus else self._cpus)
            pool = ray.data.ActorPoolStrategy(min_size=1, initial_size=most, max_size=most)
            dataset = dataset.map_batches(_Worker, fn_constructor_args=[stage], compute=pool, num_gpus=gpus, **options)
        for block in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            for row in block.to_pylist():
                outcome = json.loads(row["outcome"])
                if "error" in outcome:
                    raise NgmError(outcome["error"])
                yield row["number"], outcome["result"]
        if needs.pool:
            del dataset
            gc.collect()  # the pool keeps its CPUs until the last reference to it goes
