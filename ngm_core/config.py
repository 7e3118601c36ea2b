"""Settings: arguments over `NGM_*` variables over a TOML file. Each algorithm takes its own frozen section."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError, model_validator

from .errors import InputError, explain

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_READER = "google/flan-t5-base"


# Paths are made absolute, because Ray's workers have another working directory.
FilePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
ModelName = Annotated[str, AfterValidator(lambda name: str(Path(name).resolve()) if Path(name).is_dir() else name)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class EmbedderSettings(Section):
    """Unset fields mean the index's own or, for a new index, the defaults."""

    model: ModelName | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None
    runtime: Literal["auto", "onnx", "torch"] = "auto"


class ChunkSettings(Section):
    max_characters: int = Field(1000, ge=50, le=20_000)


class MatchSettings(Section):
    pool: Literal["chains", "bm25", "dense", "hybrid"] = "chains"
    pool_size: int = Field(24, ge=1, le=1000)
    temperature: float = Field(0.02, gt=0)
    direct_weight: float = Field(1.0, ge=0)
    text_weight: float = Field(1.0, ge=0)
    graph_weight: float = Field(1.0, ge=0)
    top_nodes: int = Field(5, ge=1, le=100)
    beam_width: int = Field(5, ge=1, le=100)
    max_chain: int = Field(4, ge=1, le=8)
    min_chain_mass: float = Field(0.02, ge=0, le=1)
    hub_limit: int = Field(400, ge=1)
    scorers: FilePath | None = None

    @model_validator(mode="after")
    def _some_signal(self) -> Self:
        if not (self.direct_weight or self.text_weight or self.graph_weight):
            raise ValueError("one of the three signal weights must be above 0")
        return self


class CoverageSettings(Section):
    method: Literal["facility", "top"] = "facility"
    kernel_width: float = Field(0.03, gt=0)
    clause_weight: float = Field(0.2, ge=0)
    epsilon: float = Field(0.01, gt=0)
    iterations: int = Field(100, ge=1)


class LLMSettings(Section):
    """`base_url` selects an OpenAI-compatible endpoint. Without it, `model` runs in this process."""

    model: ModelName = DEFAULT_READER
    base_url: str | None = None
    api_key: SecretStr | None = None
    context_tokens: int = Field(1500, ge=32)
    max_answer_tokens: int = Field(256, ge=1)
    timeout_seconds: float = Field(60, gt=0)
    retries: int = Field(3, ge=0)

    @model_validator(mode="after")
    def _endpoint_names_its_model(self) -> Self:
        if self.base_url and "model" not in self.model_fields_set:
            raise ValueError("base_url needs llm.model too: the name of a model that the endpoint serves")
        return self


class PresetSettings(Section):
    """A preset's changes to the `matching` and `coverage` sections."""

    extends: str = "default"
    matching: dict[str, Any] = {}
    coverage: dict[str, Any] = {}


class Settings(Section):
    embedder: EmbedderSettings = EmbedderSettings()
    chunking: ChunkSettings = ChunkSettings()
    matching: MatchSettings = MatchSettings()
    coverage: CoverageSettings = CoverageSettings()
    llm: LLMSettings = LLMSettings()
    presets: dict[str, PresetSettings] = {}
    api_key: SecretStr | None = None


def load_settings(file: str | Path | None = None, **overrides: Any) -> Settings:
    """Read `file` (or the one that `NGM_CONFIG` names), then the variables, then `overrides`.

    A double underscore in a variable separates section and key: `NGM_LLM__MODEL`.
    """
    variables = {name[4:].lower(): value for name, value in os.environ.items() if name.startswith("NGM_") and value}
    named_file = variables.pop("config", None)
    values = _read_toml(Path(chosen)) if (chosen := file or named_file) else {}
    for name, value in variables.items():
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


def overlay(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    """`lower` with the values of `upper`, table by table."""
    merged = dict(lower)
    for key, value in upper.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = overlay(merged[key], value) if both_tables else value
    return merged


def _read_toml(path: Path) -> dict[str, Any]:
    from .documents.decoding import decode

    try:
        return tomllib.loads(decode(path.read_bytes()))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"Cannot read the settings file {path}: {error}. Give a valid TOML file.") from None
