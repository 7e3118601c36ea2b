"""What a page draws besides text: straight lines, bullets and pictures."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise, repeat
from typing import Any

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

from ngm_core.documents.pdf.native import INT, POINTER, Frame, address, function
from ngm_core.documents.pdf.page import Box, Rule

_THIN = 3.2  # points
_TOUCHING = 1.5  # points
_BULLET_WIDTHS = 2.0, 7.0  # points
_MOST_OBJECTS = 20_000  # a page with more is a map or a plot
_MOST_SEGMENTS = 50_000
_MOST_RULES = 2_000
_DARK = 96  # of 255
_MOST_NESTING = 12


@dataclass
class Drawings:
    horizontals: list[Rule] = field(default_factory=list)
    verticals: list[Rule] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    grounds: list[Box] = field(default_factory=list)  # all on which white text could show
    dark: list[Box] = field(default_factory=list)  # filled shapes, which may hide text
    curved_segments: int = 0  # letters that were turned into outlines have many


def read_drawings(page: Any, frame: Frame) -> Drawings:
    drawings, segments_left = Drawings(), _MOST_SEGMENTS
    bounds = [ctypes.c_float() for _ in range(4)]
    for kind, handle, matrix in islice(_objects(address(page.raw), None, 0), _MOST_OBJECTS):
        drawn = ctypes.cast(handle, pdfium.FPDF_PAGEOBJECT)
        pdfium.FPDFPageObj_GetBounds(drawn, *bounds)
        edges = [each.value for each in bounds]
        box = frame.box(*(matrix.on_rect(*edges) if matrix else edges))
        if min(box.right - box.left, box.bottom - box.top) > _THIN:
            drawings.grounds.append(box)
        if kind == pdfium.FPDF_PAGEOBJ_SHADING:
            continue
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            drawings.pictures.append(box)
        elif _is_dot(box):
            drawings.dots.append(box)
        elif not _add_if_thin(drawings, box):
            drawings.dark += [box] * _is_dark(drawn)
            segments_left -= pdfium.FPDFPath_CountSegments(drawn)
            if segments_left > 0:
                _add_path(drawings, drawn, _placed(drawn, matrix), frame)
    drawings.horizontals, drawings.verticals = _merged(drawings.horizontals), _merged(drawings.verticals)
    return drawings


def _objects(parent: int, matrix: PdfMatrix | None, depth: int) -> Iterator[tuple[int, int, PdfMatrix | None]]:
    """Paths, images and shadings, each with the matrix of the forms that it lies in."""
    prefix = "FPDFFormObj" if depth else "FPDFPage"
    count = function(f"{prefix}_CountObjects", INT, POINTER)(parent)
    child = function(f"{prefix}_GetObject", POINTER, POINTER, ctypes.c_ulong if depth else INT)
    handles = list(map(child, repeat(parent), range(count)))
    for handle, kind in zip(handles, map(function("FPDFPageObj_GetType", INT, POINTER), handles), strict=True):
        if kind in (pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_SHADING):
            yield kind, handle, matrix
        elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _MOST_NESTING:
            yield from _objects(handle, _placed(ctypes.cast(handle, pdfium.FPDF_PAGEOBJECT), matrix), depth + 1)


def _placed(drawn: Any, outer: PdfMatrix | None) -> PdfMatrix:
    own = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(drawn, own)
    return PdfMatrix.from_raw(own).multiply(outer) if outer else PdfMatrix.from_raw(own)


def _is_dark(path: Any) -> bool:
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    red, green, blue, opacity = colour = [ctypes.c_uint() for _ in range(4)]
    is_filled = pdfium.FPDFPath_GetDrawMode(path, fill, is_stroked) and fill.value
    if not (is_filled and pdfium.FPDFPageObj_GetFillColor(path, *colour)):
        return False
    return max(red.value, green.value, blue.value) <= _DARK < opacity.value


def _is_dot(box: Box) -> bool:
    width, height = box.right - box.left, box.bottom - box.top
    return _BULLET_WIDTHS[0] < width < _BULLET_WIDTHS[1] and abs(width - height) < 0.3


def _add_if_thin(drawings: Drawings, box: Box) -> bool:
    width, height = box.right - box.left, box.bottom - box.top
    if not min(width, height) <= _THIN:
        return False
    if width > height:
        drawings.horizontals.append(Rule((box.top + box.bottom) / 2, box.left, box.right))
    else:
        drawings.verticals.append(Rule((box.left + box.right) / 2, box.top, box.bottom))
    return True


def _add_path(drawings: Drawings, path: Any, matrix: PdfMatrix, frame: Frame) -> None:
    """The sides of what is outlined, and the thin parts of what is filled."""
    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, is_stroked)
    x, y = ctypes.c_float(), ctypes.c_float()
    parts: list[list[tuple[float, float]]] = [[]]
    for at in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, at)
        kind = pdfium.FPDFPathSegment_GetType(segment)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        if kind != pdfium.FPDF_SEGMENT_LINETO:
            parts.append([])
        drawings.curved_segments += kind == pdfium.FPDF_SEGMENT_BEZIERTO
        parts[-1].append(matrix.on_point(x.value, y.value))
    for points in parts:
        for shape in pairwise(points) if is_stroked else [points] * (len(points) > 3):
            xs, ys = zip(*shape, strict=True)
            _add_if_thin(drawings, frame.box(min(xs), min(ys), max(xs), max(ys)))


def _merged(rules: list[Rule]) -> list[Rule]:
    """Many programs draw each side of each cell by itself."""
    merged: list[Rule] = []
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > _TOUCHING / 2:
            levels.append([])
        levels[-1].append(rule)
    for level in levels:
        first, *others = sorted(level, key=lambda rule: rule.start)
        merged.append(first)
        for rule in others:
            if rule.start <= merged[-1].end + _TOUCHING:
                merged[-1] = merged[-1]._replace(end=max(merged[-1].end, rule.end))
            else:
                merged.append(rule)
    merged = [rule for rule in merged if rule.end - rule.start > _THIN]
    return merged if len(merged) <= _MOST_RULES else []
