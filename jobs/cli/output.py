"""Results go to standard output, and all else to standard error."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A document's escape sequences must not reach the terminal."""
    return _CONTROLS.sub("", text)


def show(value: Any, as_json: bool, render: Callable[[Any], str]) -> None:
    if as_json:
        from pydantic_core import to_json

        print(to_json(value, ensure_ascii=True).decode())
    else:
        print(printable(render(value)).encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))


@contextlib.contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """One bar for each step. Meanwhile, whatever libraries print goes to standard error."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description:<16}", markup=False), BarColumn(), TaskProgressColumn()
    bars = Progress(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=console)
    bars.disable = not console.is_terminal
    steps: dict[str, TaskID] = {}
    logged: set[tuple[str, int]] = set()  # a log gets each tenth, and no bar

    def update(step: str, done: int, total: int) -> None:
        if step not in steps:
            steps[step] = bars.add_task(step, total=total)
        bars.update(steps[step], completed=done)
        if bars.disable and total >= 10 and (step, tenth := done * 10 // total) not in logged:
            logged.add((step, tenth))
            print(f"{step}: {10 * tenth}%", file=sys.stderr)

    with contextlib.redirect_stdout(sys.stderr), contextlib.nullcontext() if bars.disable else bars:
        yield update
