"""Headings, from a file's bookmarks and from the size and weight of its type, and its title."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from ngm_core.documents.pdf.lines import Line
from ngm_core.documents.pdf.page import Bookmark
from ngm_core.documents.pdf.paragraphs import HEADING_SIZE, Body, Paragraph

TOP_LEVEL = 2  # level 1 is the title's
CAPTION = re.compile(
    r"(?i:(?P<table>Table|Tabelle|Tableau|Tabla|表)|Figure|Fig\.|Abbildung|図|图)\s?[A-Z]?\d[\d.-]*+(?! [a-z])"
)
_TITLE_SIZE = 1.25  # times the body's size
_MOST_LINES = 3
_LONGEST = 160  # characters
_LONGEST_BOLD = 90
_MOST_BOOKMARKS = 300  # on one page
_NOT_WORDS = re.compile(r"[\W_]+")
_NUMBERING = re.compile(r"(?:(?:chapter|appendix|part|section) )?(?:\d+|[a-z]|[ivx]+)(?:\.\d+)*[.):]? ", re.I)
_PAGE_BOOKMARK = re.compile(r"(?:page|slide|seite|folie)? ?\d+|.*\.pdf", re.I)
_ADMONITION = re.compile(r"(?:note|tip|warning|caution|important|danger|attention)[:!]?", re.I)
_LABEL = re.compile(r"(?:chapter|appendix|part|section|article|kapitel|chapitre) \w{1,5}", re.I)
_SECTION_NUMBER = re.compile(r"\d+((?:\.\d+)*)\.? ")


class _Open(NamedTuple):
    level: int
    weight: tuple[float, bool, int]
    is_bookmarked: bool


class Marked(NamedTuple):
    """The heading that a bookmark leads to."""

    bookmark: Bookmark
    lines: list[Line]  # none if the page does not show its title


def wording(text: str) -> str:
    """For comparing headings: without numbering, spaces, punctuation and case."""
    found = _NUMBERING.match(text)
    return _NOT_WORDS.sub("", text[found.end() if found else 0 :].casefold())


def find_bookmarked(bookmarks: list[Bookmark], lines: list[Line]) -> Iterator[Marked]:
    """Among the lines of a page, in reading order."""
    places: dict[str, list[list[Line]]] = {}
    wanted = {wording(bookmark.title) for bookmark in bookmarks}
    for at, line in enumerate(lines if bookmarks else []):
        start = wording(line.text)
        if start in wanted:
            places.setdefault(start, []).append([line])
        elif start and len(line.pieces) == 2 and wording(line.pieces[0].text) in wanted:
            places.setdefault(wording(line.pieces[0].text), []).append([line])
        elif start and any(title.startswith(start) for title in wanted):
            for count in range(2, _MOST_LINES + 1):
                run = lines[at : at + count]
                places.setdefault(wording(" ".join(each.text for each in run)), []).append(run)
    used: set[Line] = set()
    for bookmark in bookmarks[:_MOST_BOOKMARKS]:
        found = [run for run in places.get(wording(bookmark.title), []) if used.isdisjoint(run)]
        best = min(found, key=lambda run: (run[0].bottom < bookmark.y, -run[0].size, not run[0].is_bold), default=[])
        if best and (at := lines.index(best[0])) and _LABEL.fullmatch(lines[at - 1].text) and lines[at - 1] not in used:
            best = [lines[at - 1], *best]
        used.update(best)
        if best or not _PAGE_BOOKMARK.fullmatch(bookmark.title):
            yield Marked(bookmark, best)


def mark_headings(paragraphs: list[Paragraph], body: Body) -> None:
    """Those that bookmarks name are marked already. The others go under the last heading that outweighs them."""
    path: list[_Open] = []
    for paragraph in paragraphs:
        is_bookmarked = paragraph.kind == "heading"
        if not is_bookmarked and not _looks_like_heading(paragraph, body):
            continue
        weight = _weight(paragraph) if paragraph.lines and _stands_out(paragraph, body) else (float("inf"), True, 0)
        if is_bookmarked:
            path = [each for each in path if each.level < paragraph.level and each.is_bookmarked]
        else:
            while path and _ends(path[-1], weight):
                path.pop()
            paragraph.kind, paragraph.level = "heading", path[-1].level + 1 if path else TOP_LEVEL
        path.append(_Open(paragraph.level, weight, is_bookmarked))


def find_title(paragraphs: list[Paragraph], stated: str, body: Body) -> Paragraph | None:
    """The paragraph that is the title in the file's properties, or else an opening one in the largest type."""
    opening = [each for each in paragraphs[:4] if each.lines and each.page == paragraphs[0].page]
    if stated:
        return next((each for each in opening if wording(each.text) == wording(stated)), None)
    largest = max(opening, key=lambda each: each.lines[0].size, default=None)
    if not largest or not _looks_like_heading(largest, body) or largest.lines[0].size < _TITLE_SIZE * body.size:
        return None
    if any(len(each.lines) > 2 for each in takewhile(lambda each: each is not largest, opening)):
        return None
    rivals = (
        each.lines[0].size for each in paragraphs if each.lines and each.text != largest.text and len(each.text) > 3
    )
    return largest if largest.lines[0].size > 1.08 * max(rivals, default=0) else None


def _ends(section: _Open, weight: tuple[float, bool, int]) -> bool:
    if section.is_bookmarked:  # an equal heading would have had a bookmark too
        return weight[0] > HEADING_SIZE * section.weight[0]
    return weight >= section.weight


def _weight(paragraph: Paragraph) -> tuple[float, bool, int]:
    line, numbered = paragraph.lines[0], _SECTION_NUMBER.match(paragraph.text)
    return round(line.size), line.is_bold, -numbered[1].count(".") if numbered else 0 if line.text.isupper() else -9


def _stands_out(paragraph: Paragraph, body: Body) -> bool:
    if paragraph.lines[0].size > HEADING_SIZE * body.size:
        return True
    is_bold = all(line.is_bold for line in paragraph.lines) and not body.is_bold
    return is_bold and paragraph.lines[0].size > 0.95 * body.size and len(paragraph.text) <= _LONGEST_BOLD


def _looks_like_heading(paragraph: Paragraph, body: Body) -> bool:
    lines = paragraph.lines
    if (
        paragraph.kind == "code"
        or paragraph.runs_on
        or paragraph.is_aside
        or len(lines) > _MOST_LINES
        or not _stands_out(paragraph, body)
    ):
        return False
    text = paragraph.text
    if len(text) > _LONGEST or sum(map(str.isalpha, text)) < 2 or CAPTION.match(text) or lines[0].is_entry:
        return False
    if _ADMONITION.fullmatch(text) or (text.endswith(":") and lines[0].size <= HEADING_SIZE * body.size):
        return False
    is_bulleted = paragraph.kind == "item" and not text[0].isalnum() and text[0] != "("
    return not is_bulleted and len(lines[0].pieces) < 3 and not text.endswith((".", ",", ";", "。"))
