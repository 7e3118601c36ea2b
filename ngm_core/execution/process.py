"""Settings that hold for a whole process. The library leaves its host's alone; only ngm's own processes change them."""

import gc
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Both libraries report usage to their makers unless they are told not to before they load.
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
_OWN_PROCESS = NO_TELEMETRY | {"POT_BACKEND_DISABLE_PYTORCH": "1"}  # else importing POT imports torch
_changing_environment = threading.RLock()


def take_over_process() -> None:
    """For entry points: the command line, and the workers and replicas that ngm starts."""
    for name, value in _OWN_PROCESS.items():
        os.environ.setdefault(name, value)
    gc.set_threshold(50_000)  # indexing makes millions of small tuples, and no cycles


@contextmanager
def temporary_environment(values: Mapping[str, str]) -> Iterator[None]:
    """For a library that takes a setting only from a variable, which it reads as it starts."""
    with _changing_environment:
        before = {name: os.environ.get(name) for name in values}
        os.environ.update(values)
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    os.environ.pop(name, None)
                else:
                    os.environ[name] = value


def unset(defaults: Mapping[str, str]) -> dict[str, str]:
    """Those that the user has given no value."""
    return {name: value for name, value in defaults.items() if name not in os.environ}
