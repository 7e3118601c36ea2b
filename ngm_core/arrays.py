"""Array tools for work on shortlists. Search reads a snapshot through these, so its cost follows the rows asked for."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
_SECOND_BITS = 32


def offsets_of(lengths: Array) -> Array:
    """[n] lengths to [n + 1] offsets."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def expand(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """Lay ranges end to end. Returns each element's range, and the element."""
    owner = np.arange(len(starts)).repeat(lengths)
    return owner, np.arange(len(owner)) + (starts + lengths - lengths.cumsum()).repeat(lengths)


def run_starts(ordered: Array) -> Array:
    """Mask of the elements that differ from the one before."""
    first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=first[1:])
    return first


def distinct(values: Array) -> Array:
    """`np.unique`, less the overhead that dominates on short arrays."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def rank_within(groups: Array) -> Array:
    """0, 1, 2, ... within each run of a sorted array."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


def find(ordered: Array, values: Array) -> Array:
    """The position of each value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(values.shape, -1)
    position = ordered.searchsorted(values)
    return np.where(ordered.take(position, mode="clip") == values, position, -1)


def find_all(ordered: Array, values: Array) -> tuple[Array, Array]:
    """Every position of each value in a sorted array: the value's own position, and that one."""
    starts = ordered.searchsorted(values)
    return expand(starts, ordered.searchsorted(values, "right") - starts)


def best(scores: Array, count: int) -> Array:
    """Positions of the `count` highest scores, best first. Ties go to the earlier position."""
    if len(scores) <= 2 * count:
        return (-scores).argsort(kind="stable")[:count]
    kept = (scores >= np.partition(scores, -count)[-count]).nonzero()[0]
    return kept[(-scores[kept]).argsort(kind="stable")[:count]]


def group_max(groups: Array, values: Array, size: int) -> Array:
    """The largest value in each group, floored at 0."""
    result = np.zeros(size, values.dtype)
    np.maximum.at(result, groups, values)
    return result


def count_pairs(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    """How often each (row, column) occurs, as a matrix of that shape."""
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)


def over_max(scores: Array) -> Array:
    """Scale each row to a maximum of 1. An all-zero row stays zero."""
    return scores / np.maximum(scores.max(axis=-1, keepdims=True, initial=0), 1e-9)


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)), 1e-9)


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(initial=-np.inf))
    return weights / weights.sum()


@dataclass(frozen=True)
class Ragged:
    """A list of entries for each row, in compressed sparse row form. An entry has one value in each column."""

    offsets: Array
    columns: tuple[Array, ...]

    @classmethod
    def from_sorted(cls, rows: Array, size: int, *columns: Array) -> Self:
        return cls(offsets_of(np.bincount(rows, minlength=size)), columns)

    def lengths(self, rows: Array) -> Array:
        """A row past the end is empty."""
        return self.offsets.take(rows + 1, mode="clip") - self.offsets.take(rows, mode="clip")

    def gather(self, rows: Array, limit: int | Array | None = None) -> tuple[Array, ...]:
        """The first `limit` entries of each row: each entry's position in `rows`, then its columns."""
        starts = self.offsets.take(rows, mode="clip")
        lengths = self.offsets.take(rows + 1, mode="clip") - starts
        owner, entries = expand(starts, lengths if limit is None else np.minimum(lengths, limit))
        return owner, *(column.take(entries) for column in self.columns)


@dataclass(frozen=True)
class Strings:
    """Texts as one UTF-8 buffer."""

    offsets: Array
    data: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> bytes:
        return self.data[self.offsets[row] : self.offsets[row + 1]].tobytes()

    def take(self, rows: Array) -> list[str]:
        data = self.data.data
        bounds = zip(self.offsets[rows].tolist(), self.offsets[rows + 1].tolist(), strict=True)
        return [str(data[start:end], "utf-8") for start, end in bounds]


class Sieve:
    """Rules out most values that are not among some keys, far more cheaply than a binary search for each."""

    def __init__(self, keys: Array, bits: int) -> None:
        self._mask, self._maybe = (1 << bits) - 1, np.zeros(1 << bits, bool)
        self._maybe[keys & self._mask] = True

    def passing(self, values: Array) -> Array:
        """The positions of those that may be keys."""
        return self._maybe.take(values & self._mask).nonzero()[0]


def hits(ordered: Array, values: Array) -> tuple[Array, Array]:
    """Which of many non-negative `values` are in a short sorted array, and where in it."""
    which = Sieve(ordered, 13).passing(values)
    position = find(ordered, values[which])
    return which[position >= 0], position[position >= 0]


def pack_pairs(first: Array, second: Array) -> Array:
    """Each pair as one integer, so that pairs can be sorted and compared. Both must lie in [0, 2**31)."""
    return first.astype(np.int64, copy=False) << _SECOND_BITS | second


def unpack_pairs(packed: Array) -> tuple[Array, Array]:
    return packed >> _SECOND_BITS, packed & ((1 << _SECOND_BITS) - 1)


def distinct_pairs(first: Array, second: Array) -> tuple[Array, Array]:
    """Each pair once, ordered by its first and then by its second."""
    return unpack_pairs(distinct(pack_pairs(first, second)))


def union(*arrays: Array) -> Array:
    """Sorted."""
    return distinct(np.concatenate(arrays))
