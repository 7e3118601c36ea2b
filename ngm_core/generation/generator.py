"""The generator: passages in, a cited answer out."""

import asyncio
import threading
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from ngm_core.config import LLMSettings, MatchSettings
from ngm_core.errors import InputError, ModelError
from ngm_core.generation.citations import cite
from ngm_core.generation.context import build_context
from ngm_core.generation.prompts import chat_prompt, reader_prompt
from ngm_core.generation.quoting import best_sentences, respelt, themes
from ngm_core.generation.support import support
from ngm_core.models.llm.back_ends import load_llm
from ngm_core.models.llm.interface import LLM, OnText, without_reasoning
from ngm_core.questions.plan import Plan
from ngm_core.questions.planning import make_plan
from ngm_core.questions.request import Request
from ngm_core.records import NOT_FOUND, Citation, Passage, Usage

Shown = Literal["passages", "graph", "overview"]  # what the reader is given
_TOKENS_PER_PASSAGE = {"short": 80, "long": 320}
_READERS_REFUSAL = "unanswerable"  # what the flan models were trained to say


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

    async def stream(self, question: str, passages: list[Passage], shown: Shown) -> AsyncGenerator[str | Reply]:
        """Pieces of the answer as they are written, then the reply, whose text has its markers checked."""
        pieces: asyncio.Queue[str | None] = asyncio.Queue()
        work = asyncio.ensure_future(self.answer(question, passages, shown, pieces.put_nowait))
        work.add_done_callback(lambda _: pieces.put_nowait(None))
        raw = sent = ""
        try:
            while (piece := await pieces.get()) is not None:
                raw += piece
                text = without_reasoning(raw).lstrip()
                if text.startswith(sent) and text != sent and not "<think>".startswith(text):
                    yield text[len(sent) :]
                    sent = text
            reply = await work
            if not sent:
                yield reply.text
            yield reply
        finally:
            work.cancel()

    async def answer(
        self, question: str, passages: list[Passage], shown: Shown, on_text: OnText | None = None
    ) -> Reply:
        settings, broad = self._settings, shown == "overview"
        if not passages or (not broad and support(question, passages) < settings.min_support):
            return Reply(NOT_FOUND)
        llm, style = await self._loaded(), "long" if broad else settings.style
        if not llm.chat and (broad or not _can_write(llm, passages[0].text)):
            return Reply(*(themes(passages) if broad else best_sentences(question, passages)))
        prompt = partial(chat_prompt, style=style) if llm.chat else reader_prompt
        wanted = settings.context_tokens or _TOKENS_PER_PASSAGE[style] * max(len(passages), 5)
        budget = min(wanted, llm.window - llm.count_tokens([prompt(question, [])])[0] - 2)
        context = build_context(question, passages, shown == "graph", budget, llm.count_tokens)
        if not context.sentences:
            raise InputError(
                f"No sentence of the evidence fits beside the question in the context of {settings.model}. "
                "Shorten the question, raise llm.context_tokens, or set a larger model."
            )
        as_read = llm.as_read([each.text for each in context.sentences])
        # What was streamed cannot be respelt.
        drops_letters = any(
            _letters(read) < _letters(each.text) for read, each in zip(as_read, context.sentences, strict=True)
        )
        completion = await llm.complete(
            prompt(question, context.blocks()), settings.max_answer_tokens, None, None if drops_letters else on_text
        )
        usage = Usage(context.tokens, completion.prompt_tokens, completion.completion_tokens)
        if llm.chat and not completion.text:
            raise ModelError("The LLM gave an empty answer. If it reasons first, raise llm.max_answer_tokens.")
        if not completion.text or completion.text.startswith(NOT_FOUND[:-1]) or completion.text == _READERS_REFUSAL:
            return Reply(NOT_FOUND, [], usage)
        text = respelt(completion.text, context, as_read) if drops_letters else completion.text
        return Reply(*cite(text, context, llm.chat), usage)


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _can_write(llm: LLM, text: str) -> bool:
    return _letters(llm.as_read([text])[0]) >= 0.8 * _letters(text)
