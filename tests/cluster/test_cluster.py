"""A real Ray cluster of three nodes, with a real S3 server."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import jsonschema
import pytest
import ray.autoscaler
import yaml
from ray.serve.schema import ServeDeploySchema

from ngm_core import Index, load_settings
from ngm_jobs.runtime import private_environment
from serve_app.application import Arguments
from tests.support.contents import arrays, held
from tests.support.corpora import SMALL_READER, TWO_HOPS, towns, write_jsonl
from tests.support.places import ROOT
from tests.support.processes import NGM, free_port, healthy, ngm, wait_until

CLUSTER = ROOT / "cluster"


def config(name):
    return yaml.safe_load((CLUSTER / f"{name}.yaml").read_text())


def test_the_files_fit_rays_schemas_and_ours():
    job, service = config("rayjob")["spec"], config("rayservice")["spec"]
    for each in (config("serve-cpu"), config("serve-gpu"), yaml.safe_load(service["serveConfigV2"])):
        load_settings(**Arguments(**ServeDeploySchema(**each).applications[0].args).settings)
    schema = json.loads(Path(ray.autoscaler.__file__).with_name("ray-schema.json").read_text())
    jsonschema.validate(config("launcher-aws"), schema)
    assert job["rayClusterSpec"] == service["rayClusterConfig"]
    assert f"ray:{job['rayClusterSpec']['rayVersion']}-" in (CLUSTER / "Dockerfile").read_text()


class TestOnThreeNodes:
    @pytest.fixture(scope="class")
    @staticmethod
    def cluster(s3, tmp_path_factory):
        home, port = tmp_path_factory.mktemp("home"), free_port()
        variables = private_environment(home) | {"RAY_AUTH_MODE": "token", "PATH": f"{NGM.parent}:{os.environ['PATH']}"}
        command = [sys.executable, ROOT / "tests/support/local_cluster.py", str(port)]
        with subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as nodes:
            nodes.address, nodes.dashboard = nodes.stdout.readline().strip(), f"http://127.0.0.1:{port}"
            nodes.variables = variables
            yield nodes

    def test_a_job_that_loses_a_worker_equals_an_undisturbed_one(self, cluster, s3, empty, tmp_path):
        (corpus := s3 / "towns.jsonl").write_bytes(write_jsonl(tmp_path / "a.jsonl", towns(1200)[0]).read_bytes())
        command = [
            NGM,
            "index",
            str(corpus),
            "--index",
            str(s3 / "towns.ngm"),
            "--address",
            cluster.dashboard,
            "--json",
        ]
        with subprocess.Popen(command, env=cluster.variables, stdout=subprocess.PIPE) as job:
            wait_until(lambda: job.poll() is not None or any(s3.glob("towns.ngm/lance/*.unfinished/*")))
            assert job.poll() is None
            print(file=cluster.stdin, flush=True)
            assert cluster.stdout.readline() == "replaced\n"
            assert json.loads(job.stdout.read())["engine"] == "ray"
        empty.add(str(corpus))
        assert job.returncode == 0 and arrays(Index.open(s3 / "towns.ngm")) == arrays(empty)

    def test_the_rayjobs_entrypoint_keeps_an_index_up_to_date(self, cluster, s3):
        """As KubeRay runs it: by `ray job submit`."""
        entrypoint = config("rayjob")["spec"]["entrypoint"].replace("s3://my-bucket", str(s3 / "rayjob"))
        folder = s3 / "rayjob" / "documents"
        (folder / "old.txt").write_text("Otters live here.")
        (index := Index.create(s3 / "rayjob" / "docs.ngm")).add(str(folder))
        (folder / "new.txt").write_text("Zebras graze here.")
        (folder / "old.txt").unlink()
        submit = [NGM.with_name("ray"), "job", "submit", "--address", cluster.dashboard, "--", *entrypoint.split()]
        subprocess.run(submit, env=cluster.variables, check=True, timeout=300)
        assert held(Index.open(index.path)) == [(str(folder / "new.txt"), "Zebras graze here.")]

    def test_training_as_a_job(self, cluster, s3):
        Index.create(s3 / "trained.ngm").add(towns(60)[0])
        variables = cluster.variables | {
            "NGM_TRAINING__PAIRS": "400",
            "NGM_TRAINING__STEPS": "20",
            "NGM_API_KEY": "sesame",
        }
        done = ngm("train", "--index", s3 / "trained.ngm", "--address", cluster.dashboard, "--json", **variables)
        assert done.returncode == 0, done.stderr
        assert [json.loads(done.stdout)[field] for field in ("steps", "workers", "snapshot")] == [20, 2, 2]
        listed = subprocess.check_output(
            [NGM.with_name("ray"), "job", "list", "--address", cluster.dashboard], env=cluster.variables
        )
        assert b"NGM_CONFIG" in listed and b"sesame" not in listed

    def test_a_path_that_only_the_driver_sees_is_refused(self, cluster, tmp_path):
        private = [shutil.which("unshare") or "false", "--map-root-user", "--mount", "sh", "-c"]
        if subprocess.run([*private, "true"]).returncode:
            pytest.skip("no private mounts here")
        script = f"mount -t tmpfs none {tmp_path} && echo Hi >{tmp_path}/a.txt && {NGM} index {tmp_path}/a.txt --index s3://bucket/x"
        done = subprocess.run(
            [*private, script], env=cluster.variables | {"RAY_ADDRESS": cluster.address}, capture_output=True, text=True
        )
        assert done.returncode == 1 and f"cannot see {tmp_path}/a.txt" in done.stderr

    def test_the_cpu_serve_config(self, cluster, s3, tmp_path):
        (index := Index.create(s3 / "docs.ngm")).add(CLUSTER.parent / "examples" / "corpus")
        deployed, port = config("serve-cpu"), free_port()
        deployed["http_options"]["port"], arguments = port, deployed["applications"][0]["args"]
        arguments["indexes"], arguments["settings"]["llm"] = [str(index.path)], {"model": SMALL_READER}
        arguments["settings"]["serving"]["generator"]["cpus"] = 0.5  # these nodes have one each
        (tmp_path / "serve.yaml").write_text(yaml.dump(deployed))
        command = [NGM.with_name("serve"), "deploy", tmp_path / "serve.yaml", "--address", cluster.dashboard]
        subprocess.run(command, env=cluster.variables, check=True)
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
            wait_until(lambda: healthy(client))
            assert client.post("/v1/ask", json={"query": TWO_HOPS}).json()["passages"][1]["doc_id"] == "brunel"
            index.add({"id": "new", "text": "Zebras graze here."})
            wait_until(lambda: "graze" in client.post("/v1/search", json={"query": "zebras"}).raise_for_status().text)
