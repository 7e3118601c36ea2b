"""Chooses where an indexing job runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from ngm_core.execution.engine import Engine, LocalEngine

from .runtime import cluster_address, ray_session

LARGE_INPUT_BYTES = 64 << 20  # from here on, extracting on every core repays starting Ray


@contextmanager
def engine_for(choice: str, size: int) -> Iterator[Engine]:
    """`auto` means Ray on a cluster or for a large input, and this process otherwise."""
    if choice == "local" or (choice == "auto" and not cluster_address() and size <= LARGE_INPUT_BYTES):
        yield LocalEngine()
        return
    with ray_session():
        from .indexing import RayEngine

        yield RayEngine()
