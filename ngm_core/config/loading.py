"""Reads the settings: arguments over `NGM_*` variables over a TOML file."""

import json
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError
from rapidfuzz.distance import OSA

from ngm_core.config.sections import Settings
from ngm_core.errors import InputError, explain

_PREFIX = "ngm_"
_REMEDY = "Check the settings file and NGM_* variables."


class _Variables(BaseSettings, Settings):
    """It only tells pydantic-settings what to look for. `Settings` itself never reads the environment."""

    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_nested_delimiter="__", env_ignore_empty=True)
    config: str | None = None


def load_settings(file: str | Path | None = None, **overrides: Any) -> Settings:
    """Read `file` (or the one that `NGM_CONFIG` names), then the variables, then `overrides`.

    A double underscore in a variable separates section and key: `NGM_LLM__MODEL`. In place of a file's name there
    may be the settings themselves, as a JSON object.
    """
    variables = _read_variables()
    named_file = variables.pop("config", None)
    values = _read(str(chosen)) if (chosen := file or named_file) else {}
    try:
        return Settings.model_validate(overlay(overlay(values, variables), overrides))
    except ValidationError as error:
        raise InputError(f"Bad setting, {explain(error.errors())}. {_REMEDY}") from None


def _read_variables() -> dict[str, Any]:
    source = EnvSettingsSource(_Variables)
    try:
        values = source()
    except SettingsError as error:
        raise InputError(f"Bad setting, {error}: a whole section must be given as JSON. {_REMEDY}") from None
    for variable in source.env_vars:
        name = variable.removeprefix(_PREFIX)
        is_read = name.partition("__")[0] in _Variables.model_fields
        if variable.startswith(_PREFIX) and not is_read and _is_a_slip_for_a_setting(name):
            raise InputError(f"Bad setting, {name.replace('__', '.')}: unknown key. {_REMEDY}")
    return values


def _is_a_slip_for_a_setting(variable: str) -> bool:
    """Other programs make `NGM_*` variables too, which are passed over: Kubernetes gives every pod several for each
    service whose name starts with `ngm`."""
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
