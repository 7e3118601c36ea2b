"""Settings, where they come from, and the presets made of them."""

from ngm_core.config.loading import load_settings
from ngm_core.config.sections import (
    ChunkSettings,
    CoverageSettings,
    DeploymentSettings,
    DocumentSettings,
    EmbedderSettings,
    ExtractionSettings,
    GraphSettings,
    KeySettings,
    LLMSettings,
    MatchSettings,
    PresetSettings,
    ServingSettings,
    Settings,
    StrictModel,
    TrainingSettings,
)
from ngm_core.config.source_options import parse_labels, with_source_options

__all__ = [
    "ChunkSettings",
    "CoverageSettings",
    "DeploymentSettings",
    "DocumentSettings",
    "EmbedderSettings",
    "ExtractionSettings",
    "GraphSettings",
    "KeySettings",
    "LLMSettings",
    "MatchSettings",
    "PresetSettings",
    "ServingSettings",
    "Settings",
    "StrictModel",
    "TrainingSettings",
    "load_settings",
    "parse_labels",
    "with_source_options",
]
