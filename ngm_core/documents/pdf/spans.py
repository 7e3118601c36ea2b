"""From characters to spans, without those that are struck out."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ngm_core.documents.pdf.glyphs import SLANTED, Glyphs
from ngm_core.documents.pdf.page import WIDE_GAP, Box, Rule, Span

_STRIKE_HEIGHT = 0.14, 0.52  # above the baseline
_STRIKE_OVERHANG = 1.0  # a line that runs further past the text belongs to a table or a drawing
_LEAST_SPACE, _SURE_SPACE = 0.04, 0.3
_NARROWEST_CELL_GAP = 0.12
_SAME_BASELINE = 0.08
_WATERMARK_SIZE = 1.6  # times the page's usual size
_NO_CHARACTER = 1
_LAM, _ALEFS = 0x644, [0x622, 0x623, 0x625, 0x627]
_ACCENTS = dict(
    zip(
        map(ord, "`´¨ˆ˜¯˘˙˚˝ˇ¸˛"),
        map(ord, "\u0300\u0301\u0308\u0302\u0303\u0304\u0306\u0307\u030a\u030b\u030c\u0327\u0328"),
        strict=True,
    )
)
_COMPOSED = re.compile(r"[\ufb00-\ufb06\u2f00-\u2fdf]")  # ligatures, and the radicals that stand in for characters
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_EAST_ASIAN = re.compile(r"[\u3000-\ud7af]")  # whose fonts are all of fixed pitch


def without_struck(glyphs: Glyphs, horizontals: list[Rule], marked: list[Box]) -> Glyphs:
    """`marked` are the areas of StrikeOut annotations. Struck characters keep their room, which is no table's gap."""
    if not len(glyphs) or not (horizontals or marked):
        return glyphs
    is_struck = np.zeros(len(glyphs), bool)
    centre = (glyphs.left + glyphs.right) / 2
    lowest, highest = _STRIKE_HEIGHT
    middle = glyphs.baseline - glyphs.size * (lowest + highest) / 2
    by_height = np.argsort(middle)
    heights, reach = middle[by_height], float(glyphs.size.max()) * (highest - lowest) / 2

    def inside(box: Box) -> np.ndarray:
        near = by_height[heights.searchsorted(box.top) : heights.searchsorted(box.bottom)]
        return near[(centre[near] > box.left) & (centre[near] < box.right)]

    for box in marked:
        is_struck[inside(box)] = True
    for rule in horizontals:
        near = inside(Box(rule.start, rule.at - reach, rule.end, rule.at + reach))
        if not len(near):
            continue
        hit = near[np.abs(middle[near] - rule.at) < glyphs.size[near] * (highest - lowest) / 2]
        if len(hit) and not glyphs.turns[hit].any():
            overhang = max(glyphs.left[hit].min() - rule.start, rule.end - glyphs.right[hit].max())
            is_struck[hit] |= overhang < _STRIKE_OVERHANG * glyphs.size[hit].max()
    return replace(glyphs, code=np.where(is_struck, _NO_CHARACTER, glyphs.code))


def upright_spans(glyphs: Glyphs, verticals: list[Rule]) -> list[Span]:
    glyphs = _without_blanks(glyphs[glyphs.turns == 0] if glyphs.turns.any() else glyphs)
    if not len(glyphs):
        return []
    glyphs = _with_accents_joined(glyphs)
    if _is_leftward(glyphs.code).any():
        glyphs = _from_left_to_right(glyphs)
    size = glyphs.size[1:]
    gap = (glyphs.left[1:] - glyphs.right[:-1]) / size
    is_spaced = (np.diff(glyphs.word) != 0) & (gap > -0.25)
    is_spaced |= (np.abs(np.diff(glyphs.order)) > 1) & (gap > _SURE_SPACE)
    breaks = (gap > WIDE_GAP) | (glyphs.right[1:] < glyphs.left[:-1] - 0.5 * size)
    breaks |= np.abs(np.diff(glyphs.baseline)) > _SAME_BASELINE * size
    for style in (glyphs.size, glyphs.is_bold, glyphs.is_monospace):
        breaks |= style[1:] != style[:-1]
    breaks |= is_spaced & (np.diff(glyphs.run) != 0) & (gap > _NARROWEST_CELL_GAP)
    breaks |= _is_ruled_off(glyphs, verticals, gap)

    starts = np.flatnonzero(np.r_[True, breaks])
    columns = (
        _texts(glyphs.code, is_spaced, breaks),
        np.minimum.reduceat(glyphs.left, starts).tolist(),
        np.maximum.reduceat(glyphs.right, starts).tolist(),
        *(each[starts].tolist() for each in (glyphs.baseline, glyphs.size, glyphs.order)),
        *(each[starts].tolist() for each in (glyphs.is_bold, glyphs.is_monospace, np.r_[False, is_spaced])),
    )
    spans = _without_empty([Span(*values) for values in zip(*columns, strict=True)])
    for span in spans:
        span.is_monospace = span.is_monospace and not _EAST_ASIAN.search(span.text)
    return spans


def _without_empty(spans: list[Span]) -> list[Span]:
    """Each leaves its room to the span beside it."""

    def touch(before: Span, after: Span) -> bool:
        return before.baseline == after.baseline and abs(after.left - before.right) < WIDE_GAP * after.size

    kept: list[Span] = []
    for span in spans:
        if kept and not (span.text.strip() and kept[-1].text.strip()) and touch(kept[-1], span):
            last = kept.pop()
            text = f"{last.text}{' ' * span.follows_space}{span.text}"
            span = replace(last if last.text.strip() else span, text=text, left=last.left, right=span.right)
        kept.append(span)
    return [span for span in kept if span.text.strip()]


def turned_spans(glyphs: Glyphs) -> list[Span]:
    """Each is placed at its middle. Large slanted text is a watermark."""
    if not glyphs.turns.any():
        return []
    upright = glyphs.size[glyphs.turns == 0]
    largest = _WATERMARK_SIZE * np.median(upright) if len(upright) else np.inf
    glyphs = glyphs[(glyphs.turns > 0) | ((glyphs.turns == SLANTED) & (glyphs.size < largest))]
    if not len(glyphs):
        return []
    centre = (glyphs.left + glyphs.right) / 2
    breaks = np.hypot(np.diff(centre), np.diff(glyphs.baseline)) > 2 * glyphs.size[1:]
    texts = _texts(glyphs.code, np.diff(glyphs.word) != 0, breaks)
    spans = []
    for text, (start, end) in zip(texts, pairwise(np.flatnonzero(np.r_[True, breaks, True])), strict=True):
        x, y = float(centre[start:end].mean()), float(glyphs.baseline[start:end].mean())
        spans.append(Span(text, x, x, y, float(glyphs.size[start]), is_bold=bool(glyphs.is_bold[start])))
    return spans


def _texts(codes: np.ndarray, is_spaced: np.ndarray, breaks: np.ndarray) -> list[str]:
    """Both masks say what lies between a character and the next."""
    separator = "\n"
    codes = np.where((codes < 0x20) | (codes > 0x10FFFF), _NO_CHARACTER, codes)
    parted = np.flatnonzero(is_spaced | breaks)
    codes = np.insert(codes, parted + 1, np.where(breaks[parted], ord(separator), ord(" ")))
    text = codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")  # PDFium gives pairs of surrogates
        text = _COMPOSED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = unicodedata.normalize("NFC", text)
    return [each if each.isprintable() else _UNPRINTABLE.sub("", each) for each in text.split(separator)]


def _without_blanks(glyphs: Glyphs) -> Glyphs:
    """A row of underscores is a place to write in."""
    is_low = glyphs.code == ord("_")
    if is_low.sum() < 4:
        return glyphs
    opens_row = np.convolve(is_low, np.ones(4), "valid") == 4
    return glyphs[np.convolve(opens_row, np.ones(4)) == 0]


def _with_accents_joined(glyphs: Glyphs) -> Glyphs:
    """TeX draws an accent, and then the letter under it."""
    accents = np.flatnonzero(np.isin(glyphs.code[:-1], list(_ACCENTS)))
    centre = (glyphs.left[accents] + glyphs.right[accents]) / 2
    accents = accents[(glyphs.left[accents + 1] < centre) & (centre < glyphs.right[accents + 1])]
    for at in accents.tolist():
        letter = ord("i") if glyphs.code[at + 1] == ord("ı") else glyphs.code[at + 1]
        glyphs.code[at], glyphs.code[at + 1] = letter, _ACCENTS.get(int(glyphs.code[at]), 0)
        for each in (glyphs.left, glyphs.right, glyphs.baseline):
            each[at] = each[at + 1]
        glyphs.word[at + 1] = glyphs.word[at]
    return glyphs


def _is_leftward(code: np.ndarray) -> np.ndarray:
    return (
        ((code >= 0x590) & (code < 0x900)) | ((code >= 0xFB1D) & (code < 0xFE00)) | ((code >= 0xFE70) & (code < 0xFEFD))
    )


def _from_left_to_right(glyphs: Glyphs) -> Glyphs:
    """PDFium reorders lines that hold Arabic or Hebrew, but often wrongly. This goes back to what the page shows."""
    code = glyphs.code
    centre = (glyphs.left + glyphs.right) / 2
    # The two letters of a ligature have one place.
    is_one_glyph = np.diff(centre) == 0
    centre[:-1] += 0.01 * (is_one_glyph & (code[:-1] == _LAM) & np.isin(code[1:], _ALEFS))
    marks = [each for each in np.unique(code).tolist() if 0x590 < each < 0x900 and unicodedata.combining(chr(each))]
    is_mark = np.isin(code, marks)
    for at in np.flatnonzero(is_mark).tolist():
        letters = [each for each in range(max(at - 3, 0), min(at + 4, len(code))) if not is_mark[each]]
        if letters:
            letter = letters[int(np.abs(centre[letters] - centre[at]).argmin())]
            centre[at] = centre[letter] - 0.001
            for each in (glyphs.left, glyphs.right, glyphs.baseline, glyphs.word):
                each[at] = each[letter]
    line = np.cumsum(np.r_[True, np.abs(np.diff(glyphs.baseline)) > 0.5 * glyphs.size[1:]])
    is_reordered = np.isin(line, line[_is_leftward(code)])
    places = np.lexsort((np.where(is_reordered, centre, glyphs.order), line))
    glyphs = glyphs[places]
    # It misplaces their spaces too, so one counts only where there is room for it.
    has_room = (glyphs.left[1:] - glyphs.right[:-1] > _LEAST_SPACE * glyphs.size[1:]) | ~is_reordered[places][1:]
    glyphs.word = np.cumsum(np.r_[False, (np.diff(glyphs.word) != 0) & has_room])
    return glyphs


def _is_ruled_off(glyphs: Glyphs, verticals: list[Rule], gap: np.ndarray) -> np.ndarray:
    """Whether a table's line stands between a character and the next, however close they are."""
    is_ruled = np.zeros(len(gap), bool)
    if verticals:
        spaced = np.flatnonzero((gap > 0.1) & (gap <= WIDE_GAP))
        left, right, y = glyphs.right[spaced], glyphs.left[spaced + 1], glyphs.baseline[spaced]
        for rule in verticals:
            is_ruled[spaced[(left <= rule.at) & (rule.at <= right) & (rule.start < y) & (y < rule.end)]] = True
    return is_ruled
