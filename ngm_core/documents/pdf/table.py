"""A table that was found on a page, and its continuation on the next."""

from dataclasses import dataclass, field, replace
from itertools import takewhile

from ngm_core.documents.blocks import Block
from ngm_core.documents.pdf.bidi import is_leftward
from ngm_core.documents.pdf.hyphens import Spelling
from ngm_core.documents.pdf.lines import Line
from ngm_core.documents.pdf.navigation import LEADER
from ngm_core.documents.pdf.page import Box
from ngm_core.documents.tables import Cell, is_figure, table_blocks

Extent = tuple[float, float]  # of a column, from left to right
Row = list[list[Line]]  # the lines of each cell; a merged cell is the same list in each of its places
_SAME_WIDTH = 0.25  # of the table's width


@dataclass
class Table:
    box: Box
    columns: list[Extent]
    rows: list[Row]
    page: int
    later_pages: dict[int, int] = field(default_factory=dict)  # by the row with which each begins
    header_rows: int | None = None
    caption: str = ""

    def take(self, rest: Table) -> bool:
        """Adds the rows of a table that opens the next page or column, if it is more of this one."""
        rows = self._fitted(rest)
        if not rows:
            return False
        pairs = zip(self.rows, rows, strict=False)
        repeated = len(list(takewhile(lambda pair: _texts(pair[0]) == _texts(pair[1]), pairs)))
        if not repeated and self._is_other_header(rows[0]):
            return False
        if repeated and not self.later_pages and repeated < len(self.rows):
            self.header_rows = repeated
        rows = rows[repeated:]
        if rows and _is_rest_of_row(rows[0]):
            for cell, more in {
                id(cell): (cell, more) for cell, more in zip(self.rows[-1], rows.pop(0), strict=True)
            }.values():
                cell += more
        self.later_pages[len(self.rows)] = rest.page
        self.rows += rows
        return True

    def blocks(self, spelling: Spelling) -> list[Block]:
        grid, pages, page, seen = [], [], self.page, set()
        is_mirrored = is_leftward(" ".join(_texts(self.rows[0])))
        for at, row in enumerate(self.rows):
            cells, page = [], self.later_pages.get(at, page)
            for lines in row[::-1] if is_mirrored else row:
                text = LEADER.sub(" ", spelling.joined(line.text for line in lines)).strip()
                cells.append(Cell(text, is_stressed=_is_bold([lines]), is_repeat=id(lines) in seen))
                seen.add(id(lines))
            if any(cell.text for cell in cells):
                grid.append(cells)
                pages.append(page)
        is_form = any(line.is_entry for cell in self.rows[0] for line in cell)
        blocks = table_blocks(grid, 0 if is_form else self.header_rows, self.caption, self.page)
        # The last blocks are the rows of the body, one each.
        for at in range(1, min(len(blocks), len(pages)) + 1):
            if blocks[-at].kind == "row":
                blocks[-at] = replace(blocks[-at], page=pages[-at])
        return blocks

    def _fitted(self, rest: Table) -> list[Row]:
        """Its rows in this table's columns. A column that is empty on a page cannot be seen there."""
        if len(rest.columns) == len(self.columns):
            step, own_step = (each.columns[-1][0] - each.columns[0][0] for each in (rest, self))
            is_alike = abs(step - own_step) < _SAME_WIDTH * (self.box.right - self.box.left)
            return rest.rows if is_alike or _texts(rest.rows[0]) == _texts(self.rows[0]) else []
        places = [overlapped(self.columns, *column) for column in rest.columns]
        if any(len(each) != 1 for each in places) or len({each[0] for each in places}) < len(places):
            return []
        sources = {place: at for at, (place,) in enumerate(places)}
        return [[row[sources[at]] if at in sources else [] for at in range(len(self.columns))] for row in rest.rows]

    def _is_other_header(self, row: Row) -> bool:
        if len({id(cell) for cell in row if cell}) < 2:
            return False
        if _is_bold(row) and not _is_bold(self.rows[-1]):
            return not any(map(is_figure, _texts(row)))
        under_figures = [
            text for text, above in zip(_texts(row), _texts(self.rows[-1]), strict=True) if is_figure(above)
        ]
        return bool(under_figures) and all(
            text[:1].isupper() and not any(map(str.isdigit, text)) for text in under_figures
        )


def overlapped(columns: list[Extent], left: float, right: float) -> list[int]:
    return [at for at, (start, end) in enumerate(columns) if start < right and left < end]


def _texts(row: Row) -> list[str]:
    return [" ".join(line.text for line in cell) for cell in row]


def _is_bold(row: Row) -> bool:
    return any(row) and all(line.is_bold for cell in row for line in cell)


def _is_rest_of_row(row: Row) -> bool:
    return not row[0] and all(text[0].islower() for text in _texts(row) if text)
