"""Follows an index's manifest, so that each question sees the latest snapshot, and only that one."""

import logging
import threading
import time
import weakref
from pathlib import Path

from ngm_core.errors import StoreError
from ngm_core.execution.paths import MANIFEST, is_remote, s3_errors
from ngm_core.records import Where
from ngm_core.store.manifest import Manifest, read_manifest
from ngm_core.store.schema import FORMAT
from ngm_core.store.snapshot import Snapshot, load_snapshot
from ngm_core.store.view import View

_POLL_SECONDS = 1.0  # on S3
_FRESH_SECONDS = 3.0  # after a longer pause, as when a laptop wakes, a question waits this long for the next poll
_OUT_OF_DATE_SECONDS = 60.0
_log = logging.getLogger(__name__)


class Published:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._state: tuple[object, Manifest, Snapshot | None] | None = None
        self._remote, self._loading = is_remote(root), threading.Lock()
        self._poller: threading.Thread | None = None
        self._polled = threading.Condition()
        self._tried = self._confirmed = 0.0  # when the last poll that has ended began; and the last that worked
        self._waited_in_vain = False

    def latest(self, where: Where | None = None, scope: Where | None = None) -> tuple[Manifest, View | None]:
        """An index with no chunks has no view."""
        manifest, snapshot = self._latest()
        return manifest, View.of(snapshot, where, scope) if snapshot else None

    def view(self, where: Where | None = None, scope: Where | None = None) -> View | None:
        return self.latest(where, scope)[1]

    def _latest(self) -> tuple[Manifest, Snapshot | None]:
        """From S3, a new one is fetched while the last still answers."""
        if self._state and self._remote:
            self._await_a_poll()
        state = self._state
        if state and (self._remote or state[0] == self._stamp()):
            return state[1:]
        loaded = self._refresh()
        if self._remote:
            self._keep_polling()
        return loaded

    def notes(self) -> list[str]:
        """For a caller, when the snapshot may be out of date."""
        age = time.time() - self._confirmed
        if not self._remote or age < _OUT_OF_DATE_SECONDS:
            return []
        return [f"This is the index as it was {age:.0f} s ago: S3 is out of reach, or a change is on its way."]

    def _refresh(self) -> tuple[Manifest, Snapshot | None]:
        with self._loading, s3_errors(self.root):
            while True:
                started = time.time()
                stamp, state = self._stamp(), self._state
                if state and state[0] == stamp:
                    self._tried = self._confirmed = started
                    return state[1:]
                manifest = read_manifest(self.root)
                if manifest.format < FORMAT:
                    raise StoreError(f"{self.root} has an older format. Open it again, which upgrades it.")
                try:
                    self._state = stamp, manifest, load_snapshot(self.root, manifest)
                except StoreError:
                    if stamp == self._stamp():  # else a writer has just cleaned up, and there is a newer one
                        raise

    def forget(self) -> None:
        """After a write by this process, which must show at once."""
        with self._loading:
            self._state = None

    def poll(self) -> None:
        """While S3 is out of reach, the cached snapshot serves."""
        started = time.time()
        try:
            if self._state:
                self._refresh()
        except Exception as error:  # whatever it was, the polling must go on
            if self._tried <= self._confirmed:  # once for each outage
                _log.warning("Cannot check %s for changes: %s", self.root, error)
        with self._polled:
            self._tried, self._waited_in_vain = max(self._tried, started), False
            self._polled.notify_all()

    def _await_a_poll(self) -> None:
        """One question waits. If the poll is slow, as when S3 is down or a snapshot is fetched, the others do not."""
        self._keep_polling()
        with self._polled:
            since = time.time() - _FRESH_SECONDS
            is_failing = self._tried > self._confirmed
            if not (is_failing or self._waited_in_vain):
                self._waited_in_vain = not self._polled.wait_for(lambda: self._tried > since, _FRESH_SECONDS)

    def _keep_polling(self) -> None:
        """Whether or not questions come. A forked process has to start its own thread."""
        with self._polled:
            if not (self._poller and self._poller.is_alive()):
                self._poller = threading.Thread(target=_poll_while_used, args=[weakref.ref(self)], daemon=True)
                self._poller.start()

    def _stamp(self) -> object:
        if self._remote:
            return read_manifest(self.root)
        try:
            status = (self.root / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size


def _poll_while_used(reference: weakref.ref[Published]) -> None:
    while published := reference():
        published.poll()
        del published
        time.sleep(_POLL_SECONDS)
