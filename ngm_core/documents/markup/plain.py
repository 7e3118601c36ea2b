"""Plain text. Its characters stay as they are, and structure is recognised only where it is certain."""

import re
from collections.abc import Callable
from itertools import pairwise

from ngm_core.documents.blocks import Block, Converted
from ngm_core.documents.tables import Cell, table_blocks
from ngm_core.text.decoding import decode

_BLANK_LINES = re.compile(r"\n(?:[ \t\r\f]*+\n)+")
_UNDERLINE = re.compile(r"([=\-~*^])\1{2,}")
_ITEM = re.compile(r"[ \t]*(?:[-*+•]|\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-z])[.)])[ \t]+\S")
_TABLE_RULE = re.compile(r"[\s|:+=]*-[-\s|:+=]*")
_TIME_STAMP = re.compile(r".{0,40}?(?:\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d)")
_LONGEST_HEADING = 100  # characters
_LONG_PARAGRAPH = 1000  # characters; a shorter one is not cut by the chunker, whatever it holds
_MOST = 0.8
_SHARE_OF_FULL_LINES = 0.7
_WRAPPED_WIDTHS = range(30, 135)
_MOST_LINES_AN_ENTRY = 5  # of a log, on average, with its stack traces


def read_text(data: bytes) -> Converted:
    text = decode(data)
    return Converted(text_blocks(text), plain_text=text)


def text_blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    underlines: list[str] = []  # in the order of their first use, which gives each its level
    for paragraph in _BLANK_LINES.split(text if "\n" in text else text.replace("\r", "\n")):
        lines = paragraph.lstrip("\r\n").rstrip().split("\n")
        if count := _count_heading_lines(lines):
            style = lines[count - 1].strip()[0] * count
            underlines += [style] * (style not in underlines)
            blocks.append(Block("heading", lines[count - 2].strip(), level=underlines.index(style) + 1))
            lines = lines[count:]
        if lines and lines != [""]:
            blocks += _paragraph_blocks(lines)
    return blocks


def _count_heading_lines(lines: list[str]) -> int:
    """A line with a rule of its own length under it, and perhaps over it."""
    start = 1 if _UNDERLINE.fullmatch(lines[0].strip()) else 0
    if len(lines) < start + 2:
        return 0
    text, rule = lines[start].strip(), lines[start + 1].strip()
    if not _UNDERLINE.fullmatch(rule) or len(text) > _LONGEST_HEADING or not re.search(r"[^\W\d]", text):
        return 0
    is_boxed = start and lines[0].strip() == rule
    has_columns = "  " in text or "\t" in text or "|" in text
    return start + 2 if not has_columns and (is_boxed or (not start and abs(len(rule) - len(text)) <= 3)) else 0


def _paragraph_blocks(lines: list[str]) -> list[Block]:
    if rows := _pipe_table(lines):
        return table_blocks(rows, header_rows=1)
    if sum(map(len, lines)) > _LONG_PARAGRAPH:
        stamped = sum(bool(_TIME_STAMP.match(line)) for line in lines)
        if stamped > 2 and _TIME_STAMP.match(lines[0]) and stamped * _MOST_LINES_AN_ENTRY > len(lines):
            return [Block("row", text) for text in _cut_before(lines, _TIME_STAMP.match)]
    starts = [at for at, line in enumerate(lines) if _ITEM.match(line)]
    if len(starts) > 1 and (starts[0] == 0 or lines[starts[0] - 1].rstrip().endswith(":")):
        pieces = _cut_before(lines, _ITEM.match)
        return [Block("item" if _ITEM.match(text) else "paragraph", text) for text in pieces]
    if sum(map(len, lines)) > _LONG_PARAGRAPH and len(lines) > 2 and not _is_wrapped_prose(lines):
        return [Block("row", line.rstrip()) for line in lines if line.strip()]
    return [Block("paragraph", "\n".join(lines))]


def _cut_before(lines: list[str], opens_piece: Callable[[str], object]) -> list[str]:
    starts = [at for at, line in enumerate(lines) if at == 0 or opens_piece(line)]
    return ["\n".join(lines[start:end]).rstrip() for start, end in pairwise([*starts, len(lines)])]


def _is_wrapped_prose(lines: list[str]) -> bool:
    """Its lines end wherever the margin fell, and so in the middle of sentences. Records do not."""
    lengths = sorted(map(len, lines))
    usual = lengths[len(lengths) // 2]
    are_full = sum(abs(length - usual) <= usual / 4 for length in lengths) > _SHARE_OF_FULL_LINES * len(lines)
    have_figures = sum(bool(re.search(r"\d|\t", line)) for line in lines) > _MOST * len(lines)
    are_sentences = sum(line.rstrip().endswith((".", "?", "!", "。", "}")) for line in lines) > _MOST * len(lines)
    return are_full and usual in _WRAPPED_WIDTHS and not have_figures and not are_sentences


def _pipe_table(lines: list[str]) -> list[list[Cell]]:
    """A header, a rule, and rows of as many cells."""
    body = lines[1:] if _TABLE_RULE.fullmatch(lines[0]) else lines
    if len(body) < 3 or "|" not in body[0] or not _TABLE_RULE.fullmatch(body[1]):
        return []
    is_framed = body[0].lstrip().startswith("|")
    texts = [
        line.strip()[1:].removesuffix("|") if is_framed else line for line in body if not _TABLE_RULE.fullmatch(line)
    ]
    rows = [[Cell(cell) for cell in text.split("|")] for text in texts]
    is_regular = all(len(row) == len(rows[0]) > 1 for row in rows) and len(rows) > 1
    return rows if is_regular else []
