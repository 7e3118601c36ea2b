"""Joins lines, and tells a hyphen that only breaks a word from one that belongs to it."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

import regex

from ngm_core.text.words import UNSPACED

_UNSPACED = regex.compile(rf"[[{UNSPACED}、-〿！-･]--\p{{Hangul}}]", regex.V1)
_HYPHENS, _SOFT_HYPHEN = "-‐", "\xad"
_WORD = re.compile(r"\w+(?:[-‐]\w+)*")
_LONGEST_WORD = 80
# English words that mostly take a hyphen, for where the file itself gives no hint.
_FIRST_PART = re.compile(
    r"self|well|half|cross|high|low|long|short|full|open|non|so|year|first|second|third"
    r"|two|three|four|five|seven|eight|nine|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
)
_LAST_PART = re.compile(r"based|known|time|term|free|related|specific|owned|friendly|party|year|day|old|up|off|only")
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw"}  # "pre- and post-war"


class Spelling:
    """How one file writes its words."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = list(lines)

    def joined(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in filter(None, lines):
            if parts:
                parts[-1] = self.before(parts[-1], line)
            parts.append(line)
        return "".join(parts).replace(_SOFT_HYPHEN, "")

    def before(self, line: str, following: str) -> str:
        """The line as it is to be written in front of the next one."""
        last = line[-1]
        if last == _SOFT_HYPHEN:
            return line[:-1]
        if last in _HYPHENS and line[-2:-1].isalnum():
            start, end = _WORD.findall(line[-_LONGEST_WORD:])[-1], _WORD.match(following)
            if end and end[0] in _CONJUNCTIONS and (start + end[0]).lower() not in self._words:
                return f"{line} "
            return line[:-1] if end and self._is_broken(start, end[0]) else line
        if last in "–—/" and line[-2:-1].strip():
            return line
        is_unspaced = not last.isascii() and _UNSPACED.match(last) and not following[0].isascii()
        return line if is_unspaced else f"{line} "

    def _is_broken(self, start: str, end: str) -> bool:
        if not (start[-1].isalpha() and end[0].isalpha()) or (end[0].isupper() and not start.isupper()):
            return False
        head, tail = re.split("[-‐]", start.lower())[-1], re.split("[-‐]", end.lower())[0]
        if f"{head}-{tail}" in self._words:
            return False
        if head + tail in self._words:
            return True
        if _FIRST_PART.fullmatch(head) or _LAST_PART.fullmatch(tail):
            return False
        if len(head) == 1 or start.isupper() != end.isupper():  # "e-mail", "EU-wide"
            return False
        is_compound = len(head) < len(start) or len(tail) < len(end)
        if is_compound and (head in self._words or tail in self._words or len(head) < 4):
            return False
        return not (min(len(head), len(tail)) > 3 and head in self._words and tail in self._words)

    @cached_property
    def _words(self) -> set[str]:
        """With each hyphenated pair, but without the parts of words that a line's end cuts."""
        tokens: set[str] = set()
        is_cut = False
        for line in self._lines:
            ends_cut = line.endswith(tuple(_HYPHENS + _SOFT_HYPHEN))
            tokens.update(line.lower().split()[is_cut : -1 if ends_cut else None])
            is_cut = ends_cut
        words: set[str] = set()
        for word in _WORD.findall(" ".join(tokens).replace("‐", "-")):
            parts = word.split("-")
            words.update(parts, map("-".join, pairwise(parts)))
        return words
