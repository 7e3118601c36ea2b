"""The library's front door."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from . import background
from .config import Settings, load_settings
from .documents.sources import MANIFEST
from .errors import StoreError, UnreadFilesError
from .models.embedder import choose_embedder
from .records import Answer, BuildReport, SearchResult
from .request import make_request
from .store.manifest import SNAPSHOTS, Manifest, publish, read_manifest

if TYPE_CHECKING:
    from .generation.generator import Generator
    from .indexing.engine import Engine, Progress
    from .indexing.intake import Source
    from .indexing.writer import Writer
    from .pipeline import Pipeline


class Index:
    """A folder of indexed documents. Safe to share between threads; it always answers from the latest snapshot."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path
        self.settings = settings

    @classmethod
    def create(cls, path: str | os.PathLike[str], settings: Settings | None = None, *, exist_ok: bool = False) -> Self:
        """Make an empty index in a new or empty folder. With `exist_ok`, open the index that is there already."""
        root = Path(path).expanduser().resolve()
        settings = settings or load_settings()
        if (root / MANIFEST).exists():
            read_manifest(root)
            if not exist_ok:
                raise StoreError(f"{root} is an index already. Use Index.open, or pass exist_ok=True.")
        elif root.is_file() or _holds_other_files(root):
            raise StoreError(f"{root} is not an ngm index, and is not empty. Choose a new folder for the index.")
        else:
            (root / SNAPSHOTS).mkdir(parents=True, exist_ok=True)
            publish(root, Manifest())
        return cls.open(root, settings)

    @classmethod
    def open(cls, path: str | os.PathLike[str], settings: Settings | None = None) -> Self:
        """Without `settings`, they are read from `NGM_*` variables."""
        root = Path(path).expanduser().resolve()
        settings = settings or load_settings()
        if recorded := read_manifest(root).embedder:
            choose_embedder(settings.embedder, recorded)
        return cls(root, settings)

    def add(
        self,
        sources: "Source | Iterable[Source]",
        *,
        engine: "Engine | None" = None,
        progress: "Progress | None" = None,
        dry_run: bool = False,
    ) -> BuildReport:
        """Add records, files and folders. A document whose id is known replaces the old one.

        If some files cannot be read, the rest are indexed and `UnreadFilesError` is raised.
        `dry_run` changes nothing, and estimates the LLM calls and tokens that the real run would need.
        """
        with self._writing(engine, progress) as writer:
            report = writer.add([sources] if isinstance(sources, str | os.PathLike | Mapping) else sources, dry_run)
        if report.failed:
            raise UnreadFilesError(report)
        return report

    def delete(self, ids: str | Iterable[str], *, engine: "Engine | None" = None) -> BuildReport:
        """Remove documents and all that came from them. If one id is unknown, none is removed."""
        with self._writing(engine, None) as writer:
            return writer.delete([ids] if isinstance(ids, str) else list(map(str, ids)))

    def search(
        self,
        query: str,
        k: int = 5,
        where: dict[str, Any] | None = None,
        preset: str = "default",
        *,
        coverage: bool = False,
    ) -> SearchResult:
        """The `k` passages that best cover the question. `coverage` adds their Sinkhorn distance from its demand."""
        request = make_request(query=query, k=k, where=where, preset=preset, coverage=coverage)
        return background.run(self.pipeline.search(request))

    def ask(
        self,
        query: str,
        k: int = 5,
        where: dict[str, Any] | None = None,
        preset: str = "default",
        *,
        coverage: bool = False,
    ) -> Answer:
        """Search, then answer from the passages, with citations."""
        request = make_request(query=query, k=k, where=where, preset=preset, coverage=coverage)
        return background.run(self.pipeline.ask(request))

    def info(self) -> dict[str, Any]:
        """Counts, models and versions of the published snapshot."""
        manifest = read_manifest(self.path)
        return {"path": str(self.path), "graph_signal": manifest.graph_signal} | manifest.model_dump(mode="json")

    @cached_property
    def generator(self) -> "Generator":
        from .generation.generator import Generator

        return Generator(self.settings.llm)

    @cached_property
    def pipeline(self) -> "Pipeline":
        from .pipeline import Pipeline

        return Pipeline.in_process(self.path, self.settings, self.generator)

    @contextmanager
    def _writing(self, engine: "Engine | None", progress: "Progress | None") -> Iterator["Writer"]:
        from .indexing.engine import LocalEngine
        from .indexing.writer import Writer, writing

        with writing(self.path, engine or LocalEngine(), progress) as runner:
            yield Writer(self.path, self.settings, runner)

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"


def _holds_other_files(root: Path) -> bool:
    """What a killed `create` leaves does not count."""
    return any(path.name not in (SNAPSHOTS, f"{MANIFEST}.draft") for path in root.rglob("*"))
