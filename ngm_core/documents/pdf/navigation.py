"""Contents and index pages, which only say where things are."""

import re
from itertools import pairwise

from ngm_core.documents.pdf.lines import Line

LEADER = re.compile(r" ?(?:[.·] ?){4,}| ?…{2,} ?")
_PAGE_NUMBERS = r"(?:(\d{1,4})|[ivx]{1,6})(?:[,–-] ?\d{1,4})*"
_LED_NUMBER = re.compile(rf"(?:[.·] ?[.·] ?[.·]|……) ?{_PAGE_NUMBERS}(?: |$)")
_LONE_NUMBER = re.compile(_PAGE_NUMBERS)
_TITLE = re.compile(
    r"(?:table of )?contents|(?:(?:subject|general|concept|alphabetical|\w+ and \w+) )?index"
    r"|list of (?:tables|figures)|inhalt(?:sverzeichnis)?|sommaire"
    r"|table des matières|[íi]ndice|contenido|sumário|inhoud(?:sopgave)?|содержание|оглавление|目 ?[录次錄]",
    re.I,
)
_FEWEST_ENTRIES = 3
_MOST_BETWEEN = 3  # lines between two entries: a long entry's first lines, or a part's name


def drop_navigation(pages: list[list[Line]]) -> None:
    """A price list has leaders too, so the entries must be under a title, or rise through the file's pages."""
    goes_on = False
    for lines in pages:
        titles = [at for at, line in enumerate(lines) if len(line.text) < 50 and _TITLE.fullmatch(line.text)]
        entries = _entries(lines, needs_leaders=not titles and not goes_on)
        dropped: set[int] = set()
        is_open = False
        for run in _runs(list(entries)):
            title = [at for at in titles if 0 < run[0] - at <= _MOST_BETWEEN + 1]
            numbers = [entries[at] for at in run if entries[at]]
            is_in_file = max(numbers, default=0) <= len(pages)
            rises = len(run) >= _FEWEST_ENTRIES and all(a <= b for a, b in pairwise(numbers))
            is_led = sum(bool(LEADER.search(lines[at].text)) for at in run) > len(run) / 2
            is_continued = bool(dropped) or (goes_on and run[0] <= _MOST_BETWEEN)
            is_announced = bool(title) or (is_in_file and is_continued)
            if (is_led or rises) if is_announced else (is_in_file and is_led and rises):
                dropped.update(range(run[0], run[-1] + 1), title)
                is_open = run[-1] >= len(lines) - _MOST_BETWEEN
        goes_on = is_open
        lines[:] = [line for at, line in enumerate(lines) if at not in dropped]


def _entries(lines: list[Line], needs_leaders: bool) -> dict[int, int]:
    """The page that each leads to, by its line. A Roman number counts as 0."""
    entries = {}
    for at, line in enumerate(lines):
        found = _LED_NUMBER.search(line.text)
        if not found and len(line.pieces) in (2, 3):
            found = _LONE_NUMBER.fullmatch(line.pieces[-1].text)
        if found:
            entries[at] = int(found[1] or 0)
    if needs_leaders and not any(LEADER.search(lines[at].text) for at in entries):
        return {}
    return entries


def _runs(places: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at in places:
        if not runs or at - runs[-1][-1] > _MOST_BETWEEN + 1:
            runs.append([])
        runs[-1].append(at)
    return runs
