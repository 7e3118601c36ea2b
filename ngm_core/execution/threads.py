"""Running a function on every core, where it releases the interpreter's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor


def cores() -> int:
    return os.process_cpu_count() or 1


def in_threads[T, U](function: Callable[[T], U], items: Sequence[T], threads: int | None) -> list[U]:
    """`threads` of None means one for each core."""
    if threads == 1 or len(items) == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads or cores()) as pool:
        return list(pool.map(function, items))
