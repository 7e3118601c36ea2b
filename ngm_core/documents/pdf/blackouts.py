"""Text that was blacked out by drawing over it. It is still in the file, and no reader sees it."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from ngm_core.documents.pdf.glyphs import Glyphs
from ngm_core.documents.pdf.native import Frame
from ngm_core.documents.pdf.page import Box

_BLOCK = ord("█")
_PIXELS_A_POINT = 2
_LONGEST_SIDE = 4000  # pixels
_DARK, _FAINTEST = 96, 12  # grey levels: of a blackout, and between ink and its ground
_MOST_COVERS = 500


def blacked_out(source: Any, glyphs: Glyphs, frame: Frame, covers: list[Box]) -> Glyphs:
    """Each hidden character becomes a block. `covers` may lie over text or under it, so the drawn page decides."""
    x, y = (glyphs.left + glyphs.right) / 2, glyphs.baseline - glyphs.size / 3
    is_covered = np.zeros(len(glyphs), bool)
    for box in covers[:_MOST_COVERS]:
        is_covered |= (box.left < x) & (x < box.right) & (box.top < y) & (y < box.bottom)
    doubted = np.flatnonzero(is_covered & (glyphs.turns == 0))
    if not len(doubted):
        return glyphs
    scale = min(_PIXELS_A_POINT, _LONGEST_SIDE / max(*frame.extent, 1))
    rotation = (90 * frame.turns - source.get_rotation()) % 360
    with closing(source.render(scale=scale, rotation=rotation, grayscale=True)) as bitmap:
        image = np.array(bitmap.to_pil())
    code = glyphs.code.copy()
    for word in np.split(doubted, np.flatnonzero(np.diff(glyphs.word[doubted]) | (np.diff(doubted) - 1)) + 1):
        first, last, size = word[0], word[-1], glyphs.size[word[0]]
        left, right = glyphs.left[first] + size / 8, glyphs.right[last] - size / 8
        edges = np.array([y[first] - size / 4, y[first] + size / 3, left, right])
        top, bottom, start, end = np.maximum(edges * scale, 0).astype(int)
        ink = image[top : bottom + 1, start : end + 1]
        if ink.size and ink.max() <= _DARK and np.ptp(ink) < _FAINTEST:
            code[word] = _BLOCK
    return replace(glyphs, code=code)
