"""One writer at a time: a file lock on a disk, and on S3 a lease that is taken by a conditional write.

Only the holder of the lock publishes or removes anything. A lease can be lost unawares, by a process that stalls or
is cut off, so on S3 both steps are safe even if the stall comes right after ownership was checked.
"""

import logging
import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any, Protocol, cast
from uuid import uuid4

from filelock import FileLock, Timeout

from ngm_core.errors import BusyError, StoreError
from ngm_core.execution.paths import MANIFEST, is_remote, remove_tree, s3_call, s3_errors, write_whole

LEASE_SECONDS = 60
LOCK = "write.lock"
_log = logging.getLogger(__name__)


class WriteLock(Protocol):
    root: Path

    def check(self) -> None:
        """Raise unless this writer has held the lock all along."""

    def publish(self, manifest: bytes) -> None:
        """Swap the manifest, unless another writer has taken over."""

    def remove(self, paths: Iterable[Path]) -> None:
        """Remove files and folders, but nothing that a later writer has put there."""

    def settle(self) -> None:
        """Make sure that no publishing which has begun, here or in an earlier writer, can still take effect."""


@contextmanager
def write_lock(root: Path) -> Iterator[WriteLock]:
    try:
        with _Lease(root) if is_remote(root) else _DiskLock(root) as lock:
            yield lock
    except Timeout:
        expiry = f", or {LEASE_SECONDS} s after it was killed" if is_remote(root) else ""
        raise BusyError(f"Another process is writing to {root}. Try again when it has finished{expiry}.") from None


def _lost(root: Path) -> StoreError:
    return StoreError(f"Another writer has taken over {root}, so this one has stopped. Run it again.")


class _DiskLock:
    """The system holds it for as long as the process lives, unless someone deletes its file."""

    def __init__(self, root: Path) -> None:
        self.root, self._path = root, root / LOCK
        self._lock = FileLock(self._path, blocking=False)

    def __enter__(self) -> _DiskLock:
        self._lock.acquire()
        self._inode = self._path.stat().st_ino
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def check(self) -> None:
        if not self._path.exists() or self._path.stat().st_ino != self._inode:
            raise _lost(self.root)

    def publish(self, manifest: bytes) -> None:
        self.check()
        write_whole(self.root / MANIFEST, manifest, durable=True)

    def remove(self, paths: Iterable[Path]) -> None:
        listed = list(paths)
        self.check()
        for path in listed:
            if path.is_dir():
                remove_tree(path)
            else:
                path.unlink(missing_ok=True)

    def settle(self) -> None:
        pass


class _Lease:
    def __init__(self, root: Path) -> None:
        self.root, self._path = root, root / LOCK
        self._holder = uuid4().hex
        self._version: str | None = None  # the ETags of the lock and of the manifest, as this writer left them
        self._manifest_version: str | None = None
        self._renewing, self._released = threading.Lock(), threading.Event()
        self._renewer = threading.Thread(target=self._renew, daemon=True)

    def __enter__(self) -> _Lease:
        held = _head(self._path)
        if held and held["ContentLength"]:  # an empty one was copied here with an index from a disk
            now = parsedate_to_datetime(held["ResponseMetadata"]["HTTPHeaders"]["date"])  # by the server's clock
            if (now - held["LastModified"]).total_seconds() < LEASE_SECONDS:
                raise Timeout(str(self._path))
        self._version = _swap(self._path, uuid4().bytes, held["ETag"] if held else None, self._holder)
        if not self._version:
            raise Timeout(str(self._path))
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._renewer.join()
        try:
            with s3_errors(self.root):
                self.check()
                s3_call(self._path, "delete_object", IfMatch=self._version)
        except (OSError, StoreError) as error:
            _log.warning("The lease on %s was not given back, and is left to run out: %s", self.root, error)

    def check(self) -> None:
        """Renews the lease."""
        with self._renewing:
            if self._version:
                self._version = _swap(self._path, uuid4().bytes, self._version, self._holder)
            if not self._version:
                raise _lost(self.root)

    def publish(self, manifest: bytes) -> None:
        self.check()
        if not (version := _swap(self.root / MANIFEST, manifest, self._manifest_version, uuid4().hex)):
            raise _lost(self.root)
        self._manifest_version = version

    def remove(self, paths: Iterable[Path]) -> None:
        """The files are listed before the check, and a later writer's files all have new names."""
        storage = cast(Any, self.root).fs
        if files := [file for path in paths for file in storage.find(str(path))]:
            self.check()
            storage.rm(files)

    def settle(self) -> None:
        """Publishing is conditional on the manifest's ETag, which is a hash of its bytes. So the same manifest is
        written again, with other white space at its end."""
        path = self.root / MANIFEST
        while stored := _head(path):
            padding = bytes(secrets.choice(b" \t") for _ in range(64))
            manifest = path.read_bytes().rstrip() + padding
            self.check()
            self._manifest_version = _swap(path, manifest, stored["ETag"], uuid4().hex)
            if self._manifest_version:
                return

    def _renew(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 6) and self._version:
            try:
                with s3_errors(self.root):
                    self.check()
            except (OSError, StoreError) as error:
                _log.warning("The lease on %s was not renewed: %s", self.root, error)


def _head(path: Path) -> dict[str, Any] | None:
    try:
        return s3_call(path, "head_object")
    except FileNotFoundError:
        return None


def _swap(path: Path, body: bytes, version: str | None, mark: str) -> str | None:
    """Write over `version`, or where there is nothing. Returns the new version, or None if another writer has been
    there. A write can take effect and lose its reply, so after any error the object's `mark` tells whose it is."""
    condition = {"IfMatch": version} if version else {"IfNoneMatch": "*"}
    try:
        return s3_call(path, "put_object", Body=body, Metadata={"mark": mark}, **condition)["ETag"]
    except Exception as error:  # s3fs and botocore share no base class
        stored = _head(path)
        if stored and mark in stored["Metadata"].values():
            _log.info("Writing %s took effect, though its reply was an error: %s", path, error)
            return stored["ETag"]
        if (stored["ETag"] if stored else None) != version:
            return None
        raise
