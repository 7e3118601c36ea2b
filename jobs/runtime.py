"""The one place where Ray is joined or started."""

import contextlib
import logging
import os
import secrets
import site
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from ngm_core import NgmError
from ngm_core.execution.process import temporary_environment

_PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled://",  # else one report is sent even with statistics off
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # listen on 127.0.0.1
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
}
# The user's own values win over these.
_TUNING = {
    "RAY_worker_niceness": "0",  # at Ray's 15, one busy program beside it makes a job ten times slower
    "RAY_BACKEND_LOG_LEVEL": "fatal",  # Ray Data logs a harmless "error" for every actor pool
    "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "600",  # on a busy laptop, importing torch takes more than Ray's 60
    "RAY_SERVE_THROUGHPUT_OPTIMIZED": "1",  # fewer threads and log lines for each request
    "RAY_SERVE_ENABLE_DIRECT_INGRESS": "0",  # the last would open a second HTTP port
}


@contextlib.contextmanager
def only_errors_from(name: str) -> Iterator[None]:
    """For one of Ray's loggers, which narrate each step."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def cluster_address() -> str | None:
    address = os.environ.get("RAY_ADDRESS")
    return address if address and address != "local" else None


@contextlib.contextmanager
def ray_session(show_worker_logs: bool = False) -> Iterator[None]:
    """Use this process's Ray, or join the cluster that `RAY_ADDRESS` names, or start a private one on loopback."""
    address = cluster_address()
    with contextlib.ExitStack() as stack:
        with temporary_environment({} if address else _PRIVATE):
            import ray
        if not ray.is_initialized():
            # Ray puts the working directory first on its workers' import path. An empty one hides no module.
            empty = Path(stack.enter_context(TemporaryDirectory(prefix="ngm-ray-", ignore_cleanup_errors=True)))
            stack.callback(ray.shutdown)
            with contextlib.chdir(empty):
                _join(address, show_worker_logs) if address else _start(empty, show_worker_logs)
        try:
            yield
        except ray.exceptions.RayError as error:
            if isinstance(error, NgmError):  # Ray's wrapper also has the type of what a task raised
                raise
            cause = str(error).strip().rpartition("\n")[2]
            raise NgmError(f"Ray failed: {cause} Nothing unfinished was published. Run it again.") from error


def _join(address: str, show_worker_logs: bool) -> None:
    import ray

    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=show_worker_logs)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise NgmError(f"Cannot join the Ray cluster at {address}: {cause} Check RAY_ADDRESS, or unset it.") from None


def private_environment(home: Path) -> dict[str, str]:
    """For a Ray on loopback. Ray asks three clouds' metadata addresses about the machine unless its home holds a
    certain file. So it gets `home` for its own, and the caches and credentials are pointed back at the user's."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    token = home / ".ray" / "auth_token"
    token.parent.mkdir(0o700)
    token.touch(0o600)
    token.write_text(secrets.token_hex(32))
    if (aws := Path.home() / ".aws").is_dir():
        (home / ".aws").symlink_to(aws)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    caches = {
        "XDG_CACHE_HOME": str(user_cache_path()),
        "HF_HOME": os.environ.get("HF_HOME") or str(cache / "huggingface"),
        "PYTHONUSERBASE": site.getuserbase(),
    }
    return _TUNING | dict(os.environ) | _PRIVATE | caches | {"HOME": str(home)}


def _start(home: Path, show_worker_logs: bool) -> None:
    import ray

    ray._private.ray_constants.ENABLE_RAY_CLUSTER = False  # read at import, which may have come before this module
    try:
        with temporary_environment(private_environment(home)), _silenced():
            ray.init("local", include_dashboard=False, logging_level=logging.ERROR, log_to_driver=show_worker_logs)
    except Exception as error:  # a slow start raises a bare Exception
        cause = str(error).strip().partition("\n")[0]
        raise NgmError(f"Ray did not start: {cause} Run it again when the machine is less busy.") from error


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Ray's C++ core announces its log level on standard error. A failure to start is an exception."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
