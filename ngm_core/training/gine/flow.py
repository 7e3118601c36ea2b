"""The training flow: pairs, GINE, node vectors, validation, and a new snapshot if GINE wins.

A model that loses to LightGCN is dropped, and the index keeps the signal that it had.
"""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ngm_core.config import Settings
from ngm_core.errors import InputError
from ngm_core.execution.engine import Needs
from ngm_core.execution.paths import write_whole
from ngm_core.indexing.publisher import publish_snapshot, store_weights
from ngm_core.indexing.runner import Runner
from ngm_core.indexing.segments.gine_vectors import with_node_vectors
from ngm_core.records import TrainingReport
from ngm_core.store.manifest import TrainedGine
from ngm_core.store.published import Published
from ngm_core.store.schema import GINE_NETWORK, TRAINING
from ngm_core.text.words import hash_text
from ngm_core.training.gine.pairs import MakePairs, anchors
from ngm_core.training.gine.trainer import GineTrainer, TrainingJob
from ngm_core.training.gine.validation import Rank, compare

_VALIDATION_PAIRS = 2000
_PAIRS_PER_TASK = 500
_MAX_EPOCHS = 14


class TrainingOutcome(NamedTuple):
    checkpoint: Path
    resumed_from: int
    workers: int


def train(
    root: Path, settings: Settings, runner: Runner, run_workers: Callable[[TrainingJob], TrainingOutcome]
) -> TrainingReport:
    """Call it with the write lock held. `run_workers` runs the steps, and returns the last checkpoint."""
    started = time.perf_counter()
    manifest, view = Published(root).latest()
    counts = {False: settings.training.pairs, True: _VALIDATION_PAIRS}
    nodes = [anchors(view, count, validation) for validation, count in counts.items()] if view else []
    if not nodes or not all(map(len, nodes)):
        raise InputError(f"The graph in {root} has too few linked names to train on. Index more documents first.")
    steps = min(settings.training.steps, _MAX_EPOCHS * len(nodes[0]) // settings.training.batch_size + 1)
    folder = root / TRAINING / f"{hash_text(f'{manifest.segments} {settings.training}'):x}"
    write_whole(folder / "started", b"")

    if not (listing := folder / "pairs.json").exists():
        stage = MakePairs(folder, root, manifest, settings.embedder.runtime)
        # Tasks of a fixed size, so that the pairs do not depend on the cluster.
        tasks = [
            [(rows, each[rows]) for rows in np.array_split(np.arange(len(each)), len(each) // _PAIRS_PER_TASK + 1)]
            for each in nodes
        ]
        paths = runner.run("Making pairs", stage, tasks[0] + tasks[1], Needs(pool=True))
        write_whole(listing, json.dumps([paths[: len(tasks[0])], paths[len(tasks[0]) :]]).encode())
    pairs, validation = ([str(folder / Path(path).name) for path in each] for each in json.loads(listing.read_text()))

    job = TrainingJob(root, manifest, pairs, settings.training.model_copy(update={"steps": steps}), folder)
    outcome = run_workers(job)
    network = GineTrainer(job, outcome.checkpoint, torch.device("cpu")).model.to_onnx()
    model = store_weights(root, {GINE_NETWORK: np.frombuffer(network, np.uint8)})
    gine = TrainedGine(model=model, vectors=[], weights=(1, 1, 1))
    trained = with_node_vectors(root, manifest, manifest.model_copy(update={"gine": gine}), runner)
    misses, weights = compare(validation, runner.run("Validating", Rank(root, trained), validation))

    assert trained.gine
    wins = misses["gine"]["all"] < misses["lightgcn"]["all"]
    chosen = trained.gine.model_copy(update={"weights": tuple(weights["gine"])}) if wins else manifest.gine
    manifest = publish_snapshot(runner.lock, manifest.model_copy(update={"gine": chosen}))
    return TrainingReport(
        graph_signal=manifest.graph_signal,
        misses=misses,
        weights=weights,
        validation_pairs=len(nodes[1]),
        steps=steps,
        resumed_from=outcome.resumed_from,
        workers=outcome.workers,
        snapshot=manifest.snapshot,
        seconds=round(time.perf_counter() - started, 1),
    )
