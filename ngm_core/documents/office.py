"""Word and PowerPoint files."""

import io
from collections.abc import Iterator
from typing import Any

from ngm_core.documents.document import Converted, joined
from ngm_core.documents.markup import read_html
from ngm_core.documents.tables import labelled_rows


def read_docx(data: bytes) -> Converted:
    import mammoth

    styles = "p[style-name='Title'] => h1:fresh"
    html = mammoth.convert_to_html(io.BytesIO(data), style_map=styles, convert_image=lambda _: []).value
    return read_html(html.encode())


def read_pptx(data: bytes) -> Converted:
    """A slide is a page, under its title, with its speaker's notes."""
    from pptx import Presentation

    slides = []
    for number, slide in enumerate(Presentation(io.BytesIO(data)).slides, 1):
        title = slide.shapes.title
        texts = list(_texts(slide.shapes))
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            texts.append(slide.notes_slide.notes_text_frame.text)
        text = "\n\n".join(filter(str.strip, texts)).replace("\v", " ")
        slides.append((text, " ".join(title.text.split()) if title else "", number))
    return Converted(*joined(slides), slides[0][1] if slides else "")


def _texts(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if hasattr(shape, "shapes"):  # a group
            yield from _texts(shape.shapes)
        elif shape.has_text_frame:
            yield from (paragraph.text for paragraph in shape.text_frame.paragraphs)
        elif getattr(shape, "has_table", False):
            yield from labelled_rows([[cell.text for cell in row.cells] for row in shape.table.rows], 1)
