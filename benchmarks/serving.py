"""`ngm serve` on loopback: latency, throughput, scaling and faults under load, and a soak."""

import argparse
import asyncio
import contextlib
import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import aiohttp
import httpx
import numpy as np
import psutil
from timing import NGM, ROUNDS, milliseconds

from ngm_core import Index
from ngm_core.evaluation.datasets import load_dataset

RIVALS = sys.executable, Path(__file__).with_name("rivals.py")


class Server:
    def __init__(self, process: psutil.Popen, url: str, questions: list[str]) -> None:
        self.process, self.url, self.questions = process, url, questions

    def load(self, clients: int, until: Callable[[], bool]) -> tuple[Counter[int], list[float]]:
        """The replies' statuses and milliseconds."""
        statuses, times, questions = Counter[int](), [], itertools.cycle(self.questions)

        async def client(session: aiohttp.ClientSession) -> None:
            while not until():
                started = time.perf_counter()
                async with session.post(f"{self.url}/v1/search", json={"query": next(questions)}) as reply:
                    await reply.read()
                statuses[reply.status] += 1
                times.append(1000 * (time.perf_counter() - started))

        async def run() -> None:
            async with aiohttp.ClientSession() as session:
                await asyncio.gather(*(client(session) for _ in range(clients)))

        asyncio.run(run())
        return statuses, times

    def throughput(self) -> str:
        self.load(32, after(25))  # time to scale up
        statuses, _ = self.load(32, after(20))
        return f"{statuses.total() / 20:.0f} a second, statuses {dict(statuses)}"

    def matchers(self) -> list[psutil.Process]:
        found = []
        for each in self.process.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                found += [each] * ("ngm:matcher" in " ".join(each.cmdline()))
        return found

    def gigabytes(self) -> float:
        used = [each.memory_info() for each in self.process.children(recursive=True)]
        return round(sum(each.rss - each.shared for each in used) / 1e9, 3)


def after(duration: float) -> Callable[[], bool]:
    end = time.monotonic() + duration
    return lambda: time.monotonic() > end


@contextlib.contextmanager
def started(command: list[object], questions: list[str], **variables: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with psutil.Popen(
        [str(each or port) for each in command], env=os.environ | variables, stderr=subprocess.DEVNULL
    ) as process:
        try:
            url, ready = f"http://127.0.0.1:{port}", False
            while not ready and process.poll() is None:
                time.sleep(0.5)
                with contextlib.suppress(httpx.TransportError):
                    ready = httpx.get(f"{url}/healthz", trust_env=False).is_success
            time.sleep(12)  # the generator loads its model
            yield Server(process, url, questions)
        finally:
            process.terminate()


def speed(ours: list[object], index: Index, corpus: Path, questions: list[str]) -> None:
    with started(ours, questions) as server:
        with started([*RIVALS, "empty", None], questions) as empty:
            times: dict[str, list[float]] = {"ngm": [], "empty Serve graph": [], "library": []}
            for _ in range(ROUNDS):
                times["ngm"] += server.load(1, after(3))[1]
                times["empty Serve graph"] += empty.load(1, after(2))[1]
                times["library"] += milliseconds(index.search, questions[:150])
        print("One client, p50:", {name: f"{np.median(each):.1f} ms" for name, each in times.items()}, flush=True)
        print(f"ngm, 32 clients: {server.throughput()}", flush=True)
    with started([*RIVALS, "plain", None, corpus], questions) as server:
        print(f"plain RAG, 32 clients: {server.throughput()}", flush=True)


def faults(ours: list[object], index: Index, _: Path, questions: list[str]) -> None:
    with started(ours, questions, NGM_SERVING__DOWNSCALE_SECONDS="10") as server, ThreadPoolExecutor() as pool:

        def phase(name: str, clients: int, replicas: int, action: Callable[[], object] = lambda: None) -> None:
            least, most = after(25), after(120)
            stop = []
            running = pool.submit(server.load, clients, lambda: bool(stop))
            time.sleep(3)
            action()
            while not most() and not (least() and len(server.matchers()) == replicas):
                time.sleep(1)
            stop.append(True)
            print(f"{name}: {len(server.matchers())} matchers, statuses {dict(running.result()[0])}", flush=True)

        print(f"at rest: {len(server.matchers())} matcher")
        phase("32 clients, and a new snapshot", 32, 2, lambda: index.add({"text": f"Added at {time.time()}."}))
        phase("32 clients, and a matcher killed", 32, 2, lambda: server.matchers()[0].kill())
        phase("1 client", 1, 1)
        reply = httpx.post(f"{server.url}/v1/search", json={"query": "Added"}, trust_env=False).json()
        print(f"snapshot {reply['snapshot']} is served, and {index.info()['snapshot']} is published")


def soak(ours: list[object], index: Index, _: Path, questions: list[str]) -> None:
    with started(ours, questions) as server:
        for minute in range(1, 11):
            index.add({"id": "soak", "text": f"Edited at {time.time()}."})
            statuses, _ = server.load(2, after(60))
            print(f"minute {minute}: {server.gigabytes()} GB, statuses {dict(statuses)}", flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (speed, faults, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--index", type=Path, help="The data set's, if there is one already. It is copied.")
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    corpus, asked = options.dataset / "corpus.jsonl", [each.text for each in load_dataset(options.dataset).questions]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "bench.ngm")
        shutil.copytree(options.index, path) if options.index else Index.create(path).add(corpus)
        for name in options.only or parts:
            parts[name]([NGM, "serve", "--index", path, "--port", None], Index.open(path), corpus, asked)
