"""Chooses where an indexing job runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ngm_core.indexing.engine import Engine, LocalEngine

from .runtime import cluster_address, ray_session

LARGE_INPUT_BYTES = 64 << 20  # from here on, extracting on every core repays starting Ray


@contextmanager
def engine_for(choice: str, files: list[Path]) -> Iterator[Engine]:
    """`auto` means Ray on a cluster or for a large input, and this process otherwise."""
    if choice == "auto":
        choice = (
            "ray" if cluster_address() or sum(file.stat().st_size for file in files) > LARGE_INPUT_BYTES else "local"
        )
    if choice == "local":
        yield LocalEngine()
        return
    with ray_session():
        from .indexing import RayEngine

        yield RayEngine()
