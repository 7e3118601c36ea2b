"""What the library returns. `--json` and the HTTP endpoints print these same records."""

from dataclasses import dataclass, field
from typing import Any, Literal

NOT_FOUND = "Not in the documents."  # the whole text of an answer that has no evidence
BUILT_IN_FIELDS = ("doc_id", "source", "title", "page")  # of a passage, which filters know beside its metadata
URL_FIELD = "url"  # of the metadata
Where = dict[str, Any]  # a filter: a condition for each field


def _brief(text: str) -> str:
    return repr(text if len(text) <= 70 else text[:67] + "...")


def _listed(items: list[Any]) -> str:
    return "[" + "".join(f"\n  {item!r}," for item in items) + "\n]" if items else "[]"


@dataclass(frozen=True)
class NodeMatch:
    """A name in the question, and a graph node that it matches. The signals lie in [0, 1]."""

    query: str
    node: str
    score: float
    direct: float
    text: float
    graph: float


@dataclass(frozen=True)
class Lookalike:
    """A name in the question that the documents lack, and one spelt much like it that they have."""

    asked: str
    found: str
    is_slip: bool  # `asked` seems a slip of the keyboard, and was searched as `found` too; else it is another thing


@dataclass(frozen=True)
class Hop:
    """One passage of an evidence chain. `via` is the entity that links it to an earlier one, if any does."""

    chunk_id: str
    doc_id: str
    title: str
    via: str | None


@dataclass(frozen=True)
class Statement:
    """A matched node's description, or one of its edges, and the span of the document that it came from."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Why:
    """Why a passage was picked. `chain` ends at the passage itself."""

    signals: dict[str, float]
    matches: list[NodeMatch]
    chain: list[Hop]
    gain: float
    covers: list[str]
    graph: list[Statement]  # only where the pool is `nodes`


@dataclass(frozen=True)
class Passage:
    """A chunk of a document: `text` is the document's text from `start` to `end`."""

    doc_id: str
    chunk_id: str
    title: str
    text: str
    source: str
    page: int | None
    heading: str
    start: int
    end: int
    score: float
    metadata: dict[str, Any]
    why: Why
    url: str | None = None  # its metadata's

    def __repr__(self) -> str:
        return (
            f"Passage(doc_id={self.doc_id!r}, title={self.title!r}, score={self.score:.3f}, text={_brief(self.text)})"
        )


@dataclass(frozen=True)
class SearchResult:
    """Passages in the order picked. `coverage` is the Sinkhorn distance from the demand to them, on request."""

    query: str
    preset: str
    passages: list[Passage]
    matches: list[NodeMatch]
    demands: list[str]
    broad: bool  # the question is about the corpus as a whole, and the demands are its themes
    coverage: float | None
    notes: list[str]  # what the caller should know about how the question was taken
    lookalikes: list[Lookalike]
    snapshot: int
    timings_ms: dict[str, float]

    def __repr__(self) -> str:
        return f"SearchResult({_brief(self.query)}, passages={_listed(self.passages)})"


@dataclass(frozen=True)
class Citation:
    """Text that the reader saw. `passage` counts from 1; `start` and `end` are offsets in the document."""

    passage: int
    doc_id: str
    title: str
    text: str
    start: int
    end: int
    url: str | None = None


@dataclass(frozen=True)
class Usage:
    context_tokens: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass(frozen=True)
class Answer(SearchResult):
    text: str
    citations: list[Citation]
    usage: Usage

    def __repr__(self) -> str:
        return f"Answer({self.text!r}, citations={_listed(self.citations)})"

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class DocumentEntry:
    doc_id: str
    title: str
    source: str


@dataclass(frozen=True)
class StoredDocument(DocumentEntry):
    """Passages' offsets point into `text`."""

    metadata: dict[str, Any]
    text: str = field(repr=False)


@dataclass(frozen=True)
class Neighbour:
    name: str
    relation: str
    doc_id: str  # that states it


@dataclass(frozen=True)
class Entity:
    name: str
    neighbours: list[Neighbour]
    documents: list[DocumentEntry]  # those about it come first


@dataclass(frozen=True)
class FileReport:
    """What one change did with one file. The counts are of its documents."""

    source: str
    outcome: Literal["added", "replaced", "unchanged", "moved", "removed", "skipped", "failed", "conflict"]
    detail: str = ""  # the cause, or where it was before
    added: int = 0
    replaced: int = 0
    deleted: int = 0


@dataclass
class BuildReport:
    """What one change did, and the size of the index after it."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    deleted: int = 0
    embedded: int = 0
    llm_calls: int = 0  # in a dry run, these three are estimates; completion tokens are then an upper bound
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dry_run: bool = False
    skipped: dict[str, int] = field(default_factory=dict)  # reason -> count
    failed: dict[str, str] = field(default_factory=dict)  # file -> message
    files: list[FileReport] = field(default_factory=list)  # all but the unchanged files of folders
    documents: int = 0
    chunks: int = 0
    nodes: int = 0
    edges: int = 0
    snapshot: int = 0
    engine: str = "local"
    seconds: float = 0.0


@dataclass(frozen=True)
class TrainingReport:
    """`misses` holds, for each set of signals, the percentage of held-out names that are not among the top 5."""

    graph_signal: str
    misses: dict[str, dict[str, float]]  # signals -> kind of query -> percent
    weights: dict[str, list[float]]  # signals -> direct, text, graph
    validation_pairs: int
    steps: int
    resumed_from: int
    workers: int
    snapshot: int
    seconds: float


@dataclass(frozen=True)
class Figure:
    """A mean over `questions` questions, with its 95% interval."""

    questions: int
    mean: float
    low: float
    high: float
