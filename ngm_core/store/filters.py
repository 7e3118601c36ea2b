"""Metadata filters. Chunks' fields are rows of one table. A filter is computed over it, never built as a string."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Array
from ..errors import InputError

FACET = pa.struct({"field": pa.string(), "text": pa.string(), "number": pa.float64()})
_RANGES = {"gt": pc.greater, "gte": pc.greater_equal, "lt": pc.less, "lte": pc.less_equal}
_EXACT_INTEGERS = 2**53


def facets(value: Any, field: str = "") -> Iterator[tuple[str, str, float | None]]:
    """A list counts as each of its items, and a nested key as `outer.inner`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from facets(inner, f"{field}.{key}" if field else key)
    elif isinstance(value, list):
        for item in value:
            yield from facets(item, field)
    elif value is not None:
        yield field, _text(value), _number(value)


def matching_chunks(buffers: list[Array], where: dict[str, Any], size: int) -> Array:
    """Mask of the chunks that meet every condition."""
    table = pa.concat_tables(pa.ipc.open_file(pa.py_buffer(buffer)).read_all() for buffer in buffers)
    allowed = np.ones(size, bool)
    for field, condition in where.items():
        rows = table.filter(pc.equal(table["field"], field))
        for operator, value in _operations(field, condition):
            rows = rows.filter(_test(rows, field, operator, value))
        meets = np.zeros(size, bool)
        meets[rows["chunk"].to_numpy()] = True
        allowed &= meets
    return allowed


def _operations(field: str, condition: Any) -> list[tuple[str, Any]]:
    if not isinstance(condition, dict):
        return [("in", condition)]
    if not condition:
        raise InputError(f"The filter on {field!r} is empty. Give a value, a list, or an operator.")
    return [(operator.removeprefix("$"), value) for operator, value in condition.items()]


def _test(rows: pa.Table, field: str, operator: str, value: Any) -> pa.ChunkedArray:
    values = value if isinstance(value, list) and operator == "in" else [value]
    if any(each is None or isinstance(each, dict | list) for each in values):
        raise InputError(f"The filter on {field!r} compares with {value!r}. Use text, a number, true or false.")
    if operator in ("in", "eq"):
        return pc.is_in(rows["text"], pa.array(map(_text, values), pa.string()))
    if operator == "prefix":
        return pc.starts_with(rows["text"], _text(value))
    if operator in _RANGES:
        number = _number(value)
        return _RANGES[operator](*((rows["text"], _text(value)) if number is None else (rows["number"], number)))
    raise InputError(
        f"The filter on {field!r} has the operator {operator!r}. Use eq, in, prefix, {', '.join(_RANGES)}."
    )


def _text(value: Any) -> str:
    """2020, 2020.0 and "2020" are equal, since a command line cannot tell them apart."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:
        value = int(value)
    return value.encode(errors="replace").decode() if isinstance(value, str) else json.dumps(value)


def _number(value: Any) -> float | None:
    try:
        number = float(_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
