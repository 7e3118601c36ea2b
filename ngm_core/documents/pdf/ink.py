"""Measures a scan: how it is turned, where its lines are ruled, and where exactly its text stands."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ngm_core.documents.blocks import superscript
from ngm_core.documents.pdf.page import ASCENT, Box, Page, Rule, Span, usual_size

_CELL_GAP = 1.1  # times the height of a line's ink
_SHORTEST_STROKE, _SHORTEST_RULE = 0.8, 2.0  # times the height of a line's box
_FAINTEST_RULE = 25  # grey levels
_WIDEST_BLUR = 99  # pixels
_WORD_GAP = 0.5  # times the height of a line's box
_X_HEIGHT = 0.5
_NARROWEST_LETTERS = 0.42  # their mean width in a line, in the narrowest usual type
_TALL = re.compile(r"[^acegmnopqrsuvwxyz .,:;=+-]")
_RAISED = re.compile(r"[⁰¹²³⁴-⁹⁻]+")
_CIRCLE = re.compile(r"^[。○] ?")


class Piece(NamedTuple):
    crop: np.ndarray
    left: float
    right: float
    top: float
    baseline: float


def text_angle(corners: np.ndarray) -> float:
    """In degrees clockwise, from -45 to 135. The longer a line, the more it counts."""
    sides = np.stack([corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0]])
    lengths = np.linalg.norm(sides, axis=2)
    x, y = sides[lengths.argmax(axis=0), np.arange(len(corners))].T
    angles = (np.degrees(np.arctan2(y, x)) + 45) % 180 - 45
    weights = (lengths.max(axis=0) - lengths.min(axis=0) + 1e-6) ** 2
    middle = np.quantile(angles, 0.5, weights=weights, method="inverted_cdf")
    is_near = np.abs(angles - middle) < 1
    return float(np.average(angles[is_near], weights=weights[is_near]))


def turned(image: np.ndarray, corners: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Anticlockwise."""
    height, width = image.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), angle, 1)
    size = np.abs(matrix[:, :2]) @ (width, height)
    matrix[:, 2] += (size - (width, height)) / 2
    paper = float(np.median(image[::8, ::8]))
    image = cv2.warpAffine(image, matrix, (round(size[0]), round(size[1])), flags=cv2.INTER_CUBIC, borderValue=(paper,))
    return image, corners @ matrix[:, :2].T + matrix[:, 2]


def boxes_of(corners: np.ndarray) -> list[Box]:
    return [Box(*np.maximum(each.min(axis=0), 0).tolist(), *each.max(axis=0).tolist()) for each in corners]


def cropped(image: np.ndarray, box: Box) -> np.ndarray:
    return image[int(box.top) : int(box.bottom) + 1, int(box.left) : int(box.right) + 1]


def without_rules(image: np.ndarray, boxes: list[Box]) -> tuple[np.ndarray, list[Rule], list[Rule]]:
    """The image with its ruled lines rubbed out, the horizontal ones, and the vertical ones."""
    height = float(np.median([box.bottom - box.top for box in boxes]))
    paper = cv2.medianBlur(image, min(int(height) | 1, _WIDEST_BLUR))
    is_ink = (cv2.subtract(paper, image) > _FAINTEST_RULE).astype(np.uint8)
    horizontals, is_horizontal = _rules(is_ink, height, boxes, np.zeros(is_ink.shape, bool))
    mirrored = [Box(box.top, box.left, box.bottom, box.right) for box in boxes]
    verticals, is_vertical = _rules(np.ascontiguousarray(is_ink.T), height, mirrored, is_horizontal.T)
    is_rule = cv2.dilate((is_horizontal | is_vertical.T).astype(np.uint8), np.ones((3, 3), np.uint8))
    return np.where(is_rule, paper, image), horizontals, verticals


def _rules(
    is_ink: np.ndarray, height: float, texts: list[Box], is_crossing: np.ndarray
) -> tuple[list[Rule], np.ndarray]:
    """The horizontal ones, and their pixels. `height` is that of the usual box among the `texts`.

    A stroke that is short, or within a line of text, is part of a letter unless it joins two crossing rules.
    """
    thickened = cv2.dilate(is_ink, np.ones((3, 1), np.uint8))  # a thin line wanders from row to row
    long = cv2.morphologyEx(thickened, cv2.MORPH_OPEN, np.ones((1, int(height * _SHORTEST_STROKE) | 1), np.uint8))
    count, labels, stats, centres = cv2.connectedComponentsWithStats(long)
    left, top, right, bottom = np.array(texts).T
    rules, is_rule = [], np.zeros(count, bool)
    for at in range(1, count):
        x, _, width, _, area = stats[at].tolist()
        y = float(centres[at][1])
        joins = is_crossing[int(y), x : x + 3].any() and is_crossing[int(y), x + width - 3 : x + width].any()
        is_in_text = ((left - height / 2 <= x) & (x + width <= right + height / 2) & (top < y) & (y < bottom)).any()
        is_free = width > _SHORTEST_RULE * height and not is_in_text
        if area / width <= height / 4 + 2 and (joins or is_free):
            rules.append(Rule(y, x, x + width))
            is_rule[at] = True
    return rules, is_rule[np.asarray(labels, int)]


def widened(image: np.ndarray, boxes: list[Box]) -> list[Box]:
    """The detector can miss a line's first or last word, so each box takes in the ink that adjoins it."""
    edges = np.array(boxes)
    for box in edges:
        left, top, right, bottom = box.astype(int)
        height = bottom - top
        band = image[top + height // 4 : bottom - height // 4 + 1]
        if not band[:, left:right].size:
            continue
        contrast = np.ptp(band, axis=0)
        is_free = contrast > contrast[left:right].max() / 2
        for other in edges[(edges[:, 1] < top + height / 2) & (top + height / 2 < edges[:, 3])]:
            is_free[int(other[0]) : int(other[2]) + 1] = False
        inked = np.flatnonzero(is_free)
        for side, step, outwards in ((0, -1, inked[inked < left][::-1]), (2, 1, inked[inked > right])):
            is_far = np.abs(np.diff(outwards, prepend=box[side])) > _WORD_GAP * height
            if taken := int(is_far.argmax()) if is_far.any() else len(outwards):
                box[side] = max(outwards[taken - 1] + 2 * step, 0)
    return [Box(*box) for box in edges.tolist()]


def pieces_of(image: np.ndarray, box: Box, verticals: list[Rule]) -> list[Piece]:
    """The detector's box can run over neighbouring cells, and says little of the type's size."""
    crop = cropped(image, box)
    if min(crop.shape) < 4:
        return []
    is_ink = _ink(crop)
    if not is_ink.any():
        return []
    top, baseline = _levels(is_ink)
    inked = np.flatnonzero(is_ink[top : baseline + 2].any(axis=0))
    middle, left = (box.top + box.bottom) / 2, int(box.left)
    walls = sorted(rule.at - left for rule in verticals if rule.start < middle < rule.end)
    is_cut = (np.diff(inked) > _CELL_GAP * max(baseline - top, len(crop) / 2)) | (
        np.diff(np.searchsorted(walls, inked)) > 0
    )
    pieces, margin = [], len(crop) // 4
    for start, end in pairwise([0, *(np.flatnonzero(is_cut) + 1).tolist(), len(inked)]):
        first, last = int(inked[start]), int(inked[end - 1]) + 1
        begin = max([first - margin, 0, *(int(wall) for wall in walls if wall <= first)])
        stop = min([last + margin, *(int(wall) + 1 for wall in walls if wall >= last)])
        part = crop[:, begin:stop]
        pieces.append(Piece(part, left + first, left + last, int(box.top) + top, int(box.top) + baseline))
    return pieces


def without_slivers(pieces: list[Piece]) -> list[Piece]:
    """Where two boxes overlap, a part of a letter from the next cell would be read as a figure."""
    left, right, top, baseline = np.array([piece[1:] for piece in pieces]).reshape(-1, 4).T
    kept = []
    for piece in pieces:
        x, y = (piece.left + piece.right) / 2, (piece.top + piece.baseline) / 2
        is_wider = right - left > 2 * (piece.right - piece.left)
        if not (is_wider & (left < x) & (x < right) & (top < y) & (y < baseline)).any():
            kept.append(piece)
    return kept


def raised_groups(crop: np.ndarray) -> list[tuple[int, int]]:
    """For each group of small figures above the line, where it begins and how many it has."""
    is_ink = _ink(crop)
    top, baseline = _levels(is_ink)
    tallest = baseline - top
    groups: list[tuple[int, int]] = []
    end = -tallest
    for x, y, width, height, _ in sorted(cv2.connectedComponentsWithStats(is_ink)[2][1:].tolist()):
        if y + height < baseline - 0.2 * tallest and 0.45 * tallest < height < 0.85 * tallest and y >= top:
            start, count = groups.pop() if x - end < tallest / 3 and groups else (x, 0)
            groups.append((start, count + 1))
            end = x + width
    return groups


def _ink(crop: np.ndarray) -> np.ndarray:
    """Dark on light, or light on dark."""
    _, is_dark = cv2.threshold(crop, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    return is_dark if is_dark.mean() <= 0.5 else 1 - is_dark


def _levels(is_ink: np.ndarray) -> tuple[int, int]:
    """The top of the letters and their baseline. Ink beyond a white row is from the next line."""
    rows = is_ink.sum(axis=1)
    centre = len(rows) // 4 + int(rows[len(rows) // 4 : len(rows) * 3 // 4 + 1].argmax())
    centre = centre if rows[centre] else int(rows.argmax())
    white = np.flatnonzero(rows == 0)
    top, bottom = white[white < centre].max(initial=-1) + 1, white[white > centre].min(initial=len(rows))
    band = rows[top:bottom]
    return int(top), int(top + np.flatnonzero(band >= 0.45 * np.median(band[band >= np.median(band)]))[-1] + 1)


def span_of(piece: Piece, text: str) -> Span:
    size = (piece.baseline - piece.top) / (ASCENT if _TALL.search(text) else _X_HEIGHT)
    # Ink of the line above, or an accent, makes it seem taller.
    size = min(size, (piece.right - piece.left) / len(text) / _NARROWEST_LETTERS) if len(text) > 8 else size
    text = _RAISED.sub(lambda raised: superscript(unicodedata.normalize("NFKC", raised[0])), _CIRCLE.sub("• ", text))
    return Span(text, piece.left, piece.right, piece.baseline, size, follows_space=True)


def scaled(page: Page, size: float) -> Page:
    """From pixels to points, such that its usual type has this size."""
    scale = size / usual_size(page.spans)
    for span in page.spans:
        span.left, span.right, span.baseline = span.left * scale, span.right * scale, span.baseline * scale
        span.size = round(span.size * scale, 1)
    horizontals, verticals = (
        [Rule(*(each * scale for each in rule)) for rule in rules] for rules in (page.horizontals, page.verticals)
    )
    return Page(page.number, page.width * scale, page.height * scale, page.spans, horizontals, verticals)
