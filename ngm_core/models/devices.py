"""Whether torch can compute on a GPU here."""

import logging
import shutil
import warnings
from functools import cache

_log = logging.getLogger(__name__)


@cache
def torch_has_gpu() -> bool:
    """A GPU can be there and unusable: Apple's or Intel's, or NVIDIA's under a driver or of a generation that is too
    old for this torch. Only computing on it tells."""
    import torch

    with warnings.catch_warnings(action="ignore"):
        try:
            return torch.cuda.is_available() and bool(torch.ones(1, device="cuda").sum().item())
        except RuntimeError as error:
            _log.warning("torch cannot compute on the GPU, so the CPU is used: %s", error)
            return False


def has_gpu() -> bool:
    """Spares a CPU machine the seconds that importing torch takes."""
    return _has_driver() and torch_has_gpu()


@cache
def _has_driver() -> bool:
    return shutil.which("nvidia-smi") is not None
