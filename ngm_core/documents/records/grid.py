"""The cells of a sheet or a CSV file. Only those that show something are held."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class GridCell(NamedTuple):
    text: str  # as shown
    value: Any  # as filters compare it
    is_stressed: bool = False  # bold, or declared to be a header
    is_from_left: bool = False  # a merged cell, in a later column than its first
    is_from_above: bool = False  # a merged cell, in a later row than its first


class GridRow(NamedTuple):
    number: int  # as the user knows it: the row, or the line on which it begins
    position: int  # rises by one for each row in sight, empty or not
    cells: dict[int, GridCell]  # by column, from 0 and in order; never empty
    width: int = 0  # in a CSV file, the number of its fields

    @property
    def first_column(self) -> int:
        return next(iter(self.cells))

    @property
    def last_column(self) -> int:
        return next(reversed(self.cells))

    @property
    def own_cells(self) -> list[GridCell]:
        """With a merged cell once."""
        return [cell for cell in self.cells.values() if not cell.is_from_left]

    @property
    def is_lone(self) -> bool:
        """It holds one cell, as a title, a note or the name of a group does."""
        cells = iter(self.cells.values())
        next(cells)
        return all(cell.is_from_left for cell in cells)

    @property
    def is_stressed(self) -> bool:
        return all(cell.is_stressed for cell in self.cells.values())

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.own_cells)


Rows = Sequence[GridRow]


def tidied(text: str) -> str:
    """A space that does not break looks like any other, so a filter should find it as one."""
    return text.replace("\xa0", " ").replace("\u202f", " ").strip()


def gap_above(rows: Rows, at: int) -> int:
    """The number of empty rows just above one of `rows`."""
    return rows[at].position - rows[at - 1].position - 1 if 0 < at < len(rows) else 0


def used_columns(rows: Rows) -> list[int]:
    return sorted({at for row in rows for at in row.cells})
