"""The rows below a header: data, the names of groups, and notes at the foot."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import regex

from ngm_core.documents.records.clues import SAMPLE_ROWS, is_figure, kind_of, usual_kind
from ngm_core.documents.records.grid import GridRow, Rows, gap_above

_NOTE = regex.compile(r"[*†]|(?:source|note)s?(?: \d)?:", regex.IGNORECASE)
_LEAST_SENTENCE_WORDS = 5
_MOST_GROUP_LEVELS = 3
_TOTAL = regex.compile(r"(?:grand |overall )?totals?\b", regex.IGNORECASE)


def start_of_notes(body: Rows) -> int:
    """Lone cells at the foot of a table are notes if they stand apart, are merged, or read like notes."""
    start = len(body)
    while start > 0 and body[start - 1].is_lone:
        start -= 1
    if start == 0:
        return len(body)
    sample = body[max(start - SAMPLE_ROWS, 0) : start]
    for at in range(start, len(body)):
        row = body[at]
        is_apart = gap_above(body, at) > gap_above(body, start - 1) and not any(each.is_lone for each in sample)
        if len(row.cells) > 1 or _NOTE.match(row.text) or _is_out_of_place(row, sample):
            return at
        if is_apart and not is_figure(row.own_cells[0]):
            return at
    return len(body)


def _is_out_of_place(row: GridRow, others: Rows) -> bool:
    """Whether a lone cell is a sentence in a column of short values, or words in a column of figures."""
    at, cell = row.first_column, row.own_cells[0]
    lengths = [len(other.cells[at].text.split()) for other in others if at in other.cells]
    if lengths and len(cell.text.split()) >= max(_LEAST_SENTENCE_WORDS, 2 * max(lengths)):
        return True
    return kind_of(cell) == "word" and usual_kind(others, at) in ("number", "date")


def grouped(body: Rows) -> Iterator[tuple[GridRow, str]]:
    """Each row of data, with the name of the group that it stands under."""
    names = _group_rows(body)
    if not names:
        yield from ((row, "") for row in body)
        return
    labels = Counter(row.own_cells[0].text for row in body)
    outer = inner = ""
    for at, row in enumerate(body):
        if at in names:
            if at + 1 in names:
                outer, inner = f"{outer}, {row.text}" if at - 1 in names else row.text, ""
            else:
                inner = row.text
            continue
        label = row.own_cells[0].text
        is_grand_total = _TOTAL.match(label) and labels[label] == 1
        if gap_above(body, at) and at - 1 not in names:
            outer = inner = ""
        yield row, "" if is_grand_total else ", ".join(filter(None, [outer, inner]))


def _group_rows(body: Rows) -> set[int]:
    """A lone cell may also be a row whose other cells are empty, so one that names a group must be set off."""
    full = [at for at, row in enumerate(body) if not row.is_lone]
    if not full:
        return set()
    left = min(body[at].first_column for at in full)
    lone = [at for at in range(full[-1]) if body[at].is_lone and body[at].first_column <= left]
    has_stressed_labels = all(body[at].own_cells[0].is_stressed for at in full)
    sample = [body[at] for at in full[:SAMPLE_ROWS]]
    are_all_names = _are_evenly_set_off(body, lone, full)

    names: set[int] = set()
    for at in reversed(lone):
        row = body[at]
        is_marked = len(row.cells) > 1 or (row.is_stressed and not has_stressed_labels) or row.text.endswith(":")
        is_name = is_marked or are_all_names or row.first_column < left or _is_out_of_place(row, sample)
        is_too_deep = names.issuperset(range(at + 1, at + 1 + _MOST_GROUP_LEVELS))
        if is_name and not is_too_deep and not row.text.endswith(".") and (is_marked or lone[0] == 0):
            names.add(at)
    return names


def _are_evenly_set_off(body: Rows, lone: list[int], full: list[int]) -> bool:
    """Whether the table opens with a lone cell, and the others each follow a gap or, on a sheet, several rows."""
    if len(lone) < 2 or len(lone) + len(full) < len(body) or any(is_figure(body[at].own_cells[0]) for at in lone):
        return False
    runs = [after - before - 1 for before, after in pairwise([*lone, len(body)])]
    if all(gap_above(body, at) for at in lone[1:]):
        return min(runs) > 0 and not any(gap_above(body, at) for at in full)
    return min(runs) > 1 and not body[0].width
