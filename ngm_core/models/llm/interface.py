"""The one interface to a language model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

OnText = Callable[[str], None]
Schema = dict[str, Any]


@dataclass(frozen=True)
class Completion:
    raw: str
    prompt_tokens: int
    completion_tokens: int
    truncated: bool = False

    @property
    def text(self) -> str:
        return without_reasoning(self.raw).strip()


class LLM(Protocol):
    chat: bool  # follows instructions and writes citations; else it is a reader that gives a short answer
    window: int  # tokens that a prompt may have

    def count_tokens(self, texts: list[str]) -> list[int]: ...

    def as_read(self, texts: list[str]) -> list[str]:
        """Without the characters that its vocabulary lacks."""

    async def complete(
        self, prompt: str, max_tokens: int, schema: Schema | None = None, on_text: OnText | None = None
    ) -> Completion:
        """`on_text` gets each piece as it is written. Cancelling the call stops the generation."""


def without_reasoning(raw: str) -> str:
    """Some chat templates open the reasoning in the prompt, so a closing tag may stand alone."""
    return raw.rpartition("</think>")[2].partition("<think>")[0]


def estimate_tokens(text: str) -> int:
    """Where the tokenizer is unknown."""
    return len(text.encode()) // 4 + 1
