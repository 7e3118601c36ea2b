"""Reads all input before any costly work, and keeps of each document only its keys, digest and place."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ngm_core.arrays import Array, offsets_of, run_starts
from ngm_core.config import DocumentSettings
from ngm_core.documents.document import Document, from_record
from ngm_core.documents.readers import FORMATS
from ngm_core.documents.sources import PART_BYTES, Listing, Part, format_of, split
from ngm_core.errors import InputError
from ngm_core.execution.engine import Needs
from ngm_core.execution.spill import SpilledRows, load
from ngm_core.indexing.catalogue import Catalogue
from ngm_core.indexing.runner import Runner
from ngm_core.indexing.stages.read import Read
from ngm_core.records import BuildReport
from ngm_core.text.words import valid_text

Source = str | os.PathLike[str] | Mapping[str, Any] | Document
_COST_OF_A_FILE = 8192  # in bytes
_RECORDS_PER_FILE = 4096


@dataclass(frozen=True)
class Spilled:
    """Files whose rows are numbered one after another."""

    paths: list[str]
    offsets: Array

    def rows(self, numbers: Array) -> SpilledRows:
        file = self.offsets.searchsorted(numbers, side="right") - 1
        return [(self.paths[each], numbers[file == each] - self.offsets[each]) for each in np.unique(file)]


class ReadFile(NamedTuple):
    """A whole file that has been read already, as an upload has."""

    source: str
    documents: list[Document]


@dataclass(frozen=True)
class Intake:
    """The documents that were read, each once."""

    spilled: Spilled
    numbers: Array  # their rows there
    documents: Catalogue
    sizes: Array
    samples: list[str]
    listings: list[Listing]
    whole: set[str]  # the files that were read, whether or not they hold anything
    skipped: dict[str, str]  # files and links that were not, and why


class Reception:
    """Takes records and files, and gives them as one `Intake`."""

    def __init__(self, read: Read, runner: Runner, report: BuildReport) -> None:
        self._read, self._runner, self._report = read, runner, report
        self._results: list[dict[str, Any]] = []
        self._parts: list[Part] = []
        self._listings: list[Listing] = []
        self._whole: set[str] = set()
        self._skipped: dict[str, str] = {}

    def take_records(self, records: Iterator[Document], place: Callable[[list[Document]], list[Document]]) -> None:
        """`place` gives each record the identity of the stored document that its id names."""
        done = 0
        while batch := list(islice(records, _RECORDS_PER_FILE)):
            self._results.append(self._read.store([(-1, *each) for each in enumerate(place(batch), done + 1)]))
            done += len(batch)

    def take_read_files(self, files: list[ReadFile]) -> None:
        self._whole.update(each.source for each in files)
        self._results.append(self._read.store([(-1, 0, document) for each in files for document in each.documents]))

    def take_listings(self, listings: list[Listing], settings_of: Callable[[str], DocumentSettings]) -> None:
        runner, failed = self._runner, self._report.failed
        self._listings = listings
        files = {path: size for listing in listings for path, size in listing.files.items()}
        runner.engine.check_visible([next(iter(listing.files)) for listing in listings if listing.files])
        unknown = {
            str(path): f"unknown format {format_of(path)}".strip() for path in files if format_of(path) not in FORMATS
        }
        for name in unknown.keys() & {str(listing.path) for listing in listings}:
            failed[name] = f"{name}: {unknown.pop(name)}. Convert it to one of {' '.join(sorted(FORMATS))}."
        self._skipped = unknown | {link: cause for listing in listings for link, cause in listing.skipped.items()}

        parts = [part for path, size in files.items() if format_of(path) in FORMATS for part in split(path, size)]
        self._parts = parts
        self._whole.update(part.source for part in parts)
        groups = runner.cut(np.array([part.end - part.start + _COST_OF_A_FILE for part in parts]), PART_BYTES)
        tasks = [[(at, parts[at], settings_of(parts[at].source)) for at in group.tolist()] for group in groups]
        for result in runner.run("Reading", self._read, tasks, Needs(pool=True)):
            self._results.append(result)
            for number, message in result["failed"]:
                failed.setdefault(parts[number].source, message)

    def finish(self) -> Intake:
        results, report = self._results or [self._read.store([])], self._report
        tables = [load(each["summary"]) for each in results]
        spilled = Spilled([each["path"] for each in results], offsets_of(np.array([len(table) for table in tables])))
        summary = pa.concat_tables(tables)
        read, sizes = Catalogue.of(summary), summary["size"].to_numpy()

        rows = read.keys.argsort(kind="stable")
        clashes = np.flatnonzero(~run_starts(read.keys[rows]) & run_starts(read.digests[rows]))
        for at in np.unique(read.files[rows[clashes]], return_index=True)[1]:  # the first of each file
            self._refuse_repeated_id(spilled, rows[clashes[at] - 1 : clashes[at] + 1])
        rows = rows[~read.from_sources(report.failed)[rows]]  # a file goes in whole or not at all
        first = run_starts(read.keys[rows])
        kept = np.sort(rows[first])

        counts = {"repeated document": int((~first).sum()), "no text": int((sizes[kept] == 0).sum())}
        report.skipped = dict(Counter(self._skipped.values()) + Counter(counts))
        whole = self._whole - report.failed.keys()
        report.failed = {valid_text(name): valid_text(message) for name, message in report.failed.items()}
        return Intake(
            spilled=spilled,
            numbers=kept,
            documents=Catalogue.of(summary.take(kept)),
            sizes=sizes[kept],
            samples=[text for each in results for text in each["samples"]],
            listings=self._listings,
            whole=whole,
            skipped={valid_text(name): cause for name, cause in self._skipped.items()},
        )

    def _refuse_repeated_id(self, spilled: Spilled, numbers: Array) -> None:
        """Within one file, it costs that file. Among the records of a call, it stops the call."""
        pair = [row for path, rows in spilled.rows(numbers) for row in load(path).take(rows).to_pylist()]
        places = [
            self._parts[row["part"]].place(row["line"]) if row["part"] >= 0 else f"record {row['line']}" for row in pair
        ]
        message = repeated_id(pair[0]["id"], *places)
        if any(row["part"] < 0 for row in pair):
            raise InputError(message)
        self._report.failed.setdefault(pair[0]["source"], message)


def repeated_id(doc_id: str, place: str, other_place: str) -> str:
    return f"The id {doc_id!r} names two documents ({place}; {other_place}). Give each its own id."


def records_of(
    sources: Iterable[Source], named: list[str | os.PathLike[str]], settings: DocumentSettings
) -> Iterator[Document]:
    """Streams the records, and sets the paths aside in `named`."""
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | os.PathLike):
            named.append(source)
            continue
        try:
            yield source if isinstance(source, Document) else from_record(source, "", settings)
        except InputError as error:
            raise InputError(f"Record {number}: {error}.") from None
