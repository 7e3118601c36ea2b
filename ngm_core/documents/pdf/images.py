"""A picture of text as blocks, by OCR."""

import io
from typing import TYPE_CHECKING

from ngm_core.documents.blocks import Converted

if TYPE_CHECKING:
    from PIL.Image import Image

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF")
_SMALLEST_SIDES = 16, 129  # pixels, the shorter and the longer: anything less is an icon or a spacer
_MOST_PIXELS = 150_000_000
_OCR_PIXELS = 9_000_000  # a page at 300 to the inch
_MOST_PAGES = 2_000
_WHITE = 255


def read_image(data: bytes) -> Converted:
    from PIL import Image

    try:
        file = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.UnidentifiedImageError:
        raise ValueError("it is corrupt, or no picture") from None
    except Image.DecompressionBombError:
        raise ValueError(f"it has over {_MOST_PIXELS:,} pixels") from None
    pages = []
    with file:
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1  # other frames are an animation
        if count > _MOST_PAGES:
            raise ValueError(f"it has over {_MOST_PAGES:,} pages")
        for at in range(count):
            file.seek(at)
            if file.width * file.height > _MOST_PIXELS:
                raise ValueError(f"it has over {_MOST_PIXELS:,} pixels")
            if min(file.size) >= _SMALLEST_SIDES[0] and max(file.size) >= _SMALLEST_SIDES[1]:
                from ngm_core.documents.pdf.ocr import recognised

                pages.append(recognised(_as_seen(file), at + 1))
    if not pages:
        return Converted([])
    from ngm_core.documents.pdf.layout import laid_out

    return laid_out(pages)


def _as_seen(frame: Image) -> Image:
    """Upright, in shades of grey, on white, and no larger than OCR needs."""
    from PIL import Image, ImageOps

    picture = ImageOps.exif_transpose(frame)
    if picture.mode.startswith(("I", "F")):  # converting would clip 16 bits to 8
        picture = picture.convert("F")
        brightest = float(picture.getextrema()[1])  # type: ignore[arg-type]
        picture = picture.point(lambda value: value * (_WHITE / max(brightest, 1e-9)))
    if picture.has_transparency_data:
        grey, opacity = picture.convert("RGBA").convert("LA").split()
        picture = Image.composite(grey, Image.new("L", grey.size, _WHITE), opacity)
    picture = picture.convert("L")
    width, height = picture.size
    across, down = frame.info.get("dpi", (1, 1))
    if frame.format == "TIFF" and down and 1.5 < across / down < 2.5:  # a fax's pixels are twice as tall as wide
        height *= 2
    scale = min((_OCR_PIXELS / (width * height)) ** 0.5, 1.0)
    return picture.resize((max(round(width * scale), 1), max(round(height * scale), 1)), Image.Resampling.LANCZOS)
