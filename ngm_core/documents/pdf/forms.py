"""Puts what was filled into a form beside its label."""

from ngm_core.documents.pdf.annotations import TICKED, Entry
from ngm_core.documents.pdf.bidi import reordered
from ngm_core.documents.pdf.page import ASCENT, Box, Page, Span, usual_size

_LABEL_REACH = 2.0  # to a label above a field, or after a box to tick
_MOST_PAIRS = 2_000_000  # of entries and spans; beyond that, entries go by their names
_LONGEST_LABEL = 80  # characters


def place_entries(page: Page, entries: list[Entry]) -> None:
    size, labels = usual_size(page.spans), list(page.spans)
    is_crowded = len(entries) * (len(entries) + len(labels)) > _MOST_PAIRS
    placed = []
    for entry in entries:
        if not entry.text:
            continue
        if is_crowded:
            page.asides.append(_span(entry, _named(entry), size))
            continue
        beside = _level_with(entry.box, labels, 1.0)
        if not beside:  # a label on the left may stand a little higher or lower, but one above the field comes first
            near = _level_with(entry.box, labels, size)
            beside = near if all(span.right < entry.box.left and not span.is_entry for span in near) else []
        others = [each.box for each in entries if each is not entry]
        if entry.kind == "tick":
            placed.append(_tick(entry, beside, size))
        elif span := _value(entry, page, labels, beside, others, size):
            placed.append(span)
    page.spans += placed


def _level_with(box: Box, spans: list[Span], slack: float) -> list[Span]:
    return [span for span in spans if box.top - slack < span.middle < box.bottom + slack]


def _tick(entry: Entry, beside: list[Span], size: float) -> Span:
    box = entry.box
    label = min(beside, key=lambda span: max(span.left - box.right, box.left - span.right), default=None)
    span = _span(entry, entry.text if label or entry.text != TICKED else f"{entry.text} {entry.name}", size, label)
    if label and 0 < label.left - box.right < _LABEL_REACH * size:
        span.left, span.right = box.left, label.left
        label.follows_space = True
    return span


def _value(
    entry: Entry, page: Page, labels: list[Span], beside: list[Span], others: list[Box], size: float
) -> Span | None:
    """None if it has been added to its label, or to the page's asides."""
    box = entry.box
    before = [span for span in beside if span.right < box.left + size]
    label = max(before, key=lambda span: (round(span.right / size), -span.baseline), default=None)
    if entry.kind == "note" and not (label and label.text.endswith(":")):
        page.asides.append(_span(entry, entry.text, size))
        return None
    in_row = [other for other in others if other.top < (box.top + box.bottom) / 2 < other.bottom]
    if label and not any(label.right - size < other.left < box.left for other in in_row):
        span = _span(entry, entry.text, size, label)
        following = min((each.left for each in beside if each.left > box.left), default=page.width)
        is_in_cell = any(
            label.right < rule.at < box.left + 2 and rule.start < label.middle < rule.end for rule in page.verticals
        )
        is_in_grid = any(box.left < other.left < following for other in in_row)
        if not is_in_cell and not is_in_grid:
            is_in_sentence = following < box.right + size and not label.text.endswith(":")
            span.left = label.right
            if is_in_sentence:
                span.right = following - size / 3
            elif label.text[-1].isalpha():
                label.text += ":"
        return span

    over = [span for span in labels if span.left < box.right - 1 and span.right > box.left + 1]
    above = [span for span in over if -size < box.top - span.baseline < _LABEL_REACH * size]
    in_column = [other for other in others if abs(other.left - box.left) < size]
    is_in_grid = any(0 < abs(other.top - box.top) < box.bottom - box.top + 0.7 * size for other in in_column)
    if is_in_grid and in_row:
        return _span(entry, entry.text, size, label)
    label = max(above, key=lambda span: (span.baseline, span.left), default=None)
    if label and not label.is_entry and len(label.text) < _LONGEST_LABEL:
        label.text = reordered(f"{reordered(label.text).removesuffix(':')}: {entry.text}")
        label.is_entry = True
        return None
    return _span(entry, _named(entry), size)


def _named(entry: Entry) -> str:
    return f"{entry.name}: {entry.text}" if entry.name else entry.text


def _span(entry: Entry, text: str, size: float, label: Span | None = None) -> Span:
    box = entry.box
    first_middle = min((box.top + box.bottom) / 2, box.top + size)
    return Span(
        text=reordered(text),
        left=box.left + 1,
        right=max(min(box.right - size, box.left + len(text) * size / 2), box.left + 2),
        baseline=label.baseline if label else first_middle + size * ASCENT / 2,
        size=label.size if label else size,
        order=label.order if label else 0,
        follows_space=True,
        is_entry=True,
    )
