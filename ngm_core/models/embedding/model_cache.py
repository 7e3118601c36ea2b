"""Models as int8 ONNX files: made once, kept in the user's cache, and run without torch."""

import logging
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from ngm_core.errors import ModelError
from ngm_core.execution.process import NO_TELEMETRY
from ngm_core.models.embedding.model_files import REFUSAL, TOKENIZER, Kind, model_files
from ngm_core.text.words import hash_text

_CONVERSION = 2  # raise it when the files that are made change
_log = logging.getLogger(__name__)


def converted(model: str, kind: Kind, file: str, revision: str | None = None) -> Path:
    """One of the files made from a model on its first use. Without a `revision`, from the one that was current then."""
    stamp = max((path.stat().st_mtime_ns for path in model_files(model)), default=0)
    made_from = f"{_CONVERSION} {model} {kind} {stamp} {revision}"
    folder = user_cache_path("ngm") / "models" / f"{Path(model).name}-{hash_text(made_from):x}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                draft = Path(scratch, "draft")
                draft.mkdir()
                _convert(model, kind, draft, revision)
                draft.rename(folder)
    return folder / file


def load_tokenizer(model: str, kind: Kind, window: int, revision: str | None = None) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(converted(model, kind, TOKENIZER, revision)))
    tokenizer.no_padding()
    tokenizer.enable_truncation(window)
    return tokenizer


def _convert(model: str, kind: Kind, folder: Path, revision: str | None) -> None:
    """In a process of its own. It needs torch, much memory and quiet logs, and the host should get none of them."""
    command = [
        sys.executable,
        "-P",
        "-m",
        "ngm_core.models.embedding.conversion",
        model,
        kind,
        str(folder),
        revision or "",
    ]
    variables = NO_TELEMETRY | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    _log.info("Converting %s to ONNX. That is done once.", model)
    done = subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        output = done.stderr.decode(errors="replace").strip()
        _log.debug("The conversion's output: %s", output)
        if (refusal := folder / REFUSAL).exists():
            raise ModelError(refusal.read_text(encoding="utf-8"))
        cause = output.rpartition("\n")[2] or f"exit status {done.returncode}"
        raise ModelError(f"Cannot convert the model {model!r} to ONNX ({cause}). Free some memory, or choose another.")
