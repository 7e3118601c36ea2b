"""Running a function on every core, where it releases the interpreter's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(function: Callable[[T], U], items: Sequence[T], threads: int | None) -> list[U]:
    """`threads` of None means one for each core."""
    if threads == 1 or len(items) == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads or cores()) as pool:
        return list(pool.map(function, items))
