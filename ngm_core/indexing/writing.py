"""A turn at writing: the lock, a scratch folder, and cleaning up before and after."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from ..errors import NgmError, StoreError
from ..locations import reaching, remove_tree, write_whole
from ..store.lock import WriteLock, write_lock
from ..store.manifest import read_manifest, sweep
from .engine import Engine, Progress
from .runner import Runner

_SCRATCH = "scratch"


@contextmanager
def writing(root: Path, engine: Engine, progress: Progress | None) -> Iterator[Runner]:
    scratch = root / _SCRATCH / uuid4().hex  # its own, so that a writer that has lost the lock spoils no other's
    try:
        with reaching(root), write_lock(root) as lock:
            _tidy(lock)  # after a killed writer
            try:
                write_whole(probe := scratch / "probe", b"")
                engine.check_visible([probe])
                yield Runner(engine, scratch, progress or (lambda *_: None), lock)
            finally:
                with suppress(NgmError, OSError), reaching(root):  # else the next writer does it
                    remove_tree(scratch)
                    _tidy(lock)
    except OSError as error:
        cause = str(error).partition(", /")[0]  # Lance adds a place in its own source
        raise StoreError(f"Cannot write to {root}: {cause}. The last snapshot is whole; fix that and rerun.") from error


def _tidy(lock: WriteLock) -> None:
    lock.settle()
    lock.remove([lock.root / _SCRATCH])
    sweep(lock, read_manifest(lock.root))
