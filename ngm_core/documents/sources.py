"""From the paths that a user names to parts that can be read in parallel."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError

PART_BYTES = 16 << 20
LINE_FORMATS = {".jsonl", ".ndjson"}
MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Part:
    """A whole file or, in a large line-based one, the lines that begin between two byte offsets."""

    path: Path
    start: int
    end: int

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            if self.start:
                file.seek(self.start - 1)
                file.readline()
            if file.tell() >= self.end:
                return b""
            data = file.read(self.end - file.tell())
            return data if data.endswith(b"\n") else data + file.readline()

    def lines_before(self) -> int:
        """Slow, so only for messages."""
        return sum(Part(self.path, at, at + PART_BYTES).read().count(b"\n") for at in range(0, self.start, PART_BYTES))


def list_files(sources: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Absolute paths, each once. Folders are walked, without their hidden entries or any index inside them."""
    files: dict[Path, None] = {}
    for source in sources:
        path = Path(source).expanduser().resolve()
        if not str(source) or not path.exists():
            raise InputError(f"{source} does not exist. Give the path of a file or a folder.")
        files.update(dict.fromkeys(_walk(path) if path.is_dir() else [path]))
    return list(files)


def split(path: Path) -> list[Part]:
    size = path.stat().st_size
    if path.suffix.lower() not in LINE_FORMATS:
        return [Part(path, 0, size)]
    return [Part(path, start, min(start + PART_BYTES, size)) for start in range(0, max(size, 1), PART_BYTES)]


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot list {error.filename}: {error.strerror}. Check its permissions.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        if MANIFEST in names and "snapshots" in folders:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, paths)
