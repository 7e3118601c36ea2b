"""From the paths that a user names to parts that can be read in parallel."""

import glob
import gzip
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, cast

from ngm_core.errors import InputError
from ngm_core.execution.paths import MANIFEST, SNAPSHOTS, is_remote, location, s3_errors

PART_BYTES = 16 << 20
LINE_FORMATS = {".jsonl", ".ndjson"}
SPLIT_FORMATS = {*LINE_FORMATS, ".parquet"}
_INSTALLED = {"node_modules", "site-packages", "__pycache__"}


def format_of(path: Path) -> str:
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122


@dataclass(frozen=True)
class Part:
    """A whole file or, in a large one of records, those that begin between two byte offsets."""

    path: Path
    start: int
    end: int
    label: str = ""  # where the file is not known by its path, as an upload is not

    @property
    def source(self) -> str:
        return self.label or str(self.path)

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

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            return (gzip.GzipFile(fileobj=file) if self.is_packed else file).read(size)

    def place(self, line: int) -> str:
        """For a message. It reads all that comes before the part, to count the lines."""
        starts = range(0, self.start, PART_BYTES) if format_of(self.path) in LINE_FORMATS else ()
        before = sum(Part(self.path, at, at + PART_BYTES).read().count(b"\n") for at in starts)
        unit = "line" if format_of(self.path) in (*LINE_FORMATS, ".csv", ".tsv") else "record"
        return f"{self.source}, {unit} {before + line}" if line else self.source


@dataclass(frozen=True)
class Resolved(os.PathLike[str]):
    """A source whose links were followed on another machine, with the name that it was given by there."""

    path: str
    name: str

    def __fspath__(self) -> str:
        return self.path

    __str__ = __fspath__


@dataclass(frozen=True)
class Listing:
    """What one source holds now."""

    name: str  # as given, but absolute
    path: Path  # with the links to folders followed
    files: dict[Path, int]  # and their sizes
    skipped: dict[str, str]  # links and folders that were not followed, and why

    def covers(self, source: str) -> bool:
        return covers(str(self.path), source)


def covers(path: str, source: str) -> bool:
    """Whether a file at `source` would be one of those that a file's name, a folder or a glob gives."""
    if source == path or is_inside(source, path):
        return True
    if not glob.has_magic(path):
        return False
    from fsspec.utils import glob_translate
    from regex import match

    return bool(match(f"{glob_translate(path)}|{glob_translate(path + '/**')}", source))


def base_of(path: str) -> str:
    """A glob's folder, or the path itself."""
    if not glob.has_magic(path) or path.startswith("upload:") or (not is_remote(path) and Path(path).exists()):
        return path
    return "/".join(takewhile(lambda part: not glob.has_magic(part), path.split("/"))) or "/"


def is_inside(source: str, folder: str) -> bool:
    return source.startswith(folder.rstrip("/") + "/")


def source_path(name: str | os.PathLike[str]) -> Path:
    """What a file is known by: its own name, also if it is a link, in its folder's real path. So it is the same
    whether the file or its folder was given."""
    typed = Path(name).expanduser()
    if "://" in str(name) or typed.is_dir():
        return location(name)
    return typed.parent.resolve() / typed.name


def absolute_name(name: str | os.PathLike[str]) -> str:
    """With its links left as they are."""
    return str(location(name)) if is_remote(name) else os.path.abspath(Path(name).expanduser())  # noqa: PTH100


def paths_meant(name: str) -> list[str]:
    """The sources that a name can mean if it is a path. It may be an id or a URL, or too odd to be looked up."""
    try:
        return [absolute_name(name), str(source_path(name))] if name else []
    except OSError, ValueError, RuntimeError:
        return []


def list_source(source: str | os.PathLike[str]) -> Listing:
    """A file, a folder or a glob. Folders are walked, without their hidden entries or any index inside them."""
    path, skipped = source_path(source), dict[str, str]()
    with s3_errors(path):
        if str(source) and path.exists():
            roots = [path]
        elif is_remote(path):
            roots = [location(f"s3://{name}") for name in cast(Any, path).fs.glob(str(path))]
        else:
            roots = [Path(name) for name in glob.glob(str(path) if str(source) else "", recursive=True)]  # noqa: PTH207
            roots = [root for root in roots if root.exists() and not any(map(_is_index, root.parents))]
        if not roots:
            raise InputError(f"{source} does not exist. Give a file, a folder, or a pattern that matches some.")
        files = dict(found for root in sorted(roots) for found in _files(root, skipped))
    return Listing(source.name if isinstance(source, Resolved) else absolute_name(source), path, files, skipped)


def split(path: Path, size: int) -> list[Part]:
    whole = Part(path, 0, size)
    if size <= PART_BYTES or format_of(path) not in SPLIT_FORMATS or whole.is_packed:
        return [whole]
    return [Part(path, start, min(start + PART_BYTES, size)) for start in range(0, size, PART_BYTES)]


def _is_index(folder: Path) -> bool:
    return (folder / SNAPSHOTS).is_dir() and (folder / MANIFEST).exists()


def _files(root: Path, skipped: dict[str, str]) -> Iterator[tuple[Path, int]]:
    """A linked folder is not followed: its files would pass for this folder's with every filter and key."""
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
        for name in _INSTALLED.intersection(folders):
            skipped[str(folder / name)] = "folder of installed code, which is indexed only if given itself"
            del folders[name if remote else folders.index(name)]
        if not remote:
            links = (folder / name for name in folders if (folder / name).is_symlink())
            skipped.update(dict.fromkeys(map(str, links), "linked folder, which is indexed only if given itself"))
        for name in sorted(names) if not is_index else ():
            path = folder / name
            if not name or name.startswith((".", "~$")):  # ~$ is Office's lock file
                continue
            if remote or path.is_file():
                yield path, names[name]["size"] if remote else path.stat().st_size
            elif path.is_symlink():
                skipped[str(path)] = "broken link"
