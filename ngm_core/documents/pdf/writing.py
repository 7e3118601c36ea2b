"""Paragraphs and tables as blocks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median

from ngm_core.documents.blocks import Block, fenced
from ngm_core.documents.pdf.breaks import Element
from ngm_core.documents.pdf.headings import CAPTION
from ngm_core.documents.pdf.hyphens import Spelling
from ngm_core.documents.pdf.lines import LABELLED, MARKER, Line
from ngm_core.documents.pdf.navigation import LEADER
from ngm_core.documents.pdf.paragraphs import Paragraph
from ngm_core.documents.pdf.table import Table
from ngm_core.documents.tables import CELL_SEPARATOR

_NESTING = 0.6  # how much further in an item of an inner list begins
_LONGEST_CAPTION = 200  # characters
_WIDEST_CODE = 200  # characters


def blocks_of(elements: list[Element], spelling: Spelling) -> list[Block]:
    blocks: list[Block] = []
    indents: list[float] = []  # of the lists that are open
    for element in _with_captions_above(elements):
        if isinstance(element, Table):
            if blocks and blocks[-1].kind == "paragraph" and _is_caption(blocks[-1].text):
                element.caption = blocks.pop().text
            blocks += element.blocks(spelling)
        elif element.kind == "code":
            blocks.append(Block("code", fenced("\n".join(_code_lines(element.lines))), element.page))
        elif text := element.title or spelling.joined(map(_line_text, element.lines)):
            if element.runs_on and blocks:
                blocks[-1], text = _with_whole_word(blocks[-1], text, spelling)
                blocks += [Block(blocks[-1].kind, text, element.page, runs_on=True)] * bool(text)
                continue
            if element.kind == "item":
                text = _item_text(text, element, indents)
            elif element.kind == "heading" or (indents and element.lines[0].left < indents[0] + 1):
                indents.clear()
            blocks.append(Block(element.kind, text, element.page, element.level))
    return blocks


def _with_captions_above(elements: list[Element]) -> list[Element]:
    """Some files put them under their tables."""

    def is_caption(element: Element) -> bool:
        return isinstance(element, Paragraph) and element.kind == "paragraph" and _is_caption(element.text)

    ordered = list(elements)
    for at in range(len(ordered) - 1):
        table, below = ordered[at : at + 2]
        is_named = at > 0 and is_caption(ordered[at - 1])
        is_for_next = any(isinstance(each, Table) for each in ordered[at + 2 : at + 3])
        if isinstance(table, Table) and is_caption(below) and not is_named and not is_for_next:
            ordered[at : at + 2] = below, table
    return ordered


def _is_caption(text: str) -> bool:
    found = CAPTION.match(text)
    return bool(found and found["table"]) and len(text) < _LONGEST_CAPTION


def _line_text(line: Line) -> str:
    """A leader ties a value to its label, and a wide gap parts one such pair from the next."""
    if len(line.pieces) > 1 and all(LABELLED.match(piece.text) for piece in line.pieces[:-1]):
        return CELL_SEPARATOR.join(piece.text for piece in line.pieces)
    parts = LEADER.split(line.text)
    if len(parts) == 2 and parts[0] and parts[1][:1].strip(",;)"):
        return f"{parts[0].removesuffix(':')}: {parts[1]}"
    return line.text


def _with_whole_word(block: Block, rest: str, spelling: Spelling) -> tuple[Block, str]:
    """A word that a page break cuts goes to the page on which it begins."""
    start = spelling.before(block.text, rest)
    if start.endswith(" ") or not block.text.endswith(("-", "‐", "–", "—", "/")):
        return block, rest
    end, _, rest = rest.partition(" ")
    return replace(block, text=start + end), rest


def _item_text(text: str, item: Paragraph, indents: list[float]) -> str:
    line = item.lines[0]
    while indents and line.left < indents[-1] + _NESTING * line.size:
        indents.pop()
    indents.append(line.left)
    marker = MARKER.match(text)
    if marker and marker["bullet"]:
        text = f"- {text[marker.end() :]}"
    return "  " * (len(indents) - 1) + text


def _code_lines(lines: list[Line]) -> Iterator[str]:
    """With the indents and blank lines that their places show."""
    widths = [(span.right - span.left) / len(span.text) for line in lines for span in line.spans if span.is_monospace]
    width, left = max(median(widths or [1.0]), 1.0), min(line.left for line in lines)
    for above, line in pairwise([lines[0], *lines]):
        if line.baseline - above.baseline > 1.9 * line.size:
            yield ""
        text, edge = "", left
        for span in line.spans:
            spaces = max(round((span.left - edge) / width), int(span.follows_space and bool(text)))
            text, edge = text + " " * min(spaces, _WIDEST_CODE) + span.text, span.right
        yield text
