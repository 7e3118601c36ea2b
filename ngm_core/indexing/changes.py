"""What a run changes, document by document, and its report, file by file."""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array
from ngm_core.documents.sources import paths_meant
from ngm_core.errors import InputError
from ngm_core.execution.paths import location
from ngm_core.indexing.catalogue import Catalogue
from ngm_core.indexing.intake import EXCLUDED, Intake
from ngm_core.records import BuildReport, FileReport


@dataclass(frozen=True)
class Changes:
    """Masks: the first three over the documents that were read, and the others over the stored ones."""

    added: Array
    replacing: Array
    unchanged: Array
    given_again: Array
    replaced: Array
    deleted: Array

    @property
    def wanted(self) -> Array:
        return self.added | self.replacing

    @property
    def dropped(self) -> Array:
        return self.replaced | self.deleted


def compare(stored: Catalogue, intake: Intake, recipe: int, outdated: Array) -> Changes:
    """`outdated` marks the stored documents that go unless they were read again. So does one that is now empty."""
    position, has_text = stored.positions(intake.documents.keys), intake.sizes > 0
    exists = position >= 0
    unchanged = exists & (np.append(stored.digests, 0)[position] == intake.documents.digests ^ recipe)
    replacing = exists & has_text & ~unchanged

    def of_stored(read: Array) -> Array:
        mask = np.zeros(len(stored.keys), bool)
        mask[position[read]] = True
        return mask

    given_again = of_stored(exists)
    deleted = (outdated | given_again) & ~of_stored(unchanged | replacing)
    return Changes(has_text & ~exists, replacing, unchanged, given_again, of_stored(replacing), deleted)


def outdated_sources(stored: Catalogue, intake: Intake, moves: dict[str, str], prune: bool) -> set[str]:
    """The files that were given again, or are now excluded, where they were or where they have moved. With `prune`,
    also those that the sources no longer have. A file that could not be read keeps its documents."""
    given = intake.whole | {source for source, cause in intake.skipped.items() if cause == EXCLUDED}
    outdated = given | {source for source, path in moves.items() if path in given}
    if not prune or not stored.sources:
        return outdated
    _check_mounted(intake)
    listed = {str(path) for listing in intake.listings for path in listing.files}

    def is_missing(path: str) -> bool:
        is_covered = path not in listed and any(each.covers(path) for each in intake.listings)
        return is_covered and not location(path).exists()

    return outdated | {source for source in stored.sources if is_missing(moves.get(source, source))}


def _check_mounted(intake: Intake) -> None:
    if not intake.listings:
        raise InputError("Pruning needs files or folders to compare with. For records, use delete.")
    with_text = intake.documents.count_by_source(intake.sizes > 0).keys()
    for listing in intake.listings:
        if with_text.isdisjoint(map(str, listing.files)):
            raise InputError(
                f"{listing.path} holds no document, so nothing was pruned: it may not be mounted. "
                "To remove all that came from it, use `ngm delete`."
            )


def sources_named(stored: Catalogue, name: str) -> list[str]:
    """The stored sources that a name typed on this machine means. A folder must be written with its final slash, so
    that a mistyped id cannot take one with it. A link to a file means the link, and never its target."""
    if name and stored.has(name):
        return [name]
    for path in paths_meant(name):
        if found := stored.inside(path) if name.endswith("/") else list(filter(stored.has, [path])):
            return found
    return []


def report_changes(
    report: BuildReport, stored: Catalogue, intake: Intake, changes: Changes, moves: dict[str, str]
) -> None:
    read = intake.documents
    report.added, report.replaced = int(changes.added.sum()), int(changes.replacing.sum())
    report.unchanged, report.deleted = int(changes.unchanged.sum()), int(changes.deleted.sum())
    added, replaced = read.count_by_source(changes.added), read.count_by_source(changes.replacing)
    deleted, with_text = stored.count_by_source(changes.deleted), read.count_by_source(intake.sizes > 0)
    came_from = {moves[old]: old for old in deleted if moves.get(old) in with_text}
    for new, old in came_from.items():
        deleted[new] = deleted.get(new, 0) + deleted.pop(old)

    named = {str(listing.path) for listing in intake.listings}
    named |= intake.whole if not intake.listings else set()
    empty = intake.whole - with_text.keys()
    files = []
    for source in {*added, *replaced, *deleted, *empty, *(named & intake.whole)} - {""}:
        counts = added.get(source, 0), replaced.get(source, 0), deleted.get(source, 0)
        if source in came_from:
            files.append(FileReport(source, "moved", f"from {came_from[source]}", *counts))
        elif source in empty:
            files.append(FileReport(source, "removed" if any(counts) else "skipped", "no text", *counts))
        elif not any(counts):
            files.append(FileReport(source, "unchanged"))
        elif source not in with_text:
            files.append(removal(source, deleted[source], stored.size_of(source)))
        else:
            files.append(FileReport(source, "replaced" if stored.has(source) else "added", "", *counts))
    files += [FileReport(source, "skipped", cause) for source, cause in intake.skipped.items() if source not in deleted]
    files += [FileReport(source, "failed", message) for source, message in report.failed.items()]
    report.files = sorted(files, key=lambda each: each.source)


def removal(source: str, count: int, held: int) -> FileReport:
    kept = held - count
    return FileReport(source, "removed", f"in part, leaving {kept:,}" if kept else "", deleted=count)
