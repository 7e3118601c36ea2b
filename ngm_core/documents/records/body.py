"""The rows below a header: data, the names of groups, and notes at the foot."""

from collections import Counter
from collections.abc import Iterator

import regex

from ngm_core.documents.records.grid import GridRow, Rows, gap_above

_NOTE = regex.compile(r"[*†#(]|(?:source|note)s?\b|\S+:\s|(?:\S+\s+){5}", regex.IGNORECASE)
_TOTAL = regex.compile(r"(?:grand |overall )?totals?\b", regex.IGNORECASE)


def start_of_notes(body: Rows) -> int:
    """Lone cells at the foot of a table are notes if they stand apart, are merged, or read like notes."""
    start = len(body)
    while start > 0 and body[start - 1].is_lone:
        start -= 1
    if start == 0:
        return len(body)
    for at in range(start, len(body)):
        if gap_above(body, at) > gap_above(body, start - 1) or len(body[at].cells) > 1 or _NOTE.match(body[at].text):
            return at
    return len(body)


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
    has_stressed_labels = all(body[at].cells[body[at].first_column].is_stressed for at in full)
    is_regular = len(lone) > 1 and lone[0] == 0 and all(not body[at + 1].is_lone for at in lone)
    is_regular = is_regular and len(full) >= 2 * len(lone) and not body[0].width

    def is_set_off(at: int) -> bool:
        row = body[at]
        is_spaced = gap_above(body, at) > gap_above(body, at + 1) or (at == 0 and is_spaced_later)
        is_outdented = body[at + 1].first_column > row.first_column
        is_stressed = row.is_stressed and not has_stressed_labels
        return is_stressed or len(row.cells) > 1 or is_spaced or is_outdented or row.text.endswith(":")

    is_spaced_later = len(lone) > 1 and gap_above(body, lone[1]) > gap_above(body, lone[1] + 1)
    names: set[int] = set()
    for at in reversed(lone):
        is_too_deep = {at + 1, at + 2, at + 3} <= names
        if (is_regular or is_set_off(at)) and not is_too_deep and not body[at].text.endswith("."):
            names.add(at)
    return names
