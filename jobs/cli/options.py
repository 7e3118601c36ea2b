"""Options that several commands share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from ngm_core import Index

IndexDir = Annotated[str, typer.Option("--index", metavar="DIR", help="The index: a folder, or s3://BUCKET/FOLDER.")]
Engine = Annotated[Literal["auto", "local", "ray"], typer.Option(help="auto is Ray on a cluster or for a large input.")]
Address = Annotated[
    str | None, typer.Option(metavar="URL", help="Submit this as a job to a Ray cluster's dashboard, and follow it.")
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, in TOML.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
K = Annotated[int, typer.Option("-k", help="How many passages.")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Filter on metadata. Also >=, <=, >, <, and ^= for a prefix. Repeatable."),
]

_OPERATORS = {"=": "in", ">=": "gte", "<=": "lte", ">": "gt", "<": "lt", "^=": "prefix"}
_CONDITION = re.compile(r"\s*(.+?)\s*(>=|<=|\^=|==?|>|<)\s*(.*)", re.DOTALL)


def open_index(path: str, config: Path | None) -> Index:
    from ngm_core import Index, load_settings

    return Index.open(path, load_settings(config))


def parse_where(conditions: list[str] | None) -> dict[str, Any]:
    """Several values for one key mean any of them."""
    where: dict[str, Any] = {}
    for condition in conditions or []:
        match = _CONDITION.fullmatch(condition)
        if not match or match[1].endswith("!"):
            raise typer.BadParameter(f"{condition!r} is not a filter. Write KEY=VALUE.", param_hint="--where")
        key, sign, value = match.groups()
        operator = _OPERATORS[sign.replace("==", "=")]
        operations = where.setdefault(key, {})
        operations[operator] = [*operations.get("in", []), *_readings(value)] if operator == "in" else value
    return where


def _readings(value: str) -> list[Any]:
    """A command line has no types, so 1.50 is a text and a number. In double quotes it is only the text."""
    if quoted := re.fullmatch(r'"(.*)"', value):
        return [quoted[1], value]
    if re.fullmatch(r"-?(0|[1-9]\d{0,14})\.\d+", value):
        return [value, float(value)]
    return [value, value.lower() == "true"] if value.lower() in ("true", "false") else [value]
