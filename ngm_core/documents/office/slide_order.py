"""The order in which a presentation is read. The file has a slide's shapes in the order in which they were drawn."""

from dataclasses import replace
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from ngm_core.documents.blocks import Block, Converted

HIDDEN_SLIDE = "hidden slide"
_TOLERANCE = 0.1  # frames that overlap by this share of their size still count as apart
_MOST_CUTS = 12


class Shape(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    blocks: list[Block]
    text_size: int = 0


class Slide(NamedTuple):
    number: int
    title: str
    blocks: list[Block]


def in_reading_order(shapes: list[Shape], cuts: int = 0) -> list[Shape]:
    """From the top down and from left to right, except that a column is read to its end."""
    if len(shapes) < 2 or cuts == _MOST_CUTS:
        return sorted(shapes, key=lambda shape: (shape.top, shape.left))
    bands = _split(shapes, is_vertical=True)
    pieces = []
    if len(bands) == 1:
        pieces = _split(shapes, is_vertical=False)
    else:
        for _, alike in groupby(bands, lambda band: len(_split(band, is_vertical=False)) > 1):
            pieces += _columns_or_rows(list(alike))
    next_cuts = cuts + 1 if len(pieces) > 1 else _MOST_CUTS
    return [shape for piece in pieces for shape in in_reading_order(piece, next_cuts)]


def _split(shapes: list[Shape], is_vertical: bool) -> list[list[Shape]]:
    """At every gap that runs right across."""
    groups: list[list[Shape]] = []
    end = 0.0
    for shape in sorted(shapes, key=lambda each: each.top if is_vertical else each.left):
        start, size = (shape.top, shape.height) if is_vertical else (shape.left, shape.width)
        if not groups or start + size * _TOLERANCE >= end:
            groups.append([])
            end = start
        groups[-1].append(shape)
        end = max(end, start + size * (1 - _TOLERANCE))
    return groups


def _columns_or_rows(bands: list[list[Shape]]) -> list[list[Shape]]:
    """Cards and comparisons are read down. A list of labels beside their values is read across."""
    columns = _split(list(chain.from_iterable(bands)), is_vertical=False)
    if len(columns) == 1 or len(bands) == 1:
        return bands
    if all(shape.blocks[-1].text.endswith(":") for shape in columns[0]):
        return bands
    if any(len(shape.blocks) > 1 for shape in columns[0]) or len(columns) > len(bands):
        return columns
    if len(columns) < len(bands):
        return bands
    gap_across = min(min(s.left for s in b) - max(s.left + s.width for s in a) for a, b in pairwise(columns))
    gap_down = min(min(s.top for s in b) - max(s.top + s.height for s in a) for a, b in pairwise(bands))
    return columns if gap_down < gap_across else bands


def presentation(slides: list[Slide], left_out: list[str]) -> Converted:
    """A slide with no title is headed by its number, where it would be taken for more of a slide before it."""
    blocks: list[Block] = []
    follows_title = False
    for slide in slides:
        heading = slide.title or (f"Slide {slide.number}" if follows_title and slide.blocks else "")
        follows_title |= bool(heading)
        headed = [Block("heading", heading, level=1), *slide.blocks] if heading else slide.blocks
        blocks += [replace(block, page=slide.number) for block in headed]
    return Converted(blocks, slides[0].title if slides else "", left_out=left_out)
