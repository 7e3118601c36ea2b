"""Metadata filters. A segment lists its distinct facets in order, each with its chunks, so a filter is a binary search
and is never built as a string."""

import calendar
import math
import operator
import re
from bisect import bisect_left, bisect_right
from datetime import datetime
from typing import Any

import numpy as np

from ngm_core.arrays import Array, distinct, expand, find_all
from ngm_core.errors import InputError
from ngm_core.store.facets import as_moment, as_number, as_seconds, as_text, opening
from ngm_core.store.schema import SegmentArrays
from ngm_core.text.words import hash_text

_RANGES = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_NAMES = ("doc_id", "source", "title")  # which are equal only to the same text
_YEAR = re.compile(r"[1-9]\d{3}")
_INTEGER = re.compile(r"-?\d+")
_DAY = 86_400  # seconds
_EXAMPLE_CHARACTERS = 80


def matching_chunks(segments: list[SegmentArrays], where: dict[str, Any], size: int) -> Array:
    """Mask of the chunks that meet every condition."""
    allowed = np.ones(size, bool)
    for field, condition in where.items():
        meets = np.zeros(size, bool)
        for segment in segments:
            values = _Values(segment, field)
            passing = [values.passing(*each) for each in _operations(field, condition)]
            numbers, counts = np.unique(np.concatenate(passing), return_counts=True)
            _, first, length = segment.facet_chunks.gather(numbers[counts == len(passing)])
            meets[expand(first, length)[1]] = True
        if field == "doc_id":
            meets[_by_full_id(segments, condition)] = True
        allowed &= meets
    return allowed


def example_of(segments: list[SegmentArrays], field: str, allowed: Array | None) -> str | None:
    """The first of a field's values among some chunks."""
    examples = []
    for segment in segments:
        values = _Values(segment, field)
        owner, chunk, _ = segment.facet_chunks.gather(np.arange(values.start, values.end))
        first = (owner if allowed is None else owner[allowed[chunk]])[:1]
        examples += [each.partition("\0")[2] for each in segment.facets.take(values.start + first)]
    return min(examples)[:_EXAMPLE_CHARACTERS] if examples else None


def _by_full_id(segments: list[SegmentArrays], condition: Any) -> Array:
    """The chunks of the documents that a plain condition on `doc_id` names by their full ids."""
    (name, value), *others = _operations("doc_id", condition)
    named = (value if isinstance(value, list) else [value]) if name in ("in", "eq") and not others else []
    return chunks_of_documents(segments, np.array([hash_text(as_text(each)) for each in named], np.int64))


def chunks_of_documents(segments: list[SegmentArrays], keys: Array) -> Array:
    """A segment's chunks are in the order of their documents' keys."""
    found, first = [], 0
    for ordered in (segment.doc_keys for segment in segments):
        found.append(first + find_all(ordered, keys)[1])
        first += len(ordered)
    return np.concatenate(found)


def _operations(field: str, condition: Any) -> list[tuple[str, Any]]:
    if not isinstance(condition, dict):
        return [("in", condition)]
    if not condition:
        raise InputError(f"The filter on {field!r} is empty. Give a value, a list, or an operator.")
    return [(name.removeprefix("$"), value) for name, value in condition.items()]


class _Values:
    """One field's values in one segment. Each test gives the numbers of the facets that pass it."""

    def __init__(self, segment: SegmentArrays, field: str) -> None:
        self._segment, self._field, self._listed = segment, field, segment.facets
        self.start, self.end = self._starting_with("")

    def passing(self, name: str, value: Any) -> Array:
        values = value if isinstance(value, list) and name in ("in", "prefix") else [value]
        if any(each is None or isinstance(each, dict | list) for each in values):
            raise InputError(
                f"The filter on {self._field!r} compares with {value!r}. Use text, a number, true or false."
            )
        if name in ("in", "eq"):
            found = [numbers for each in values for numbers in self._equal(each)]
        elif name == "prefix":
            found = [np.arange(*self._starting_with(as_text(each))) for each in values]
        elif name in _RANGES:
            found = [self._beyond(name, as_text(value))]
        else:
            raise InputError(
                f"The filter on {self._field!r} has the operator {name!r}. Use eq, in, prefix, {', '.join(_RANGES)}."
            )
        return distinct(np.concatenate([np.empty(0, int), *found]))

    def _equal(self, value: Any) -> list[Array]:
        """Tables write the same value in several ways: 1890.0, 1.50, TRUE, or a date with a time."""
        text = as_text(value)
        found = [self._exactly(text)]
        if self._field in _NAMES:
            return found
        if isinstance(value, bool):
            found += [self._exactly(text.upper()), self._exactly(text.title())]
        elif isinstance(value, int | float) or _INTEGER.fullmatch(text):  # but the text "1.1" is not "1.10"
            start, end = self._starting_with(text + ("0" if "." in text else ".0"))
            found.append(start + (self._segment.facet_numbers[start:end] == as_number(text)).nonzero()[0])
        elif len(text) > len("2000-01") and as_moment(text):
            found.append(np.intersect1d(self._beyond("gte", text), self._beyond("lte", text)))
        return found

    def _beyond(self, name: str, bound: str) -> Array:
        """A year, a month or a day is a period: `lte` takes in all of it, and `gt` starts after it."""
        number, period = as_number(bound), _period(bound)
        if math.isnan(number) and not period:
            at = (bisect_right if name in ("gt", "lte") else bisect_left)(self._listed, self._key(bound))
            return np.arange(at, self.end) if name.startswith("g") else np.arange(self.start, at)
        numbers = self._segment.facet_numbers[self.start : self.end]
        passes = _RANGES[name](numbers, number)
        if period:
            first, last, column = period
            times = self._segment.facet_times[self.start : self.end, column]
            passes |= _RANGES[name](times, last if name in ("gt", "lte") else first)
        if period and math.isnan(number):  # a date against plain years
            passes |= (numbers >= 1000) & (numbers <= 9999) & _RANGES[name](numbers, int(bound[:4]))
        return self.start + passes.nonzero()[0]

    def _exactly(self, text: str) -> Array:
        return np.arange(bisect_left(self._listed, self._key(text)), bisect_right(self._listed, self._key(text)))

    def _starting_with(self, text: str) -> tuple[int, int]:
        return bisect_left(self._listed, self._key(text)), bisect_left(self._listed, self._key(text) + b"\xff")

    def _key(self, text: str) -> bytes:
        return (opening(self._field) + text).encode()


def _period(bound: str) -> tuple[float, float, int] | None:
    """Its first and last moment, and the column of `facet_times` to compare with: UTC if it names a zone."""
    is_year = _YEAR.fullmatch(bound)
    if not (moment := datetime(int(bound), 1, 1) if is_year else as_moment(bound)):
        return None
    on_the_clock, in_utc = as_seconds(moment)
    if len(bound) > len("2000-01-01"):
        return in_utc, in_utc, int(moment.tzinfo is not None)
    if is_year:
        days = 365 + calendar.isleap(moment.year)
    else:
        days = calendar.monthrange(moment.year, moment.month)[1] if len(bound) == len("2000-01") else 1
    return on_the_clock, math.nextafter(on_the_clock + days * _DAY, -math.inf), 0
