"""One vLLM engine in this process. It batches whatever is asked of it at once: extraction, sub-queries, answers."""

from typing import Any
from uuid import uuid4

from ngm_core.config import LLMSettings
from ngm_core.errors import ModelError
from ngm_core.execution.process import NO_TELEMETRY, temporary_environment, unset
from ngm_core.models.llm.interface import Completion, OnText, Schema

# vLLM takes these only from variables. Its engine's process inherits them as it starts.
_VARIABLES = NO_TELEMETRY | {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_WORKER_MULTIPROC_METHOD": "spawn",  # Lance does not survive a fork
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    "VLLM_LOGGING_LEVEL": "WARNING",
}


class VllmEngine:
    chat = True

    def __init__(self, settings: LLMSettings) -> None:
        with temporary_environment(unset(_VARIABLES)):
            self._engine = _start_engine(settings)
        self._tokenizer = self._engine.get_tokenizer()
        self._length = self._engine.model_config.max_model_len
        self.window = self._length - settings.max_answer_tokens - 64

    def count_tokens(self, texts: list[str]) -> list[int]:
        return [len(self._tokenizer.encode(text, add_special_tokens=False)) for text in texts]

    def as_read(self, texts: list[str]) -> list[str]:
        return texts

    async def complete(
        self, prompt: str, max_tokens: int, schema: Schema | None = None, on_text: OnText | None = None
    ) -> Completion:
        from vllm.sampling_params import RequestOutputKind, SamplingParams, StructuredOutputsParams

        messages = [{"role": "user", "content": prompt}]
        chat = self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        ids = self._tokenizer.encode(chat, add_special_tokens=False)
        if len(ids) >= self._length:
            raise ModelError(f"A prompt of {len(ids)} tokens does not fit. Raise llm.vllm.max_model_len.")
        parameters = SamplingParams(
            temperature=0,
            max_tokens=min(max_tokens, self._length - len(ids)),
            output_kind=RequestOutputKind.DELTA,
            structured_outputs=StructuredOutputsParams(json=schema) if schema else None,
        )
        text, written, finish = "", 0, None
        # The engine aborts a request whose consumer is cancelled.
        async for output in self._engine.generate({"prompt_token_ids": ids}, parameters, uuid4().hex):
            piece = output.outputs[0]
            text, written, finish = text + piece.text, written + len(piece.token_ids), piece.finish_reason
            if on_text and piece.text:
                on_text(piece.text)
        return Completion(text, len(ids), written, finish == "length")


def _start_engine(settings: LLMSettings) -> Any:
    try:
        from vllm import AsyncEngineArgs
        from vllm.v1.engine.async_llm import AsyncLLM
    except ImportError:
        raise ModelError("llm.runtime is vllm, but vLLM is not installed. Install the `vllm` extra.") from None
    arguments = {
        "model": settings.model,
        "enable_prefix_caching": True,
        "tensor_parallel_size": settings.tensor_parallel,
        "disable_log_stats": True,
    }
    if settings.tensor_parallel > 1:
        arguments["distributed_executor_backend"] = "mp"  # on this replica's own GPUs
    try:
        return AsyncLLM.from_engine_args(AsyncEngineArgs(**arguments | settings.vllm))
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"vLLM cannot start {settings.model!r} ({cause}). Check llm.model and llm.vllm.") from None
