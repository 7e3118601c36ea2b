import json
import os
import socket
import subprocess
import threading
import time

import hypothesis
import pytest
import s3fs

from ngm_core import Index
from ngm_core.execution.paths import location
from ngm_core.execution.process import take_over_process
from tests.support.corpora import EXAMPLES, towns
from tests.support.processes import free_port, program, wait_until
from tests.support.scripted_llm import ScriptedLLM

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("NGM_") or name == "RAY_ADDRESS"]:
    del os.environ[name]
take_over_process()


@pytest.fixture(scope="session")
def bridges(tmp_path_factory):
    """The example corpus. Tests must not change it."""
    index = Index.create(tmp_path_factory.mktemp("indexes") / "bridges.ngm")
    index.add(EXAMPLES)
    return index


@pytest.fixture
def empty(tmp_path):
    return Index.create(tmp_path / "empty.ngm")


@pytest.fixture(scope="session")
def towns_index(tmp_path_factory):
    """Tests must not change it."""
    index = Index.create(tmp_path_factory.mktemp("indexes") / "towns.ngm")
    index.add(towns(150)[0])
    return index


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("s3"), free_port()
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "secret"}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    ports = [f"-{part}.port{kind}={free_port()}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
    options = "-ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=256 -s3 -s3.config=users.json"
    command = [
        program("weed"),
        "server",
        "-dir=.",
        *options.split(),
        *ports,
        "-s3.port.iceberg=0",
        f"-s3.port={port}",
        f"-s3.port.grpc={free_port()}",
    ]
    with (
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        try:
            for name, value in {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
                "AWS_ACCESS_KEY_ID": "test",
                "AWS_SECRET_ACCESS_KEY": "secret",
                "AWS_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
            }.items():
                patch.setenv(name, value)
            wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            s3fs.S3FileSystem.clear_instance_cache()  # they hold the address of an earlier module's server
            s3fs.S3FileSystem().mkdir("bucket")
            # The first write waits until the server is ready. For a few seconds more, it can undo a deletion.
            s3fs.S3FileSystem().pipe("bucket/ready", b"ready")
            time.sleep(8)
            yield location("s3://bucket")
        finally:
            server.kill()


@pytest.fixture
def llm():
    with ScriptedLLM() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def pytest_addoption(parser):
    parser.addoption("--rewrite-golden", action="store_true", help="write tests/quality/golden_features.json again")
