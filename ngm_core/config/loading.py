"""Reads the settings: arguments over `NGM_*` variables over a TOML file."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rapidfuzz.distance import OSA

from ngm_core.config.sections import Settings
from ngm_core.errors import InputError, explain


def load_settings(file: str | Path | None = None, **overrides: Any) -> Settings:
    """Read `file` (or the one that `NGM_CONFIG` names), then the variables, then `overrides`.

    A double underscore in a variable separates section and key: `NGM_LLM__MODEL`. In place of a file's name there
    may be the settings themselves, as a JSON object.
    """
    variables = {name[4:].lower(): value for name, value in os.environ.items() if name.startswith("NGM_") and value}
    named_file = variables.pop("config", None)
    values = _read(str(chosen)) if (chosen := file or named_file) else {}
    for name, value in variables.items():
        if not _is_meant_as_a_setting(name):
            continue
        nested: Any = value
        for key in reversed(name.split("__")):
            nested = {key: nested}
        values = overlay(values, nested)
    try:
        return Settings.model_validate(overlay(values, overrides))
    except ValidationError as error:
        raise InputError(
            f"Bad setting, {explain(error.errors())}. Check the settings file and NGM_* variables."
        ) from None


def _is_meant_as_a_setting(variable: str) -> bool:
    """A setting, or a slip for one, which is then refused. Other programs make `NGM_*` variables too: Kubernetes gives
    every pod several for each service whose name starts with `ngm`."""
    if variable.partition("__")[0] in Settings.model_fields:
        return True
    names = ["config", *Settings.model_fields]
    for section, field in Settings.model_fields.items():
        names += [section + key for key in getattr(field.annotation, "model_fields", ())]
    return any(OSA.distance(variable.replace("_", ""), name.replace("_", "")) <= 1 for name in names)


def overlay(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """`lower` with the values of `upper`, table by table."""
    merged = dict(lower)
    for key, value in upper.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = overlay(merged[key], value) if both_tables else value
    return merged


def _read(name: str) -> dict[str, Any]:
    from bs4.dammit import UnicodeDammit

    inline = name.startswith("{")
    try:
        if inline:
            return json.loads(name)
        data = Path(name).read_bytes()
        return tomllib.loads(UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or "") if data else {}
    except (OSError, ValueError) as error:
        place = "given as JSON" if inline else f"file {name}"
        raise InputError(f"Cannot read the settings {place}: {error}. Give a valid TOML file.") from None
