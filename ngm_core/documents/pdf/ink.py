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
_SHORTEST_RULES = 2.5, 1.2  # across and down, times the height of a line's box
_X_HEIGHT = 0.5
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
    is_ink = cv2.adaptiveThreshold(
        image, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, int(height) // 2 * 2 + 3, 25
    )
    across, down = (max(int(height * share), 2) for share in _SHORTEST_RULES)
    horizontals, is_horizontal = _rules(is_ink, across, height / 4, boxes)
    mirrored = [Box(box.top, box.left, box.bottom, box.right) for box in boxes]
    verticals, is_vertical = _rules(np.ascontiguousarray(is_ink.T), down, height / 4, mirrored)
    paper = cv2.dilate(image, np.ones((9, 9), np.uint8))
    is_rule = cv2.dilate((is_horizontal | is_vertical.T).astype(np.uint8), np.ones((3, 3), np.uint8))
    return np.where(is_rule, paper, image), horizontals, verticals


def _rules(is_ink: np.ndarray, shortest: int, thickest: float, texts: list[Box]) -> tuple[list[Rule], np.ndarray]:
    """The horizontal ones, and their pixels. A stroke within a line of text is part of a large letter."""
    long = cv2.morphologyEx(is_ink, cv2.MORPH_OPEN, np.ones((1, shortest | 1), np.uint8))
    long = cv2.morphologyEx(long, cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8))
    count, labels, stats, centres = cv2.connectedComponentsWithStats(long)
    left, top, right, bottom = np.array(texts).T
    rules, is_rule = [], np.zeros(count, bool)
    for at in range(1, count):
        x, _, width, _, area = stats[at].tolist()
        y = float(centres[at][1])
        is_in_text = ((left <= x) & (x + width <= right) & (top < y) & (y < bottom)).any()
        if area / width <= thickest and not is_in_text:
            rules.append(Rule(y, x, x + width))
            is_rule[at] = True
    return rules, is_rule[labels]


def pieces_of(image: np.ndarray, box: Box, verticals: list[Rule]) -> list[Piece]:
    """The detector's box can run over neighbouring cells, and says little of the type's size."""
    crop = cropped(image, box)
    if min(crop.shape) < 4:
        return []
    _, is_ink = cv2.threshold(crop, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    if is_ink.mean() > 0.5:  # light on dark
        is_ink = 1 - is_ink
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
        part = crop[:, max(first - margin, 0) : last + margin]
        pieces.append(Piece(part, left + first, left + last, int(box.top) + top, int(box.top) + baseline))
    return pieces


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
