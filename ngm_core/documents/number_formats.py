"""A number as a spreadsheet or a chart shows it, under one of Office's format codes."""

import math
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

import regex
from xlfmt import format_value

GENERAL = "General"
_ISO_DATE = "yyyy-mm-dd"

# The codes that a file gives by number alone. Where the reader's country decides the order of a date it is written in
# ISO form, and where it decides the currency none is named.
BUILT_IN_CODES = {
    **dict.fromkeys([1, 59], "0"),
    **dict.fromkeys([2, 60], "0.00"),
    **dict.fromkeys([3, 61], "#,##0"),
    **dict.fromkeys([4, 62], "#,##0.00"),
    **dict.fromkeys([5, 6, 37, 38, 41, 42], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40, 43, 44], "#,##0.00;(#,##0.00)"),
    **dict.fromkeys([9, 67], "0%"),
    **dict.fromkeys([10, 68], "0.00%"),
    **dict.fromkeys([14, *range(27, 32), 34, 35, 36, *range(50, 59)], _ISO_DATE),
    **dict.fromkeys([20, 32], "h:mm"),
    **dict.fromkeys([21, 33], "h:mm:ss"),
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    22: f"{_ISO_DATE} h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
}

_LITERAL = r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|General'
_LITERALS = regex.compile(_LITERAL, regex.IGNORECASE)
_DATE_PUNCTUATION = regex.compile(rf"(?:{_LITERAL})(*SKIP)(*FAIL)|\.(?!0)|,", regex.IGNORECASE)
_BARE_LETTER = regex.compile(rf"(?:{_LITERAL}|e[-+])(*SKIP)(*FAIL)|[a-z]", regex.IGNORECASE)  # as in: 0.0 kg
_ERA = regex.compile(r"g+e|^e+\W*m", regex.IGNORECASE)
_CODE_DIGITS = regex.compile(r"[#( ]*0[0 ()-]*0[ ()-]*|[#0() ]+-[#0 -]+")
_MOST_CODE_CHARACTERS = 255  # Excel's own limit
_DAY_ZERO = datetime(1899, 12, 30)
_DAY_ZERO_1904 = datetime(1904, 1, 1)
_FALSE_LEAP_DAY = 60  # Excel counts 29 February 1900
_DAY_MILLISECONDS = 86_400_000

Comparable = str | int | float | date | time | timedelta


class _Format(NamedTuple):
    code: str
    is_date: bool = False  # or a time of day
    is_duration: bool = False
    is_label: bool = False  # the digits name something, as in 00417 or 555-0100


def formatted(value: float, code: str, from_1904: bool = False) -> str:
    """0.0625 under "0.00%" is "6.25%". A number that its code cannot show is written plainly, as under "General"."""
    code = _parsed(code).code
    if code == GENERAL or not math.isfinite(value):
        return str(_plain(value))
    try:
        shown = " ".join(format_value(_plain(value), code, from_1904).split())
    except ValueError, ArithmeticError, LookupError:
        return str(_plain(value))
    return str(_plain(value)) if set(shown) == {"#"} else shown


def comparable(value: float, code: str, from_1904: bool = False) -> Comparable:
    """What a filter should compare: a number, a date, a time or a duration, or the digits of a label as shown."""
    parsed = _parsed(code)
    if parsed.is_label:
        return formatted(value, code)
    if not (parsed.is_date or parsed.is_duration):
        return _plain(value)
    try:
        elapsed = timedelta(milliseconds=round(value * _DAY_MILLISECONDS))
        return elapsed if parsed.is_duration else _moment(elapsed, from_1904)
    except ValueError, OverflowError:
        return _plain(value)


def serial_number(moment: datetime, from_1904: bool = False) -> float:
    """The number that stands for a date."""
    return (moment.replace(tzinfo=None) - (_DAY_ZERO_1904 if from_1904 else _DAY_ZERO)) / timedelta(days=1)


def _moment(elapsed: timedelta, from_1904: bool) -> date | time:
    if elapsed.days == 0:
        return (_DAY_ZERO + elapsed).time()
    if not from_1904 and 0 < elapsed.days < _FALSE_LEAP_DAY:
        elapsed += timedelta(days=1)
    moment = (_DAY_ZERO_1904 if from_1904 else _DAY_ZERO) + elapsed
    return moment if moment.time() != time() else moment.date()


def _plain(value: float) -> int | float:
    """A spreadsheet has no integers, and shows 15 digits."""
    return int(value) if float(value).is_integer() and abs(value) < 1e21 else float(f"{value:.15g}")


@lru_cache(maxsize=1024)
def _parsed(code: str) -> _Format:
    if code.strip().lower() in ("", "general", "@") or len(code) > _MOST_CODE_CHARACTERS:
        return _Format(GENERAL)
    signs = _LITERALS.sub("", code.replace("\\-", "-").replace('"-"', "-")).lower().partition(";")[0]
    if "[" in signs:
        return _Format(code, is_duration=True)
    if _ERA.search(signs):  # years are counted from the start of a reign, which the formatter does not know
        return _Format(_ISO_DATE, is_date=True)
    if set(signs) & set("ymdhs") and not set(signs.replace(".0", ".").rstrip("0")) & set("0#?"):
        # The formatter would take the points of 31.12.2024 for decimal points, and drop them.
        return _Format(_DATE_PUNCTUATION.sub(r"\\\g<0>", code), is_date=True)
    return _Format(_BARE_LETTER.sub(r"\\\g<0>", code), is_label=bool(_CODE_DIGITS.fullmatch(signs)))
