"""The YAML or TOML that opens a Markdown file."""

import datetime
import re
import tomllib
from typing import Any, NamedTuple

_FENCED = re.compile(r"\s*?(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+)[ \t]*[:=][ \t]*(.*)", re.MULTILINE)
_LARGEST = 200_000  # characters
_MOST_EXPANDED = 5 * _LARGEST  # characters, with every alias written out
_PLAIN_VALUES = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?\d{1,15}(?:\.\d{1,15})?")


class Split(NamedTuple):
    metadata: dict[str, Any]
    body: str


def split_front_matter(text: str) -> Split:
    """What cannot be read as front matter stays in the text."""
    found = _FENCED.match(text, 0, _LARGEST)
    if not found:
        return Split({}, text)
    import yaml

    fence, source = found.groups()
    try:
        fields = _from_yaml(source) if fence == "---" else _json_value(tomllib.loads(source, parse_float=_as_typed))
    except yaml.YAMLError, ValueError, RecursionError:
        return _salvaged(source, text[found.end() :]) if _FIELD.match(source) else Split({}, text)
    if isinstance(fields, dict) or not source.strip():
        return Split(fields or {}, text[found.end() :])
    return Split({}, text)  # a paragraph between two rules


def _salvaged(source: str, body: str) -> Split:
    """Most often an unquoted colon broke it. Fields on one line are kept, and any other line becomes text."""
    fields, others = {}, []
    for line in source.splitlines():
        if (field := _FIELD.match(line)) and field[2].strip():
            fields[field[1]] = _as_typed(field[2].strip().strip("\"'"))
        else:
            others.append(line.strip())
    return Split(fields, "\n".join([*others, "", body]))


def _from_yaml(source: str) -> Any:
    """From the syntax tree, so that no tag builds an object, and `no` or `1.10` is not turned into something else."""
    import yaml

    characters_left = _MOST_EXPANDED

    def value(node: Any) -> Any:
        nonlocal characters_left
        characters_left -= len(node.value) + 4
        if characters_left < 0:
            raise ValueError("its aliases expand too far")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _as_typed(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [value(each) for each in node.value]
        fields = {str(key.value): value(each) for key, each in node.value if isinstance(key, yaml.ScalarNode)}
        merged = fields.pop("<<", None)
        return merged | fields if isinstance(merged, dict) else fields

    root = yaml.compose(source, yaml.SafeLoader)
    return value(root) if root else None


def _as_typed(text: str) -> Any:
    """A number only where it is written back the same."""
    if text.lower() in _PLAIN_VALUES:
        return _PLAIN_VALUES[text.lower()]
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        return number if str(number) == text else text
    return text


def _json_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_value(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_json_value(each) for each in value]
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else value
