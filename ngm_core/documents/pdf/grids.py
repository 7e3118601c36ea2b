"""Tables whose cells are drawn with lines."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

import numpy as np

from ngm_core.documents.pdf.lines import Line, lines_of
from ngm_core.documents.pdf.page import Box, Page, Rule, Span
from ngm_core.documents.pdf.table import Row, Table
from ngm_core.documents.pdf.table_rows import logical_rows
from ngm_core.documents.tables import is_figure

Walls = set[tuple[int, int]]  # (edge, cell) for each side of a cell that is drawn
_MEETING = 3.0  # points
_SAME_EDGE = 4.5  # points: double lines, and the space between the cells of a web page
_MOST_CELLS = 20_000
_MOST_GRIDS = 200
_FEWEST_FILLED = 0.15  # of the cells; a chart's grid has fewer
_MOST_LINES_IN_FRAME = 25  # a cell with more, in a grid of a few cells, is a column of the page
_CELL_GAP = 1.5


def take_ruled_tables(page: Page, lines: list[Line]) -> tuple[list[Table], list[Line]]:
    """The tables, and the lines that are left."""
    if len(page.horizontals) < 2 or not page.verticals:
        return [], lines
    tables, spans = [], [span for line in lines for span in line.spans]
    for horizontals, verticals in _grids(page.horizontals, page.verticals)[:_MOST_GRIDS]:
        xs, ys = _edges(verticals, horizontals), _edges(horizontals, verticals)
        if len(xs) < 3 or len(ys) < 2 or len(xs) * len(ys) > _MOST_CELLS:
            continue
        box = Box(xs[0], ys[0], xs[-1], ys[-1])
        inside = [span for span in (*spans, *page.asides) if _holds(box, span)]
        sides = _walls(verticals, xs, ys)
        sides |= _gaps_at_edges(inside, xs, ys, sides)
        rows = _rows(inside, xs, ys, _owners(xs, ys, _walls(horizontals, ys, xs), sides))
        if _is_table(rows):
            filled = [at for at in range(len(xs) - 1) if _is_column(rows, at)]
            rows = [part for row in rows if any(row) for part in _unstacked([row[at] for at in filled], xs, filled)]
            tables.append(Table(box, [(xs[at], xs[at + 1]) for at in filled], rows, page.number))
            spans = [span for span in spans if not _holds(box, span)]
            page.asides = [span for span in page.asides if not _holds(box, span)]
    return tables, lines_of(spans) if tables else lines


def _grids(horizontals: list[Rule], verticals: list[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """Sets of lines that meet, the smallest first, since a frame can hold a table."""
    (y, left, right), (x, top, bottom) = np.array(horizontals).T[:, :, None], np.array(verticals).T
    meets = (left - _MEETING < x) & (x < right + _MEETING) & (top - _MEETING < y) & (y < bottom + _MEETING)
    grids, is_left = [], meets.any(axis=1)
    while is_left.any():
        across, down = np.zeros(len(horizontals), bool), np.zeros(len(verticals), bool)
        added = np.arange(len(horizontals)) == is_left.argmax()
        while added.any():
            across |= added
            met = meets[added].any(axis=0) & ~down
            down |= met
            added = meets[:, met].any(axis=1) & ~across
        is_left &= ~across
        grids.append(
            ([horizontals[at] for at in np.flatnonzero(across)], [verticals[at] for at in np.flatnonzero(down)])
        )
    return sorted(grids, key=lambda grid: max(rule.end - rule.start for rule in grid[1]))


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table may have no lines around it, so the ends of the crossing lines count too."""
    places = [rule.at for rule in rules] + [min(rule.start for rule in crossing), max(rule.end for rule in crossing)]
    edges: list[float] = []
    for place in sorted(places):
        if not edges or place - edges[-1] > _SAME_EDGE:
            edges.append(place)
    return edges


def _walls(rules: list[Rule], edges: list[float], crossing_edges: list[float]) -> Walls:
    middles = [(start + end) / 2 for start, end in pairwise(crossing_edges)]
    return {
        (bisect_right(edges, rule.at) - 1, cell)
        for rule in rules
        for cell in range(bisect_left(middles, rule.start), bisect_right(middles, rule.end))
    }


def _gaps_at_edges(spans: list[Span], xs: list[float], ys: list[float], drawn: Walls) -> Walls:
    """Some styles leave the lines out of every other row. Its text still keeps to the columns. A gap that has a drawn
    line in it needs no other, so the rest of it belongs to a merged cell."""
    gaps: Walls = set()
    for line in lines_of(spans):
        row = bisect_right(ys, line.spans[0].middle) - 1
        for before, after in pairwise(line.pieces):
            between = {(edge, row) for edge in range(bisect_left(xs, before.right), bisect_right(xs, after.left))}
            gaps |= between if between.isdisjoint(drawn) else set()
    for span in spans:
        crossed = range(bisect_right(xs, span.left + 1), bisect_left(xs, span.right - 1))
        gaps.difference_update((edge, bisect_right(ys, span.middle) - 1) for edge in crossed)
    return gaps


def _owners(xs: list[float], ys: list[float], tops: Walls, sides: Walls) -> list[list[int]]:
    """A number for each place of the grid, which the places of a merged cell share."""
    owners: list[list[int]] = []
    for row in range(len(ys) - 1):
        owners.append([])
        starts = [at for at in range(len(xs) - 1) if at == 0 or (at, row) in sides]
        for start, end in pairwise([*starts, len(xs) - 1]):
            is_open = row > 0 and not any((row, at) in tops for at in range(start, end))
            is_merged = is_open and owners[row - 1].count(owners[row - 1][start]) == end - start
            owners[row] += [owners[row - 1][start] if is_merged else row * len(xs) + start] * (end - start)
    return owners


def _holds(box: Box, span: Span) -> bool:
    return box.top < span.middle < box.bottom and box.left < _anchor(span) < box.right


def _anchor(span: Span) -> float:
    """Near its start, since a spreadsheet's text may overflow its cell."""
    return min(span.left + span.size, (span.left + span.right) / 2)


def _rows(spans: list[Span], xs: list[float], ys: list[float], owners: list[list[int]]) -> list[Row]:
    held: dict[int, list[Span]] = {owner: [] for row in owners for owner in row}
    for span in spans:
        held[owners[bisect_right(ys, span.middle) - 1][bisect_right(xs, _anchor(span)) - 1]].append(span)
    cells = {owner: lines_of(each) for owner, each in held.items()}
    return [[cells[owner] for owner in row] for row in owners]


def _is_column(rows: list[Row], at: int) -> bool:
    """Not a strip between two lines, where nothing begins."""
    return any(row[at] and (at == 0 or row[at] is not row[at - 1]) for row in rows)


def _is_table(rows: list[Row]) -> bool:
    cells = list({id(cell): cell for row in rows for cell in row}.values())
    filled = [cell for cell in cells if cell]
    if not any(len({id(cell) for cell in row if cell}) > 1 for row in rows):
        return False
    if len(filled) < _FEWEST_FILLED * len(cells) and not all(rows[0]):
        return False
    if len(filled) <= 4 and len(rows[0]) <= 3 and max(map(len, filled)) > _MOST_LINES_IN_FRAME:
        return False
    # Where only some columns have a line between them, the gaps in the text are the better guide.
    lines = [line for cell in filled for line in cell]
    parted = sum(any(b.left - a.right > _CELL_GAP * a.size for a, b in pairwise(line.pieces)) for line in lines)
    return parted <= 0.25 * len(lines)


def _unstacked(row: Row, xs: list[float], filled: list[int]) -> list[Row]:
    """A statement often has lines between its columns but none between its rows."""
    counts = sorted(map(len, {id(cell): cell for cell in row}.values()))
    if len(counts) < len(row) or counts[-2] < 2:
        return [row]
    has_figures = any(len(cell) > 1 and all(is_figure(line.text) for line in cell) for cell in row)
    is_even = counts[0] == counts[-1] > 2 and not any(line.text[:1].islower() for cell in row for line in cell)
    if not has_figures and not is_even:
        return [row]
    levels: list[Row] = []
    baseline = -np.inf
    for line, at in sorted(
        ((line, at) for at, cell in enumerate(row) for line in cell), key=lambda each: each[0].baseline
    ):
        if line.baseline - baseline > 0.4 * line.size:
            levels.append([[] for _ in row])
            baseline = line.baseline
        levels[-1][at].append(line)
    return logical_rows(levels, [(xs[at], xs[at + 1]) for at in filled], [])
