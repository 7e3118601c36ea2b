"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

NGM = Path(sys.executable).with_name("ngm")
HERE = Path(__file__).parent.parent  # this checkout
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


def run_with(checkout: Path, program: str, *arguments: object) -> str:
    """Runs a Python program on the `ngm_core` of a checkout, and returns what it prints."""
    command = [sys.executable, "-P", "-c", program, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout
