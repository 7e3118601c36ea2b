"""The one interface to a language model."""

from dataclasses import dataclass
from typing import Protocol

from ..config import LLMSettings


@dataclass(frozen=True)
class Completion:
    text: str
    prompt_tokens: int
    completion_tokens: int


class LLM(Protocol):
    chat: bool  # follows instructions and writes citations; else it is a reader that gives a short answer
    window: int  # tokens that a prompt may have

    def count_tokens(self, texts: list[str]) -> list[int]: ...

    async def complete(self, prompt: str, max_tokens: int) -> Completion: ...


def load_llm(settings: LLMSettings) -> LLM:
    if settings.base_url:
        from .endpoint import Endpoint

        return Endpoint(settings)
    from .local_llm import LocalLLM

    return LocalLLM(settings)
