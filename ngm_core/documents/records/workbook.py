"""What the reader of each spreadsheet format gives."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from ngm_core.documents.blocks import subscript, superscript
from ngm_core.documents.number_formats import comparable, formatted
from ngm_core.documents.records.grid import GridCell, tidied

MOST_COPIED_CELLS = 5_000_000  # that merging or repeating may add to a workbook's own


class Area(NamedTuple):
    """Rows count from 1 and columns from 0. Both ends are inside it."""

    top: int
    left: int
    bottom: int
    right: int


class TextStyle(NamedTuple):
    is_bold: bool = False
    is_struck: bool = False
    is_raised: bool = False
    is_lowered: bool = False


@dataclass
class Sheet:
    name: str
    is_hidden: bool = False
    cells: dict[int, dict[int, GridCell]] = field(default_factory=dict)  # by row, then by column
    merged: list[Area] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)  # not those that a filter or a closed outline hides
    hidden_columns: set[int] = field(default_factory=set)
    text_boxes: list[str] = field(default_factory=list)
    unsaved_formulas: int = 0  # those whose results the file does not hold

    def put(self, row: int, column: int, cell: GridCell | None) -> None:
        if cell is not None:
            self.cells.setdefault(row, {})[column] = cell

    def fill_merged(self) -> int:
        """Copies each merged cell to the rows and columns in use that it covers. Gives the number of copies."""
        rows, columns = sorted(self.cells), sorted({at for cells in self.cells.values() for at in cells})
        copies = 0
        for top, left, bottom, right in self.merged:
            cell = self.cells.get(top, {}).get(left)
            if cell is None:
                continue
            covered = columns[bisect_left(columns, left) : bisect_right(columns, right)]
            for row in rows[bisect_left(rows, top) : bisect_right(rows, bottom)]:
                copies += len(covered)
                check_copies(copies)
                for at in covered:
                    self.cells[row][at] = cell._replace(is_from_left=at > left, is_from_above=row > top)
        return copies


def check_copies(count: int) -> None:
    if count > MOST_COPIED_CELLS:
        raise ValueError(f"its merged or repeated cells cover over {MOST_COPIED_CELLS:,} places")


def text_cell(runs: Iterable[tuple[str, TextStyle]]) -> GridCell | None:
    """Without what is struck out."""
    text, is_bold, was_struck = "", True, False
    for style, alike in groupby(runs, key=lambda run: run[1]):
        piece = "".join(each for each, _ in alike)
        if style.is_struck:
            was_struck = True
            continue
        if style.is_raised:
            piece = superscript(piece)
        elif style.is_lowered:
            piece = subscript(text, piece)
        text += piece.lstrip(" ") if was_struck and text.endswith(" ") else piece
        is_bold, was_struck = is_bold and (style.is_bold or not piece.strip()), False
    text = tidied(text)
    return GridCell(text, text, is_bold) if text else None


@lru_cache(maxsize=10_000)  # dates and prices recur, and formatting is half of the time that a sheet takes
def number_cell(value: float, code: str, style: TextStyle, from_1904: bool) -> GridCell | None:
    text = "" if style.is_struck else formatted(value, code, from_1904)
    return GridCell(text, comparable(value, code, from_1904), style.is_bold) if text else None


def truth_cell(value: bool, style: TextStyle) -> GridCell | None:
    return None if style.is_struck else GridCell(str(value).upper(), value, style.is_bold)
