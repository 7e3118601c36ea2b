"""Shows the replicas' log where `ngm serve` was started. Ray forwards all that any worker prints, each line under the
worker's name, and most of it is Ray's own chatter. That stays in Ray's log files."""

import contextlib
import io
import re
import sys
from collections.abc import Iterator
from typing import TextIO

from ngm_core.execution.process import temporary_environment
from serve_app.logs import LINE_START

_FORWARDED = re.compile(r"\((?:raylet|autoscaler|[^()]*pid=)[^()]*\) ?")
# Ray reads these as it is imported. Without the first, it folds requests that look alike into one line.
_PLAIN_LINES = {"RAY_DEDUP_LOGS": "0", "RAY_COLOR_PREFIX": "0"}


class _OwnLines(io.TextIOWrapper):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(open(stream.fileno(), "wb", closefd=False), stream.encoding, "backslashreplace")  # noqa: SIM115
        self._unfinished = ""

    def write(self, text: str) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            worker = _FORWARDED.match(line)
            if not worker:
                super().write(f"{line}\n")
            elif LINE_START.match(line, worker.end()):
                super().write(f"{line[worker.end() :]}\n")
        self.flush()
        return len(text)


@contextlib.contextmanager
def showing_replica_logs() -> Iterator[None]:
    """Enter it before Ray is imported."""
    with (
        temporary_environment(_PLAIN_LINES),
        contextlib.redirect_stdout(_OwnLines(sys.stdout)),
        contextlib.redirect_stderr(_OwnLines(sys.stderr)),
    ):
        yield
