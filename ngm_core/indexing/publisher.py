"""The one place that publishes a manifest. Until then, nothing that a writer has done is visible."""

import logging
from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

from ngm_core.arrays import Array
from ngm_core.errors import StoreError
from ngm_core.execution.paths import MANIFEST, SNAPSHOTS
from ngm_core.store.lock import WriteLock
from ngm_core.store.manifest import Manifest, read_manifest
from ngm_core.store.schema import TRAINING
from ngm_core.store.segment import new_segment

_log = logging.getLogger(__name__)


def publish_empty_index(lock: WriteLock) -> None:
    if not (lock.root / MANIFEST).exists():  # another process may have been quicker
        _swap(lock, Manifest())


def publish_amendment(lock: WriteLock, manifest: Manifest) -> None:
    """For a change that no search would notice, such as the list of unread files. The snapshot stays the same."""
    _swap(lock, manifest)


def publish_snapshot(lock: WriteLock, manifest: Manifest, keep_previous: bool = True) -> Manifest:
    """Publish as the next snapshot. The one before stays, for replicas on other machines that are still answering
    from it or fetching it."""
    previous = read_manifest(lock.root)
    if previous.snapshot != manifest.snapshot:
        raise StoreError(f"Another writer has changed {lock.root}, so this change was not published. Run it again.")
    retired = [name for name in previous.folders if keep_previous and name not in manifest.folders]
    manifest = manifest.model_copy(update={"snapshot": previous.snapshot + 1, "retired": retired})
    _swap(lock, manifest)
    _log.info("Published snapshot %d of %s.", manifest.snapshot, lock.root)
    sweep(lock, manifest)
    lock.remove([lock.root / TRAINING])  # its pairs and checkpoints are of the last snapshot
    return manifest


def store_weights(root: Path, arrays: Mapping[str, Array]) -> str:
    """Put a model beside the segments, and return the name by which a manifest can refer to it."""
    with new_segment(root / SNAPSHOTS / (name := new_folder_name())) as out:
        out.save(**arrays)
    return name


def new_folder_name() -> str:
    """Names are never reused, so a stalled writer cannot remove a later one's folder."""
    return uuid4().hex[:12]


def sweep(lock: WriteLock, manifest: Manifest) -> None:
    """Remove older snapshots, and what failed writers left."""
    kept = manifest.folders + manifest.retired
    lock.remove(folder for folder in (lock.root / SNAPSHOTS).glob("*") if folder.name not in kept)


def _swap(lock: WriteLock, manifest: Manifest) -> None:
    lock.publish(manifest.model_dump_json(indent=2).encode())
