"""The generator: passages in, a cited answer out."""

import asyncio
import threading
from dataclasses import dataclass, field

from ..config import LLMSettings
from ..errors import InputError, ModelError
from ..models.llm import LLM, load_llm
from ..records import Citation, Passage, Usage
from .citations import cite
from .context import build_context
from .prompts import NOT_FOUND, chat_prompt, reader_prompt


@dataclass(frozen=True)
class Reply:
    text: str
    citations: list[Citation] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


class Generator:
    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        self._llm: LLM | None = None
        self._loading = threading.Lock()

    def load(self) -> LLM:
        """The model is loaded by the first call. Other callers wait for it."""
        with self._loading:
            self._llm = self._llm or load_llm(self._settings)
            return self._llm

    async def answer(self, question: str, passages: list[Passage]) -> Reply:
        if not passages:
            return Reply(NOT_FOUND)
        llm = self._llm or await asyncio.to_thread(self.load)
        prompt = chat_prompt if llm.chat else reader_prompt
        room = llm.window - llm.count_tokens([prompt(question, [])])[0] - 2
        context = build_context(question, passages, min(self._settings.context_tokens, room), llm.count_tokens)
        if not context.sentences:
            raise InputError(
                f"No sentence of the evidence fits beside the question in the context of {self._settings.model}. "
                "Shorten the question, raise llm.context_tokens, or set a larger model."
            )
        completion = await llm.complete(prompt(question, context.blocks()), self._settings.max_answer_tokens)
        usage = Usage(context.tokens, completion.prompt_tokens, completion.completion_tokens)
        if llm.chat and not completion.text:
            raise ModelError("The LLM gave an empty answer. If it reasons first, raise llm.max_answer_tokens.")
        if completion.text.startswith(NOT_FOUND[:-1]):
            return Reply(NOT_FOUND, [], usage)
        return Reply(*cite(completion.text, context, llm.chat), usage)
