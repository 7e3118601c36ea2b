"""Which lines of a table make one row, where cells wrap and no grid says so."""

from itertools import pairwise

from ngm_core.documents.pdf.lines import Line
from ngm_core.documents.pdf.page import Rule
from ngm_core.documents.pdf.table import Extent, Row
from ngm_core.documents.tables import is_figure

_OVERLAPPING = 0.9  # lines this close are in different cells of one row
_WIDEST_LEADING = 1.55
_PADDING = 0.12  # the least by which rows are further apart than the lines of a cell


def logical_rows(levels: list[Row], columns: list[Extent], rules: list[Rule]) -> list[Row]:
    """`levels` are the table's lines from the top down, each cut into cells. `rules` run across the table."""
    firsts = [_first(level) for level in levels]
    pitches = [(below.baseline - above.baseline) / below.size for above, below in pairwise(firsts)]
    is_ruled = [any(a.baseline < rule.at < b.baseline for rule in rules) for a, b in pairwise(firsts)]
    leading = min((pitch for pitch in pitches if pitch >= _OVERLAPPING), default=_WIDEST_LEADING)
    is_tight = [pitch < min(leading + _PADDING, _WIDEST_LEADING) for pitch in pitches]
    # The space under a header says nothing about the other rows.
    parted = sum(ruled or not tight for ruled, tight in zip(is_ruled, is_tight, strict=True))
    are_rows_parted = parted >= max(2, len(pitches) / 6)

    rows = [levels[0]]
    for level, pitch, ruled, tight in zip(levels[1:], pitches, is_ruled, is_tight, strict=True):
        if ruled or not tight or _has_spans(level) or _has_spans(rows[-1]) or _clashes(rows[-1], level):
            goes_on = False
        else:
            is_header = len(rows) == 1 and _is_bold(rows[0]) and _is_bold(level)
            is_unlabelled = not (level[0] and rows[-1][0]) and not _is_under_ditto(rows[-1], level)
            goes_on = pitch < _OVERLAPPING or is_header or (are_rows_parted and is_unlabelled)
            goes_on = goes_on or _wraps(rows[-1], level, columns, are_rows_parted)
        if goes_on:
            rows[-1] = [cell + more for cell, more in zip(rows[-1], level, strict=True)]
        elif rows[-1][0] and _is_label_start(rows[-1], level, columns) and tight and not ruled:
            rows[-1] = [rows[-1][0] + level[0], *level[1:]]
        else:
            rows.append(level)
    return rows


def _first(level: Row) -> Line:
    return next(line for cell in level for line in cell)


def _is_bold(row: Row) -> bool:
    return all(line.is_bold for cell in row for line in cell)


def _has_spans(row: Row) -> bool:
    return any(cell and cell is following for cell, following in pairwise(row))


def _clashes(row: Row, level: Row) -> bool:
    """A figure does not wrap."""
    return any(
        cell and more and is_figure(more[0].text) and len(cell) == 1 and is_figure(cell[0].text)
        for cell, more in zip(row, level, strict=True)
    ) or (_is_bold(row) and any(is_figure(line.text) for cell in level for line in cell))


def _is_under_ditto(row: Row, level: Row) -> bool:
    """A row of names, whose first cell is blank because it is the same as above."""
    cells = [(cell[-1].text, more[0].text) for cell, more in zip(row, level, strict=True) if cell and more]
    return (
        len(cells) > 1
        and any(" " not in above for above, _ in cells)
        and not any(text[0].islower() for _, text in cells)
    )


def _is_full(line: Line, following: Line, column: Extent) -> bool:
    return line.width + following.first_word_width > 0.9 * (column[1] - column[0]) - line.size


def _wraps(row: Row, level: Row, columns: list[Extent], are_rows_parted: bool) -> bool:
    """Whether each cell of the level reads as the rest of the cell above it."""
    cells = [(cell, more, column) for cell, more, column in zip(row, level, columns, strict=True) if more]
    if are_rows_parted:  # a short cell may stand at the bottom of its row
        cells = [each for each in cells if each[0]]
    if not cells or not all(cell and _is_full(cell[-1], more[0], column) for cell, more, column in cells):
        return False
    is_partial = len(cells) < max(sum(map(bool, row)), sum(map(bool, level)))
    is_lower = all(more[0].text[:1].islower() or more[0].text[:1] == "(" for _, more, _ in cells)
    are_phrases = all(" " in cell[-1].text or cell[-1].text[-1:] in "-," for cell, _, _ in cells)
    if are_rows_parted:
        return are_phrases and (is_partial or is_lower)
    if level[0]:
        return is_lower and are_phrases and (is_partial or not row[0][0].text[:1].islower())
    return is_partial and (are_phrases if is_lower else all(cell[-1].text.count(" ") > 1 for cell, _, _ in cells))


def _is_label_start(row: Row, level: Row, columns: list[Extent]) -> bool:
    """In accounts, the figures stand beside the last line of a long label."""
    if any(row[1:]) or not level[0] or not any(level[1:]):
        return False
    return level[0][0].text[:1].islower() and _is_full(row[0][-1], level[0][0], columns[0])
