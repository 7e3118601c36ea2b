"""A segment is a folder of memory-mapped arrays. A delta segment continues its base's row numbers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array, Ragged, Strings, find
from ..locations import filling, local_copy


@dataclass(frozen=True)
class SegmentWriter:
    folder: Path

    def save(self, **values: Array | Ragged | Strings) -> None:
        for name, value in values.items():
            if isinstance(value, Ragged):
                self.save(**{f"{name}.{number}": array for number, array in enumerate([value.offsets, *value.columns])})
            elif isinstance(value, Strings):
                self.save(**{name: Ragged(value.offsets, (value.data,))})
            else:
                np.save(self.folder / f"{name}.npy", value, allow_pickle=False)

    def matrix(self, name: str, shape: tuple[int, ...], dtype: Any) -> Array:
        """An array on disk, to be filled piece by piece."""
        path = self.folder / f"{name}.npy"
        mapped = np.lib.format.open_memmap(path, "w+", dtype, shape)
        if hasattr(os, "posix_fallocate"):  # so that a full disk is an error now, and not a SIGBUS later
            with path.open("r+b") as file:
                os.posix_fallocate(file.fileno(), 0, path.stat().st_size)
        return mapped


@contextmanager
def new_segment(folder: Path) -> Iterator[SegmentWriter]:
    with filling(folder) as local:
        yield SegmentWriter(local)


class Segment:
    """Maps every file at once, so that removing the folder cannot break an open reader."""

    def __init__(self, folder: Path) -> None:
        self._arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in local_copy(folder).iterdir()}

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def ragged(self, name: str) -> Ragged:
        offsets, *columns = (self._arrays[key] for key in sorted(self._arrays) if key.startswith(f"{name}."))
        return Ragged(offsets, tuple(columns))

    def strings(self, name: str) -> Strings:
        return Strings(self[f"{name}.0"], self[f"{name}.1"])


@dataclass(frozen=True)
class Keys:
    """Numbers for hashed keys: positions in each segment's sorted keys, one segment after another."""

    parts: tuple[Array, ...]

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def find(self, keys: Array) -> Array:
        """-1 for an unknown key."""
        numbers, size = find(self.parts[0], keys), len(self.parts[0])
        for part in self.parts[1:]:
            later = find(part, keys)
            numbers = np.where(later >= 0, later + size, numbers)
            size += len(part)
        return numbers


@dataclass(frozen=True)
class Appended:
    """A base array followed by the delta's."""

    base: Array
    delta: Array

    def __len__(self) -> int:
        return len(self.base) + len(self.delta)

    def __getitem__(self, rows: Array) -> Array:
        late = rows >= len(self.base)
        values = np.empty(rows.shape + self.base.shape[1:], self.base.dtype)
        values[~late] = self.base[rows[~late]]
        values[late] = self.delta[rows[late] - len(self.base)]
        return values


@dataclass(frozen=True)
class AppendedStrings:
    base: Strings
    delta: Strings

    def take(self, rows: Array) -> list[str]:
        late = rows >= len(self.base)
        sides = iter(self.base.take(rows[~late])), iter(self.delta.take(rows[late] - len(self.base)))
        return [next(sides[side]) for side in late.tolist()]


@dataclass(frozen=True)
class Merged:
    """Each row's base entries followed by its delta entries. The delta's offsets cover all rows."""

    base: Ragged
    delta: Ragged

    def lengths(self, rows: Array) -> Array:
        return self.base.lengths(rows) + self.delta.lengths(rows)

    def gather(self, rows: Array, limit: int | Array | None = None) -> tuple[Array, ...]:
        """The limit holds for each side, so that a full base list cannot hide what was added."""
        sides = zip(self.base.gather(rows, limit), self.delta.gather(rows, limit), strict=True)
        both = [np.concatenate(pair) for pair in sides]
        order = both[0].argsort(kind="stable")
        return tuple(column[order] for column in both)


Column = Array | Appended
Lists = Ragged | Merged
