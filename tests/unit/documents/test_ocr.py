"""Scans and pictures of text."""

import io
from pathlib import Path

import matplotlib
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFont, ImageOps
from reportlab.lib.utils import ImageReader

from ngm_core.documents.pdf import ocr
from ngm_core.documents.pdf.images import read_image
from tests.support.pdfs import Sheet, texts

FONT = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 20)
NOTICE = "The café shuts at 18:30."


def picture(text=NOTICE, size=(300, 60)):
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).text((20, 16), text, font=FONT)
    return image


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "_engine", lambda: pytest.fail("OCR was started"))


@pytest.mark.parametrize(("kind", "angle"), [("JPEG", 0), ("BMP", 90), ("WEBP", 180), ("GIF", 270), ("PNG", 4)])
def test_any_format_any_way_up(kind, angle):
    turned = picture().rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert texts(read_image(saved(turned, kind))) == [NOTICE]


def test_light_on_dark_transparent_and_deep_pictures():
    transparent = Image.merge("LA", [Image.new("L", picture().size, 0), ImageOps.invert(picture())])
    deep = picture().convert("I").point(lambda value: value * 200 + 5000).convert("I;16")
    for image in (ImageOps.invert(picture()), transparent, deep):
        assert texts(read_image(saved(image))) == [NOTICE]


def test_a_camera_may_store_its_picture_mirrored():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 2
    assert texts(read_image(saved(ImageOps.mirror(picture()), "JPEG", exif=exif))) == [NOTICE]


def test_each_page_of_a_tiff():
    data = saved(picture(), "TIFF", save_all=True, append_images=[picture("Dogs wait outside.")])
    assert [(block.page, block.text) for block in read_image(data).blocks] == [(1, NOTICE), (2, "Dogs wait outside.")]


@pytest.mark.parametrize("is_ruled", [False, True])
def test_a_scanned_table(is_ruled):
    image = Image.new("L", (400, 160), 255)
    draw = ImageDraw.Draw(image)
    for y, row in zip((20, 60, 100), [("Pot", "Shelf", "Price"), ("Jug", "", "14"), ("Bowl", "Top", "9")], strict=True):
        for x, cell in zip((20, 140, 260), row, strict=True):
            draw.text((x + 10, y + 8), cell, font=FONT)
            if is_ruled:
                draw.rectangle((x, y, x + 120, y + 40), outline=0)
    assert texts(read_image(saved(image))) == ["Pot: Jug; Price: 14", "Pot: Bowl; Shelf: Top; Price: 9"]


def test_only_the_page_without_text_is_read_by_ocr():
    sheet = Sheet().write("This page is typed.").turn()
    sheet.drawImage(ImageReader(picture()), 100, 500, 300, 60)
    sheet.drawString(290, 30, "2")
    assert [(block.page, block.text) for block in sheet.read().blocks] == [(1, "This page is typed."), (2, NOTICE)]


def test_a_scan_with_a_text_layer_needs_none(no_ocr):
    sheet = Sheet()
    sheet.drawImage(ImageReader(picture()), 0, 0, 595, 842)
    layer = sheet.beginText(72, 600)
    layer.setTextRenderMode(3)
    layer.textLine("These words lie unseen over the scan.")
    sheet.drawText(layer)
    assert texts(sheet.turn().turn().read()) == ["These words lie unseen over the scan."]


def test_icons_and_blank_pictures_need_none(no_ocr):
    for image in (picture("A", (48, 48)), picture(size=(600, 4)), picture("")):
        assert read_image(saved(image)).blocks == []


def test_a_drawing_has_no_text():
    image = Image.linear_gradient("L")
    ImageDraw.Draw(image).polygon([(20, 230), (120, 60), (240, 200)], fill=90)
    assert read_image(saved(image)).blocks == []


def test_bad_and_giant_pictures_are_refused(no_ocr):
    with pytest.raises(ValueError, match="no picture"):
        read_image(b"\x89PNG torn")
    with pytest.raises(ValueError, match="pixels"):
        read_image(saved(Image.new("1", (14_000, 14_000)), compress_level=1))


def test_an_exponent_does_not_join_its_number():
    image = picture("It holds 10")
    draw, end = ImageDraw.Draw(image), 20 + FONT.getlength("It holds 10")
    draw.text((end, 14), "6", font=FONT.font_variant(size=13))
    draw.text((end + 15, 16), "grains.", font=FONT)
    assert texts(read_image(saved(image))) == ["It holds 10^6 grains."]
