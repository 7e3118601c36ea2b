"""A Hugging Face model in this process: an encoder-decoder reader such as flan-t5, or a chat model."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer, StoppingCriteriaList

from ngm_core.config import LLMSettings
from ngm_core.models.devices import torch_has_gpu
from ngm_core.models.llm.interface import Completion, OnText, Schema
from ngm_core.models.loading import loading

_READER_TOKENS = 96  # a reader that writes more is repeating itself


class LocalLLM:
    def __init__(self, settings: LLMSettings) -> None:
        with loading(settings.model, "llm.model"):
            try:  # a cached model needs no network
                self._tokenizer, self._model = _load(settings.model, local_files_only=True)
            except OSError, ValueError:
                self._tokenizer, self._model = _load(settings.model, local_files_only=False)
        config = self._model.config
        self._seq2seq = config.is_encoder_decoder
        self._model.to("cuda" if torch_has_gpu() else "cpu")
        self.chat = self._tokenizer.chat_template is not None
        limit = min(self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 1 << 20))
        self.window = limit if self._seq2seq else limit - settings.max_answer_tokens - 64
        self._turns = ThreadPoolExecutor(1)  # one generation uses every core

    def count_tokens(self, texts: list[str]) -> list[int]:
        return [len(ids) for ids in self._tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]]

    def as_read(self, texts: list[str]) -> list[str]:
        return self._tokenizer.batch_decode(
            self._tokenizer(texts, verbose=False)["input_ids"], skip_special_tokens=True
        )

    async def complete(
        self, prompt: str, max_tokens: int, schema: Schema | None = None, on_text: OnText | None = None
    ) -> Completion:
        """It cannot be held to a `schema`."""
        if self.chat:
            messages = [{"role": "user", "content": prompt}]
            prompt = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        # The tokenizer stays on this thread: a fast one cannot be shared.
        ids = self._tokenizer(prompt, add_special_tokens=not self.chat)["input_ids"]
        loop, cancelled, text = asyncio.get_running_loop(), threading.Event(), ""

        def show(new: list[int]) -> None:
            nonlocal text
            whole = self._tokenizer.decode(new, skip_special_tokens=True).rstrip("\ufffd")
            if on_text and len(whole) > len(text):
                on_text(whole[len(text) :])
            text = whole

        def after_each_token(written: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            loop.call_soon_threadsafe(show, self._new(written, ids))
            return torch.tensor([cancelled.is_set()], device=written.device)

        try:
            new = await loop.run_in_executor(self._turns, self._generate, ids, max_tokens, after_each_token)
        finally:
            cancelled.set()
        show(new)
        return Completion(text, len(ids), len(new), len(new) == max_tokens)

    def _generate(self, ids: list[int], max_tokens: int, should_stop: Callable[..., torch.Tensor]) -> list[int]:
        inputs = torch.tensor([ids], device=self._model.device)
        written = self._model.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            max_new_tokens=max_tokens if self.chat else min(max_tokens, _READER_TOKENS),
            do_sample=False,
            stopping_criteria=StoppingCriteriaList([should_stop]),
        )
        return self._new(written, ids)

    def _new(self, written: torch.Tensor, prompt: list[int]) -> list[int]:
        return written[0, 1 if self._seq2seq else len(prompt) :].tolist()


def _load(name: str, **options: bool) -> tuple[Any, Any]:
    """The weights come last, so that a download that was cut short fails here and is taken up again."""
    seq2seq = AutoConfig.from_pretrained(name, **options).is_encoder_decoder
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    kind = AutoModelForSeq2SeqLM if seq2seq else AutoModelForCausalLM
    dtype = torch.bfloat16 if _has_bfloat16() else torch.float32
    return tokenizer, kind.from_pretrained(name, dtype=dtype, **options)


def _has_bfloat16() -> bool:
    """In hardware. Emulated, it is slower than single precision."""
    if torch_has_gpu():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
