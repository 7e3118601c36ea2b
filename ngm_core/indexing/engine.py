"""Where stages run. A stage is a picklable callable from a small task to a small result; its data moves in files."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import uuid4

import pyarrow as pa

from ..locations import is_remote, location

Task = TypeVar("Task")
Progress = Callable[[str, int, int], None]  # step, tasks done, tasks in all


class Needs(NamedTuple):
    pool: bool = False  # the stage keeps a model or other state between tasks
    gpus: int = 0  # for each worker, where the cluster has any


class Engine(Protocol):
    name: str
    threads: int | None  # for each worker; None for all cores

    def check_visible(self, paths: list[Path]) -> None:
        """Refuse paths that some worker does not see as this process does."""

    def shards(self, at_least: int) -> int:
        """Into how many tasks to cut work that needs `at_least` that many to bound their size."""

    def map(self, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs) -> Iterator[tuple[int, Any]]:
        """Each task's position and JSON-able result, in any order. A task may be run twice."""


class LocalEngine:
    name = "local"
    threads: int | None = None

    def check_visible(self, paths: list[Path]) -> None:
        pass

    def shards(self, at_least: int) -> int:
        return at_least

    def map(self, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs) -> Iterator[tuple[int, Any]]:
        return enumerate(map(stage, tasks))


def spill(folder: Path, table: pa.Table) -> str:
    """Write a stage's output under a new name, so that a second run of its task cannot tear it."""
    path = folder / f"{uuid4().hex}.arrow"
    with path.open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)
    return str(path)


def load(path: str) -> pa.Table:
    """Memory-mapped: only the columns and rows that are used are read."""
    if not is_remote(path):
        return pa.ipc.open_file(pa.memory_map(path)).read_all()
    with location(path).open("rb") as remote, NamedTemporaryFile() as copy:
        shutil.copyfileobj(remote, copy, 1 << 24)
        copy.flush()
        return load(copy.name)  # the mapping outlives the name
