"""The lines of one column as paragraphs, list items and code."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ngm_core.documents.blocks import Kind
from ngm_core.documents.pdf.bidi import is_leftward
from ngm_core.documents.pdf.lines import MARKER, SENTENCE_END, Line
from ngm_core.documents.pdf.page import usual_size

HEADING_SIZE = 1.14  # the least, times the body's size
_PARAGRAPH_GAP = 0.2  # beyond the usual leading
_WIDEST_LEADING = 2.6
_INDENT = 0.7
_SAME_SIZE = 0.06
_CODE_SIGNS = re.compile(r"[={}<>_]|\w\(|;$|^[#$] ")
_NEVER_LAST = {"a", "an", "the", "of", "to", "than", "and", "or", "by", "at", "for", "from", "with", "is", "are"}
_FOOTNOTE = re.compile(r"\[\d+\] ")


class Body(NamedTuple):
    """How a file sets its ordinary text."""

    size: float
    leading: float  # in ems
    is_bold: bool
    is_monospace: bool


class Measure(NamedTuple):
    """The edges of a column."""

    left: float
    right: float


@dataclass
class Paragraph:
    kind: Kind
    lines: list[Line]
    page: int
    measure: Measure
    level: int = 0  # of a heading
    title: str = ""  # of a bookmark that no line shows
    runs_on: bool = False
    is_aside: bool = False  # outside the flow of the text

    @property
    def text(self) -> str:
        return self.title or " ".join(line.text for line in self.lines)


def body_of(lines: list[Line]) -> Body:
    spans = [span for line in lines for span in line.spans]
    total = sum(len(span.text) for span in spans)
    size = usual_size(spans)
    pitches = Counter(
        round((below.baseline - above.baseline) / size, 1)
        for above, below in pairwise(lines)
        if above.size == below.size == size and below.text[:1].islower()
    )
    return Body(
        size=size,
        leading=next((pitch for pitch, _ in pitches.most_common() if 0.9 < pitch < _WIDEST_LEADING), 1.4),
        is_bold=sum(len(span.text) for span in spans if span.is_bold) > 0.7 * total,
        is_monospace=sum(len(span.text) for span in spans if span.is_monospace) > 0.9 * total,
    )


def are_code(lines: list[Line], body: Body) -> list[bool]:
    """In a typewritten file, the type says nothing."""
    if body.is_monospace and sum(bool(_CODE_SIGNS.search(line.text)) for line in lines) < 0.3 * len(lines):
        return [False] * len(lines)
    return [line.is_monospace for line in lines]


def measure_of(lines: list[Line], narrowest: float) -> Measure:
    """A few lines may overrun the column."""
    rights = sorted(line.right for line in lines)
    left = min(line.left for line in lines)
    return Measure(left, max(rights[len(rights) * 19 // 20], left + narrowest))


def opened(line: Line, is_code: bool, page: int, measure: Measure) -> Paragraph:
    marker = MARKER.match(line.text)
    # "1.5 litres" opens no clause.
    is_item = marker and not (marker[0].strip()[-1].isdigit() and not line.text[marker.end() :][:1].isupper())
    return Paragraph("code" if is_code else "item" if is_item else "paragraph", [line], page, measure)


def goes_on(paragraph: Paragraph, following: Paragraph, body: Body) -> bool:
    """Whether the one line of `following`, which is the next in the column, belongs to the paragraph."""
    above, line = paragraph.lines[-1], following.lines[0]
    pitch = (line.baseline - above.baseline) / max(line.size, above.size)
    if paragraph.kind == following.kind == "code":
        return pitch < 3 * body.leading
    if pitch > _WIDEST_LEADING or not is_same_size(above, line) or above.is_entry or line.is_entry:
        return pitch < body.leading + _PARAGRAPH_GAP and line.text[:1].islower() and is_full(paragraph, line)
    is_close = pitch < max(body.leading, 1.15) + _PARAGRAPH_GAP
    has_ended, full = bool(SENTENCE_END.search(above.text)), is_full(paragraph, line)
    if "code" in (paragraph.kind, following.kind):  # a line of prose may be all code
        is_level = abs(line.left - above.left) < _INDENT * line.size or paragraph.kind == "item"
        return is_close and full and is_level and not (has_ended and following.kind == "code")
    if following.kind == "item":
        return is_close and _is_false_marker(paragraph, line, full and not has_ended)
    if _FOOTNOTE.match(line.text) and (has_ended or not full or _FOOTNOTE.match(paragraph.lines[0].text)):
        return False
    if above.is_bold != line.is_bold and not (full and is_close and line.text[:1].islower()):
        return full and is_close and not has_ended and line.is_bold and bool(SENTENCE_END.search(line.text))
    if line.text[:1].islower() and not has_ended and (full or " " in above.text):
        return is_close or (full and abs(line.left - above.left) < 4 * line.size)
    if not is_close or _is_indented(paragraph, line, has_ended):
        return False
    if above.text.endswith("-") and above.text[-2:-1].isalnum():
        return True
    if above.text.count(" ") > 4 and above.text.rpartition(" ")[2] in _NEVER_LAST:
        return True
    if line.size > HEADING_SIZE * body.size:  # headings are broken by hand
        return not has_ended
    return full or (not has_ended and above.width > 0.75 * (paragraph.measure.right - above.left))


def is_same_size(line: Line, other: Line) -> bool:
    """Code is often set a little smaller than the text around it."""
    sizes = [{span.size for span in each.spans if len(span.text) > 1} | {each.size} for each in (line, other)]
    return any(abs(a - b) <= _SAME_SIZE * a for a in sizes[0] for b in sizes[1])


def is_full(paragraph: Paragraph, following: Line) -> bool:
    """Whether its last line had no room for the next word."""
    last, measure = paragraph.lines[-1], paragraph.measure
    room = last.left - measure.left if is_leftward(last.text) else measure.right - last.right
    return room < 1.2 * following.first_word_width + last.size


def _is_false_marker(paragraph: Paragraph, line: Line, is_mid_sentence: bool) -> bool:
    """A sentence can wrap just before "12." or a dash."""
    marker = MARKER.match(line.text)
    if not is_mid_sentence or not marker or len(line.pieces) > 1 or (marker["bullet"] or "-") not in "-–—":
        return False
    if paragraph.kind == "item":
        return (
            len(paragraph.lines) > 1
            and abs(line.left - paragraph.lines[-1].left) < 1 < line.left - paragraph.lines[0].left
        )
    return not paragraph.lines[-1].is_bold and line.left < paragraph.lines[-1].left + 1


def _is_indented(paragraph: Paragraph, line: Line, has_ended: bool) -> bool:
    """Whether the line's left edge shows that it begins a paragraph."""
    above = paragraph.lines[-1]
    shift = (line.left - above.left) / line.size
    is_centred = abs(line.left + line.right - above.left - above.right) < line.size
    if abs(shift) < _INDENT or is_centred or is_leftward(line.text):
        return False
    if len(paragraph.lines) > 1:
        return has_ended or shift < 0
    return has_ended and shift > 0 and paragraph.kind != "item"
