"""Running headers, running footers and page numbers."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ngm_core.documents.pdf.lines import Line
from ngm_core.documents.pdf.page import Page, Span, usual_size
from ngm_core.documents.pdf.paragraphs import HEADING_SIZE

_ZONE = 0.2  # of the page's height, at its top and its bottom
_NUMBERED_ZONE = 0.3
_EDGE = 0.08
_MOST_PAGES = 0.7
_WATERMARK_SIZE = 2.5  # times the page's usual size
_MOST_LINES = 5
_APART = 1.5  # between baselines, from a running line to the text
_SAME_PLACE = 0.7
_NEAR_PAGES = 2  # left and right pages have different headers
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = ["x" * tens + units for tens in range(4) for units in _ROMAN_UNITS]
_PAGE = r"(?:page|sheet|pg\.?|p\.|seite|página|pagina|sida|side|strona|стр\.?|страница|第|صفحة|עמוד)"
_OF = r"(?: ?(?:of|/|von|de|sur|di|van|av|z|из) ?\d{1,4})"
_NUMBER = r"(?P<number>\d{1,4}|[ivx]{1,7})"
_NAMED_NUMBER = re.compile(rf"(?<!\w){_PAGE} ?:? ?{_NUMBER}{_OF}?(?: ?[页頁])?(?!\w)", re.I)
_LONE_NUMBER = re.compile(rf"^[-–—\[(]? ?(?:[A-Z\d]{{1,2}}-)?{_NUMBER}{_OF}? ?[-–—\])]?$", re.I)
_PARTED_NUMBERS = (
    re.compile(rf" (?:[-–—|·•] |(?=\d+{_OF}$)){_NUMBER}{_OF}?$"),
    re.compile(rf"^{_NUMBER} [-–—|·•] "),
)
_LAST_NUMBER = re.compile(r" (?P<number>\d{1,4})$")


class _Candidate(NamedTuple):
    line: Line
    edge_distance: float  # negative from the bottom
    texts: tuple[str, ...]  # of its pieces, without the page number
    offset: int | None  # from the page's place in the file to the number that it shows
    is_named: bool  # as "Page 3" is
    is_outermost: bool


def take_running_lines(pages: list[Page], lines: list[list[Line]], body_size: float) -> list[list[str]]:
    """Removes them from each page's `lines`, and gives what they say besides the page number."""
    taken: list[list[str]] = [[] for _ in pages]
    tops = [_candidates(page, each, is_top=True) for page, each in zip(pages, lines, strict=True)]
    bottoms = [_candidates(page, each[::-1], is_top=False) for page, each in zip(pages, lines, strict=True)]
    for candidates, step in ((tops, 1), (bottoms, -1)):
        counts = Counter(each.texts for on_page in candidates for each in on_page)
        for at, on_page in enumerate(candidates):
            near = [*candidates[max(at - _NEAR_PAGES, 0) : at], *candidates[at + 1 : at + 1 + _NEAR_PAGES]]
            others, inward, count = [each for other in near for each in other], lines[at][::step], 0
            for depth, candidate in enumerate(on_page[: len(inward)]):
                is_everywhere = counts[candidate.texts] >= max(3, _MOST_PAGES * len(pages))
                is_heading = candidate.line.size > HEADING_SIZE * body_size and any(candidate.texts)
                if (is_heading and not is_everywhere) or not _is_running(candidate, others):
                    break
                if _is_apart(inward[depth:]) and (candidate.offset is not None or len(inward) > depth + 1):
                    count = depth + 1
            taken[at] += [text for each in on_page[:count][::step] for text in each.texts if text]
            lines[at][:] = inward[count:][::step]
    return taken


def drop_watermarks(pages: list[Page]) -> None:
    """Large text that stands at the same place in the middle of most pages."""

    def places(page: Page) -> dict[tuple[str, int], Span]:
        largest = _WATERMARK_SIZE * usual_size(page.spans)
        large = (span for span in page.spans if span.size > largest)
        return {(s.text, round(s.baseline)): s for s in large if _NUMBERED_ZONE < s.baseline / page.height < 1 - _ZONE}

    found = [places(page) for page in pages]
    counts = Counter(place for on_page in found for place in on_page)
    for page, on_page in zip(pages, found, strict=True):
        if marks := {id(span) for place, span in on_page.items() if counts[place] >= max(2, _MOST_PAGES * len(pages))}:
            page.spans = [span for span in page.spans if id(span) not in marks]


def _candidates(page: Page, inward: list[Line], is_top: bool) -> list[_Candidate]:
    candidates = []
    for line in inward[:_MOST_LINES]:
        distance = line.baseline if is_top else line.baseline - page.height
        if abs(distance) > _NUMBERED_ZONE * page.height or line.is_entry:
            break
        texts, offset, is_named = [piece.text for piece in line.pieces], None, False
        if numbered := _page_number(texts, page.number):
            at, found = numbered
            shown = found["number"].lower()
            offset = (int(shown) if shown.isdigit() else _ROMAN.index(shown)) - page.number
            texts[at] = f"{texts[at][: found.start()]} {texts[at][found.end() :]}".strip(" -–—|·•,")
            is_named = found.re is _NAMED_NUMBER
        if offset is None and abs(distance) > _ZONE * page.height:
            break
        is_outermost = abs(distance) < _EDGE * page.height and len(line.text) <= 3 and len(inward) > _MOST_LINES
        candidates.append(_Candidate(line, distance, tuple(filter(None, texts)), offset, is_named, is_outermost))
    return candidates


def _page_number(texts: list[str], place: int) -> tuple[int, re.Match[str]] | None:
    for pattern in (_NAMED_NUMBER, _LONE_NUMBER, *_PARTED_NUMBERS, _LAST_NUMBER):
        for at in reversed(range(len(texts))):
            found = pattern.search(texts[at])
            if not found or not (found["number"].isdigit() or found["number"].lower() in _ROMAN):
                continue
            # "Invoice 1002" on the page after "Invoice 1001" is no page number.
            if pattern is not _LAST_NUMBER or (int(found["number"]) == place and len(texts[at].split()) > 2):
                return at, found
    return None


def _is_running(candidate: _Candidate, others: list[_Candidate]) -> bool:
    """`others` are those of the pages around it."""
    if not candidate.texts and (candidate.is_named or candidate.offset == 0):
        return True
    if not candidate.texts and not others and candidate.is_outermost:  # a page cut from a longer file
        return True
    if candidate.is_named and candidate.offset == 0 and len(candidate.line.pieces) > 1:
        return True
    for other in others:
        is_level = abs(other.edge_distance - candidate.edge_distance) < _SAME_PLACE * candidate.line.size
        if candidate.offset is not None and candidate.offset == other.offset and (is_level or not candidate.texts):
            return True
        if is_level and candidate.line.text == other.line.text:
            return True
        if (
            is_level
            and candidate.texts
            and set(candidate.texts) == set(other.texts)
            and None in (candidate.offset, other.offset)
        ):
            return True
    return False


def _is_apart(inward: list[Line]) -> bool:
    """Whether the first line stands off from the rest. A table's row or its repeated header does not."""
    if len(inward) < 2:
        return True
    line, following, *rest = inward[:5]
    pitch = abs(following.baseline - line.baseline)
    is_smaller = line.size < 0.92 * following.size and not line.is_bold
    if len(line.pieces) > 1 and not is_smaller and any(len(each.pieces) > 1 for each in inward[1:3]):
        baselines = [each.baseline for each in (following, *rest)]
        usual = max((abs(a - b) for a, b in pairwise(baselines)), default=2 * line.size)
        is_in_columns = any(
            len(each.pieces) == len(line.pieces)
            and all(
                a.left < b.right + a.size and b.left < a.right + a.size
                for a, b in zip(each.pieces, line.pieces, strict=True)
            )
            for each in inward[1:4]
        )
        if is_in_columns and pitch < min(1.6 * usual, 4 * line.size):
            return False
    return pitch > _APART * line.size
