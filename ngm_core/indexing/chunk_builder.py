"""From documents to Lance fragments: extract, have an LLM describe if asked, and embed."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ngm_core.arrays import Array, offsets_of
from ngm_core.config import Settings
from ngm_core.errors import InputError
from ngm_core.execution.engine import Needs
from ngm_core.execution.spill import SpilledRows
from ngm_core.indexing.intake import Intake, Spilled
from ngm_core.indexing.replies import ReplyCache
from ngm_core.indexing.runner import Runner
from ngm_core.indexing.stages.describe import Describe, Ledger
from ngm_core.indexing.stages.embed import Embed
from ngm_core.indexing.stages.extract import Extract
from ngm_core.indexing.stages.recut import Recut
from ngm_core.records import BuildReport
from ngm_core.store.manifest import Manifest
from ngm_core.store.table import ChunkTable

_CHARACTERS_PER_TASK = 1 << 20
_CHUNKS_PER_FRAGMENT = 512
_CHUNKS_PER_LLM_TASK = 256
_CHUNKS_PER_READ = 4096


@dataclass(frozen=True)
class ChunkBuilder:
    root: Path
    manifest: Manifest
    settings: Settings
    runner: Runner
    report: BuildReport

    def extract(self, intake: Intake, wanted: Array, recipe: int) -> Spilled:
        assert self.manifest.embedder
        stage = Extract(self.runner.scratch, self.manifest.embedder, self.manifest.chunking, recipe)
        groups = self.runner.cut(intake.sizes[wanted], _CHARACTERS_PER_TASK)
        tasks = [intake.spilled.rows(intake.numbers[wanted[group]]) for group in groups]
        results = self.runner.run("Extracting", stage, tasks, Needs(pool=True))
        self._skip("malformed triple", sum(each["malformed"] for each in results))
        chunks = _spilled(results)
        return self._describe(chunks) if self.manifest.graph.extractor == "llm" else chunks

    def recut(self, table: ChunkTable, redo_long_documents: bool) -> Spilled:
        """The chunks of another embedder's table."""
        assert self.manifest.embedder
        stage = Recut(self.runner.scratch, table, self.manifest.embedder, self.manifest.chunking, redo_long_documents)
        return _spilled(
            self.runner.run("Measuring chunks", stage, whole_documents(table, self.runner), Needs(pool=True))
        )

    def embed(self, chunks: Spilled, table: ChunkTable) -> list[str]:
        assert self.manifest.embedder
        runtime, threads = self.settings.embedder.runtime, self.runner.engine.threads
        stage = Embed(table.with_unfinished_work(), self.manifest.embedder, runtime, threads)
        tasks = self._tasks(chunks, _CHUNKS_PER_FRAGMENT)
        needs = Needs(pool=True, gpus=int(runtime != "onnx"))
        written = self.runner.run("Embedding", stage, tasks, needs)
        self.report.embedded = sum(each["embedded"] for each in written)
        return [fragment for each in written for fragment in each["fragments"]]

    def _describe(self, chunks: Spilled) -> Spilled:
        llm, limits, report = self.settings.llm, self.settings.extraction, self.report
        if not llm.capable:
            raise InputError(
                "graph.extractor is llm, but no capable LLM is set. Set llm.base_url or llm.runtime = vllm, "
                "with llm.model; or set graph.extractor = rules."
            )
        ledger = Ledger(self.runner.scratch / "ledger", limits.token_budget)
        stage = Describe(self.runner.scratch, ReplyCache(self.root), ledger, llm, limits)
        tasks = self._tasks(chunks, _CHUNKS_PER_LLM_TASK)
        if report.dry_run:
            counts = sum(map(Counter, self.runner.run("Estimating", stage.estimate, tasks)), Counter[str]())
        else:
            needs = Needs(pool=True, gpus=0 if llm.base_url else llm.tensor_parallel)
            results = self.runner.run("Asking the LLM", stage, tasks, needs)
            if causes := [cause for each in results for cause in each["causes"]]:
                stage.check_failures(len(causes), int(chunks.offsets[-1]), causes[-1])
            self._skip("LLM failed on a chunk, which keeps its rule-made graph until the next run", len(causes))
            chunks, counts = _spilled(results), ledger.total()
        for field in ("llm_calls", "prompt_tokens", "completion_tokens"):
            setattr(report, field, counts[field])
        return chunks

    def _tasks(self, chunks: Spilled, size: int) -> list[SpilledRows]:
        return [chunks.rows(group) for group in self.runner.cut(np.ones(chunks.offsets[-1]), size)]

    def _skip(self, reason: str, count: int) -> None:
        if count:
            self.report.skipped[reason] = count


def whole_documents(table: ChunkTable, runner: Runner) -> list[Array]:
    """The table's rows as tasks, with each document's together and in order."""
    keys, ordinals = table.integers("doc_key", "ordinal")
    rows = np.lexsort((ordinals, keys))
    starts = np.flatnonzero(ordinals[rows] == 0)
    groups = runner.cut(np.diff(starts, append=len(rows)), _CHUNKS_PER_READ)
    return np.split(rows, [starts[group[0]] for group in groups[1:]]) if groups else []


def _spilled(results: list[dict[str, Any]]) -> Spilled:
    return Spilled([each["path"] for each in results], offsets_of(np.array([each["rows"] for each in results])))
