"""The stage that has an LLM make each chunk's graph."""

import asyncio
import json
import logging
import os
import socket
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from ngm_core.config import ExtractionSettings, LLMSettings
from ngm_core.documents.chunking import embedded_text
from ngm_core.errors import ModelError, NgmError
from ngm_core.execution import background
from ngm_core.execution.paths import write_whole
from ngm_core.execution.spill import SpilledRows, spill, take_rows
from ngm_core.graph.extraction import Mention, Relation
from ngm_core.graph.triples import Graph, graph_prompt, with_graph
from ngm_core.indexing.replies import ReplyCache
from ngm_core.indexing.stages.extract import EXTRACTED
from ngm_core.models.llm.back_ends import load_llm
from ngm_core.models.llm.interface import LLM, estimate_tokens
from ngm_core.models.llm.structured import Spent, ask_for
from ngm_core.store.table import RETRY
from ngm_core.text.sentences import split_sentences

_ENOUGH_TO_JUDGE = 20  # chunks, before a failure rate stops the build
_RESUME = "Finished chunks are cached, so running the same command again carries on from here."
_log = logging.getLogger(__name__)


class BudgetError(NgmError):
    """The run has spent its tokens."""


@dataclass(frozen=True)
class Ledger:
    """Counts for the whole run. Each process writes its own file before it reads the others', which needs no lock."""

    folder: Path
    budget: int | None

    def add(self, **changes: int) -> Counter[str]:
        own = self.folder / f"{socket.gethostname()}-{os.getpid()}.json"
        counts = Counter(json.loads(own.read_bytes()) if own.exists() else {})
        counts.update(changes)
        write_whole(own, json.dumps(counts).encode())
        return self.total()

    def total(self) -> Counter[str]:
        return sum((Counter(json.loads(path.read_bytes())) for path in self.folder.glob("*.json")), Counter[str]())

    @contextmanager
    def meter(self, prompt: str, max_tokens: int) -> Iterator[Spent]:
        """Sets aside the most that a call can cost, so that calls in flight cannot overrun the budget together."""
        most, spent = estimate_tokens(prompt) + max_tokens, Spent()
        counts = self.add(reserved=most)
        try:
            if self.budget and counts["reserved"] + counts["prompt_tokens"] + counts["completion_tokens"] > self.budget:
                raise BudgetError(f"The token budget of {self.budget:,} does not cover another call. {_RESUME}")
            yield spent
        finally:
            prompt_tokens, completion_tokens = spent.tokens
            called = int(any(spent.tokens))
            self.add(reserved=-most, llm_calls=called, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens)


@dataclass(frozen=True)
class Describe:
    scratch: Path
    cache: ReplyCache
    ledger: Ledger
    llm: LLMSettings
    limits: ExtractionSettings

    def __call__(self, rows: SpilledRows) -> dict[str, Any]:
        chunks = take_rows(rows).to_pylist()
        wanted = list(self._uncached(chunks))
        causes = background.run(self._ask_all(wanted, self._model)) if wanted else []
        for chunk in chunks:
            by_rules = [Mention(**mention) for mention in chunk["mentions"]]
            if not (path := self._place(chunk)[1]).exists():
                # As tuples, like the others: Arrow takes no mix of tuples and dictionaries.
                relations = [Relation(**relation) for relation in chunk["relations"]]
                chunk.update(digest=RETRY, mentions=by_rules, relations=relations)
                continue
            graph = Graph.model_validate(json.loads(path.read_text()))
            sentences = split_sentences(chunk["text"], chunk["sentences"])
            chunk.update(with_graph(by_rules, sentences, graph.entities, graph.relations)._asdict())
        return {
            "path": spill(self.scratch, pa.Table.from_pylist(chunks, EXTRACTED)),
            "rows": len(chunks),
            "causes": causes,
        }

    def estimate(self, rows: SpilledRows) -> dict[str, int]:
        prompts = [prompt for prompt, _ in self._uncached(take_rows(rows).to_pylist())]
        return {
            "llm_calls": len(prompts),
            "prompt_tokens": sum(map(estimate_tokens, prompts)),
            "completion_tokens": len(prompts) * self.limits.max_tokens,
        }

    def check_failures(self, failed: int, chunks: int, cause: str) -> None:
        if failed > self.limits.max_failure_rate * chunks:
            raise ModelError(f"The LLM failed on {failed} of {chunks} chunks. The last cause: {cause} {_RESUME}")

    @cached_property
    def _model(self) -> LLM:
        return load_llm(self.llm)

    def _place(self, chunk: dict[str, Any]) -> tuple[str, Path]:
        prompt = graph_prompt(embedded_text(chunk["header"], chunk["text"]))
        request = [self.llm.base_url, self.llm.model, self.limits.max_tokens, _SCHEMA, prompt]
        return prompt, self.cache.path(chunk, json.dumps(request))

    def _uncached(self, chunks: list[dict[str, Any]]) -> Iterator[tuple[str, Path]]:
        return (place for place in dict.fromkeys(map(self._place, chunks)) if not place[1].exists())

    async def _ask_all(self, wanted: list[tuple[str, Path]], llm: LLM) -> list[str]:
        """Returns the cause of each failure. Calls in flight finish before an error is raised: they are paid for."""
        causes: list[str] = []

        async def work() -> None:
            while wanted:
                prompt, path = place = wanted.pop()
                try:
                    self.cache.save(path, await ask_for(llm, Graph, prompt, self.limits.max_tokens, self.ledger.meter))
                    self.ledger.add(asked=1)
                except BudgetError:
                    wanted.append(place)  # it may fit once the calls in flight have settled
                    raise
                except ModelError as error:
                    _log.info("A chunk keeps its rule-made graph: %s", error)
                    causes.append(str(error))
                    if (counts := self.ledger.add(asked=1, failed=1))["asked"] >= _ENOUGH_TO_JUDGE:
                        self.check_failures(counts["failed"], counts["asked"], causes[-1])

        outcomes = await asyncio.gather(*(work() for _ in range(self.limits.concurrency)), return_exceptions=True)
        for outcome in outcomes:
            if outcome and (wanted or not isinstance(outcome, BudgetError)):
                raise outcome
        return causes


_SCHEMA = Graph.model_json_schema()
