"""A picture of a page as placed text, by RapidOCR's models, which come with the package."""

import re
import threading
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from ngm_core.documents.blocks import superscript
from ngm_core.documents.pdf import ink
from ngm_core.documents.pdf.page import Page, even_out_sizes
from ngm_core.execution.process import NO_TELEMETRY, temporary_environment, unset
from ngm_core.execution.threads import in_threads

_LOADING = threading.Lock()
_FAINTEST = 24  # grey levels between paper and ink
_DETECTION_AREA = 1_200_000  # pixels: enough to find lines of 6 points on a letter, which are then read at full size
_SMALLEST_DETECTION_SIDE = 64
_LEAST_CONFIDENCE = 0.75  # below it are specks, drawings, and scripts that the model does not know
_SPECKS = " .,'`|*_"
_TWO_DIGITS = re.compile(r"\d\d")
_MOST_EXPONENTS = 4  # in a line
_SURE = 0.97
_SAMPLES = 4  # lines from which to tell which way is up
_LEAST_SKEW = 0.15  # degrees
_USUAL_SIZE = 11.0  # points, since a picture has no scale


def recognised(picture: Image.Image, number: int) -> Page:
    """The picture is in shades of grey. It may be sideways, upside down or askew."""
    image = np.asarray(picture)
    if np.ptp(image) < _FAINTEST:
        return Page(number, *picture.size)
    with _LOADING:
        engine = _engine()
    corners = _detected(engine, image)
    if not len(corners):
        return Page(number, *picture.size)
    angle = ink.text_angle(corners)
    if abs(angle) > _LEAST_SKEW:
        image, corners = ink.turned(image, corners, angle)
    if _is_upside_down(engine, [ink.cropped(image, box) for box in ink.boxes_of(corners)]):
        image, corners = ink.turned(image, corners, 180)

    boxes = ink.boxes_of(corners)
    image, horizontals, verticals = ink.without_rules(image, boxes)
    pieces = [piece for box in ink.widened(image, boxes) for piece in ink.pieces_of(image, box, verticals)]
    pieces = ink.without_slivers(pieces)
    readings = in_threads(lambda piece: _read(engine, piece.crop), pieces, None) if pieces else []
    spans = [
        ink.span_of(piece, _with_exponents(engine, piece.crop, text))
        for piece, (text, confidence) in zip(pieces, readings, strict=True)
        if confidence >= _LEAST_CONFIDENCE and text.strip(_SPECKS)
    ]
    even_out_sizes(spans)
    height, width = image.shape
    page = Page(number, width, height, spans, horizontals, verticals)
    return ink.scaled(page, _USUAL_SIZE)


@cache
def _engine() -> Any:
    """Each model runs on one thread, and several lines are read at once."""
    with temporary_environment(unset(NO_TELEMETRY)):  # which ONNX Runtime reads once, as it starts
        from rapidocr import RapidOCR

        engine = RapidOCR(
            params={
                "Global.log_level": "error",
                "Global.use_vertical_padding": False,
                "Det.limit_side_len": _SMALLEST_DETECTION_SIDE,
                "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            }
        )
        _read(engine, np.zeros((8, 8), np.uint8))  # loads the model
    return engine


def _coloured(image: np.ndarray) -> np.ndarray:
    return np.repeat(image[:, :, None], 3, axis=2)


def _detected(engine: Any, image: np.ndarray) -> np.ndarray:
    """The corners of each line of text, as (lines, 4, 2)."""
    from rapidocr.main import RapidOCRError

    height, width = image.shape
    scale = min((_DETECTION_AREA / image.size) ** 0.5, 2.0)
    size = max(round(width * scale), _SMALLEST_DETECTION_SIDE), max(round(height * scale), _SMALLEST_DETECTION_SIDE)
    small = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))
    try:
        _, found = engine.detect_and_crop(_coloured(small), {})
    except RapidOCRError:  # it found none
        return np.zeros((0, 4, 2))
    return np.asarray(found.boxes, float) * (width / size[0], height / size[1])


def _read(engine: Any, crop: np.ndarray) -> tuple[str, float]:
    result = engine.recognize_txt([_coloured(crop)])
    return result.txts[0].strip(), result.scores[0]


def _with_exponents(engine: Any, crop: np.ndarray, text: str) -> str:
    """The model may read 10⁵ as 105. Reading the line up to a raised figure shows where in the text that is."""
    for x, count in ink.raised_groups(crop)[-_MOST_EXPONENTS:][::-1] if _TWO_DIGITS.search(text) else []:
        start = _read(engine, crop[:, :x])[0] if x else ""
        raised, rest = text[len(start) : len(start) + count], text[len(start) + count :]
        if text.startswith(start) and start[-1:].isdecimal() and raised.isdecimal() and not rest[:1].isdecimal():
            text = start + superscript(raised) + rest
    return text


def _is_upside_down(engine: Any, crops: list[np.ndarray]) -> bool:
    """Whether the starts of the longest lines read better when they are turned over."""
    longest = sorted((crop for crop in crops if crop.size), key=lambda crop: -crop.shape[1] / crop.shape[0])
    samples = [crop[:, : 10 * crop.shape[0]] for crop in longest[:_SAMPLES]]
    upright = [_read(engine, crop)[1] for crop in samples]
    if not samples or np.mean(upright) > _SURE:
        return False
    return sum(_read(engine, crop[::-1, ::-1])[1] for crop in samples) > sum(upright)
