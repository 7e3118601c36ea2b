"""Follows an index's manifest, so that each question sees the latest snapshot, and only that one."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import NgmError, StoreError
from ..locations import MANIFEST, is_remote
from .manifest import Manifest, read_manifest
from .snapshot import Snapshot, View

_POLL_SECONDS = 1.0  # on S3


class Published:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._state: tuple[object, Manifest, Snapshot | None] | None = None
        self._remote, self._polled = is_remote(root), 0.0
        self._loading = threading.Lock()

    def latest(self) -> tuple[Manifest, Snapshot | None]:
        """An index with no chunks has no snapshot. From S3, a new one is fetched while the last still answers."""
        state = self._state
        if state and self._remote:
            if time.monotonic() > self._polled + _POLL_SECONDS and not self._loading.locked():
                self._polled = time.monotonic()
                threading.Thread(target=self._poll, daemon=True).start()
            return state[1:]
        return state[1:] if state and state[0] == self._stamp() else self.refresh()

    def view(self, *filters: dict[str, Any] | None) -> View | None:
        snapshot = self.latest()[1]
        return snapshot.view(*filters) if snapshot else None

    def refresh(self) -> tuple[Manifest, Snapshot | None]:
        with self._loading:
            while True:
                stamp, state = self._stamp(), self._state
                if state and state[0] == stamp:
                    return state[1:]
                manifest = read_manifest(self.root)
                try:
                    self._state = stamp, manifest, Snapshot(self.root, manifest) if manifest.segments else None
                except (OSError, KeyError, ValueError, EOFError) as error:
                    if stamp == self._stamp():  # else a writer has just cleaned up, and there is a newer one
                        raise StoreError(
                            f"Cannot load the snapshot in {self.root} ({error}). Restore it, or run `ngm compact`."
                        ) from None

    def forget(self) -> None:
        """After a write by this process, which must show at once."""
        self._state = None

    def _poll(self) -> None:
        with suppress(NgmError, OSError):  # while S3 is out of reach, the cached snapshot serves
            self.refresh()

    def _stamp(self) -> object:
        if self._remote:
            return read_manifest(self.root)
        try:
            status = (self.root / MANIFEST).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size
