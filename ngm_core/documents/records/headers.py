"""Which of a table's rows are its header, and what they call each column."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ngm_core.documents.records import clues
from ngm_core.documents.records.clues import SAMPLE_ROWS
from ngm_core.documents.records.forms import is_form
from ngm_core.documents.records.grid import GridRow, Rows, gap_above, used_columns
from ngm_core.documents.tables import column_headers

HEADER_WITHIN = 30  # rows
_MOST_HEADER_ROWS = 4
_FULL_SHARE = 0.7  # of the cells of a usual row
_MOST_WORDS_OVER_A_LIST = 5


class Header(NamedTuple):
    """Rows before `start` stand above the table. Where `end` is `start`, it has no header."""

    start: int
    end: int
    is_in_doubt: bool = False


def find_header(rows: Rows, text_column: str | None) -> Header:
    top = _first_full_row(rows)
    named = _row_naming_text(rows, top, text_column)
    if named is not None:
        return Header(named, named + 1)
    if is_form(rows) and len(rows[top].own_cells) <= max(len(row.own_cells) for row in rows[: top + 1][:2]):
        first = next(at for at, row in enumerate(rows) if not row.is_lone)
        return Header(first, first)
    if top and _is_short_header(rows, top - 1):
        top -= 1
    row, below = rows[top], rows[top + 1 : top + 1 + SAMPLE_ROWS]
    if not _is_header(row, below):
        return Header(top, top, _may_be_a_scale(row, below))
    start, end = top, top + 1
    while end - start < _MOST_HEADER_ROWS and end + 1 < len(rows) and _is_subheader(rows, end):
        end += 1
    while end - start < _MOST_HEADER_ROWS and start > 0 and _heads_groups(rows, start - 1):
        start -= 1
    return Header(start, end)


def column_names(header: Rows) -> dict[int, str]:
    """By column. "Autumn" over "Refunds" gives "Autumn Refunds"."""
    columns = used_columns(header)
    levels = []
    for level, row in enumerate(header):
        texts = {at: " ".join(cell.text.split()) for at, cell in row.cells.items()}
        if level:  # a row of units has a dash for a column without one
            texts = {at: text for at, text in texts.items() if text.strip("-–—")}
        if level + 1 < len(header) and len(row.own_cells) == len(row.cells):
            texts = _spread_right(texts, header[:level], header[level + 1 :])
        levels.append([texts.get(at, "") for at in columns])
    return dict(zip(columns, column_headers(levels), strict=True))


def _spread_right(texts: dict[int, str], above: Rows, below: Rows) -> dict[int, str]:
    """A header that is not merged also stands for the empty cells to its right, while they have subheaders."""
    subheaded = set(used_columns(below))
    starts = {at for row in above for at, cell in row.cells.items() if not cell.is_from_left} | set(texts)
    spans = []
    for first in filter(subheaded.__contains__, texts):
        span = [first]
        while span[-1] + 1 in subheaded and span[-1] + 1 not in starts:
            span.append(span[-1] + 1)
        spans.append(span)
    subheaders = [[below[-1].cells[at].text for at in span if at in below[-1].cells] for span in spans]
    if len(spans) > 1 and len(subheaders[-2]) > 1 and subheaders[-1][: len(subheaders[-2])] == subheaders[-2]:
        spans[-1] = spans[-1][: len(spans[-2])]  # what follows the last group, such as a total, is not part of it
    return texts | {at: texts[span[0]] for span in spans for at in span}


def _first_full_row(rows: Rows) -> int:
    """The first that is about as full as the rest. A header's corner may be empty."""
    sample = rows[:HEADER_WITHIN]
    counts = Counter(len(row.cells) for row in sample if not row.is_lone)
    if not counts:
        return 1 if len(rows) > 2 and gap_above(rows, 1) > gap_above(rows, 2) and _is_wordy(rows[0]) else 0
    usual = max(counts, key=lambda count: (counts[count], count))
    left = min(row.first_column for row in sample if not row.is_lone)
    for at, row in enumerate(sample):
        has_corner = row.first_column == left + 1
        if row.is_lone and not (has_corner and usual == 2 == len(row.cells) + 1):
            continue
        is_preamble = row.own_cells[0].text.endswith(":") and len(row.cells) < usual
        if len(row.cells) + has_corner >= _FULL_SHARE * usual and not is_preamble:
            return at
    return 0


def _is_short_header(rows: Rows, at: int) -> bool:
    """Whether a row that is less full than the next is the header all the same, with some columns unnamed."""
    row, below = rows[at], rows[at + 1 : at + 1 + SAMPLE_ROWS]
    if row.is_lone or row.own_cells[0].text.endswith(":") or clues.holds_data(row, below):
        return False
    if not _is_header(below[0], below[1:]):
        return clues.stands_out(row, below)
    is_next_marked = below[0].is_stressed or clues.stands_out(below[0], below[1:])
    return clues.has_column_names(row) and not is_next_marked and not clues.names_a_column(below[0], below[1:])


def _row_naming_text(rows: Rows, top: int, text_column: str | None) -> int | None:
    """A cell below the header may just happen to say "text", so a later row needs more in its favour."""
    name = text_column or "text"
    for at, row in enumerate(rows[:HEADER_WITHIN]):
        if not clues.has_column(row, name) or (at < top and clues.has_column(rows[top], name)):
            continue
        if text_column:
            return at
        recurs = clues.repeats_value(row, rows[at + 1 : HEADER_WITHIN])
        if at <= top:
            return None if recurs and _is_data(row) else at
        is_wider = max(row.width, len(row.cells)) > max(rows[top].width, len(rows[top].cells))
        is_marked = clues.has_column(row, "id") or clues.has_column(row, "title") or is_wider
        if at <= top + _MOST_HEADER_ROWS and is_marked and not recurs and not _is_data(row):
            return at
    return None


def _is_data(row: GridRow) -> bool:
    return clues.holds_data(row, []) and not clues.has_column_names(row)


def _is_wordy(row: GridRow) -> bool:
    return len(row.text.split()) > 1


def _is_header(row: GridRow, below: Rows) -> bool:
    """Most tables have one, so it takes a reason to say no."""
    if row.is_lone and not row.width and len(row.text.split()) > min(len(below) + 1, _MOST_WORDS_OVER_A_LIST):
        return False
    if not below or (clues.is_stressed_above(row, below)) or clues.has_column_names(row):
        return True
    if clues.stands_out(row, below):
        return True
    if clues.holds_data(row, below):
        steps = clues.steps_of(row)
        is_even = len(steps) > 1 and len(set(steps)) == 1 and steps[0] != 0
        is_scale = is_even and not any(len(set(clues.steps_of(other))) == 1 for other in below)
        has_corner = row.first_column > max(other.first_column for other in below)
        is_named = len(row.cells) > 2 and clues.is_column_name(row.own_cells[0].text)
        return is_scale or has_corner or is_named
    if any(clues.is_column_name(cell.text) for cell in row.own_cells):
        return True
    return not clues.continues_codes(row, below) and not clues.repeats_value(row, below)


def _may_be_a_scale(row: GridRow, below: Rows) -> bool:
    """As in "Parcel, 5, 10, 25", above rows whose numbers do not rise like that."""

    def rises(each: GridRow) -> bool:
        steps = clues.steps_of(each)
        return len(steps) > 1 and len(steps) == len(each.cells) - 2 and min(steps) > 0

    return rises(row) and len(below) > 1 and not any(map(rises, below))


def _is_subheader(rows: Rows, at: int) -> bool:
    above, row, below = rows[at - 1], rows[at], rows[at + 1 : at + 1 + SAMPLE_ROWS]
    if gap_above(rows, at) or (row.is_lone and row.first_column <= above.first_column) or clues.holds_data(row, below):
        return False
    is_indented = row.first_column > above.first_column or row.cells[row.first_column].is_from_above
    is_stressed = clues.is_stressed_above(row, below)
    if any(_is_spanned(above, column) for column, cell in row.cells.items() if not cell.is_from_left):
        is_merged = len(above.own_cells) < len(above.cells)
        return is_indented or is_stressed or clues.stands_out(row, below) or (is_merged and not above.is_stressed)
    return (is_stressed or is_indented) and clues.stands_out(row, below)


def _is_spanned(row: GridRow, at: int) -> bool:
    """Whether the header to the left of a column may reach over it."""
    if at not in row.cells:
        return at > row.first_column
    return at - 1 in row.cells and row.cells[at - 1].text == row.cells[at].text


def _heads_groups(rows: Rows, at: int) -> bool:
    """Whether a row just above the header names groups of its columns, and is not a title."""
    row, header = rows[at], rows[at + 1]
    if gap_above(rows, at + 1) or clues.holds_data(row, rows[at + 1 : at + SAMPLE_ROWS]):
        return False
    if any(cell.text.endswith(":") for cell in row.own_cells) or row.last_column > header.last_column:
        return False
    if row.is_lone:
        return len(row.cells) > 1 and row.first_column > min(each.first_column for each in rows[at + 1 : at + 3])
    starts = [column for column, cell in row.cells.items() if not cell.is_from_left]
    return starts[0] > header.first_column or any(after - before > 1 for before, after in pairwise(starts))
