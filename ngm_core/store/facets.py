"""What filters see of a document: its (field, value) pairs, each as one text with a NUL between the two."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ngm_core.records import BUILT_IN_FIELDS
from ngm_core.text.words import valid_text

_EXACT_INTEGERS = 2**53
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d(?:[T ]\d\d:\d\d.{0,25})?)?")
_OTHER_DATE = re.compile(r"\d{4}/\d+/\d+|(?:\d+\.\d+\.|\d+[ -][A-Za-z]{3,9},?[ -]|[A-Za-z]{3,9} \d+,? )\d{4}")
_OTHER_FORMS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def facets(value: Any, field: str = "") -> Iterator[str]:
    """A list counts as each of its items, and a nested key as `outer.inner`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from facets(inner, f"{field}.{key}" if field else key)
    elif isinstance(value, list):
        for item in value:
            yield from facets(item, field)
    elif value is not None:
        yield opening(field) + as_text(value)


def document_facets(own: dict[str, Any], metadata: dict[str, Any]) -> list[str]:
    """`own` has the built-in fields. Metadata of the same name is `metadata.NAME`, and stands in only where the
    document has no value of its own, so that nothing can pass itself off as coming from elsewhere."""
    found = []
    for facet in facets(metadata):
        field = facet.partition("\0")[0]
        if field in BUILT_IN_FIELDS:
            found.append(f"metadata.{facet}")
        if not own.get(field):
            found.append(facet)
    taken = {facet.partition("\0")[0] for facet in found}
    found += facets({field: value for field, value in own.items() if field not in taken and field != "page"})
    return list(dict.fromkeys(found))


def opening(field: str) -> str:
    """How the facets of a field begin. A NUL in its name would pass for the end of a shorter name."""
    return as_text(field).replace("\0", "\ufffd") + "\0"


def as_text(value: Any) -> str:
    """2020, 2020.0 and "2020" are the same."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:
        value = int(value)
    if not isinstance(value, str):
        return json.dumps(value)
    return unicodedata.normalize("NFC", valid_text(value))


def as_number(text: str) -> float:
    """NaN for a text that is none."""
    try:
        number = float(text)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def as_moment(text: str) -> datetime | None:
    """An ISO month, date or time. The first two are taken at their start."""
    if not _ISO_DATE.fullmatch(text):
        return None
    try:
        return datetime.fromisoformat(text if len(text) > len("2000-01") else f"{text}-01")
    except ValueError:
        return None


def as_any_moment(text: str) -> datetime | None:
    """Also a date in another form that can be read in only one way, which 04/03/2021 cannot."""
    if not _OTHER_DATE.fullmatch(text):
        return as_moment(text)
    for form in _OTHER_FORMS:
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", "").replace("-", " "), form)
    return None


def as_seconds(moment: datetime | None) -> tuple[float, float]:
    """Since 1970: by the clock as written, and in UTC. A time with no zone is taken for UTC."""
    if not moment:
        return math.nan, math.nan
    on_the_clock, offset = moment.replace(tzinfo=UTC).timestamp(), moment.utcoffset()
    return on_the_clock, on_the_clock - (offset.total_seconds() if offset else 0)
