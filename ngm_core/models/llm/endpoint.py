"""Any OpenAI-compatible chat endpoint. The client retries 429s, server errors and time-outs, with back-off."""

from typing import Any

import openai

from ngm_core.config import LLMSettings
from ngm_core.errors import ModelError
from ngm_core.models.llm.interface import Completion, OnText, Schema, estimate_tokens


class Endpoint:
    chat = True
    window = 1 << 20  # unknown; llm.context_tokens is the limit that holds

    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        # Explicit, or the client would send the user's OPENAI_* credentials to whatever host this is.
        self._key = settings.api_key.get_secret_value() if settings.api_key else "none"
        omitted: dict[str, Any] = {"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit}
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=self._key,
            timeout=settings.timeout_seconds,
            max_retries=settings.retries,
            default_headers=omitted,
        )

    def count_tokens(self, texts: list[str]) -> list[int]:
        return list(map(estimate_tokens, texts))

    def as_read(self, texts: list[str]) -> list[str]:
        return texts

    async def complete(
        self, prompt: str, max_tokens: int, schema: Schema | None = None, on_text: OnText | None = None
    ) -> Completion:
        request: dict[str, Any] = {
            "model": self._settings.model,
            "messages": [{"role": "user", "content": prompt}],
            "max_completion_tokens": max_tokens,
            "temperature": 0,
        }
        if schema:
            shape = {"name": "reply", "schema": schema, "strict": True}
            request["response_format"] = {"type": "json_schema", "json_schema": shape}
        try:
            text, finish, usage = await (self._streamed(request, on_text) if on_text else self._whole(request))
        except (openai.OpenAIError, ValueError) as error:
            cause = str(error).replace(self._key, "***") if self._settings.api_key else str(error)
            raise ModelError(
                f"The LLM endpoint failed: {cause[:300]} Check llm.base_url, llm.model and llm.api_key."
            ) from None
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else self.count_tokens([prompt, text])
        return Completion(text, tokens[0], tokens[1], finish == "length")

    async def _whole(self, request: dict[str, Any]) -> tuple[str, str | None, Any]:
        reply = await self._client.chat.completions.create(**request)
        if not getattr(reply, "choices", None):
            raise ValueError("its reply is not a chat completion.")
        return reply.choices[0].message.content or "", reply.choices[0].finish_reason, reply.usage

    async def _streamed(self, request: dict[str, Any], on_text: OnText) -> tuple[str, str | None, Any]:
        text, finish, usage = "", None, None
        options: dict[str, Any] = {"stream": True, "stream_options": {"include_usage": True}}
        async with await self._client.chat.completions.create(**request, **options) as pieces:
            async for piece in pieces:
                usage = piece.usage or usage
                for choice in piece.choices or []:
                    finish = choice.finish_reason or finish
                    if choice.delta.content:
                        text += choice.delta.content
                        on_text(choice.delta.content)
        return text, finish, usage
