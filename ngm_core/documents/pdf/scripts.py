"""Type that leaves its line: exponents, indices, footnote marks, drop capitals, and watermarks."""

import re
from bisect import bisect_left
from operator import attrgetter

from ngm_core.documents.blocks import subscript, superscript
from ngm_core.documents.pdf.page import ASCENT, Page, Span, usual_size

_LONGEST_SCRIPT = 24  # characters
_RAISED = 0.17, 0.65  # of the size of the text that it belongs to
_LOWERED = 0.08, 0.55
_MOST_NEIGHBOURS = 200
_LARGE = 2.2  # times the page's usual size
_MOST_LARGE = 50
_MARK = re.compile(r"\d{1,3}(?:[,–-] ?\d{1,3})*|[a-z]")
_OPENING_NUMBER = re.compile(r"\d{1,3}(?=[ .)]|$)")
_TAKES_EXPONENT = re.compile(r"(?:(?<![\d.,])10|(?<![^\W\d])(?:[kcdmµ]?m|ft|in|yd|mi|s|[xyr]))$")
_TAKES_MARK = re.compile(r"(?:[^\W\d]{4}|[.,;:!?”’\"%])$")


def settle_scripts(page: Page) -> None:
    """Brings raised and lowered spans onto the baseline of their text, and writes them so that no number changes."""
    usual = usual_size(page.spans)
    _settle_large_type(page, usual)
    spans = sorted(page.spans, key=attrgetter("baseline"))
    baselines = [span.baseline for span in spans]
    scripts: list[tuple[Span, Span]] = []
    for span in spans:
        if len(span.text) <= _LONGEST_SCRIPT and not span.is_entry:
            start, end = (bisect_left(baselines, span.baseline + shift * span.size) for shift in (-0.9, 1.1))
            if host := _host(span, spans[start : min(end, start + _MOST_NEIGHBOURS)]):
                scripts.append((span, host))
    if not scripts:
        return

    notes = {span.text for span, host in scripts if host.left > span.left}
    small_print = [span for span in spans if span.size < 0.95 * usual and span.baseline > page.height / 2]
    attached = {id(span) for span, _ in scripts}
    notes |= {
        found[0] for span in small_print if id(span) not in attached and (found := _OPENING_NUMBER.match(span.text))
    }
    texts = [_written(span, host, notes) for span, host in scripts]
    for (span, host), text in sorted(zip(scripts, texts, strict=True), key=lambda each: -each[0][1].size):
        span.text, span.baseline, span.size, span.is_bold = text, host.baseline, host.size, host.is_bold


def _host(span: Span, near: list[Span]) -> Span | None:
    """The text that it follows, or else the footnote that it opens."""
    opened = None
    for other in near:
        rise = (other.baseline - span.baseline) / other.size
        if -_LOWERED[0] < rise < _RAISED[0] or not -_LOWERED[1] < rise < _RAISED[1]:
            continue
        gap, is_smaller = (span.left - other.right) / other.size, span.size < 0.92 * other.size
        if is_smaller and -0.3 < gap < 0.35:
            return other
        if span.size == other.size and rise > 0.25 and abs(gap) < 0.1 and len(span.text) < min(4, len(other.text) + 1):
            return other
        if is_smaller and rise > 0 and -0.2 < (other.left - span.right) / other.size < 1:
            opened = other
    return opened


def _written(span: Span, host: Span, notes: set[str]) -> str:
    """`notes` are the marks of the page's footnotes."""
    if host.left > span.left:
        return f"[{span.text}] " if _MARK.fullmatch(span.text) else span.text
    if span.baseline > host.baseline:
        return subscript(host.text, span.text)
    is_mark = span.text in notes or (span.text[0].isdigit() and _TAKES_MARK.search(host.text))
    if is_mark and _MARK.fullmatch(span.text) and not _TAKES_EXPONENT.search(host.text):
        return f" [{span.text}]"
    return superscript(span.text)


def _settle_large_type(page: Page, usual: float) -> None:
    """Large type beside several lines is the first letter of a paragraph. Across them it is a watermark."""
    for large in [span for span in page.spans if span.size > _LARGE * usual][:_MOST_LARGE]:
        top = large.baseline - ASCENT * large.size
        level = [span for span in page.spans if span.size * _LARGE < large.size and top < span.middle < large.baseline]
        if len(large.text) == 1 and large.text.isupper():
            beside = [span for span in level if -usual < span.left - large.right < usual]
            if len(beside) > 1:
                first = min(beside, key=attrgetter("baseline"))
                first.text = large.text + first.text
                for span in beside:
                    span.left = large.left
                page.spans.remove(large)
        elif any(min(span.right, large.right) - max(span.left, large.left) > 3 * usual for span in level):
            page.spans.remove(large)
