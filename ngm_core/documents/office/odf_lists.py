"""The numbers and bullets of OpenDocument's lists and headings."""

import re
from typing import NamedTuple

from ngm_core.documents.office.counters import DEEPEST_LEVEL, Counters, Level
from ngm_core.documents.office.odf_styles import TEXT, XML_ID, Styles, settings_of
from ngm_core.documents.office.package import Element, integer, is_true, local_name
from ngm_core.documents.office.symbols import drawn

_NUMERALS = {"": "none", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_NUMERALS |= {"01, 02, 03, ...": "decimalZero", "1st, 2nd, 3rd, ...": "ordinal", "一, 二, 三, ...": "chineseCounting"}
_NUMERALS |= {"One, Two, Three, ...": "cardinalText", "First, Second, Third, ...": "ordinalText"}
_PLACE = re.compile(r"%(\d+)%")


class OpenList(NamedTuple):
    style_name: str
    counters: Counters
    depth: int


class Lists:
    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._levels: dict[str, dict[int, Level]] = {}
        self._by_id: dict[str, Counters] = {}
        self._last_of_style: dict[str, Counters] = {}
        self._outline_counters = Counters()
        self._outline_name = ""
        for (tag, name), style in styles.others.items():
            if tag == "outline-style":
                self._outline_name, self._levels[name] = name, _levels(style)
                self._last_of_style[name] = self._outline_counters

    def open(self, element: Element, outer: OpenList | None) -> OpenList:
        name = element.get(f"{TEXT}style-name", "")
        if outer:
            return OpenList(name or outer.style_name, outer.counters, min(outer.depth + 1, DEEPEST_LEVEL))
        first = next(element.iter(f"{TEXT}p", f"{TEXT}h"), None)
        if not name and first is not None:
            name = self._list_style_of(first) or ""
        counters = self._by_id.get(element.get(f"{TEXT}continue-list", ""))
        if counters is None and is_true(element.get(f"{TEXT}continue-numbering")):
            counters = self._last_of_style.get(name)
        counters = self._last_of_style[name] = counters or Counters()
        if list_id := element.get(XML_ID):
            self._by_id[list_id] = counters
        return OpenList(name, counters, 0)

    def item_label(self, item: Element, within: OpenList) -> str:
        _restart(item, within.counters, within.depth)
        name = item.get(f"{TEXT}style-override", within.style_name)
        if name not in self._levels:
            self._levels[name] = _levels(self._styles.others.get(("list-style", name)))
        return within.counters.next_label(self._levels[name], within.depth)

    def heading_label(self, heading: Element, level: int) -> str:
        """Of one that stands in no list."""
        is_numbered = self._list_style_of(heading) in (None, self._outline_name)
        if not is_numbered or is_true(heading.get(f"{TEXT}is-list-header")) or self._outline_name not in self._levels:
            return ""
        _restart(heading, self._outline_counters, level - 1)
        return self._outline_counters.next_label(self._levels[self._outline_name], level - 1)

    def _list_style_of(self, paragraph: Element) -> str | None:
        return self._styles.properties("paragraph", paragraph.get(f"{TEXT}style-name", "")).get("list-style-name")


def _restart(element: Element, counters: Counters, depth: int) -> None:
    if start := element.get(f"{TEXT}start-value"):
        counters.restart(depth, integer(start, 1))


def _levels(style: Element | None) -> dict[int, Level]:
    levels = {}
    for element in () if style is None else style:
        settings = settings_of(element)
        number = min(integer(settings.get("level"), 1), DEEPEST_LEVEL + 1)
        if local_name(element) in ("list-level-style-bullet", "list-level-style-image"):
            font = next((settings_of(each).get("font-name", "") for each in element.iter("{*}text-properties")), "")
            levels[number - 1] = Level("bullet", drawn(settings.get("bullet-char", ""), font))
            continue
        shown = range(max(number - integer(settings.get("display-levels"), 1), 0), number)
        numbered = [depth for depth in shown if depth not in levels or levels[depth].style not in ("none", "bullet")]
        places = ".".join(f"%{depth + 1}" for depth in numbered)
        pattern = settings.get("num-prefix", "") + places + settings.get("num-suffix", "")
        levels[number - 1] = Level(
            style=_NUMERALS.get(settings.get("num-format", ""), "decimal"),
            pattern=_PLACE.sub(r"%\1", settings.get("num-list-format", pattern)),
            start=integer(settings.get("start-value"), 1),
            is_legal=is_true(settings.get("is-legal")),
        )
    return levels
