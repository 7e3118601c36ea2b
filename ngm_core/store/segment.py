"""A segment is a folder with one memory-mapped file of arrays. A delta segment continues its base's row numbers."""

import json
import math
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ngm_core.arrays import Array, Ragged, Strings, find, find_all, rank_within
from ngm_core.execution.paths import local_copy, staged_folder

_DATA, _CONTENTS = "arrays.bin", "arrays.json"  # the second has each array's type, shape and offset
_ALIGNMENT = 64  # bytes


class SegmentWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.contents: dict[str, tuple[str, tuple[int, ...], int]] = {}

    def save(self, **values: Array | Ragged | Strings) -> None:
        for name, value in values.items():
            if isinstance(value, Ragged):
                self.save(**{f"{name}.{number}": array for number, array in enumerate([value.offsets, *value.columns])})
            elif isinstance(value, Strings):
                self.save(**{name: Ragged(value.offsets, (value.data,))})
            else:
                self._begin(name, value.shape, value.dtype)
                self._file.write(np.ascontiguousarray(value).ravel().view(np.uint8).data)

    def save_lookup(self, name: str, keys: Array, values: Array) -> None:
        order = keys.argsort(kind="stable")
        self.save(**{f"{name}_keys": keys[order], f"{name}_values": values[order].astype(np.int32)})

    def matrix(self, name: str, shape: tuple[int, ...], dtype: Any) -> Array:
        """An array on disk, to be filled piece by piece."""
        start, size = self._begin(name, shape, dtype), math.prod(shape) * np.dtype(dtype).itemsize
        if not size:
            return np.empty(shape, dtype)
        self._file.truncate(start + size)
        if hasattr(os, "posix_fallocate"):  # so that a full disk is an error now, and not a SIGBUS later
            os.posix_fallocate(self._file.fileno(), start, size)
        return np.memmap(self._file, dtype, "r+", start, shape)

    def _begin(self, name: str, shape: tuple[int, ...], dtype: Any) -> int:
        end = self._file.seek(0, os.SEEK_END)
        start = end + self._file.write(bytes(_ALIGNMENT - end % _ALIGNMENT))
        self.contents[name] = np.dtype(dtype).str, shape, start
        return start


@contextmanager
def new_segment(folder: Path) -> Iterator[SegmentWriter]:
    with staged_folder(folder) as local, (local / _DATA).open("w+b") as file:
        yield (writer := SegmentWriter(file))
        (local / _CONTENTS).write_text(json.dumps(writer.contents))


class Segment:
    """Maps its file at once, so that removing the folder cannot break an open reader. That holds one descriptor."""

    def __init__(self, folder: Path) -> None:
        local = local_copy(folder)
        with (local / _DATA).open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._arrays = {
            name: np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
            for name, (dtype, shape, start) in json.loads((local / _CONTENTS).read_bytes()).items()
        }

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
        if not late.any():
            return self.base[rows]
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
        return by_row(self.base.gather(rows, limit), self.delta.gather(rows, limit))


@dataclass(frozen=True)
class Lookup:
    """From hashed keys to any number of values. Each segment has its sorted keys, and a value for each."""

    parts: tuple[tuple[Array, Array], ...]

    def gather(self, keys: Array) -> tuple[Array, ...]:
        """Each value's position in `keys`, and the value."""
        found = []
        for ordered, values in self.parts:
            owner, entries = find_all(ordered, keys)
            found.append((owner, values[entries]))
        return by_row(*found)


Column = Array | Appended
Lists = Ragged | Merged
Keep = Callable[..., Array]  # from the columns that `gather` gives to a mask of the entries


def by_row(*gathered: tuple[Array, ...]) -> tuple[Array, ...]:
    """Joins what several lists gave for the same rows. Each row's entries stay in that order."""
    if len(gathered) == 1:
        return gathered[0]
    columns = [np.concatenate(pieces) for pieces in zip(*gathered, strict=True)]
    order = columns[0].argsort(kind="stable")
    return tuple(column[order] for column in columns)


def gather_kept(lists: Lists, rows: Array, limit: int | Array, keep: Keep, share: float) -> tuple[Array, ...]:
    """`lists.gather`, as if the lists held only the entries that are kept, which are about `share` of them."""
    if isinstance(lists, Merged):
        sides = [lists.base, lists.delta] if lists.delta.lengths(rows).any() else [lists.base]
        return by_row(*(gather_kept(side, rows, limit, keep, share) for side in sides))
    limits, lengths = np.full(len(rows), limit), lists.lengths(rows)
    depth = (limits * ((2 - share) / share)).astype(int) + 16  # with the more to spare, the fewer are kept
    while True:
        columns = lists.gather(rows, depth)
        kept = keep(*columns).nonzero()[0]
        owner = columns[0][kept]
        short = (np.bincount(owner, minlength=len(rows)) < limits) & (depth < lengths)
        if not short.any():
            kept = kept[rank_within(owner) < limits[owner]]
            return tuple(column[kept] for column in columns)
        depth = np.where(short, lengths, depth)
