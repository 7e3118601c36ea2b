"""A table that was found on a page, and its continuation on the next."""

from dataclasses import dataclass, field, replace
from itertools import takewhile

from ngm_core.documents.blocks import Block
from ngm_core.documents.pdf.bidi import is_leftward
from ngm_core.documents.pdf.hyphens import Spelling
from ngm_core.documents.pdf.lines import LABELLED, Line
from ngm_core.documents.pdf.navigation import LEADER
from ngm_core.documents.pdf.page import Box
from ngm_core.documents.tables import Cell, is_figure, table_blocks

Extent = tuple[float, float]  # of a column, from left to right
Row = list[list[Line]]  # the lines of each cell; a merged cell is the same list in each of its places
_LONGEST_HEADER = 60  # characters
_SAME_PLACE = 8.0  # points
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
    lines: list[Line] = field(default_factory=list)  # that it was made from, if it has no grid

    def take(self, rest: Table) -> bool:
        """Adds the rows of a table that opens the next page or column, if it is more of this one."""
        rows = self._fitted(rest)
        if not rows:
            return False
        pairs = zip(self.rows, rows, strict=False)
        repeated = len(list(takewhile(lambda pair: _texts(pair[0]) == _texts(pair[1]), pairs)))
        if not repeated and (self._is_other_header(rows[0]) or not self._is_like(rest, rows[0])):
            return False
        if repeated and not self.later_pages and repeated < len(self.rows):
            self.header_rows = repeated
        rows = rows[repeated:]
        if rows and _is_rest_of_row(rows[0]):
            ends = {id(more): (cell, more) for cell, more in zip(self.rows[-1], rows[0], strict=True)}
            rows = rows[1:]
            for cell, more in ends.values():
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
        header_rows = self.header_rows
        if _is_no_header(self.rows[0]) or (header_rows is None and _is_list_of_terms(self.rows)):
            header_rows = 0
        if header_rows == 0:
            grid = list(map(_with_labels_apart, grid))
        blocks = table_blocks(grid, header_rows, self.caption, self.page)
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

    def _is_like(self, rest: Table, first: Row) -> bool:
        """Whether figures go on under figures, or else its columns are just where these are."""
        if any(is_figure(a) and is_figure(b) for a, b in zip(_texts(first), _texts(self.rows[-1]), strict=True)):
            return True
        if len(rest.columns) != len(self.columns):
            return not rest.header_rows
        shift = rest.columns[0][0] - self.columns[0][0]  # left and right pages have different margins
        return not rest.header_rows and all(
            min(abs(left - shift - start), abs(right - shift - end), abs(left + right - start - end) / 2) < _SAME_PLACE
            for (left, right), (start, end) in zip(rest.columns, self.columns, strict=True)
        )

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


def _is_no_header(row: Row) -> bool:
    """A sentence is none, and nor is what was filled in, or a row of labels with their values."""
    texts = [text for text in _texts(row) if text]
    if len(set(texts)) > 1 and sum(bool(LABELLED.match(text)) for text in texts) > len(texts) / 2:
        return True
    if any(line.is_entry for cell in row for line in cell):
        return True
    is_title = all(cell is row[0] for cell in row)
    is_prose = any(len(text) > _LONGEST_HEADER or (text.endswith(".") and text.count(" ") > 2) for text in _texts(row))
    return is_prose and not is_title and not _is_bold(row)


def _is_list_of_terms(rows: list[Row]) -> bool:
    """Whether it opens in lower case or in code, and neither weight nor figures set the other rows apart."""
    lines = [line for cell in rows[0] for line in cell]
    is_plain = all(line.text[:1].islower() for line in lines) or any(line.is_monospace for line in lines)
    has_figures = any(is_figure(text) for row in rows[1:5] for text in _texts(row))
    return is_plain and not has_figures and not _is_bold(rows[0])


def _with_labels_apart(cells: list[Cell]) -> list[Cell]:
    """From "From: York" and "To: Hull" in two cells, neither of which is the other's label."""
    pairs = [LABELLED.fullmatch(cell.text) for cell in cells if cell.text and not cell.is_repeat]
    return [Cell(text) for pair in pairs if pair for text in pair.groups()] if pairs and all(pairs) else cells


def _is_rest_of_row(row: Row) -> bool:
    return not row[0] and all(text[0].islower() for text in _texts(row) if text)
