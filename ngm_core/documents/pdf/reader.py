"""A PDF as blocks: from its text layer, and by OCR for the pages that have none."""

import threading
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ngm_core.documents.blocks import Converted
from ngm_core.documents.pdf.page import Bookmark, Page

if TYPE_CHECKING:
    from PIL.Image import Image

_PDFIUM = threading.Lock()  # it is not thread-safe
_OCR_SIDE = 2400  # pixels: about 200 to the inch for a letter

Target = tuple[str, int, float | None]  # a bookmark's title and depth, and the height that it leads to


def read_pdf(data: bytes) -> Converted:
    import pypdfium2

    from ngm_core.documents.pdf.layout import laid_out

    with _PDFIUM:
        try:
            pdf = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            is_locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
            raise ValueError("it is encrypted" if is_locked else "it is corrupt, or no PDF") from None
    try:
        with _PDFIUM:
            if pdf.get_formtype() != pypdfium2.raw.FORMTYPE_NONE:
                pdf.init_forms()
            count, targets, title = len(pdf), _bookmarks(pdf), " ".join(pdf.get_metadata_value("Title").split())
        pages = [_read_page(pdf, at, targets.get(at, [])) for at in range(count)]
    finally:
        with _PDFIUM:
            pdf.close()
    return laid_out(pages, title)


def _read_page(pdf: Any, at: int, targets: list[Target]) -> Page:
    from ngm_core.documents.pdf.text_layer import read_text_layer

    with _PDFIUM, closing(pdf[at]) as source:
        page, frame, needs_ocr = read_text_layer(source, at + 1, pdf.formenv)
        picture = _rendered(source) if needs_ocr else None
    for title, depth, y in targets:
        place = 0.0 if y is None or frame.turns else frame.point(0.0, y)[1]
        page.bookmarks.append(Bookmark(title, depth, place))
    if picture:
        from ngm_core.documents.pdf.ocr import recognised

        scanned = recognised(picture, page.number)
        if scanned.spans:
            return replace(scanned, bookmarks=[each._replace(y=0.0) for each in page.bookmarks])
    return page


def _rendered(source: Any) -> Image:
    with closing(source.render(scale=_OCR_SIDE / max(*source.get_size(), 1), grayscale=True)) as bitmap:
        return bitmap.to_pil().copy()


def _bookmarks(pdf: Any) -> dict[int, list[Target]]:
    """By the index of their page."""
    import pypdfium2.raw as pdfium

    targets: dict[int, list[Target]] = {}
    for mark in pdf.get_toc():
        destination, title = mark.get_dest(), " ".join(mark.get_title().split())
        if title and destination and (at := destination.get_index()) is not None:
            mode, place = destination.get_view()
            y = place[1] if mode == pdfium.PDFDEST_VIEW_XYZ and len(place) > 1 and place[1] else None
            targets.setdefault(at, []).append((title, mark.level, y))
    return targets
