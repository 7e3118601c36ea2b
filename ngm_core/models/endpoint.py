"""Any OpenAI-compatible chat endpoint."""

import openai

from ..config import LLMSettings
from ..errors import ModelError
from .llm import Completion


class Endpoint:
    chat = True
    window = 1 << 20  # unknown; llm.context_tokens is the limit that holds

    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        # Explicit, or the client would send the user's OPENAI_* credentials to whatever host this is.
        self._key = settings.api_key.get_secret_value() if settings.api_key else "none"
        self._client = openai.AsyncOpenAI(
            base_url=settings.base_url,
            api_key=self._key,
            timeout=settings.timeout_seconds,
            max_retries=settings.retries,
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
        )

    def count_tokens(self, texts: list[str]) -> list[int]:
        """An estimate, since the endpoint's tokenizer is unknown."""
        return [len(text.encode()) // 4 + 1 for text in texts]

    async def complete(self, prompt: str, max_tokens: int) -> Completion:
        try:
            reply = await self._client.chat.completions.create(
                model=self._settings.model,
                messages=[{"role": "user", "content": prompt}],
                max_completion_tokens=max_tokens,
                temperature=0,
            )
        except openai.OpenAIError as error:
            cause = str(error).replace(self._key, "***") if self._settings.api_key else str(error)
            raise ModelError(
                f"The LLM endpoint failed: {cause[:300]} Check llm.base_url, llm.model and llm.api_key."
            ) from None
        if not getattr(reply, "choices", None):
            raise ModelError("The LLM endpoint's reply is not a chat completion. Check llm.base_url.")
        text = (reply.choices[0].message.content or "").rpartition("</think>")[2].strip()
        if reply.usage:
            return Completion(text, reply.usage.prompt_tokens, reply.usage.completion_tokens)
        return Completion(text, *self.count_tokens([prompt, text]))
