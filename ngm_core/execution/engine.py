"""Where stages run. A stage is a picklable callable from a small task to a small result; its data moves in files."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

Progress = Callable[[str, int, int], None]  # step, tasks done, tasks in all


def no_progress(step: str, done: int, total: int) -> None:
    pass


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

    def map[Task](self, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs) -> Iterator[tuple[int, Any]]:
        """Each task's position and JSON-able result, in any order. A task may be run twice."""


class LocalEngine:
    name = "local"
    threads: int | None = None

    def check_visible(self, paths: list[Path]) -> None:
        pass

    def shards(self, at_least: int) -> int:
        return at_least

    def map[Task](self, stage: Callable[[Task], Any], tasks: Sequence[Task], needs: Needs) -> Iterator[tuple[int, Any]]:
        return enumerate(map(stage, tasks))
