"""What the benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

NGM = Path(sys.executable).with_name("ngm")
ROUNDS = 5  # systems take turns, so that a slow spell of the machine hits them all


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def process(*command: object) -> float:
    return seconds(partial(subprocess.run, list(map(str, command)), check=True, capture_output=True))


def milliseconds(call: Callable[[str], object], questions: Iterable[str]) -> list[float]:
    call("An untimed question comes first.")
    return [1000 * seconds(partial(call, question)) for question in questions]
