"""Files on a disk or on S3, behind pathlib's interface. Only what differs between the two is here."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast
from uuid import uuid4

from filelock import FileLock
from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from ngm_core.errors import InputError, StoreError

S3 = "s3://"
MANIFEST, SNAPSHOTS = "manifest.json", "snapshots"  # a folder with both is an index


def location(name: str | os.PathLike[str]) -> Path:
    """An absolute path, or one on S3."""
    if is_remote(name):
        from upath import UPath

        return cast(Path, UPath(str(name).rstrip("/"), use_listings_cache=False))
    if "://" in str(name):
        raise InputError(f"{name} is neither a local path nor an s3:// address. Download it first.")
    return Path(name).expanduser().resolve()


def is_remote(path: object) -> bool:
    return str(path).startswith(S3)


@contextmanager
def s3_errors(path: object) -> Iterator[None]:
    """Turns the S3 client's complaints about credentials, endpoints and access into one message."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith("botocore") or (is_remote(path) and isinstance(error, PermissionError)):
            raise StoreError(f"Cannot reach {path}: {error}. Check the AWS_* variables.") from None
        raise


def s3_call(path: Path, operation: str, **arguments: Any) -> Any:
    bucket, _, key = str(path).removeprefix(S3).partition("/")
    return cast(Any, path).fs.call_s3(operation, Bucket=bucket, Key=key, **arguments)


def write_whole(path: Path, data: bytes, durable: bool = False) -> None:
    """Readers see the old content or the new, never a part. On S3 every write is like that."""
    if is_remote(path):
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        draft.write_bytes(data)
        if durable:
            sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        sync(path.parent)


def sync(path: Path) -> None:
    """Flush a file or a folder's entries to the disk."""
    is_folder = path.is_dir()
    if is_folder and os.name == "nt":  # Windows opens no folder, and flushes a file only if it is open for writing
        return
    descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_tree(folder: Path) -> None:
    if not is_remote(folder):
        shutil.rmtree(folder, ignore_errors=True)
        return
    with suppress(FileNotFoundError):
        cast(Any, folder).fs.rm(str(folder), recursive=True)


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """A local folder to write files in. Afterwards they are safely in `folder`."""
    if is_remote(folder):
        with TemporaryDirectory() as local:
            yield Path(local)
            cast(Any, folder).fs.put(f"{local}/", f"{folder}/", recursive=True)
        return
    folder.mkdir(parents=True, exist_ok=True)
    yield folder
    for path in [*folder.iterdir(), folder, folder.parent]:
        sync(path)


def local_copy(folder: Path) -> Path:
    """For a folder that never changes. One on S3 is fetched once a machine; copies of siblings that have since been
    removed there are dropped then."""
    if not is_remote(folder):
        return folder
    cache = user_cache_path("ngm") / "s3" / xxh3_64_hexdigest(str(folder.parent).encode())
    if not (copy := cache / folder.name).exists():
        cache.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(f"{cache}.lock"):
            if not copy.exists():
                for stale in {each.name for each in cache.iterdir()} - {each.name for each in folder.parent.iterdir()}:
                    remove_tree(cache / stale)
                cast(Any, folder).fs.get(f"{folder}/", f"{cache / 'draft'}/", recursive=True)
                (cache / "draft").rename(copy)
    return copy
