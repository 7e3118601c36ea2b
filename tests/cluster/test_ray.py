import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from ngm_core import Index, NgmError
from ngm_jobs.runtime import ray_session
from tests.support.contents import arrays
from tests.support.corpora import EXAMPLES, towns, write_jsonl
from tests.support.processes import ngm


def test_the_command_and_its_workers_run_beside_a_users_own_modules(tmp_path):
    for name in ("jobs", "serve_app", "ngm_core"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    done = ngm("index", EXAMPLES, "--index", "my.ngm", "--engine", "ray", "--json", cwd=tmp_path)
    assert done.returncode == 0 and "logging.cc" not in done.stderr, done.stderr
    assert (json.loads(done.stdout)["engine"], json.loads(done.stdout)["documents"]) == ("ray", 17)


def test_the_command_runs_with_a_users_jobs_module_on_the_import_path(bridges, tmp_path):
    (tmp_path / "jobs.py").write_text("raise SystemExit('the wrong module')")
    assert ngm("info", "--index", bridges.path, PYTHONPATH=str(tmp_path)).returncode == 0


class TestOnOneRay:
    @pytest.fixture(scope="class", autouse=True)
    @staticmethod
    def _ray():
        with ray_session():
            yield

    def test_a_local_ray_is_private(self):
        import ray

        home = Path(ray.get(ray.remote(lambda: str(Path.home())).remote()))
        assert home != Path.home() and (home / "ray_bootstrap_config.yaml").exists()
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]

    def test_every_engine_and_sharding_gives_the_same_graph_and_results(self, tmp_path):
        from ngm_jobs.indexing import RayEngine

        records, questions = towns(40)
        records.append({"id": "long", "text": " ".join(record["text"] for record in records)})
        indexes = []
        for shards in (None, 1, 7):
            random.Random(shards).shuffle(records)
            indexes.append(Index.create(tmp_path / f"{shards}.ngm"))
            sources = [write_jsonl(tmp_path / "corpus.jsonl", records), EXAMPLES]
            indexes[-1].add(sources, engine=shards and RayEngine(shards))
        local, *others = indexes
        for other in others:
            assert arrays(other) == arrays(local)
            assert all(other.search(text).passages == local.search(text).passages for text, _, _ in questions[:10])

    def test_a_broken_line_is_named(self, empty, tmp_path):
        from ngm_jobs.indexing import RayEngine

        (tmp_path / "bad.jsonl").write_text("\n[1]\n")
        with pytest.raises(NgmError, match=r"bad\.jsonl, line 2: a record must be an object"):
            empty.add(tmp_path / "bad.jsonl", engine=RayEngine())


def test_a_ray_that_is_slow_to_start_gives_a_message(bridges, monkeypatch):
    import ray

    def time_out(*_, **__):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr(ray, "init", time_out)
    with pytest.raises(NgmError, match=r"Ray did not start: .* timed out"), ray_session():
        pass


AS_ON_A_MAC = """
import resource, sys, ray
from ngm_core import Index, load_settings
from ngm_jobs import indexing, runtime, training

resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
index = Index.create(sys.argv[1], load_settings(training={"pairs": 200, "steps": 5}))
with runtime.ray_session():
    assert ray.cluster_resources()["GPU"] == 1
    pool, sizes = ray.data.ActorPoolStrategy, []
    ray.data.ActorPoolStrategy = lambda **given: sizes.append(given["max_size"]) or pool(**given)
    index.add(sys.argv[2], engine=indexing.RayEngine())
    ray.data.ActorPoolStrategy = pool
    print(min(sizes), training.train(index).workers)
"""


def test_a_gpu_that_torch_cannot_use_is_left_alone(tmp_path):
    """Ray reports one on Apple Silicon. Every stage and the training must still use both cores."""
    variables = os.environ | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1, "CPU": 2}', "CUDA_VISIBLE_DEVICES": "99"}
    command = [sys.executable, "-c", AS_ON_A_MAC, tmp_path / "a.ngm", EXAMPLES]
    done = subprocess.run(command, capture_output=True, text=True, env=variables, timeout=600)
    assert done.stdout.splitlines()[-1:] == ["2 2"], done.stderr
