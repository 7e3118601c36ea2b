"""From the paths that a user names to parts that can be read in parallel."""

import glob
import gzip
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ..errors import InputError
from ..locations import MANIFEST, SNAPSHOTS, is_remote, location, reaching

PART_BYTES = 16 << 20
LINE_FORMATS = {".jsonl", ".ndjson"}
SPLIT_FORMATS = {*LINE_FORMATS, ".parquet"}


def format_of(path: Path) -> str:
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122


@dataclass(frozen=True)
class Part:
    """A whole file or, in a large one of records, those that begin between two byte offsets."""

    path: Path
    start: int
    end: int

    @property
    def is_packed(self) -> bool:
        return self.path.name.lower().endswith(".gz")

    def read(self, limit: int = -2) -> bytes:
        """A gzipped file is unpacked, up to one byte past `limit`."""
        with self.path.open("rb") as file:
            if self.is_packed:
                return gzip.GzipFile(fileobj=file).read(limit + 1)
            if self.start:
                file.seek(self.start - 1)
                file.readline()
            if file.tell() >= self.end:
                return b""
            data = file.read(self.end - file.tell())
            return data if data.endswith(b"\n") else data + file.readline()

    def place(self, line: int) -> str:
        """For a message. It reads all that comes before the part, to count the lines."""
        starts = range(0, self.start, PART_BYTES) if format_of(self.path) in LINE_FORMATS else ()
        before = sum(Part(self.path, at, at + PART_BYTES).read().count(b"\n") for at in starts)
        unit = "line" if format_of(self.path) in (*LINE_FORMATS, ".csv", ".tsv") else "record"
        return f"{self.path}, {unit} {before + line}" if line else str(self.path)


@dataclass(frozen=True)
class Listing:
    """What one source holds now."""

    path: Path
    files: dict[Path, int]  # and their sizes

    def covers(self, source: str) -> bool:
        """Whether a file at this path would be one of the source's."""
        own = str(self.path)
        if source == own or source.startswith(own.rstrip("/") + "/"):
            return True
        from fsspec.utils import glob_translate
        from regex import match

        return glob.has_magic(own) and bool(match(f"{glob_translate(own)}|{glob_translate(own + '/**')}", source))


def list_source(source: str | os.PathLike[str]) -> Listing:
    """A file, a folder or a glob. Folders are walked, without their hidden entries or any index inside them."""
    path = location(source)
    with reaching(path):
        if str(source) and path.exists():
            roots = [path]
        elif is_remote(path):
            roots = [location(f"s3://{name}") for name in cast(Any, path).fs.glob(str(path))]
        else:
            roots = [Path(name) for name in glob.glob(str(path) if str(source) else "", recursive=True)]  # noqa: PTH207
            roots = [root for root in roots if not any(map(_is_index, root.parents))]
        if not roots:
            raise InputError(f"{source} does not exist. Give a file, a folder, or a pattern that matches some.")
        return Listing(path, dict(found for root in sorted(roots) for found in _files(root)))


def split(path: Path, size: int) -> list[Part]:
    whole = Part(path, 0, size)
    if size <= PART_BYTES or format_of(path) not in SPLIT_FORMATS or whole.is_packed:
        return [whole]
    return [Part(path, start, min(start + PART_BYTES, size)) for start in range(0, size, PART_BYTES)]


def _is_index(folder: Path) -> bool:
    return (folder / SNAPSHOTS).is_dir() and (folder / MANIFEST).exists()


def _files(root: Path) -> Iterator[tuple[Path, int]]:
    if not root.is_dir():
        yield root, root.stat().st_size
        return

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

    remote = is_remote(root)
    walk: Any = cast(Any, root).fs.walk(str(root), detail=True) if remote else os.walk(root, onerror=refuse)
    for parent, folders, names in walk:
        folder, is_index = location(f"s3://{parent}") if remote else Path(parent), MANIFEST in names
        is_index &= SNAPSHOTS in folders
        for name in [name for name in folders if is_index or name.startswith((".", "__MACOSX"))]:
            del folders[name if remote else folders.index(name)]
        for name in sorted(names) if not is_index else ():
            path = folder / name
            if name and not name.startswith((".", "~$")) and (remote or path.is_file()):  # ~$ is Office's lock file
                yield path, names[name]["size"] if remote else path.stat().st_size
