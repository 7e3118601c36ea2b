"""Runs the Ray Serve application until it is told to stop."""

import contextlib
import logging
import signal
import socket
import threading
from collections.abc import Callable

from ngm_core import Index, NgmError, Settings
from ngm_core.config.presets import resolve_presets
from serve_app.access import collection_paths, keys_of
from serve_app.guard import is_loopback

from .replica_logs import showing_replica_logs
from .runtime import cluster_address, ray_session

APPLICATION = "ngm"
_DRAIN_SECONDS = 25  # Kubernetes waits 30
_log = logging.getLogger(__name__)


def run_server(indexes: list[str], settings: Settings, host: str, port: int, on_ready: Callable[[], None]) -> None:
    """Blocks until SIGINT or SIGTERM, then lets running requests finish."""
    paths = [str(Index.open(path, settings).path) for path in collection_paths(indexes).values()]
    if not keys_of(settings) and not is_loopback(host):
        raise NgmError(f"Serving on {host} opens the index to other machines. Set NGM_API_KEY, or use 127.0.0.1.")
    resolve_presets(settings)
    if not cluster_address():
        _check_port(host, port)
    with contextlib.suppress(KeyboardInterrupt), showing_replica_logs(), ray_session(show_worker_logs=True):
        from ray import serve

        from serve_app.application import compose

        logging.getLogger("ray.serve").addFilter(lambda record: record.levelno >= logging.WARNING)
        quiet = {"log_level": "ERROR", "enable_access_log": False}
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # after ray.init, which sets its own
        ingress = None
        try:
            serve.start(http_options={"host": host, "port": port}, logging_config=quiet)
            ingress = serve.run(compose(paths, settings), name=APPLICATION, logging_config=quiet)
            on_ready()
            threading.Event().wait()
        except RuntimeError as error:
            raise NgmError(f"The server did not start: {str(error).strip().rpartition(chr(10))[2]}") from None
        finally:
            try:
                if ingress:
                    ingress.drain.remote().result(timeout_s=_DRAIN_SECONDS)
            except TimeoutError:
                _log.warning("Requests that were still running after %d s are cut off.", _DRAIN_SECONDS)
            serve.delete(APPLICATION)  # on a shared cluster, other applications stay


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise NgmError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port.") from None
