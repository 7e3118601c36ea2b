import json
import os
import shutil
import subprocess
import time

import numpy as np
import psutil
import pytest
import torch

from ngm_core import Index, load_settings
from ngm_core.execution.engine import LocalEngine
from ngm_core.gnn.gine import Gine, tensors
from ngm_core.gnn.subgraphs import around, of_questions
from ngm_core.indexing.writing import writing
from ngm_core.models.onnx_models import start_session
from ngm_core.training.gine import flow
from ngm_core.training.gine.trainer import GineTrainer
from tests.support.contents import ids
from tests.support.corpora import towns
from tests.support.processes import NGM, ngm


def test_the_onnx_export_equals_the_torch_model(bridges):
    torch.manual_seed(0)
    model = Gine(384)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    session = start_session(model.to_onnx())
    lone_name = of_questions(np.ones((1, 384), np.float32), [["Bristol"]], [[]])
    for graph in (around(bridges.published.view().graph, np.arange(30)), lone_name):
        exported = session.run(None, {"nodes": graph.nodes, "ends": graph.ends, "edges": graph.edges})[0]
        np.testing.assert_allclose(exported, model(*tensors(graph, torch.device("cpu"))).detach(), atol=1e-4)


def test_an_empty_index_is_refused(empty):
    done = ngm("train", "--index", empty.path)
    assert done.returncode == 1 and "too few linked names" in done.stderr


def checkpoints(path):
    return [int(each.name[5:]) for each in path.glob("training/*/gine/step-*")]


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.05)


@pytest.fixture(scope="module")
def trained(towns_index, tmp_path_factory):
    """One run that loses a worker and is then killed, and a second that resumes it."""
    path = shutil.copytree(towns_index.path, tmp_path_factory.mktemp("trained") / "towns.ngm")
    variables = {
        "NGM_TRAINING__PAIRS": "2000",
        "NGM_TRAINING__BATCH_SIZE": "32",
        "NGM_TRAINING__CHECKPOINT_STEPS": "50",
    }
    with subprocess.Popen([NGM, "train", "--index", path, "--workers", "2"], env=os.environ | variables) as first:
        wait_for(lambda: checkpoints(path), first)
        started = psutil.Process(first.pid).children(recursive=True)
        workers = [each for each in started if "RayTrainWorker" in " ".join(each.cmdline())]
        assert len(workers) == 2
        workers[0].kill()
        lost_at = max(checkpoints(path))
        wait_for(lambda: max(checkpoints(path)) >= lost_at + 150, first)
        first.kill()
    assert Index.open(path).info()["graph_signal"] == "lightgcn"
    done = ngm("train", "--index", path, "--workers", 2, "--json", **variables)
    return Index.open(path), json.loads(done.stdout)


def test_training_recovers_resumes_and_publishes(trained):
    index, report = trained
    assert 200 <= report["resumed_from"] < report["steps"]
    assert report["misses"]["gine"]["all"] < report["misses"]["lightgcn"]["all"]
    info = index.info()
    assert (info["graph_signal"], info["snapshot"], info["gine"]["weights"]) == ("gine", 2, report["weights"]["gine"])
    assert not (index.path / "training").exists()
    assert np.mean([set(gold) <= set(ids(index.search(text))) for text, gold, _ in towns(150)[1][:40]]) >= 0.9


def test_nodes_added_later_get_vectors(trained):
    index, _ = trained
    untrained = Index.open(index.path, load_settings(matching={"gnn": "lightgcn"}))
    for segments, count in ((2, 1), (1, 10)):
        index.add({"id": f"new{at}", "text": f"Quillon Foundry has {at} kilns in Wexcombe."} for at in range(count))
        assert len(index.info()["gine"]["vectors"]) == segments
        best = index.search("Where is Quilon Foundry?").matches[0]
        assert (best.node, best.graph) == ("Quillon Foundry", 1)
        assert index.search("Where is Quilon Foundry?").matches != untrained.search("Where is Quilon Foundry?").matches


def test_a_retrain_that_loses_keeps_the_earlier_model(trained, tmp_path, monkeypatch):
    def run_workers(job):
        GineTrainer(job, None, torch.device("cpu")).save(tmp_path)
        return flow.TrainingOutcome(tmp_path, 0, 1)

    misses = {"gine": {"all": 9.0}, "lightgcn": {"all": 8.0}}
    monkeypatch.setattr(flow, "compare", lambda *_: (misses, {}))
    monkeypatch.setattr(flow, "_VALIDATION_PAIRS", 20)
    index = Index.open(shutil.copytree(trained[0].path, tmp_path / "a"), load_settings(training={"pairs": 100}))
    with writing(index.path, LocalEngine(), None) as runner:
        assert flow.train(index.path, index.settings, runner, run_workers).graph_signal == "gine"
    assert index.info()["gine"] == trained[0].info()["gine"] and index.search("Which town?").passages
