"""Automatic numbers. Files store the rules for them, and not what is shown."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ngm_core.documents.office.symbols import drawn

BULLET = "-"
DEEPEST_LEVEL = 9
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_RUSSIAN = "абвгдежзиклмнопрстуфхцчшщыэюя"
_ALPHABETS = {
    "lowerLetter": _LATIN,
    "upperLetter": _LATIN.upper(),
    "russianLower": _RUSSIAN,
    "russianUpper": _RUSSIAN.upper(),
    "ganada": "가나다라마바사아자차카타파하",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "chicago": "*†‡§",
}
_COUNTED_IN_IDEOGRAPHS = {"chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand"}
_IDEOGRAPHS = ["", *"一二三四五六七八九"]
_CARDINALS = "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen"
_ORDINALS = "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth Thirteenth Fourteenth"
_WORDS = {
    "cardinalText": f"{_CARDINALS} Seventeen Eighteen Nineteen Twenty".split(),
    "ordinalText": f"{_ORDINALS} Fifteenth Sixteenth Seventeenth Eighteenth Nineteenth Twentieth".split(),
}
_LARGEST_SPELLED = 3999  # letters and numerals grow with the number
_LONGEST_PATTERN = 200
_PLACE = re.compile(r"%(10|[1-9])")
_MEANINGFUL_BULLETS = {*"☐☑☒✗✘"}


class Level(NamedTuple):
    style: str = "decimal"  # by Word's names
    pattern: str = ""  # "%1.%2" shows the counts of the first two levels; of a bullet, its character
    start: int = 1
    restarted_by: int = DEEPEST_LEVEL  # it starts again after an item of one of so many top levels
    is_legal: bool = False  # all of its counts are shown in digits


class Counters:
    """Where one list has got to at each of its levels."""

    def __init__(self) -> None:
        self._counts: dict[int, int] = {}

    def restart(self, depth: int, start: int) -> None:
        self._counts[depth] = start - 1

    def next_label(self, levels: Mapping[int, Level], depth: int) -> str:
        level = levels.get(depth, Level("bullet"))
        for above in range(depth):
            self._counts.setdefault(above, levels.get(above, Level()).start)
        self._counts[depth] = self._counts.get(depth, level.start - 1) + 1
        for below in [each for each in self._counts if each > depth]:
            if depth < levels.get(below, Level()).restarted_by:
                del self._counts[below]
        if level.style == "bullet":
            return bullet(level.pattern)

        def count_at(place: re.Match[str]) -> str:
            shown_depth = int(place[1]) - 1
            shown = levels.get(shown_depth, Level())
            style = "decimal" if level.is_legal and shown.style != "decimalZero" else shown.style
            return numeral(self._counts.get(shown_depth, shown.start), style)

        return _PLACE.sub(count_at, level.pattern[:_LONGEST_PATTERN]).strip()


def bullet(character: str, font: str = "") -> str:
    """A box or a cross says something about its item. Other bullets are ornaments."""
    shown = drawn(character, font)
    return f"{BULLET} {shown}" if shown in _MEANINGFUL_BULLETS else BULLET


def numeral(count: int, style: str) -> str:
    if style in ("none", "bullet"):
        return ""
    if style == "decimalZero":
        return f"{count:02}"
    if not 0 < count <= _LARGEST_SPELLED:
        return str(count)
    if style in _ALPHABETS:
        rounds, place = divmod(count - 1, len(_ALPHABETS[style]))
        return _ALPHABETS[style][place] * (rounds + 1)
    if style in ("lowerRoman", "upperRoman"):
        return _roman(count).upper() if style == "upperRoman" else _roman(count)
    if style == "ordinal":
        ending = "th" if count % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(count % 10, "th")
        return f"{count}{ending}"
    if count <= len(_WORDS.get(style, ())):
        return _WORDS[style][count - 1]
    if style in _COUNTED_IN_IDEOGRAPHS and count < 100:
        tens, ones = divmod(count, 10)
        return (_IDEOGRAPHS[tens] if tens > 1 else "") + ("十" if tens else "") + _IDEOGRAPHS[ones]
    return str(count)


def _roman(count: int) -> str:
    letters = ""
    for letter, value in _ROMAN.items():
        times, count = divmod(count, value)
        letters += letter * times
    return letters
