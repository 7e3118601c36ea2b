"""One writer at a time: a file lock on a disk, and on S3 a lease that is taken by a conditional write."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from ..errors import BusyError
from ..locations import is_remote, s3_call

LEASE_SECONDS = 60


@contextmanager
def write_lock(root: Path) -> Iterator[None]:
    path = root / "write.lock"
    try:
        with _lease(path) if is_remote(root) else FileLock(path, blocking=False):
            yield
    except Timeout:
        expiry = f", or {LEASE_SECONDS} s after it was killed" * is_remote(root)
        raise BusyError(f"Another process is writing to {root}. Try again when it has finished{expiry}.") from None


@contextmanager
def _lease(path: Path) -> Iterator[None]:
    def put(**condition: str) -> str:
        return s3_call(path, "put_object", Body=uuid4().bytes, **condition)["ETag"]

    condition = {"IfNoneMatch": "*"}
    with suppress(FileNotFoundError):
        held = s3_call(path, "head_object")
        now = parsedate_to_datetime(held["ResponseMetadata"]["HTTPHeaders"]["date"])  # by the server's clock
        if (now - held["LastModified"]).total_seconds() < LEASE_SECONDS:
            raise Timeout(str(path))
        condition = {"IfMatch": held["ETag"]}
    try:
        version = put(**condition)
    except OSError as error:
        if "PreconditionFailed" not in str(error.__cause__):
            raise
        raise Timeout(str(path)) from None
    released = threading.Event()

    def renew() -> None:
        nonlocal version
        while not released.wait(LEASE_SECONDS / 6):
            with suppress(OSError):  # a writer that loses its lease is stopped when it tries to publish
                version = put(IfMatch=version)

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        released.set()
        renewer.join()
        with suppress(OSError):
            s3_call(path, "delete_object", IfMatch=version)
