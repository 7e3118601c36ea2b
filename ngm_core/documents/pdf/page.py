"""What stands where on a page, whether it comes from a text layer or from OCR.

Lengths are in points, from the top left corner of the page when it is turned so that its text is upright.
Limits on lengths throughout this folder are in ems, that is, in multiples of the type's size.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

ASCENT = 0.72  # of capitals, above the baseline
DESCENT = 0.2
WIDE_GAP = 0.65  # wider than the space between words, even in monospace


@dataclass(slots=True)
class Span:
    """Words in one style on one baseline, with no wide gap. Characters go from left to right, even in Arabic."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: int = 0  # in which the file draws it
    is_bold: bool = False
    is_monospace: bool = False
    follows_space: bool = False
    is_entry: bool = False  # it holds what was filled into a form

    @property
    def middle(self) -> float:
        return self.baseline - self.size * ASCENT / 2


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


class Rule(NamedTuple):
    """A horizontal line at y = `at` from x = `start` to `end`, or a vertical line likewise."""

    at: float
    start: float
    end: float


class Bookmark(NamedTuple):
    title: str
    depth: int  # from 0
    y: float  # where on the page it leads


@dataclass
class Page:
    number: int
    width: float
    height: float
    spans: list[Span] = field(default_factory=list)
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)
    asides: list[Span] = field(default_factory=list)  # outside the flow of the text: turned labels, and notes
    bookmarks: list[Bookmark] = field(default_factory=list)


def usual_size(spans: Iterable[Span]) -> float:
    """That of the most characters."""
    counts: Counter[float] = Counter()
    for span in spans:
        counts[span.size] += len(span.text)
    return max(counts, key=counts.__getitem__, default=10.0)


def even_out_sizes(spans: list[Span]) -> None:
    """OCR only estimates sizes, and its errors would make headings of ordinary lines."""
    sizes = sorted(span.size for span in spans for _ in range(1 + len(span.text) // 8))
    usual = sizes[len(sizes) // 2] if sizes else 0.0
    for span in spans:
        doubt = 1.22 if len(span.text) > 4 else 1.5
        if span.size < doubt * usual and (span.size > 0.85 * usual or len(span.text) < 20):
            span.size = usual
