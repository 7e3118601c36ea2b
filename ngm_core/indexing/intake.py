"""Reads all input before any costly work, and keeps of each document only its key, digest and place."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..arrays import Array, offsets_of, run_starts
from ..documents.document import Document, from_record
from ..documents.readers import READERS, locate
from ..documents.sources import PART_BYTES, Part, list_files, split
from ..errors import InputError
from ..records import BuildReport
from .engine import Needs, load, spill
from .runner import Runner
from .stages import Read, Rows, document_table

Source = str | os.PathLike[str] | Mapping[str, Any]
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


def take_in(sources: Iterable[Source], read: Read, runner: Runner, report: BuildReport) -> Intake:
    named: list[str | os.PathLike[str]] = []
    records = _records(sources, named)
    paths = []
    while batch := list(islice(records, _RECORDS_PER_FILE)):
        paths.append(spill(runner.scratch, document_table(batch, read.triples)))

    files = list_files(named)
    skipped = Counter(f"unknown format {file.suffix}".strip() for file in files if file.suffix.lower() not in READERS)
    parts = [part for file in files if file.suffix.lower() in READERS for part in split(file)]
    groups = runner.cut(np.array([part.end - part.start + _COST_OF_A_FILE for part in parts]), PART_BYTES)
    tasks = [[(number, parts[number]) for number in group.tolist()] for group in groups]
    for result in runner.run("Reading", read, tasks, Needs(pool=True)):
        paths.append(result["path"])
        for number, message in result["failed"]:
            report.failed.setdefault(str(parts[number].path), message)

    tables = [load(path) for path in paths] or [document_table([], {})]
    keys, digests, sizes, part = (
        np.concatenate([table[column].to_numpy() for table in tables])
        for column in ("doc_key", "digest", "size", "part")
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
    return Intake(spilled, kept, keys[kept], digests[kept], sizes[kept])


def _records(sources: Iterable[Source], named: list[str | os.PathLike[str]]) -> Iterator[tuple[int, int, Document]]:
    """Streams the records, and sets the paths aside in `named`."""
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            named.append(source)
            continue
        try:
            yield -1, number, from_record(source)
        except InputError as error:
            raise InputError(f"Record {number}: {error}.") from None


def _repeated_id(spilled: Spilled, parts: list[Part], numbers: Array, count: int) -> InputError:
    pair = [row for path, rows in spilled.rows(numbers) for row in load(path).take(rows).to_pylist()]
    places = [locate(parts[row["part"]], row["line"]) if row["part"] >= 0 else f"record {row['line']}" for row in pair]
    more = f" {count - 1} more documents repeat an id." if count > 1 else ""
    return InputError(
        f"The id {pair[0]['id']!r} names two documents ({places[0]}; {places[1]}).{more} Give each its own id."
    )
