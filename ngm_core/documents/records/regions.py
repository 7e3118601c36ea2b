"""Where one table of a sheet ends and another begins, below it or beside it."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ngm_core.documents.records import clues
from ngm_core.documents.records.clues import SAMPLE_ROWS
from ngm_core.documents.records.forms import has_marked_labels, is_form
from ngm_core.documents.records.grid import GridRow, Rows, gap_above, used_columns

_MOST_NESTING = 3  # tables beside tables that stand below others, and so on


class Region(NamedTuple):
    above: Rows  # known to be no part of the table
    rows: Rows  # the table, perhaps with more of its title, and its notes


def find_regions(rows: Rows, text_column: str, depth: int = 0) -> Iterator[Region]:
    for region in _stacked(rows, text_column):
        sides = _side_by_side(region.rows, text_column) if depth < _MOST_NESTING else []
        if len(sides) < 2:
            yield region
            continue
        above = region.above
        for side in sides:
            for inner in find_regions(side, text_column, depth + 1):
                yield Region([*above, *inner.above], inner.rows)
                above = []


def _stacked(rows: Rows, text_column: str) -> Iterator[Region]:
    full = [at for at, row in enumerate(rows) if not row.is_lone]
    top = start = 0  # in `rows`: of what stands above the table, and of the rest of the region
    first = 0  # in `full`
    for number in range(1, len(full)):
        previous, at = full[number - 1], full[number]
        is_apart = _is_apart(rows, previous, at)
        if not is_apart and at == previous + 1 and not _may_interrupt(rows[previous], rows[at]):
            continue
        table = [rows[each] for each in [full[first], *full[max(first + 1, number - SAMPLE_ROWS) : number]]]
        if _begins_table(rows[at], _rows_below(rows, at), table, is_apart, text_column):
            cut = _start_of_title(rows, previous, at)
            if number - first > 1:
                yield Region(rows[top:start], rows[start:cut])
                top = cut
            start, first = cut, number
    yield Region(rows[top:start], rows[start:])


def _is_apart(rows: Rows, previous: int, at: int) -> bool:
    """Whether a gap or a title lies between two rows. In a file that is double-spaced, a gap means nothing."""
    if at == previous + 1:
        gap = gap_above(rows, at)
        return gap > 0 and not gap_above(rows, previous) == gap == gap_above(rows, at + 1)
    has_gap = rows[at].position - rows[previous].position > at - previous
    return has_gap or rows[at].is_stressed or rows[at - 1].is_stressed or len(rows[at - 1].cells) > 1


def _may_interrupt(previous: GridRow, row: GridRow) -> bool:
    """Whether a header may follow data with no space between them."""
    if row.is_stressed:
        return not previous.is_stressed
    if any(map(clues.is_figure, row.cells.values())):
        return False
    return any(map(clues.is_figure, previous.cells.values())) and clues.has_column_names(row)


def _rows_below(rows: Rows, at: int) -> Rows:
    """A sample of those up to the next empty row, other than one just below."""
    end = min(at + 2, len(rows))
    while end < min(at + 1 + SAMPLE_ROWS, len(rows)) and not gap_above(rows, end):
        end += 1
    return [row for row in rows[at + 1 : end] if not row.is_lone]


def _begins_table(row: GridRow, below: Rows, table: Rows, is_apart: bool, text_column: str) -> bool:
    """`table` is the first and the last few rows of the one above."""
    header, *body = table
    if not below:
        return False
    if not is_apart:
        is_marked = not clues.holds_data(row, below) and not clues.repeats_value(row, body)
        return is_marked and bool(body) and clues.stands_out(row, below) and clues.stands_out(row, body)
    if row.text == header.text:
        return True
    if clues.has_column(header, text_column) and row.width == header.width and not row.is_stressed:
        return clues.has_column_names(row) and clues.names_a_column(row, body)
    if is_form(table) and is_form([row, *below]):
        return False
    if _has_other_shape(row, below, table):
        return True
    if clues.holds_data(row, below):
        return _is_scale(row, below, header) or _begins_form(row, below, table)
    if clues.is_stressed_above(row, below):
        return True
    if clues.repeats_value(row, [*body, *below]):
        return False
    return _is_plain_header(row, below, table)


def _is_scale(row: GridRow, below: Rows, header: GridRow) -> bool:
    """A bold header of numbers such as 10, 20, 50. A total is bold too, so they must rise evenly, or the table above
    must have such a header."""
    steps = clues.steps_of(row)
    if not clues.is_stressed_above(row, below) or len(steps) < 2 or min(steps) <= 0:
        return False
    return len(set(steps)) == 1 or clues.holds_data(header, below)


def _begins_form(row: GridRow, below: Rows, table: Rows) -> bool:
    is_unlike = len(row.own_cells) != len(table[-1].own_cells) or (
        has_marked_labels(row.own_cells) and not has_marked_labels(table[-1].own_cells)
    )
    return is_unlike and is_form([row, *below]) and not is_form(table)


def _is_plain_header(row: GridRow, below: Rows, table: Rows) -> bool:
    """For a row of words after a gap, which is not bold."""
    header, *body = table
    if clues.has_column_names(row) and clues.names_a_column(row, [*body, *below]):
        return True
    if is_form(table) and len(row.own_cells) == 2:
        return False
    if {cell.text for cell in row.own_cells} & {cell.text for cell in header.own_cells}:
        return True
    if all(clues.stands_out(each, body) for each in [row, *below]):  # words have taken the place of figures
        return True
    is_far = row.position - table[-1].position > 2
    is_named = clues.names_a_column(row, [*body, *below])
    if clues.stands_out(row, below):
        is_cased_alike = all(cell.text[0].islower() <= header.text[0].islower() for cell in row.own_cells)
        return is_named or not body or is_cased_alike
    if not body or header.is_stressed:
        return False
    return (is_far and not row.width) or (is_named and (is_far or not row.width))


def _has_other_shape(row: GridRow, below: Rows, table: Rows) -> bool:
    columns, before = set(used_columns([row, *below])), set(used_columns(table))
    if set(row.cells) - before and set(below[0].cells) - before and len(columns - before) + len(table) > 2:
        return True
    always_filled = set.intersection(*(set(each.cells) for each in table))
    is_narrower = len(table) > 1 and bool(always_filled - columns)
    return is_narrower and not clues.holds_data(row, below) and not clues.repeats_value(row, table)


def _start_of_title(rows: Rows, previous: int, at: int) -> int:
    """Of the lone cells between two tables, the last run is the lower one's title, unless it hangs on the upper."""
    gaps = [each for each in range(previous + 1, at) if gap_above(rows, each)]
    if gaps:
        is_note = gap_above(rows, at) and rows[at - 1].text.endswith(".")
        return at if is_note else gaps[-1]
    return at if gap_above(rows, at) else max(previous + 1, at - 1)


def _side_by_side(rows: Rows, text_column: str) -> list[Rows]:
    columns = used_columns([row for row in rows if not row.is_lone])
    starts = [after for before, after in pairwise(columns) if after - before > 1]
    if not starts:
        return [rows]
    strips = _cut(rows, starts)
    cuts, left = [], strips[0]
    for start, right in zip(starts, strips[1:], strict=True):
        if _are_apart(left, right, text_column):
            cuts.append(start)
            left = right
        elif len(used_columns(left[:SAMPLE_ROWS])) < 2:
            left = right
    return [side for side in _cut(rows, cuts) if side]


def _cut(rows: Rows, starts: list[int]) -> list[Rows]:
    """A new strip begins at each of the columns `starts`."""
    strips: list[list[GridRow]] = [[] for _ in range(len(starts) + 1)]
    for row in rows:
        pieces: dict[int, GridRow] = {}
        for at, cell in row.cells.items():
            strip = bisect_right(starts, at)
            if strip not in pieces:
                pieces[strip] = row._replace(cells={at: cell._replace(is_from_left=False)})
                strips[strip].append(pieces[strip])
            else:
                pieces[strip].cells[at] = cell
    return list(strips)


def _are_apart(left: Rows, right: Rows, text_column: str) -> bool:
    """An empty column may also be a spacer. What follows one is then more values for the same rows."""
    left_full, right_full = ([row for row in side if not row.is_lone] for side in (left, right))
    if len(left) < 2 or len(right) < 2:
        return False
    if len(left_full) < 2 or len(right_full) < 2:
        shorter, longer = sorted([left[-1].position, right[-1].position])
        is_list_longer = longer == (left if len(left_full) < 2 else right)[-1].position
        return bool(left_full or right_full) and is_list_longer and longer - shorter > 1 and len(right_full) < 2
    left_rows, right_rows = {row.position for row in left}, {row.position for row in right_full}
    if right_rows - left_rows - {right_full[0].position}:
        return True
    if any(clues.has_column(side[0], text_column) for side in (left_full, right_full)):
        return False
    keys = [row.cells[row.first_column] for row in right_full[1:]]
    are_names = not any(map(clues.is_figure, keys)) or (len(keys) > 1 and all(map(clues.is_year, keys)))
    has_own_keys = are_names and len({key.text for key in keys}) == len(keys)
    rows_short = sum(row.position > right[-1].position for row in left_full)
    if has_own_keys and len({row.first_column for row in right_full[1:]}) == 1:
        return bool(rows_short) or not right[0].width  # an empty column in a CSV file is seldom meant as a border
    is_unbroken = right_full[-1].position - right_full[0].position < len(right_full)
    has_same_header = left_full[0].text == right_full[0].text
    return has_same_header or (is_unbroken and rows_short > 1)
