"""What loading any Hugging Face model shares."""

from collections.abc import Iterator
from contextlib import contextmanager

from ngm_core.errors import ModelError


@contextmanager
def loading(name: str, setting: str) -> Iterator[None]:
    """Load quietly, and turn a failure into one message."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Cannot load the model {name!r} ({cause}). Set {setting} to a Hugging Face model or a local folder."
        ) from None
