"""PDFium's functions for each of many characters at once, and its coordinates turned into a page's."""

import ctypes
from collections.abc import Iterable
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium

from ngm_core.documents.pdf.page import Box

POINTER, INT = ctypes.c_void_p, ctypes.c_int
_SURROGATES, _STAND_INS = 0xD800 >> 11, 0xFFFD
_STRIDE = 8  # characters


@cache
def function(name: str, result: Any, *arguments: Any) -> Any:
    """With plain numbers for pointers, which takes a third of the time that pypdfium2's typed bindings do."""
    return ctypes.PYFUNCTYPE(result, *arguments)(address(getattr(pdfium, name)))


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, POINTER).value or 0


def returned(name: str, result: Any, owner: int, indices: Iterable[int]) -> np.ndarray:
    """What `name(owner, index)` returns for each index."""
    return np.fromiter(map(function(name, result, POINTER, INT), repeat(owner), indices), np.dtype(result))


def character_codes(text_page: int, count: int) -> np.ndarray:
    """One call gives the page's text. Where that leaves characters out or stands in for them, each is asked for."""
    units = np.zeros(2 * count + 1, np.uint16)
    written = function("FPDFText_GetText", INT, POINTER, INT, INT, POINTER)(text_page, 0, count, units.ctypes.data)
    codes = units[:count].astype(np.uint32)
    is_aligned = written == count + 1 and not ((codes >> 11) == _SURROGATES).any()
    doubted = np.flatnonzero(codes >= _STAND_INS) if is_aligned else np.arange(count)
    codes[doubted] = returned("FPDFText_GetUnicode", ctypes.c_uint32, text_page, doubted.tolist())
    return codes


def text_objects(text_page: int, indices: np.ndarray) -> np.ndarray:
    """The object that draws each character. Between two nearby characters of one object, all are that object's."""

    def ask(chosen: np.ndarray) -> np.ndarray:
        return returned("FPDFText_GetTextObject", ctypes.c_size_t, text_page, chosen.tolist())

    sampled = ask(indices[::_STRIDE])
    objects = sampled.repeat(_STRIDE)[: len(indices)]
    changes = np.append(sampled[1:] != sampled[:-1], True).repeat(_STRIDE)[: len(indices)]
    objects[changes] = ask(indices[changes])
    return objects


def filled(name: str, width: int, owner: int, indices: list[int]) -> np.ndarray:
    """The `width` floats that `name(owner, index, out)` writes for each index, as (indices, width)."""
    out = np.zeros((len(indices), width), np.float32)
    list(map(function(name, INT, POINTER, INT, POINTER), repeat(owner), indices, addresses(out)))
    return out.astype(float)


def origins(text_page: int, indices: list[int]) -> tuple[np.ndarray, np.ndarray]:
    x, y = np.zeros(len(indices)), np.zeros(len(indices))
    origin = function("FPDFText_GetCharOrigin", INT, POINTER, INT, POINTER, POINTER)
    list(map(origin, repeat(text_page), indices, addresses(x), addresses(y)))
    return x, y


def addresses(array: np.ndarray) -> range:
    """Of its rows."""
    return range(array.ctypes.data, array.ctypes.data + array.nbytes, array.strides[0] or 1)


class Frame(NamedTuple):
    """A page's edges in the file's coordinates, and the quarter turns anticlockwise by which its text is turned."""

    left: float
    bottom: float
    right: float
    top: float
    turns: int = 0

    @property
    def extent(self) -> tuple[float, float]:
        width, height = self.right - self.left, self.top - self.bottom
        return (height, width) if self.turns % 2 else (width, height)

    def point[T: (float, np.ndarray)](self, x: T, y: T) -> tuple[T, T]:
        match self.turns:
            case 0:
                return x - self.left, self.top - y
            case 1:
                return y - self.bottom, x - self.left
            case 2:
                return self.right - x, y - self.bottom
            case _:
                return self.top - y, self.right - x

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x0, y0), (x1, y1) = self.point(left, bottom), self.point(right, top)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
