"""The blocks of a record, whose text must stay as it was given. Only fenced code and pipe tables are certain there."""

from collections.abc import Iterator

import regex

from ngm_core.documents.document import BlockSpan
from ngm_core.documents.tables import column_headers, is_figure

_FENCE = regex.compile(r" {0,3}(```|~~~)")
_RULE = regex.compile(r"\s*\|[ :|]*-[ :|-]*\s*")
_LINE = regex.compile(r"[^\n]+")


def verbatim_blocks(text: str) -> Iterator[BlockSpan]:
    """They cover the text. All that lies between code and tables is one paragraph."""
    done = 0
    for block in _code_and_rows(text) if "```" in text or "~~~" in text or "-|" in text or "- |" in text else ():
        yield BlockSpan(done, block.start)
        yield block
        done = block.end
    yield BlockSpan(done, len(text))


def _code_and_rows(text: str) -> Iterator[BlockSpan]:
    lines, at = list(_LINE.finditer(text)), 0
    while at < len(lines):
        end = at + 1
        if fence := _FENCE.match(lines[at][0]):
            while end < len(lines) and not lines[end][0].lstrip().startswith(fence[1]):
                end += 1
            if end == len(lines):
                return
            yield BlockSpan(lines[at].start(), lines[end].end(), "code")
            end += 1
        elif _is_row(lines[at][0]) and end < len(lines) and _RULE.fullmatch(lines[end][0]):
            while end < len(lines) and _is_row(lines[end][0]):
                end += 1
            yield from _table(lines[at:end])
        at = end


def _table(lines: list[regex.Match[str]]) -> Iterator[BlockSpan]:
    """The header goes with the first row, and is the context of the others."""
    header, rule, *rows = lines
    header_rows = [_cells(header[0])]
    if rows and not all(header_rows[0][1:]) and not any(map(is_figure, _cells(rows[0][0]))):
        header_rows.append(_cells(rows[0][0]))  # Markdown has one header row, so a second stands below the rule
    yield BlockSpan(header.start(), (rows[0] if rows else rule).end(), "row")
    context = " | ".join(column_headers(header_rows)).strip()
    for row in rows[1:]:
        yield BlockSpan(row.start(), row.end(), "row", context)


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]
