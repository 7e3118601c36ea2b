"""What loading any Hugging Face model shares."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ngm_core.errors import ModelError

_loading = threading.RLock()  # so that the host's settings are what is restored


@contextmanager
def loading(name: str, setting: str) -> Iterator[None]:
    """Load quietly, and turn a failure into one message."""
    try:
        with _loading, _quietly():
            yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot load the model {name!r} ({cause}). Set {setting} to a Hugging Face model or a local folder."
        ) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """With no advice, progress bars or usage reports. These are the process's settings, so they are put back."""
    from huggingface_hub import constants
    from transformers.utils import logging

    logger = logging.get_logger("transformers")
    level, has_bars, telemetry_off = logger.level, logging.is_progress_bar_enabled(), constants.HF_HUB_DISABLE_TELEMETRY
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    finally:
        logger.setLevel(level)
        constants.HF_HUB_DISABLE_TELEMETRY = telemetry_off
        if has_bars:
            logging.enable_progress_bar()
