"""A base segment's arrays and a delta's, read as one. A delta continues its base's row numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array, Ragged, Strings, find, find_all, rank_within


@dataclass(frozen=True)
class Keys:
    """Numbers for hashed keys: positions in each segment's sorted keys, one segment after another."""

    parts: tuple[Array, ...]

    def __len__(self) -> int:
        return sum(map(len, self.parts))

    def __getitem__(self, numbers: Array) -> Array:
        return joined_column(self.parts)[numbers]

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

    def __len__(self) -> int:
        return len(self.base) + len(self.delta)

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
Texts = Strings | AppendedStrings
Keep = Callable[..., Array]  # from the columns that `gather` gives to a mask of the entries


def joined_column(parts: Sequence[Array]) -> Column:
    return Appended(*parts) if len(parts) > 1 else parts[0]


def whole(column: Column) -> Array:
    """All of it, as one array."""
    return np.concatenate([column.base, column.delta]) if isinstance(column, Appended) else column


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
