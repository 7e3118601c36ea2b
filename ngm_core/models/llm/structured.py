"""Replies under a JSON schema. Every use of an LLM for data goes through here."""

import json
import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Protocol

from pydantic import BaseModel, ConfigDict, ValidationError

from ngm_core.errors import ModelError, explain
from ngm_core.models.llm.interface import LLM, Completion

_ATTEMPTS = 2
_log = logging.getLogger(__name__)


class Shape(BaseModel):
    """Base of reply types. Strict endpoints want closed objects, but a stray key does no harm."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False}, coerce_numbers_to_str=True)


@dataclass
class Spent:
    tokens: tuple[int, int] = (0, 0)  # prompt, completion


class Meter(Protocol):
    def __call__(self, prompt: str, max_tokens: int, /) -> AbstractContextManager[Spent]:
        """Wraps one call, and may refuse it."""


@contextmanager
def _unmetered(*_: object) -> Iterator[Spent]:
    yield Spent()


async def ask_for[S: Shape](llm: LLM, shape: type[S], prompt: str, max_tokens: int, meter: Meter = _unmetered) -> S:
    """A reply that is cut off is asked for again with twice the room, and a malformed one with a reminder."""
    for _ in range(_ATTEMPTS):
        with meter(prompt, max_tokens) as spent:
            completion = await llm.complete(prompt, max_tokens, shape.model_json_schema())
            spent.tokens = completion.prompt_tokens, completion.completion_tokens
        try:
            return _parse(completion, shape)
        except ValueError as error:
            cause = str(error)
            _log.info("The LLM's reply was %s.", cause)
        if completion.truncated:
            cause, max_tokens = f"cut off at {max_tokens} tokens", 2 * max_tokens
        else:
            prompt += "\n\nReply with one JSON object of the form asked for, and nothing else."
    raise ModelError(f"The LLM's reply was {cause}.")


def _parse[S: Shape](completion: Completion, shape: type[S]) -> S:
    """The first object that fits, whatever fence or prose surrounds it."""
    text = completion.text
    cause = "not JSON" if text else "empty"
    start = text.find("{")
    while start >= 0:
        end = start + 1
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
            return shape.model_validate(value)
        except ValidationError as error:
            cause = f"not of the form asked for ({explain(error.errors()[:1])})"
        except ValueError, RecursionError:
            pass
        start = text.find("{", end)
    raise ValueError(cause)
