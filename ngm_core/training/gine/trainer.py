"""One worker's share of training. It reads sampled subgraphs from mapped files, so it never holds the graph."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from safetensors.torch import load as load_tensors
from safetensors.torch import save_file

from ngm_core.arrays import offsets_of
from ngm_core.config import TrainingSettings
from ngm_core.execution.spill import load
from ngm_core.gnn.gine import Gine, contrastive_loss, tensors
from ngm_core.gnn.subgraphs import around, of_questions
from ngm_core.store.manifest import Manifest
from ngm_core.store.table import vector_matrix
from ngm_core.training.gine.pairs import held_out, training_view

_STATE = "state.safetensors"


@dataclass(frozen=True)
class TrainingJob:
    """All that a worker needs."""

    root: Path
    manifest: Manifest
    pairs: list[str]
    settings: TrainingSettings
    folder: Path  # for checkpoints; the same for the same snapshot and settings, so that a rerun resumes


class GineTrainer:
    def __init__(self, job: TrainingJob, checkpoint: Path | None, device: torch.device) -> None:
        assert job.manifest.embedder
        self._settings, self._device = job.settings, device
        self._graph = training_view(job.root, job.manifest).graph
        self._pairs = pa.concat_tables(map(load, job.pairs))
        with torch.random.fork_rng(devices=[]):  # every worker starts alike, and the caller's own generator is kept
            torch.default_generator.manual_seed(0)
            self.model = Gine(job.manifest.embedder.dimension).to(device)
        self._optimiser = torch.optim.AdamW(self.model.parameters(), weight_decay=0.05)
        self.step = 0
        if checkpoint:
            self._restore(checkpoint)

    def train_step(self, model: torch.nn.Module, rank: int, workers: int) -> float:
        """One step on this worker's part of the batch. `model` is `self.model`, or its data-parallel wrapper."""
        settings = self._settings
        rows = np.random.default_rng(self.step).integers(len(self._pairs), size=settings.batch_size)[rank::workers]
        batch = pa.concat_tables(self._pairs.slice(row, 1) for row in rows)
        names, edges = zip(*map(json.loads, batch["graph"].to_pylist()), strict=True)
        queries = of_questions(vector_matrix(batch["vector"]), names, edges)
        positives = batch["positive"].to_numpy()
        negatives = [each[self.step % len(each)] for each in batch["negatives"].to_pylist() if each]
        centres = np.unique(np.concatenate([positives, np.array(negatives, int)]))
        targets = around(self._graph, centres, held_out)

        # One forward pass, as a data-parallel wrapper expects.
        (nodes, ends, texts), (other_nodes, other_ends, other_texts) = (
            tensors(each, self._device) for each in (queries, targets)
        )
        vectors = model(
            torch.cat([nodes, other_nodes]),
            torch.cat([ends, other_ends + len(nodes)], 1),
            torch.cat([texts, other_texts]),
        )
        firsts = offsets_of(np.array([len(each) for each in names]))[:-1]
        right = torch.from_numpy(centres.searchsorted(positives)).to(self._device)
        loss = contrastive_loss(vectors[firsts], vectors[len(nodes) :][: len(centres)], right, settings.temperature)

        done = self.step / settings.steps
        self._optimiser.param_groups[0]["lr"] = settings.learning_rate * min(0.05 + done * 20, 1, 1.5 * (1 - done))
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self.step += 1
        return float(loss.detach())

    def save(self, folder: Path) -> None:
        state = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for number, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"{number}/{name}": value for name, value in moments.items()}
        save_file(state | {"training/step": torch.tensor(self.step)}, folder / _STATE)

    def _restore(self, folder: Path) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for key, value in load_tensors((folder / _STATE).read_bytes()).items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = value
        self.step = int(groups.pop("training")["step"])
        self.model.load_state_dict(groups.pop("model"))
        moments = {int(number): values for number, values in groups.items()}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
