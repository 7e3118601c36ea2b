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
from ngm_core.documents.formats import FORMATS
from ngm_core.documents.sources import PART_BYTES, Listing, Part, format_of, split
from ngm_core.errors import InputError
from ngm_core.execution.engine import Needs
from ngm_core.execution.spill import SpilledRows, load
from ngm_core.indexing.catalogue import Catalogue
from ngm_core.indexing.runner import Runner
from ngm_core.indexing.source_options import SourceOptions
from ngm_core.indexing.stages.read import Read, ReadTask
from ngm_core.records import BuildReport
from ngm_core.text.words import valid_text

Source = str | os.PathLike[str] | Mapping[str, Any] | Document
EXCLUDED = "excluded"
_COST_OF_A_FILE = 8192  # in bytes
_COST_OF_AN_UNKNOWN_FILE = 1 << 20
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
    left_out: list[str]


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
    textless: list[int]  # the digests of those in which OCR found nothing


class Reception:
    """Takes records and files, and gives them as one `Intake`."""

    def __init__(self, read: Read, runner: Runner, report: BuildReport) -> None:
        self._read, self._runner, self._report = read, runner, report
        self._results: list[dict[str, Any]] = []
        self._file_results: list[dict[str, Any]] = []
        self._parts: list[Part] = []
        self._listings: list[Listing] = []
        self._whole: set[str] = set()
        self._skipped: dict[str, str] = {}
        self._left_out = Counter[str]()

    def take_records(self, records: Iterator[Document], place: Callable[[list[Document]], list[Document]]) -> None:
        """`place` gives each record the identity of the stored document that its id names."""
        done = 0
        while batch := list(islice(records, _RECORDS_PER_FILE)):
            self._results.append(self._read.store([(-1, *each) for each in enumerate(place(batch), done + 1)]))
            done += len(batch)

    def take_read_files(self, files: list[ReadFile]) -> None:
        self._whole.update(each.source for each in files)
        self._left_out.update(reason for each in files for reason in each.left_out)
        self._results.append(self._read.store([(-1, 0, document) for each in files for document in each.documents]))

    def take_listings(self, listings: list[Listing], options: SourceOptions) -> None:
        """In place of any that it took before."""
        runner, failed = self._runner, dict[str, str]()
        self._listings, self._report.failed = listings, failed
        files = {path: size for listing in listings for path, size in listing.files.items()}
        runner.engine.check_visible([next(iter(listing.files)) for listing in listings if listing.files])
        self._skipped = {link: cause for listing in listings for link, cause in listing.skipped.items()}
        self._skipped |= {name: EXCLUDED for name in [*map(str, files), *self._skipped] if options.excludes(name)}

        parts = [part for path, size in files.items() if str(path) not in self._skipped for part in split(path, size)]
        groups = runner.cut(np.array([_cost_of(part) for part in parts]), PART_BYTES)
        reads = [
            ReadTask(at, part, options.settings_of(part.source), options.origin_of(part.source))
            for at, part in enumerate(parts)
        ]
        tasks = [[reads[at] for at in group.tolist()] for group in groups]
        self._parts, self._file_results = parts, runner.run("Reading", self._read, tasks, Needs(pool=True))
        named = {str(listing.path) for listing in listings}
        for result in self._file_results:
            for number, message in result["failed"]:
                failed.setdefault(parts[number].source, message)
            for number, reason, message in result["skipped"]:
                if parts[number].source in named:
                    failed[parts[number].source] = message
                else:
                    self._skipped[parts[number].source] = reason
        self._whole = {part.source for part in parts} - self._skipped.keys()

    def finish(self) -> Intake:
        results, report = self._results + self._file_results or [self._read.store([])], self._report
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
        left_out = sum((Counter(each["left_out"]) for each in self._file_results), self._left_out)
        report.skipped = dict(Counter(self._skipped.values()) + Counter(counts) + left_out)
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
            textless=[digest for each in self._file_results for digest in each["textless"]],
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


def _cost_of(part: Part) -> int:
    """A film or an archive is only glanced at, and must not make a task of its own."""
    size = part.end - part.start
    return _COST_OF_A_FILE + (size if format_of(part.path) in FORMATS else min(size, _COST_OF_AN_UNKNOWN_FILE))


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
