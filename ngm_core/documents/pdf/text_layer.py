"""One page of a PDF from its text layer, and whether it needs OCR instead."""

from contextlib import closing
from typing import Any

import numpy as np

from ngm_core.documents.pdf.annotations import read_annotations
from ngm_core.documents.pdf.blackouts import blacked_out
from ngm_core.documents.pdf.drawings import Drawings, read_drawings
from ngm_core.documents.pdf.forms import place_entries
from ngm_core.documents.pdf.glyphs import Glyphs, read_glyphs
from ngm_core.documents.pdf.native import Frame
from ngm_core.documents.pdf.page import Box, Page, Span, even_out_sizes
from ngm_core.documents.pdf.spans import turned_spans, upright_spans, without_struck

_MARGIN = 0.1  # of the page's height: where scanners and stamps write
_MOST_IN_MARGINS = 250  # characters
_MOST_IN_STAMP = 24  # characters
_SMALLEST_PICTURE = 0.03  # of the page's area
_WHOLE_PAGE = 0.7
_FEWEST_OUTLINE_SEGMENTS = 400
_BULLET_REACH = 2.0
_MOST_GROUNDS = 2_000
_MOST_DOTS = 200  # more are a plot


def read_text_layer(source: Any, number: int, form: Any) -> tuple[Page, Frame, bool]:
    """The page, its frame, and whether its words are only in a picture."""
    with closing(source.get_textpage()) as text_page:
        left, bottom, right, top = source.get_bbox()
        glyphs, frame = read_glyphs(text_page, Frame(left, bottom, right, top, source.get_rotation() // 90 % 4))
    drawings, annotations = read_drawings(source, frame), read_annotations(source, form, frame)
    page = Page(number, *frame.extent, horizontals=drawings.horizontals, verticals=drawings.verticals)
    if glyphs:
        glyphs = blacked_out(source, glyphs, frame, drawings.dark + annotations.covers)
        seen = without_struck(
            _without_white_on_white(glyphs, drawings.grounds), drawings.horizontals, annotations.struck
        )
        page.spans, page.asides = upright_spans(seen, drawings.verticals), turned_spans(seen)
        if glyphs.is_invisible.mean() > 0.5:
            even_out_sizes(page.spans)
        page.spans += _bullets(drawings.dots, page.spans)
    needs_ocr = _is_picture(page, drawings) or bool(glyphs and _is_garbled(glyphs))
    if annotations.entries:
        place_entries(page, annotations.entries)
    return page, frame, needs_ocr


def _without_white_on_white(glyphs: Glyphs, grounds: list[Box]) -> Glyphs:
    white = np.flatnonzero(glyphs.is_white & (glyphs.turns == 0))
    if not len(white) or len(grounds) > _MOST_GROUNDS:
        return glyphs
    x, y = (glyphs.left[white] + glyphs.right[white]) / 2, glyphs.baseline[white] - glyphs.size[white] / 3
    is_seen = np.ones(len(glyphs), bool)
    is_seen[white] = False
    for box in grounds:
        is_seen[white] |= (box.left < x) & (x < box.right) & (box.top < y) & (y < box.bottom)
    return glyphs[is_seen]


def _is_picture(page: Page, drawings: Drawings) -> bool:
    area = sum((box.right - box.left) * (box.bottom - box.top) for box in drawings.pictures)
    share = area / max(page.width * page.height, 1)
    if share < _SMALLEST_PICTURE and (page.spans or drawings.curved_segments < _FEWEST_OUTLINE_SEGMENTS):
        return False
    in_body = sum(len(span.text) for span in page.spans if _MARGIN < span.baseline / page.height < 1 - _MARGIN)
    in_margins = sum(len(span.text) for span in page.spans) - in_body
    return in_margins <= _MOST_IN_MARGINS and in_body <= (_MOST_IN_STAMP if share > _WHOLE_PAGE else 0)


def _is_garbled(glyphs: Glyphs) -> bool:
    """A font that does not say which letters its shapes are gives control codes or private ones."""
    code = glyphs.code
    is_unknown = (code < 0x20) | ((code >= 0xE000) & (code < 0xF900))
    return len(code) > _MOST_IN_STAMP and float(is_unknown.mean()) > 0.3


def _bullets(dots: list[Box], spans: list[Span]) -> list[Span]:
    """Browsers draw a list's bullets as shapes."""
    bullets = []
    for dot in dots if len(dots) <= _MOST_DOTS else []:
        beside = [span for span in spans if abs(span.middle - (dot.top + dot.bottom) / 2) < span.size / 4]
        item = min((span for span in beside if span.right > dot.left - span.size), key=lambda s: s.left, default=None)
        if item and 0 < item.left - dot.right < _BULLET_REACH * item.size:
            bullets.append(Span("•", dot.left, dot.right, item.baseline, item.size, item.order))
    return bullets
