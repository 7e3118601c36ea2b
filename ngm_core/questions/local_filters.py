"""In the library and on the command line, a filter on `source` may name files as its caller would open them."""

import os
from pathlib import Path
from typing import Any

from ngm_core.documents.sources import paths_meant
from ngm_core.records import Where


def with_local_paths(where: Where | None) -> Where | None:
    """Each value stays, since not every source is a path, and is joined by the stored paths that it can mean."""
    if not isinstance(where, dict) or "source" not in where:
        return where
    condition = where["source"] if isinstance(where["source"], dict) else {"in": where["source"]}
    widened = {}
    for name, value in condition.items():
        operator = str(name).removeprefix("$")
        if operator in ("eq", "in", "prefix"):
            given = value if isinstance(value, list | tuple | set | frozenset) else [value]
            widened["prefix" if operator == "prefix" else "in"] = [way for each in given for way in _ways(each)]
        else:
            widened[name] = value
    return where | {"source": widened}


def _ways(value: Any) -> list[Any]:
    if not isinstance(value, str | os.PathLike):
        return [value]
    name = os.fspath(value)
    is_folder = name.endswith("/") or Path(name).name in ("", "..")
    return [name, *(path.rstrip("/") + "/" if is_folder else path for path in paths_meant(name))]
