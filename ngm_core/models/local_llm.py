"""A Hugging Face model in this process: an encoder-decoder reader such as flan-t5, or a chat model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from ..config import LLMSettings
from .llm import Completion
from .loading import loading


class LocalLLM:
    def __init__(self, settings: LLMSettings) -> None:
        with loading(settings.model, "llm.model"):
            config = AutoConfig.from_pretrained(settings.model)
            self._tokenizer = AutoTokenizer.from_pretrained(settings.model)
            self._seq2seq = config.is_encoder_decoder
            kind = AutoModelForSeq2SeqLM if self._seq2seq else AutoModelForCausalLM
            self._model = kind.from_pretrained(settings.model, dtype=torch.float32)
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")
        self.chat = self._tokenizer.chat_template is not None
        limit = min(self._tokenizer.model_max_length, getattr(config, "max_position_embeddings", 1 << 20))
        self.window = limit if self._seq2seq else limit - settings.max_answer_tokens - 64
        self._turns = ThreadPoolExecutor(1)  # one generation uses every core

    def count_tokens(self, texts: list[str]) -> list[int]:
        return [len(ids) for ids in self._tokenizer(texts, add_special_tokens=False)["input_ids"]]

    async def complete(self, prompt: str, max_tokens: int) -> Completion:
        if self.chat:
            messages = [{"role": "user", "content": prompt}]
            prompt = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        # Tokenising stays on this thread: a fast tokenizer cannot be shared.
        ids = self._tokenizer(prompt, add_special_tokens=not self.chat)["input_ids"]
        new = await asyncio.get_running_loop().run_in_executor(self._turns, self._generate, ids, max_tokens)
        return Completion(self._tokenizer.decode(new, skip_special_tokens=True).strip(), len(ids), len(new))

    def _generate(self, ids: list[int], max_tokens: int) -> list[int]:
        inputs = torch.tensor([ids], device=self._model.device)
        output = self._model.generate(
            inputs, attention_mask=torch.ones_like(inputs), max_new_tokens=max_tokens, do_sample=False
        )
        return output[0, 1 if self._seq2seq else len(ids) :].tolist()
