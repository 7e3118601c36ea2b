"""The generator: passages in, a cited answer out."""

import asyncio
import threading
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from functools import partial

from ..config import LLMSettings, MatchSettings
from ..errors import InputError, ModelError
from ..matching.question import Plan
from ..models.llm import LLM, OnText, load_llm, without_reasoning
from ..records import Citation, Passage, Usage
from ..request import Request
from .citations import cite
from .context import build_context
from .planning import make_plan
from .prompts import NOT_FOUND, chat_prompt, reader_prompt


@dataclass(frozen=True)
class Reply:
    text: str
    citations: list[Citation] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


class Generator:
    def __init__(self, settings: LLMSettings, llm: LLM | None = None) -> None:
        self._settings = settings
        self._llm = llm
        self._loading = threading.Lock()

    def load(self) -> LLM:
        """The model is loaded by the first call. Other callers wait for it."""
        with self._loading:
            self._llm = self._llm or load_llm(self._settings)
            return self._llm

    async def _loaded(self) -> LLM:
        return self._llm or await asyncio.to_thread(self.load)

    async def plan(self, request: Request, settings: MatchSettings) -> Plan:
        return await make_plan(await self._loaded() if self._settings.capable else None, request, settings)

    async def stream(self, question: str, passages: list[Passage], of_graph: bool) -> AsyncGenerator[str | Reply]:
        """Pieces of the answer as they are written, then the reply, whose text has its markers checked."""
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        work = asyncio.ensure_future(self.answer(question, passages, of_graph, pieces.put_nowait))
        work.add_done_callback(lambda _: pieces.put_nowait(None))
        raw = shown = ""
        try:
            while (piece := await pieces.get()) is not None:
                raw += piece
                text = without_reasoning(raw).lstrip()
                if text.startswith(shown) and text != shown and not "<think>".startswith(text):
                    yield text[len(shown) :]
                    shown = text
            reply = await work
            if not shown:
                yield reply.text
            yield reply
        finally:
            work.cancel()

    async def answer(
        self, question: str, passages: list[Passage], of_graph: bool, on_text: OnText | None = None
    ) -> Reply:
        if not passages:
            return Reply(NOT_FOUND)
        llm, settings = await self._loaded(), self._settings
        prompt = partial(chat_prompt, style=settings.style) if llm.chat else reader_prompt
        budget = min(settings.context_tokens, llm.window - llm.count_tokens([prompt(question, [])])[0] - 2)
        context = build_context(question, passages, of_graph, budget, llm.count_tokens)
        if not context.sentences:
            raise InputError(
                f"No sentence of the evidence fits beside the question in the context of {settings.model}. "
                "Shorten the question, raise llm.context_tokens, or set a larger model."
            )
        completion = await llm.complete(prompt(question, context.blocks()), settings.max_answer_tokens, None, on_text)
        usage = Usage(context.tokens, completion.prompt_tokens, completion.completion_tokens)
        if llm.chat and not completion.text:
            raise ModelError("The LLM gave an empty answer. If it reasons first, raise llm.max_answer_tokens.")
        if not completion.text or completion.text.startswith(NOT_FOUND[:-1]):
            return Reply(NOT_FOUND, [], usage)
        return Reply(*cite(completion.text, context, llm.chat), usage)
