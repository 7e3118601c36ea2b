"""Spans that share a baseline, and their text."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from ngm_core.documents.pdf.bidi import reordered
from ngm_core.documents.pdf.page import ASCENT, DESCENT, Span

BULLETS = "•◦▪▫■□●○‣⁃∙·➢➤►▸✓✔❖◆\ue000-\uf8ff"  # Word's come from symbol fonts, with private codes
MARKER = re.compile(
    rf"(?:(?P<bullet>[{BULLETS}]|[-–—*](?=\s|$))|(?:\d{{1,3}}(?:\.\d+)*[.)]|\d{{1,2}}(?:\.\d{{1,2}})+"
    r"|\(?(?:[a-zA-Z]|[ivx]{2,5}|\d{1,3})\)|(?:[a-z]|[ivx]{2,5})\.)(?=\s|$))\s*"
)
SENTENCE_END = re.compile(r"[.!?:。！？：؟][\"'”’»)\]」]*(?: \[[\d, ]+\])?$")
LABELLED = re.compile(r"([^\W\d][^:]{0,40}:) (.+)")
PIECE_GAP = 0.8
_SAME_LINE = 0.4
_SPACE = 0.16
_WIDEST_STRETCH = 4.0
_DOUBLED = 0.15  # how far apart the two copies of fake bold are
_COMMENT_SIGNS = ("#", "//")
_LONE_MARK = re.compile(rf"[{BULLETS}$€£]")


class Line:
    """It may run across several columns or cells, which are then its `pieces`."""

    def __init__(self, spans: list[Span]) -> None:
        """The spans are in order from left to right."""
        self.spans = spans
        main = spans[0] if len(spans) == 1 else max(spans, key=lambda span: len(span.text))
        self.baseline, self.size = main.baseline, main.size
        self.left, self.right = spans[0].left, max(span.right for span in spans)
        self.top, self.bottom = self.baseline - ASCENT * self.size, self.baseline + DESCENT * self.size

    @cached_property
    def text(self) -> str:
        parts = [self.spans[0].text]
        for before, span in pairwise(self.spans):
            gap = (span.left - before.right) / max(span.size, before.size)
            is_spaced = (
                gap > _SPACE or (span.follows_space and gap > -0.3) or (before.is_entry and span.text[0].isalnum())
            )
            parts.append(f" {span.text}" if is_spaced else span.text)
        return reordered(" ".join("".join(parts).split()))

    @cached_property
    def pieces(self) -> list[Line]:
        """The parts between wide gaps. A bullet or a currency sign goes with what follows it."""
        groups = [[self.spans[0]]]
        for before, span in pairwise(self.spans):
            is_apart = span.left - before.right > PIECE_GAP * min(span.size, before.size)
            if is_apart and not (len(groups[-1]) == 1 and _LONE_MARK.fullmatch(before.text)):
                groups.append([])
            groups[-1].append(span)
        return [self] if len(groups) == 1 or _is_stretched(groups) else [Line(group) for group in groups]

    @cached_property
    def is_bold(self) -> bool:
        worded = [span for span in self.spans if span.is_bold or any(map(str.isalnum, span.text))]
        # Few monospace fonts have a bold.
        return any(span.is_bold for span in worded) and all(span.is_bold or span.is_monospace for span in worded)

    @cached_property
    def is_monospace(self) -> bool:
        others = sum(len(span.text) for span in self.spans if not span.is_monospace)
        return others == 0 or (self.spans[0].is_monospace and self._ends_in_comment())

    @property
    def is_entry(self) -> bool:
        return any(span.is_entry for span in self.spans)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def first_word_width(self) -> float:
        """An estimate, with the space before it. Chinese and Japanese can break after any character."""
        word = self.text.partition(" ")[0]
        if word[:1] >= "\u3000":
            return 2 * self.size
        return self.width * (len(word) + 1) / max(len(self.text), 1)

    def _ends_in_comment(self) -> bool:
        """Some manuals set the comments of their code in ordinary type."""
        code, rest = next(pair for pair in pairwise(self.spans) if not pair[1].is_monospace)
        return code.text.endswith(_COMMENT_SIGNS) or rest.text.startswith(_COMMENT_SIGNS)


def _is_stretched(groups: list[list[Span]]) -> bool:
    """Whether they are the words of a justified line, with the same gap after each."""
    if len(groups) < 3 or any(" " in span.text for group in groups for span in group):
        return False
    gaps = [(after[0].left - before[-1].right) / after[0].size for before, after in pairwise(groups)]
    lower = sum(group[0].text[:1].islower() for group in groups)
    return max(gaps) < min(1.15 * min(gaps), _WIDEST_STRETCH) and lower > len(groups) / 2


def lines_of(spans: Iterable[Span]) -> list[Line]:
    """From the top down."""
    groups: list[list[Span]] = []
    for span in sorted(spans, key=attrgetter("baseline")):
        if groups and span.baseline - groups[-1][0].baseline < _SAME_LINE * min(span.size, groups[-1][0].size):
            groups[-1].append(span)
        else:
            groups.append([span])
    return [Line(group if len(group) == 1 else _once(sorted(group, key=attrgetter("left")))) for group in groups]


def _once(spans: list[Span]) -> list[Span]:
    """Text that is drawn twice, to look bold or to cast a shadow."""
    kept = spans[:1]
    for span in spans[1:]:
        last = kept[-1]
        if span.left - last.left < _DOUBLED * span.size and (span.text in last.text or last.text in span.text):
            kept[-1] = max(last, span, key=lambda each: len(each.text))
            kept[-1].is_bold |= span.text == last.text
        else:
            kept.append(span)
    return kept
