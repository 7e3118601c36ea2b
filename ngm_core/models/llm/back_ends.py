"""Chooses the back end that the settings ask for. Each is imported only then, since that takes seconds."""

from ngm_core.config import LLMSettings
from ngm_core.models.llm.interface import LLM


def load_llm(settings: LLMSettings) -> LLM:
    if settings.base_url:
        from ngm_core.models.llm.endpoint import Endpoint

        return Endpoint(settings)
    if settings.runtime == "vllm":
        from ngm_core.models.llm.vllm_engine import VllmEngine

        return VllmEngine(settings)
    from ngm_core.models.llm.local import LocalLLM

    return LocalLLM(settings)
