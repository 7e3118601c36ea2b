"""A turn at writing: the lock, a scratch folder, and cleaning up before and after."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from ngm_core.errors import NgmError, StoreError
from ngm_core.execution.engine import Engine, Progress, no_progress
from ngm_core.execution.paths import remove_tree, s3_errors, write_whole
from ngm_core.indexing.publisher import sweep
from ngm_core.indexing.runner import Runner
from ngm_core.store.lock import WriteLock, write_lock
from ngm_core.store.manifest import read_manifest

_SCRATCH = "scratch"
_log = logging.getLogger(__name__)


@contextmanager
def writing(root: Path, engine: Engine, progress: Progress | None) -> Iterator[Runner]:
    scratch = root / _SCRATCH / uuid4().hex  # its own, so that a writer that has lost the lock spoils no other's
    try:
        with s3_errors(root), write_lock(root) as lock:
            _tidy(lock)  # after a killed writer
            try:
                write_whole(probe := scratch / "probe", b"")
                engine.check_visible([probe])
                yield Runner(engine, scratch, progress or no_progress, lock)
            finally:
                _clean_up(lock, scratch)
    except OSError as error:
        cause = str(error).partition(", /")[0]  # Lance adds a place in its own source
        raise StoreError(f"Cannot write to {root}: {cause}. The last snapshot is whole; fix that and rerun.") from error


def _clean_up(lock: WriteLock, scratch: Path) -> None:
    try:
        with s3_errors(lock.root):
            remove_tree(scratch)
            _tidy(lock)
    except (NgmError, OSError) as error:
        _log.warning("Cleaning up %s is left to the next writer: %s", lock.root, error)


def _tidy(lock: WriteLock) -> None:
    lock.settle()
    lock.remove([lock.root / _SCRATCH])
    sweep(lock, read_manifest(lock.root))
