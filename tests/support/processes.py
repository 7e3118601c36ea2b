"""Real programs: the `ngm` command, its server, and those that pip cannot install."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from tests.support.places import ROOT

NGM = Path(sys.executable).with_name("ngm")


def ngm(*arguments, cwd=None, **variables):
    command = [NGM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | variables, timeout=600)


def program(*names):
    """The path of a program that pip cannot install. CI must have it."""
    tools = f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    found = next(filter(None, (shutil.which(name, path=tools) for name in names)), None)
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(*arguments, cwd=None, stderr=None, **variables):
    """A real `ngm serve`, and a client for it."""
    port = free_port()
    command = [NGM, "serve", "--port", str(port), *map(str, arguments)]
    with (
        subprocess.Popen(command, cwd=cwd, stderr=stderr, env=os.environ | variables) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):
        try:
            deadline = time.monotonic() + 300
            while not healthy(client):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.3)
            yield server, client
        finally:
            server.terminate()


def healthy(client):
    try:
        return client.get("/healthz").status_code == 200
    except httpx.TransportError:
        return False
