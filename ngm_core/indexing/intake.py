"""Reads all input before any costly work, and keeps of each document only its key, digest and place."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..arrays import Array, offsets_of, run_starts
from ..config import DocumentSettings
from ..documents.document import Document, from_record
from ..documents.readers import FORMATS
from ..documents.sources import PART_BYTES, Listing, Part, format_of, list_source, split
from ..errors import InputError
from ..records import BuildReport
from .engine import Needs, load
from .runner import Runner
from .stages import SUMMARY, Read, Rows

Source = str | os.PathLike[str] | Mapping[str, Any] | Document
_COST_OF_A_FILE = 8192  # in bytes
_RECORDS_PER_FILE = 4096


@dataclass(frozen=True)
class Spilled:
    """Files whose rows are numbered one after another."""

    paths: list[str]
    offsets: Array

    def rows(self, numbers: Array) -> Rows:
        file = self.offsets.searchsorted(numbers, side="right") - 1
        return [(self.paths[each], numbers[file == each] - self.offsets[each]) for each in np.unique(file)]


@dataclass(frozen=True)
class Intake:
    """The documents that were read, each id once."""

    spilled: Spilled
    numbers: Array
    keys: Array
    digests: Array
    sizes: Array
    samples: list[str]
    listings: list[Listing]
    with_text: set[str]  # files
    unread: dict[str, str]  # files, and why
    origins: Array  # of the records that have no id


def take_in(sources: Iterable[Source], read: Read, runner: Runner, report: BuildReport) -> Intake:
    named: list[str | os.PathLike[str]] = []
    records = _records(sources, named, read.settings)
    results = [read.store(batch) for batch in iter(lambda: list(islice(records, _RECORDS_PER_FILE)), [])]

    listings = list(map(list_source, named))
    files = {path: size for listing in listings for path, size in listing.files.items()}
    runner.engine.check_visible([next(iter(listing.files)) for listing in listings if listing.files])
    unknown = {
        str(path): f"unknown format {format_of(path)}".strip() for path in files if format_of(path) not in FORMATS
    }
    for name in unknown.keys() & {str(listing.path) for listing in listings}:
        report.failed[name] = f"{name}: {unknown.pop(name)}. Convert it to one of {' '.join(sorted(FORMATS))}."
    skipped = Counter(unknown.values())
    parts = [part for path, size in files.items() if format_of(path) in FORMATS for part in split(path, size)]
    groups = runner.cut(np.array([part.end - part.start + _COST_OF_A_FILE for part in parts]), PART_BYTES)
    tasks = [[(number, parts[number]) for number in group.tolist()] for group in groups]
    for result in runner.run("Reading", read, tasks, Needs(pool=True)):
        results.append(result)
        for number, message in result["failed"]:
            report.failed.setdefault(str(parts[number].path), message)

    results = results or [read.store([])]
    paths, tables = [each["path"] for each in results], [load(each["summary"]) for each in results]
    keys, digests, sizes, part, origins = (
        np.concatenate([table[column].to_numpy() for table in tables]) for column in SUMMARY
    )
    spilled = Spilled(paths, offsets_of(np.array([len(table) for table in tables])))
    broken = [number for number, each in enumerate(parts) if str(each.path) in report.failed]
    rows = np.flatnonzero(~np.isin(part, broken))  # a file goes in whole or not at all
    rows = rows[keys[rows].argsort(kind="stable")]
    first = run_starts(keys[rows])
    if len(clashes := np.flatnonzero(~first & run_starts(digests[rows]))):
        raise _repeated_id(spilled, parts, rows[clashes[0] - 1 : clashes[0] + 1], len(clashes))
    kept = np.sort(rows[first])
    skipped.update({"repeated document": int((~first).sum()), "no text": int((sizes[kept] == 0).sum())})
    report.skipped = dict(+skipped)
    samples = [text for each in results for text in each["samples"]]
    with_text = {str(parts[number].path) for number in np.unique(part[rows][sizes[rows] > 0]).tolist() if number >= 0}
    unread = unknown | report.failed
    return Intake(
        spilled,
        kept,
        keys[kept],
        digests[kept],
        sizes[kept],
        samples,
        listings,
        with_text,
        unread,
        np.unique(origins[kept]),
    )


def _records(
    sources: Iterable[Source], named: list[str | os.PathLike[str]], settings: DocumentSettings
) -> Iterator[tuple[int, int, Document]]:
    """Streams the records, and sets the paths aside in `named`."""
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            named.append(source)
            continue
        try:
            yield -1, number, source if isinstance(source, Document) else from_record(source, "", settings)
        except InputError as error:
            raise InputError(f"Record {number}: {error}.") from None


def _repeated_id(spilled: Spilled, parts: list[Part], numbers: Array, count: int) -> InputError:
    pair = [row for path, rows in spilled.rows(numbers) for row in load(path).take(rows).to_pylist()]
    places = [parts[row["part"]].place(row["line"]) if row["part"] >= 0 else f"record {row['line']}" for row in pair]
    more = f" {count - 1} more documents repeat an id." if count > 1 else ""
    return InputError(
        f"The id {pair[0]['id']!r} names two documents ({places[0]}; {places[1]}).{more} Give each its own id."
    )
