"""The tables that reStructuredText draws with characters."""

import re
from itertools import pairwise
from typing import NamedTuple
from unicodedata import east_asian_width

GRID_BORDER = re.compile(r"\+[-=]{2}[-=+]*\+")
SIMPLE_BORDER = re.compile(r"={2,}(?: +=+)+")
_FILLER = "\0"  # the second column of a wide character


class DrawnTable(NamedTuple):
    rows: list[list[tuple[str, bool]]]  # each cell's source, and whether it only continues a cell before it
    header_rows: int


def grid_table(lines: list[str]) -> DrawnTable:
    lines = [_widened(line) for line in lines]
    borders = [at for at, line in enumerate(lines) if line.startswith("+") or re.search(r"\+[-=]+\+", line)]
    edges = sorted({at for border in borders for at, mark in enumerate(lines[border]) if mark == "+"})
    texts: list[list[str]] = []  # of each cell, line by line
    places: list[list[int]] = []  # which cell covers each place
    header_rows = 0
    for top, bottom in pairwise(borders):
        row: list[int] = []
        for column, (left, right) in enumerate(pairwise(edges)):
            if row and lines[top + 1][left : left + 1] != "|":
                row.append(row[-1])
                continue
            end = next((edge for edge in edges[column + 1 :] if lines[top + 1][edge : edge + 1] == "|"), right)
            is_open_above = bool(places and lines[top][left + 1 : right].strip("-="))
            if not is_open_above:
                texts.append([])
            row.append(places[-1][column] if is_open_above else len(texts) - 1)
            texts[row[-1]] += [line[left + 1 : end] for line in lines[top + (not is_open_above) : bottom]]
        places.append(row)
        header_rows = len(places) if lines[bottom].startswith("+=") else header_rows
    seen: set[int] = set()
    rows: list[list[tuple[str, bool]]] = []
    for row in places:
        rows.append([])
        for cell in row:
            rows[-1].append((" ".join(texts[cell]).replace(_FILLER, ""), cell in seen))
            seen.add(cell)
    return DrawnTable(rows, header_rows)


def simple_table(lines: list[str]) -> DrawnTable:
    """A line whose first column is empty continues the row above it."""
    starts = [found.start() for found in re.finditer("=+", lines[0])]
    rows: list[list[str]] = []
    header_rows = 0
    for at, line in enumerate(map(_widened, lines)):
        if SIMPLE_BORDER.fullmatch(line):
            header_rows = len(rows) if at < len(lines) - 1 else header_rows
        elif line.strip("- "):
            cells = [line[start:end].replace(_FILLER, "") for start, end in pairwise([*starts, None])]
            if cells[0].strip() or len(rows) == header_rows:
                rows.append(cells)
            else:
                rows[-1] = [f"{above} {cell}" for above, cell in zip(rows[-1], cells, strict=True)]
    return DrawnTable([[(cell, False) for cell in row] for row in rows], header_rows)


def _widened(line: str) -> str:
    return line if line.isascii() else "".join(each + _FILLER * (east_asian_width(each) in "WF") for each in line)
