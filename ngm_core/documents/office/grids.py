"""From the cells that an office file stores to a table's blocks, or to prose where it only lays out the page."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ngm_core.documents.blocks import Block
from ngm_core.documents.tables import Cell, table_blocks

WIDEST_SPAN = 256
_MOST_PLACES = 2_000_000
_MOST_CHARACTERS = 50_000_000  # with a merged cell counted in each of its places
_MOST_HEADER_ROWS = 4
_MOST_ROWS_IN_A_CELL = 8
_NO_FILL = {"", "auto", "ffffff", "transparent", "bg1"}


class Box(NamedTuple):
    """A cell. One that spans several places is given in each, with `is_repeat` in all but the first."""

    blocks: Sequence[Block] = ()
    is_bold: bool = False
    fill: str = ""
    is_repeat: bool = False
    notes: Sequence[Block] = ()  # they follow the table


class Grid:
    def __init__(self, is_in_margin: bool = False) -> None:
        self._is_in_margin = is_in_margin
        self.rows: list[list[Box]] = []
        self._header_rows = 0
        self._places = 0
        self._characters = 0

    def add_row(self, is_header: bool = False) -> None:
        if is_header and self._header_rows == len(self.rows):
            self._header_rows += 1
        self.rows.append([])

    def add(self, box: Box, columns: int = 1) -> None:
        columns = min(columns, WIDEST_SPAN)
        if columns < 1:
            return
        self._places += columns
        self._characters += columns * sum(len(block.text) for block in box.blocks)
        if self._places > _MOST_PLACES or self._characters > _MOST_CHARACTERS:
            raise ValueError("it has a table that is too large")
        self.rows[-1].append(box)
        if columns > 1:
            self.rows[-1] += [box._replace(is_repeat=True)] * (columns - 1)

    def continue_above(self, columns: int = 1) -> None:
        for _ in range(min(columns, WIDEST_SPAN)):
            above = self.rows[-2] if len(self.rows) > 1 else []
            column = len(self.rows[-1])
            self.add(above[column]._replace(is_repeat=True) if column < len(above) else Box())

    def continue_left(self, columns: int = 1) -> None:
        row = self.rows[-1]
        self.add(row[-1]._replace(is_repeat=True) if row else Box(), columns)

    def is_layout(self) -> bool:
        """Whether it is a frame around prose or around other tables."""
        stored = [[box for box in row if not box.is_repeat] for row in self.rows]
        if all(len(row) < 2 for row in stored):
            return True
        filled = [row for row in stored if any(box.blocks for box in row)]
        boxes = [box for row in filled for box in row]
        if len(filled) == 1 and sum(len(box.blocks) > 1 for box in boxes) > 1:
            return True
        return any(_holds_a_section(box.blocks) for box in boxes)

    def blocks(self, caption: str = "") -> list[Block]:
        if self.is_layout():
            inside = [block for row in self.rows for box in row if not box.is_repeat for block in box.blocks]
            return [Block("paragraph", caption), *inside] if caption else inside
        unstressed = _NO_FILL | self._banding_fills()
        cells = [[_cell(box, box.fill.lower() not in unstressed) for box in row] for row in self.rows]
        # People mark a whole table as its header by mistake. Rows with no text are dropped, so they do not count.
        is_declared = self._header_rows <= _MOST_HEADER_ROWS and self._header_rows < len(cells)
        declared = sum(any(cell.text for cell in row) for row in cells[: self._header_rows]) if is_declared else 0
        # In a page's header or footer, a table mostly just places its pieces of text.
        if self._is_in_margin and not all(cell.is_stressed for cell in cells[0] if cell.text):
            return table_blocks(cells, declared, caption)
        return table_blocks(cells, declared or None, caption)

    def _banding_fills(self) -> set[str]:
        """Colours of whole rows that do not mark a header: stripes, totals, or the background of the whole table."""
        fills = [{box.fill.lower() for box in row} for row in self.rows if any(not box.is_repeat for box in row[1:])]
        runs = [fill for fill, _ in groupby(fills)]
        if len(runs) > 2 and runs[-1] == runs[0] and fills[-2] != fills[-1] and len(fills) > 3:
            runs.pop()  # totals in the header's colour
        return {colour for run in runs[1:] or runs if len(run) == 1 for colour in run}


def _holds_a_section(blocks: Sequence[Block]) -> bool:
    kinds = [block.kind for block in blocks]
    return ("heading" in kinds and len(set(kinds)) > 1) or kinds.count("row") > _MOST_ROWS_IN_A_CELL


def _cell(box: Box, is_shaded: bool) -> Cell:
    # The rows of a table inside the cell are kept apart.
    pieces = [f"({block.text})" if block.kind == "row" else block.text for block in box.blocks]
    links = tuple(link for block in box.blocks for link in block.links)
    return Cell(" ".join(pieces), box.is_bold or is_shaded, box.is_repeat, links)
