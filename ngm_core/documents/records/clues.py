"""What tells a header from data, where the file does not say."""

from collections import Counter
from datetime import date, time, timedelta
from itertools import pairwise
from typing import Literal

import regex

from ngm_core.documents.document import column
from ngm_core.documents.records.grid import GridCell, GridRow, Rows

SAMPLE_ROWS = 12
CellKind = Literal["number", "date", "code", "word", "missing"]

_KINDS = regex.compile(
    r"(?P<date>\d{4}([-/.])\d\d?(?:\2\d\d?(?:[T ]\d[\d:.+Z -]*)?|(?<=-\d\d))|\d\d?([-/.])\d\d?\3\d{2,4}(?: [\d:]+)?)"
    r"|(?P<number>[-+−(]?\p{Sc}? ?-?\.?\d[\d.,:/'’\s-]*+(?:e[-+]?\d+)? ?[%\p{Sc}]?\)?)"
    r"|(?P<missing>[-–—?.]+|n/?a|n\.a\.|nan|null|none|tb[acd]|unknown|#[A-Z/0]+[!?]?)"
    r"|(?P<code>true|false|https?://\S+|[^\s@]+@\S+|[^\s\d]*\d\S*|\d[\d.,]* \S+)",
    regex.IGNORECASE,
)
_LONGEST_CODE = 200  # characters
_DIGITS = regex.compile(r"\d+")
_ADDRESS = regex.compile(r"://|@\w+\.\w")
_YEAR = regex.compile(r"\d{4}(?:[-/]\d\d(?:\d\d)?)?")
_YEARS = range(1900, 2101)
_USUAL_SHARE = 0.6
_WORDS = regex.compile(r"\p{Lu}?\p{Ll}+|\p{L}+")
_MOST_HEADER_WORDS = 3
_COLUMN_NAME = regex.compile(
    r"(?:id|no|number|code|key|ref|reference|name|title|text|body|label|description|details|comment|note|type|kind"
    r"|category|status|date|day|month|year|time|age|value|amount|total|count|quantity|qty|price|cost|rate|size|weight"
    r"|unit|item|product|field|address|city|town|country|region|location|phone|email|url|contact|owner|manager|customer"
    r"|supplier|company|department|team|role|question|answer|term|definition|meaning|budget|fee|deadline)s?"
)


def kind_of(cell: GridCell) -> CellKind:
    if isinstance(cell.value, date | time | timedelta):
        return "date"
    if isinstance(cell.value, int | float):
        return "code" if isinstance(cell.value, bool) else "number"
    found = _KINDS.fullmatch(cell.text) if len(cell.text) <= _LONGEST_CODE else None
    if not found:
        return "word"
    if found["date"]:
        return "date"
    if found["number"]:
        return "number"
    return "missing" if found["missing"] else "code"


def is_figure(cell: GridCell) -> bool:
    return kind_of(cell) in ("number", "date")


def usual_kind(rows: Rows, at: int) -> CellKind | None:
    """That of most of a column's cells."""
    kinds = Counter(kind_of(row.cells[at]) for row in rows if at in row.cells)
    del kinds["missing"]
    return next((kind for kind, count in kinds.most_common(1) if count >= _USUAL_SHARE * kinds.total()), None)


def is_column_name(text: str) -> bool:
    """Whether it ends in one of the English words that most often head a column: "Order date", "unit_price"."""
    words = _WORDS.findall(text) if len(text) <= _LONGEST_CODE else []
    is_short = 0 < len(words) <= _MOST_HEADER_WORDS and not text.endswith((".", "!"))
    return is_short and bool(_COLUMN_NAME.fullmatch(words[-1].lower()))


def has_column_names(row: GridRow) -> bool:
    cells = row.own_cells
    return 2 * sum(is_column_name(cell.text) for cell in cells) > len(cells)


def has_column(row: GridRow, name: str) -> bool:
    return column((cell.text for cell in row.cells.values()), name) is not None


def is_stressed_above(row: GridRow, below: Rows) -> bool:
    return row.is_stressed and not all(other.is_stressed for other in below)


def names_a_column(row: GridRow, others: Rows) -> bool:
    """Whether it has a column's name where `others` have none. In a column of jobs, "Sales manager" is just a job."""
    return any(
        is_column_name(cell.text)
        and not any(is_column_name(other.cells[at].text) for other in others if at in other.cells)
        for at, cell in row.cells.items()
    )


def holds_data(row: GridRow, below: Rows) -> bool:
    """Whether it has a figure that would not head a column. Years and dates do, above figures of another sort."""
    figures = {at for at, cell in row.cells.items() if is_figure(cell)}
    return bool(figures) and bool(figures - _periods(row, below))


def stands_out(row: GridRow, others: Rows) -> bool:
    """Whether it has a name or a period in a column where `others` have figures or codes."""
    for at, cell in row.cells.items():
        kind = kind_of(cell)
        if kind in ("word", "code") and usual_kind(others, at) not in (None, "word", kind):
            return True
    return len(_periods(row, others)) > 1


def repeats_value(row: GridRow, others: Rows) -> bool:
    """Whether one of its cells occurs again in its column, as a header would not."""
    for other in others:
        own = {at: cell.text for at, cell in other.cells.items() if not cell.is_from_above}
        same = [at for at, cell in row.cells.items() if own.get(at) == cell.text]
        if 0 < len(same) < len(row.cells):
            return True
    return False


def continues_codes(row: GridRow, below: Rows) -> bool:
    """Whether it has an address, or a code such as INV-07 above others that differ from it only in their digits."""
    for at, cell in row.cells.items():
        others = {_DIGITS.sub("0", other.cells[at].text) for other in below if at in other.cells}
        if kind_of(cell) == "code" and (_ADDRESS.search(cell.text) or others == {_DIGITS.sub("0", cell.text)}):
            return True
    return False


def steps_of(row: GridRow) -> list[float]:
    """The differences between its numbers, which are all alike in a header such as 10, 20, 30."""
    try:
        numbers = [float(cell.value) for cell in row.own_cells if kind_of(cell) == "number"]
    except ValueError:
        return []
    return [round(after - before, 9) for before, after in pairwise(numbers)]


def _periods(row: GridRow, below: Rows) -> set[int]:
    """The columns that it would head with a date or a year."""
    dates = [at for at, cell in row.cells.items() if kind_of(cell) == "date"]
    periods = {at for at in dates if len(dates) > 1 and usual_kind(below, at) != "date"}
    years = [at for at, cell in row.cells.items() if is_year(cell)]
    steps = steps_of(row) if years else []
    if set(steps) in ({1}, {-1}) and all(steps_of(other) != steps for other in below):
        return periods | set(years)
    for at in years:
        under = [other.cells[at] for other in below if at in other.cells]
        if 2 * sum(map(is_year, under)) < max(len(under), 1):
            periods.add(at)
    return periods


def is_year(cell: GridCell) -> bool:
    """Also 2023/24."""
    return bool(_YEAR.fullmatch(cell.text)) and int(cell.text[:4]) in _YEARS
