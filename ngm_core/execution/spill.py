"""The Arrow files in which stages hand each other their data."""

import shutil
from pathlib import Path
from tempfile import NamedTemporaryFile
from uuid import uuid4

import pyarrow as pa

from ngm_core.arrays import Array
from ngm_core.execution.paths import is_remote, location


def spill(folder: Path, table: pa.Table) -> str:
    """Write a stage's output under a new name, so that a second run of its task cannot tear it."""
    path = folder / f"{uuid4().hex}.arrow"
    with path.open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)
    return str(path)


def load(path: str) -> pa.Table:
    """Memory-mapped: only the columns and rows that are used are read."""
    if not is_remote(path):
        return pa.ipc.open_file(pa.memory_map(path)).read_all()
    with location(path).open("rb") as remote, NamedTemporaryFile() as copy:
        shutil.copyfileobj(remote, copy, 1 << 24)
        copy.flush()
        return load(copy.name)  # the mapping outlives the name


SpilledRows = list[tuple[str, Array]]  # some rows of some spilled files


def take_rows(rows: SpilledRows) -> pa.Table:
    return pa.concat_tables(load(path).take(positions) for path, positions in rows)
