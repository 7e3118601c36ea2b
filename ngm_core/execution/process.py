"""Settings that hold for a whole process. The library leaves its host's alone; only ngm's own processes change them."""

import gc
import logging
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Both libraries report usage to their makers unless they are told not to before they load.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
_OWN_PROCESS = NO_TELEMETRY | {"POT_BACKEND_DISABLE_PYTORCH": "1"}  # else importing POT imports torch
_LOGGERS = ("ngm_core", "ngm_jobs", "serve_app")
_changing_environment = threading.Lock()
_originals: dict[str, str | None] = {}  # of the variables that are set for a while
_users = Counter[str]()


def take_over_process() -> None:
    """For entry points: the command line, and the workers and replicas that ngm starts."""
    for name, value in _OWN_PROCESS.items():
        os.environ.setdefault(name, value)
    gc.set_threshold(50_000)  # indexing makes millions of small tuples, and no cycles


@contextmanager
def temporary_environment(values: Mapping[str, str]) -> Iterator[None]:
    """For a library that takes a setting only from a variable, which it reads as it starts. Blocks may overlap in
    several threads: a variable is put back when the last that set it ends."""
    with _changing_environment:
        for name, value in values.items():
            _originals.setdefault(name, os.environ.get(name))
            _users[name] += 1
            os.environ[name] = value
    try:
        yield
    finally:
        with _changing_environment:
            _users.subtract(list(values))
            for name in [name for name in values if not _users[name]]:
                if (original := _originals.pop(name)) is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = original


def unset(defaults: Mapping[str, str]) -> dict[str, str]:
    """Those that the user has given no value."""
    with _changing_environment:
        return {name: value for name, value in defaults.items() if _originals.get(name, os.environ.get(name)) is None}


def log_to_stderr(level: int, line_format: str) -> None:
    """For entry points. It goes to the process's own stream, which Ray replaces with a file inside a replica."""
    handler = logging.StreamHandler(sys.__stderr__)
    handler.setFormatter(_OneLine(line_format))
    for name in _LOGGERS:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)


class _OneLine(logging.Formatter):
    """Messages quote what callers and files supply, which must neither start a line nor steer a terminal."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return "".join(each if each.isprintable() else repr(each)[1:-1] for each in super().formatMessage(record))
