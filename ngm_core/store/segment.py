"""A segment is a folder with one memory-mapped file of arrays. `schema.py` says which."""

import json
import math
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ngm_core.arrays import Array, Ragged, Strings
from ngm_core.execution.paths import local_copy, staged_folder

_DATA, _CONTENTS = "arrays.bin", "arrays.json"  # the second has each array's type, shape and offset
_ALIGNMENT = 64  # bytes


class SegmentWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.contents: dict[str, tuple[str, tuple[int, ...], int]] = {}
        self.saved: set[str] = set()  # the names given; a list or a lookup is several arrays under one

    def save(self, **values: Array | Ragged | Strings) -> None:
        for name, value in values.items():
            self.saved.add(name)
            if isinstance(value, np.ndarray):
                self._write(name, value)
                continue
            columns = value.columns if isinstance(value, Ragged) else (value.data,)
            for number, array in enumerate([value.offsets, *columns]):
                self._write(f"{name}.{number}", array)

    def save_lookup(self, name: str, keys: Array, values: Array) -> None:
        order = keys.argsort(kind="stable")
        self.saved.add(name)
        self._write(f"{name}_keys", keys[order])
        self._write(f"{name}_values", values[order].astype(np.int32))

    def matrix(self, name: str, shape: tuple[int, ...], dtype: Any) -> Array:
        """An array on disk, to be filled piece by piece."""
        self.saved.add(name)
        start, size = self._begin(name, shape, dtype), math.prod(shape) * np.dtype(dtype).itemsize
        if not size:
            return np.empty(shape, dtype)
        self._file.truncate(start + size)
        if hasattr(os, "posix_fallocate"):  # so that a full disk is an error now, and not a SIGBUS later
            os.posix_fallocate(self._file.fileno(), start, size)
        return np.memmap(self._file, dtype, "r+", start, shape)

    def _write(self, name: str, array: Array) -> None:
        self._begin(name, array.shape, array.dtype)
        self._file.write(np.ascontiguousarray(array).ravel().view(np.uint8).data)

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

    def lookup(self, name: str) -> tuple[Array, Array]:
        """Sorted keys, and a value for each."""
        return self[f"{name}_keys"], self[f"{name}_values"]

    def strings(self, name: str) -> Strings:
        return Strings(self[f"{name}.0"], self[f"{name}.1"])
