"""The settings. Each algorithm takes its own frozen section."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, model_validator

from ngm_core.records import BUILT_IN_FIELDS

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_READER = "google/flan-t5-base"


# Paths are made absolute, because Ray's workers have another working directory.
FilePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
ModelName = Annotated[str, AfterValidator(lambda name: str(Path(name).resolve()) if Path(name).is_dir() else name)]
LabelKey = Annotated[str, Field(min_length=1, max_length=200)]
Label = str | bool | int | float | list[str | bool | int | float]


class StrictModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class EmbedderSettings(StrictModel):
    """Unset fields mean the index's own or, for a new index, the defaults."""

    model: ModelName | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None
    runtime: Literal["auto", "onnx", "torch"] = "auto"


class DocumentSettings(StrictModel):
    """Unset columns mean `text`, `title` and `id`, where a file has them."""

    text_column: str | None = None
    title_column: str | None = None
    id_column: str | None = None
    vector_column: str | None = None  # made by the index's embedder; such a record is one chunk
    delimiter: str | None = Field(None, max_length=3)  # of a CSV file: one character, or "tab"
    header_row: int | None = Field(None, ge=0)  # the line or row that holds a table's header; 0 if it has none
    labels: dict[LabelKey, Label] = {}  # metadata for all that is indexed
    exclude: tuple[str, ...] = ()  # globs
    url_prefix: str | None = Field(None, max_length=2048)
    max_file_mb: int = Field(512, ge=1)  # plain JSONL and Parquet are read in parts, and may be any size
    max_unpacked_mb: int = Field(1024, ge=1)


class ChunkSettings(StrictModel):
    max_characters: int = Field(1000, ge=50, le=20_000)


class GraphSettings(StrictModel):
    """An index remembers these, so later runs need not repeat them."""

    extractor: Literal["rules", "llm"] = "rules"
    triples: FilePath | None = None


class ExtractionSettings(StrictModel):
    """Limits on one run of LLM extraction."""

    token_budget: int | None = Field(None, ge=1)
    max_tokens: int = Field(1024, ge=16)
    concurrency: int = Field(16, ge=1)
    max_failure_rate: float = Field(0.2, ge=0, le=1)


class MatchSettings(StrictModel):
    pool: Literal["chains", "overview", "nodes", "bm25", "rank-bm25", "dense", "hybrid"] = "chains"
    pool_size: int = Field(24, ge=1, le=1000)
    temperature: float = Field(0.02, gt=0)
    review: bool = False  # a cross-encoder reads the chains' best chunks
    rerank: bool = False  # a cross-encoder alone orders the pool
    reranker: ModelName = DEFAULT_RERANKER
    query_graph: Literal["rules", "llm"] = "rules"
    # Unset weights are those fitted by `ngm train` or, before that, equal.
    direct_weight: float | None = Field(None, ge=0)
    text_weight: float | None = Field(None, ge=0)
    graph_weight: float | None = Field(None, ge=0)
    gnn: Literal["auto", "lightgcn"] = "auto"
    top_nodes: int = Field(5, ge=1, le=100)
    beam_width: int = Field(5, ge=1, le=100)
    max_chain: int = Field(4, ge=1, le=8)
    min_chain_mass: float = Field(0.02, ge=0, le=1)
    hub_limit: int = Field(400, ge=1)
    scorers: FilePath | None = None
    fold: int | None = Field(None, ge=0)  # use the scorers that were fitted without this fold's questions
    demands: Literal["clauses", "subqueries"] = "clauses"
    subqueries_written: int = Field(20, ge=1, le=100)
    subqueries_kept: int = Field(10, ge=1)
    validation_depth: int = Field(20, ge=1)
    min_subquery_quality: float = Field(0.05, ge=0)

    @property
    def is_slow(self) -> bool:
        return self.rerank or self.review

    @model_validator(mode="after")
    def _some_signal(self) -> Self:
        if self.direct_weight == self.text_weight == self.graph_weight == 0:
            raise ValueError("one of the three signal weights must be above 0")
        return self


class CoverageSettings(StrictModel):
    method: Literal["facility", "sinkhorn", "top", "mmr", "dpp"] = "facility"
    kernel_width: float = Field(0.01, gt=0)
    clause_weight: float = Field(0.3, ge=0)
    prior_exponent: float = Field(1.0, ge=0)
    demand_exponent: float = Field(1.0, ge=0)
    epsilon: float = Field(0.01, ge=0.005)  # below that, exp(-cost / epsilon) can leave the range of a double
    iterations: int = Field(100, ge=1)
    shortlist: int = Field(6, ge=1)
    diversity: float = Field(0.3, gt=0, lt=1)


class LLMSettings(StrictModel):
    """`base_url` selects an OpenAI-compatible endpoint. Without it, `runtime` runs `model` in this process."""

    model: ModelName = DEFAULT_READER
    base_url: str | None = None
    api_key: SecretStr | None = None
    runtime: Literal["transformers", "vllm"] = "transformers"
    tensor_parallel: int = Field(1, ge=1)
    vllm: dict[str, Any] = {}  # further arguments for vLLM's engine
    style: Literal["short", "long"] = "short"
    context_tokens: int | None = Field(
        None, ge=32
    )  # unset: 80 a passage, at least 400; four times that for long answers
    min_support: float = 3.4  # below it the answer is "Not in the documents."
    max_answer_tokens: int = Field(512, ge=1)
    timeout_seconds: float = Field(60, gt=0)
    retries: int = Field(3, ge=0)

    @property
    def capable(self) -> bool:
        """Whether it can be held to a JSON schema, as extraction, sub-queries and judging need."""
        return bool(self.base_url) or self.runtime == "vllm"

    @model_validator(mode="after")
    def _names_its_model(self) -> Self:
        if self.capable and self.model == DEFAULT_READER:
            raise ValueError("an endpoint or vLLM needs llm.model too: the name of a chat model")
        return self


class TrainingSettings(StrictModel):
    pairs: int = Field(8000, ge=100)
    steps: int = Field(900, ge=1)
    batch_size: int = Field(128, ge=8)  # over all workers
    learning_rate: float = Field(0.002, gt=0)
    temperature: float = Field(0.07, gt=0)
    checkpoint_steps: int = Field(200, ge=1)


class DeploymentSettings(StrictModel):
    """Unset fields suit the cluster's size."""

    min_replicas: int = Field(1, ge=1)
    max_replicas: int | None = Field(None, ge=1)
    cpus: float | None = Field(None, ge=0)
    gpus: float | None = Field(None, ge=0)
    batch_size: int | None = Field(None, ge=1)  # requests that one replica takes on at once
    max_queued: int = Field(256, ge=1)


class ServingSettings(StrictModel):
    matcher: DeploymentSettings = DeploymentSettings()
    selector: DeploymentSettings = DeploymentSettings()
    generator: DeploymentSettings = DeploymentSettings()
    upscale_seconds: float = Field(10, ge=0)
    downscale_seconds: float = Field(300, ge=0)
    search_timeout_seconds: float = Field(30, gt=0)
    answer_timeout_seconds: float = Field(600, gt=0)  # the first answer may wait for a model's download
    max_upload_mb: int = Field(100, ge=1)


class KeySettings(StrictModel):
    key: SecretStr = Field(min_length=1)
    read_only: bool = False
    collections: list[str] | None = None  # unset means all
    where: dict[str, Any] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _can_label_its_documents(self) -> Self:
        if not self.read_only and any(isinstance(each, dict | list) for each in (self.where or {}).values()):
            raise ValueError("a key that writes needs one plain value for each field of `where`; or set read_only")
        if not self.read_only and (self.where or {}).keys() & BUILT_IN_FIELDS:
            raise ValueError(
                "a key that writes cannot label documents with a built-in field; use another, or set read_only"
            )
        return self


class PresetSettings(StrictModel):
    """A preset's changes to the `matching` and `coverage` sections, and what its reader is shown."""

    extends: str | None = None  # unset: the built-in preset of the same name, or else `default`
    matching: dict[str, Any] = {}
    coverage: dict[str, Any] = {}
    context: Literal["passages", "graph"] | None = None


class Settings(StrictModel):
    embedder: EmbedderSettings = EmbedderSettings()
    documents: DocumentSettings = DocumentSettings()
    chunking: ChunkSettings = ChunkSettings()
    graph: GraphSettings = GraphSettings()
    extraction: ExtractionSettings = ExtractionSettings()
    training: TrainingSettings = TrainingSettings()
    matching: MatchSettings = MatchSettings()
    coverage: CoverageSettings = CoverageSettings()
    llm: LLMSettings = LLMSettings()
    presets: dict[str, PresetSettings] = {}
    serving: ServingSettings = ServingSettings()
    api_key: SecretStr | None = None  # the server's, with every right
    keys: list[KeySettings] = []
