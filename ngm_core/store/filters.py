"""Metadata filters. A segment lists its distinct (field, value) pairs in order, each with its chunks, so a filter is
a binary search and is never built as a string."""

import json
import math
import operator
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .segment import Segment

_RANGES = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_EXACT_INTEGERS = 2**53


def facets(value: Any, field: str = "") -> Iterator[str]:
    """A list counts as each of its items, and a nested key as `outer.inner`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from facets(inner, f"{field}.{key}" if field else key)
    elif isinstance(value, list):
        for item in value:
            yield from facets(item, field)
    elif value is not None:
        yield f"{_text(field)}\0{_text(value)}"


def as_number(facet: str) -> float:
    """NaN for a value that is none."""
    try:
        number = float(facet.rpartition("\0")[2])
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan


def matching_chunks(segments: list[Segment], where: dict[str, Any], size: int) -> Array:
    """Mask of the chunks that meet every condition."""
    allowed = np.ones(size, bool)
    for field, condition in where.items():
        meets = np.zeros(size, bool)
        for segment in segments:
            passing = [_passing(segment, _text(field), *each) for each in _operations(field, condition)]
            values, counts = np.unique(np.concatenate(passing), return_counts=True)
            meets[segment.ragged("facet_chunks").gather(values[counts == len(passing)])[1]] = True
        allowed &= meets
    return allowed


def _operations(field: str, condition: Any) -> list[tuple[str, Any]]:
    if not isinstance(condition, dict):
        return [("in", condition)]
    if not condition:
        raise InputError(f"The filter on {field!r} is empty. Give a value, a list, or an operator.")
    return [(name.removeprefix("$"), value) for name, value in condition.items()]


def _passing(segment: Segment, field: str, name: str, value: Any) -> Array:
    """The numbers of the facets that pass one test, each once."""
    values = value if isinstance(value, list) and name == "in" else [value]
    if any(each is None or isinstance(each, dict | list) for each in values):
        raise InputError(f"The filter on {field!r} compares with {value!r}. Use text, a number, true or false.")
    listed, keys = segment.strings("facets"), {f"{field}\0{_text(each)}".encode() for each in values}
    if name in ("in", "eq"):
        return np.array([at for key in keys for at in range(bisect_left(listed, key), bisect_right(listed, key))], int)
    (key,) = keys
    if name == "prefix":
        return np.arange(bisect_left(listed, key), bisect_left(listed, key + b"\xff"))
    if name not in _RANGES:
        raise InputError(
            f"The filter on {field!r} has the operator {name!r}. Use eq, in, prefix, {', '.join(_RANGES)}."
        )
    start, end = (bisect_left(listed, f"{field}{mark}".encode()) for mark in "\0\1")
    if not math.isnan(number := as_number(_text(value))):
        return start + _RANGES[name](segment["facet_numbers"][start:end], number).nonzero()[0]
    bound = (bisect_right if name in ("gt", "lte") else bisect_left)(listed, key)
    return np.arange(bound, end) if name.startswith("g") else np.arange(start, bound)


def _text(value: Any) -> str:
    """2020, 2020.0 and "2020" are equal, since a command line cannot tell them apart."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:
        value = int(value)
    if not isinstance(value, str):
        return json.dumps(value)
    return unicodedata.normalize("NFC", value.encode(errors="replace").decode())
