"""Presets: named configurations of the one question flow."""

from typing import Literal

from pydantic import ValidationError

from ngm_core.config.loading import overlay
from ngm_core.config.sections import CoverageSettings, MatchSettings, PresetSettings, Settings, StrictModel
from ngm_core.errors import InputError, explain

_TOP = {"method": "top"}

BUILT_IN = {
    "default": PresetSettings(),
    "thorough": PresetSettings(matching={"review": True, "beam_width": 12, "min_chain_mass": 0.003, "pool_size": 40}),
    "overview": PresetSettings(matching={"pool": "overview"}),
    "ngm": PresetSettings(matching={"pool": "nodes", "query_graph": "llm"}, coverage=_TOP, context="graph"),
    "georag": PresetSettings(
        matching={"pool": "dense", "pool_size": 200, "demands": "subqueries"}, coverage={"method": "sinkhorn"}
    ),
    "bm25": PresetSettings(matching={"pool": "bm25"}, coverage=_TOP),
    "dense": PresetSettings(matching={"pool": "dense"}, coverage=_TOP),
    "hybrid": PresetSettings(matching={"pool": "hybrid"}, coverage=_TOP),
    "mmr": PresetSettings(matching={"pool": "dense", "pool_size": 50}, coverage={"method": "mmr"}),
    "dpp": PresetSettings(matching={"pool": "dense", "pool_size": 50}, coverage={"method": "dpp"}),
    "rerank": PresetSettings(matching={"pool": "hybrid", "rerank": True}, coverage=_TOP),
}


class Preset(StrictModel):
    matching: MatchSettings
    coverage: CoverageSettings
    context: Literal["passages", "graph"] = "passages"


def resolve_presets(settings: Settings) -> dict[str, Preset]:
    """Every preset by name: the settings' own sections, under the built-in changes, under the user's."""
    sections = settings.model_dump(include={"matching", "coverage"}, exclude_unset=True)
    base: dict[str, object] = {"matching": {}, "coverage": {}} | sections
    values = {name: overlay(base, _changes(preset)) for name, preset in BUILT_IN.items()}
    for name, preset in settings.presets.items():
        extends = preset.extends or (name if name in BUILT_IN else "default")
        if extends not in values:
            raise InputError(f"Preset {name!r} extends {extends!r}, which is not defined before it.")
        values[name] = overlay(values[extends], _changes(preset))
    presets = {}
    for name, value in values.items():
        try:
            presets[name] = Preset.model_validate(value)
        except ValidationError as error:
            raise InputError(f"Bad setting in preset {name!r}, {explain(error.errors())}.") from None
    return presets


def _changes(preset: PresetSettings) -> dict[str, object]:
    return preset.model_dump(exclude={"extends"}, exclude_none=True)
