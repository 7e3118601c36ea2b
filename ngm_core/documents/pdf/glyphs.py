"""The characters of a page's text layer, with their places and styles."""

import ctypes
import re
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pypdfium2.raw as pdfium

from ngm_core.documents.pdf.native import (
    INT,
    POINTER,
    Frame,
    address,
    addresses,
    character_codes,
    filled,
    function,
    origins,
    returned,
    text_objects,
)

SLANTED = -1
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|cmb\d|cmssbx|sfbx|sfsx|-bd|[a-z]tb\d*$", re.I)
_MONOSPACE = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|nimbusmon|(?:cm|sf|tx|t1x|tcx|ec)(?:sl|i|b)?tt|code(?:pro|-)",
    re.I,
)
_FIXED_PITCH, _FORCE_BOLD = 1, 1 << 18  # a font's flags
_SPACES = [9, 0x20, 0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000]
_UNSEEN = [10, 13, 0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0xFEFF]
_LINE_END_HYPHEN = 2  # as PDFium gives it
_WHITE = 255
_MOST_SLANT = 0.1  # in quarter turns


@dataclass
class Glyphs:
    """Arrays with an entry for each character that has ink."""

    code: np.ndarray
    order: np.ndarray
    run: np.ndarray  # which text object draws it
    word: np.ndarray  # how many spaces are drawn before it
    left: np.ndarray
    right: np.ndarray
    baseline: np.ndarray
    size: np.ndarray
    turns: np.ndarray  # quarter turns from the page's usual direction, or SLANTED
    is_bold: np.ndarray
    is_monospace: np.ndarray
    is_invisible: np.ndarray  # as the text that OCR lays over a scan is
    is_white: np.ndarray

    def __len__(self) -> int:
        return len(self.code)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(**{each.name: getattr(self, each.name)[chosen] for each in fields(self)})


def read_glyphs(text_page: Any, frame: Frame) -> tuple[Glyphs | None, Frame]:
    """With the frame in which most of them are upright."""
    handle = address(text_page.raw)
    codes = character_codes(handle, text_page.count_chars())
    is_space = np.isin(codes, _SPACES)
    order = np.flatnonzero(~is_space & ~np.isin(codes, _UNSEEN))
    objects = text_objects(handle, order)
    order, objects = order[objects != 0], objects[objects != 0]
    if not len(order):
        return None, frame

    # The characters of a text object share their style and baseline, so only its first is asked about.
    opens = np.r_[True, objects[1:] != objects[:-1]]
    run, firsts = np.cumsum(opens) - 1, order[opens].tolist()
    size, turns = _sizes_and_turns(handle, firsts)
    size, turns = size[run], turns[run]
    is_bold, is_monospace, is_invisible = _styles(objects[opens].tolist())[run].T
    boxes = filled("FPDFText_GetLooseCharBox", 4, handle, order.tolist())
    x, y = (each[run] for each in origins(handle, firsts))
    if _is_written_downwards(codes[order], boxes, turns):
        turns, x = np.full_like(turns, 3), (boxes[:, 0] + boxes[:, 2]) / 2

    frame = frame._replace(turns=int(np.bincount(turns[turns != SLANTED], minlength=1).argmax()))
    (x0, y0), (x1, y1) = frame.point(boxes[:, 0], boxes[:, 1]), frame.point(boxes[:, 2], boxes[:, 3])
    turns = np.where(turns == SLANTED, SLANTED, (turns - frame.turns) % 4)
    glyphs = Glyphs(
        code=np.where(codes[order] == _LINE_END_HYPHEN, ord("-"), codes[order]),
        order=order,
        run=run,
        word=np.cumsum(is_space & ~_is_tracking(handle, codes))[order],
        left=np.minimum(x0, x1),
        right=np.maximum(x0, x1),
        baseline=np.where(turns == 0, frame.point(x, y)[1], (y0 + y1) / 2),
        size=_plausible(size, np.abs(x1 - x0)),
        turns=turns,
        is_bold=is_bold,
        is_monospace=is_monospace,
        is_invisible=is_invisible,
        is_white=_are_white(objects[opens].tolist())[run] & ~is_invisible,
    )
    width, height = frame.extent
    is_on_page = (glyphs.right > 0) & (glyphs.left < width) & (np.maximum(y0, y1) > 0) & (np.minimum(y0, y1) < height)
    return glyphs[is_on_page], frame


def _is_tracking(text_page: int, codes: np.ndarray) -> np.ndarray:
    """The spaces that PDFium adds between the letters of a widely set word."""
    is_tracking = np.zeros(len(codes), bool)
    is_space, is_letter = codes == ord(" "), ((codes | 0x20) >= ord("a")) & ((codes | 0x20) <= ord("z"))
    parts_letters = is_letter[:-2] & is_space[1:-1] & is_letter[2:]
    thrice = np.flatnonzero(parts_letters[:-4] & parts_letters[2:-2] & parts_letters[4:])
    if len(thrice):
        spaces = np.unique(thrice[:, None] + (1, 3, 5))
        is_tracking[spaces] = returned("FPDFText_IsGenerated", INT, text_page, spaces.tolist()) == 1
    return is_tracking


def _are_white(objects: list[int]) -> np.ndarray:
    colours = np.zeros((4, len(objects)), np.uint32)
    fill = function("FPDFPageObj_GetFillColor", INT, *[POINTER] * 5)
    list(map(fill, objects, *map(addresses, colours), strict=True))
    return (colours[:3] == _WHITE).all(axis=0)


def _sizes_and_turns(text_page: int, indices: list[int]) -> tuple[np.ndarray, np.ndarray]:
    nominal = returned("FPDFText_GetFontSize", ctypes.c_double, text_page, indices)
    a, b, c, d = filled("FPDFText_GetMatrix", 6, text_page, indices)[:, :4].T * np.where(nominal == 0, 1, nominal)
    size = np.abs(a * d - b * c) / np.maximum(np.hypot(a, b), 1e-9)
    angle = np.nan_to_num(np.arctan2(b, a)) / (np.pi / 2)
    return size, np.where(np.abs(angle - angle.round()) < _MOST_SLANT, angle.round().astype(int) % 4, SLANTED)


def _plausible(size: np.ndarray, width: np.ndarray) -> np.ndarray:
    """A Type 3 font has a scale of its own, so its stated size can be anything."""
    size = np.maximum(np.nan_to_num(size), 0.01)
    share = float(np.median(width / size))
    return np.maximum((size if 0.1 < share < 2 else size * share * 2).round(1), 0.1)


def _is_written_downwards(codes: np.ndarray, boxes: np.ndarray, turns: np.ndarray) -> bool:
    """As Chinese and Japanese can be, in upright characters."""
    if np.mean((codes >= 0x3000) & (codes < 0xA000) & (turns == 0)) < 0.5 or len(codes) < 2:
        return False
    return bool(np.mean(np.abs(np.diff(boxes[:, 0])) < -np.diff(boxes[:, 1]) / 2) > 0.7)


def _styles(objects: list[int]) -> np.ndarray:
    """For each text object, whether it is bold, monospace and invisible."""
    fonts = list(map(function("FPDFTextObj_GetFont", POINTER, POINTER), objects))
    modes = np.array(list(map(function("FPDFTextObj_GetTextRenderMode", INT, POINTER), objects)))
    known = {font: _font_style(font) for font in set(fonts)}
    is_bold, is_monospace = np.array([known[font] for font in fonts]).T
    is_invisible = modes == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE
    is_thickened = modes == pdfium.FPDF_TEXTRENDERMODE_FILL_STROKE
    return np.c_[is_bold | is_thickened, is_monospace & ~is_invisible, is_invisible]


def _font_style(font: int) -> tuple[bool, bool]:
    buffer = ctypes.create_string_buffer(256)
    function("FPDFFont_GetBaseFontName", ctypes.c_size_t, POINTER, POINTER, ctypes.c_size_t)(font, buffer, len(buffer))
    name = buffer.value.decode("latin-1").rpartition("+")[2]
    flags = max(function("FPDFFont_GetFlags", INT, POINTER)(font), 0)
    return bool(flags & _FORCE_BOLD or _BOLD.search(name)), bool(flags & _FIXED_PITCH or _MONOSPACE.search(name))
