"""The order in which a page is read: its columns, each from the top down."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from ngm_core.documents.pdf.bidi import is_leftward
from ngm_core.documents.pdf.lines import SENTENCE_END, Line, lines_of
from ngm_core.documents.pdf.page import Span
from ngm_core.documents.pdf.table import Table

_NARROWEST_GUTTER = 0.7
_NARROWEST_COLUMN = 8.0
_CELL_GAP = 2.0  # justified prose has no gap as wide
_BAND_GAP = 0.9  # white space across the whole page
_FULL = 0.7  # of a column's width
_MOST_GUTTERS = 12
_MOST_DEPTH = 10
_MOST_LINES = 2_000


class Column(NamedTuple):
    lines: list[Line]
    tables: list[Table]


def columns_of(lines: list[Line], tables: list[Table], depth: int = 0) -> Iterator[Column]:
    split = _find_split(lines, tables) if depth < _MOST_DEPTH and len(lines) <= _MOST_LINES else None
    if not split:
        if lines or tables:
            yield Column(lines, tables)
        return
    x, start, end = split
    top = lines[start - 1].baseline if start else float("-inf")
    bottom = lines[end].baseline if end < len(lines) else float("inf")
    above, beside, below = [], [], []
    for table in tables:
        is_across = table.box.left < x < table.box.right
        if table.box.top < top or (is_across and table.box.top < lines[start].top):
            above.append(table)
        elif is_across or table.box.top > bottom:
            below.append(table)
        else:
            beside.append(table)
    left, right = _sides(lines[start:end], x)
    sides = [
        Column(left, [table for table in beside if table.box.left < x]),
        Column(right, [table for table in beside if table.box.left >= x]),
    ]
    if is_leftward(" ".join(line.text for line in right[:5])):
        sides.reverse()
    for part in (Column(lines[:start], above), *sides, Column(lines[end:], below)):
        yield from columns_of(part.lines, part.tables, depth + 1)


def _find_split(lines: list[Line], tables: list[Table]) -> tuple[float, int, int] | None:
    """A gutter, and the lines that it runs down."""
    for x in _gutters(lines):
        for start, end in _clear_runs(lines, tables, x):
            bands = [at for at in range(start + 1, end) if _is_after_gap(lines[at - 1], lines[at])]
            for first, last in pairwise([start, *_drawn_in_turn(lines, start, end, bands), end]):
                if last - first > 1 and _are_drawn_as_columns(*_sides(lines[first:last], x)):
                    return x, first, last
            first, last = _trimmed(lines, [start, *bands, end], x)
            if last - first > 1 and _read_as_columns(*_sides(lines[first:last], x)):
                return x, first, last
    return None


def _is_after_gap(above: Line, line: Line) -> bool:
    return line.top - above.bottom > _BAND_GAP * line.size


def _gutters(lines: list[Line]) -> list[float]:
    """Just left of where lines begin, from left to right."""
    if len(lines) < 2:
        return []
    size = lines[len(lines) // 2].size
    earliest = min(line.left for line in lines) + _NARROWEST_COLUMN * size
    latest = max(line.right for line in lines) - size * _NARROWEST_COLUMN / 2
    starts = sorted(piece.left for line in lines for piece in line.pieces if earliest < piece.left < latest)
    counts: Counter[float] = Counter()
    edge = float("-inf")
    for start in starts:
        edge = start if start - edge > size / 2 else edge
        counts[edge - size * _NARROWEST_GUTTER / 2] += 1
    return sorted(x for x, count in counts.most_common(_MOST_GUTTERS) if count > 1 or len(counts) == 1)


def _clear_runs(lines: list[Line], tables: list[Table], x: float) -> Iterator[tuple[int, int]]:
    across = [table.box.top for table in tables if table.box.left < x < table.box.right]
    start = 0
    for at, line in enumerate(lines):
        if at > start and any(lines[at - 1].baseline < top < line.baseline for top in across):
            yield start, at
            start = at
        if line.left < x < line.right and any(piece.left < x < piece.right for piece in line.pieces):
            if at - start > 1:
                yield start, at
            start = at + 1
    if len(lines) - start > 1:
        yield start, len(lines)


def _drawn_in_turn(lines: list[Line], start: int, end: int, bands: list[int]) -> list[int]:
    """The gaps such that all above is drawn before anything below. A gap within columns is not one."""
    orders = [[span.order for span in line.spans] for line in lines[start:end]]
    latest = list(accumulate(map(max, orders), max))
    earliest = list(accumulate(map(min, reversed(orders)), min))[::-1]
    return [at for at in bands if latest[at - start - 1] < earliest[at - start]]


def _trimmed(lines: list[Line], edges: list[int], x: float) -> tuple[int, int]:
    """Without the tables above and below columns, or the heading of what follows them."""

    def is_tabular(start: int, end: int) -> bool:
        return sum(_has_cells(line) for side in _sides(lines[start:end], x) for line in side) > (end - start) / 2

    while len(edges) > 2 and is_tabular(edges[0], edges[1]):
        edges = edges[1:]
    while len(edges) > 2 and is_tabular(edges[-2], edges[-1]):
        edges = edges[:-1]
    if len(edges) > 2 and edges[-1] - edges[-2] == 1 and lines[edges[-2]].right < x:
        edges = edges[:-1]
    return edges[0], edges[-1]


def _sides(lines: list[Line], x: float) -> tuple[list[Line], list[Line]]:
    left: list[Span] = []
    right: list[Span] = []
    for span in (span for line in lines for span in line.spans):
        (left if span.left < x else right).append(span)
    return lines_of(left), lines_of(right)


def _are_drawn_as_columns(left: list[Line], right: list[Line]) -> bool:
    """Most programs draw a table row by row, and columns one after the other."""
    if not left or not right or right[0].top > left[-1].bottom or left[0].top > right[-1].bottom:
        return False
    first, second = sorted(sorted(span.order for line in side for span in line.spans) for side in (left, right))
    if first[len(first) * 19 // 20] > second[len(second) // 20]:
        return False
    if _is_prose(left) or _is_prose(right):
        shorter, longer = sorted((left, right), key=len)
        return len(longer) > 2 and (
            _width(shorter) > _NARROWEST_COLUMN * shorter[0].size or _level_share(shorter, longer) < 0.7
        )
    if min(len(left), len(right)) < 4:
        return False
    is_list = min(len(left), len(right)) > 20 and min(_width(left), _width(right)) > _NARROWEST_COLUMN * left[0].size
    return max(_level_share(left, right), _level_share(right, left)) < 0.7 or (
        is_list and not any(map(_has_cells, left + right))
    )


def _read_as_columns(left: list[Line], right: list[Line]) -> bool:
    """For a scan, and for a page that is drawn line by line across its columns."""
    if not right or not (_is_prose(left) or _are_sentences(left)):
        return False
    nearest = _first_column(right)
    if _are_sentences(left):
        return _are_sentences(nearest)
    if not _is_prose(nearest):
        return _is_short_column(nearest, left)
    # In a table, each row begins a paragraph in both cells at once.
    starts = [_paragraph_starts(side) for side in (left, nearest)]
    together = sum(any(abs(a - b) < left[0].size / 2 for b in starts[1]) for a in starts[0])
    return together < 2 or together < 0.8 * max(map(len, starts)) or len(left) > 6 * (together + 1)


def _are_sentences(lines: list[Line]) -> bool:
    """One on each line, so that there is no header."""
    return len(lines) > 2 and all(
        _is_wordy(line) and line.text.endswith(".") and line.text[0].isupper() for line in lines
    )


def _is_short_column(lines: list[Line], prose: list[Line]) -> bool:
    """Whether they are a few lines of text beside one paragraph, which in a table too would be read after it."""
    starts = [y for y in _paragraph_starts(prose) if y < lines[-1].bottom]
    worded = sum(_is_wordy(line) and not _has_cells(line) for line in lines)
    return len(prose) > len(lines) + 1 and not starts and worded > len(lines) / 2 and _is_prose(prose[: len(lines) + 2])


def _is_wordy(line: Line) -> bool:
    return line.text.count(" ") > 1 or line.text[:1] >= "\u0e00"  # from Thai on, scripts may have no spaces


def _first_column(lines: list[Line]) -> list[Line]:
    """Of lines that may run across further columns."""
    for x in _gutters(lines):
        if not any(piece.left < x < piece.right for line in lines for piece in line.pieces):
            return _sides(lines, x)[0]
    return lines


def _is_prose(lines: list[Line]) -> bool:
    """Whether lines fill their column, and sentences run from one to the next."""
    if len(lines) < 2 or (width := _width(lines)) < _NARROWEST_COLUMN * lines[len(lines) // 2].size:
        return False
    flowing = 0
    for line, following in pairwise(lines):
        is_next = following.baseline - line.baseline < 2.5 * line.size
        if _is_wordy(line) and is_next and line.width > _FULL * width and not _has_cells(line):
            opening = following.text[:1]
            is_shouted = line.text.isupper() and line.text.count(" ") > 3 and not SENTENCE_END.search(line.text)
            flowing += opening.isalpha() and (is_shouted or not opening.isupper())
    return flowing >= 0.3 * (len(lines) - 1)


def _paragraph_starts(lines: list[Line]) -> list[float]:
    return [
        line.baseline
        for above, line in pairwise(lines)
        if line.text[:1].isupper()
        and (SENTENCE_END.search(above.text) or above.is_bold or line.top - above.bottom > 0.6 * line.size)
    ]


def _has_cells(line: Line) -> bool:
    return any(after.left - before.right > _CELL_GAP * line.size for before, after in pairwise(line.pieces))


def _width(lines: list[Line]) -> float:
    return max(line.right for line in lines) - min(line.left for line in lines)


def _level_share(lines: list[Line], others: list[Line]) -> float:
    """Of the lines, how many stand level with one of the others."""
    levels = {round(line.baseline) + step for line in others for step in (-1, 0, 1)}
    return sum(round(line.baseline) in levels for line in lines) / len(lines)
