"""Small PDFs, drawn by the test that reads them."""

import io
import textwrap

from reportlab.pdfgen.canvas import Canvas

from ngm_core.documents.pdf.reader import read_pdf

LEFT, TOP, LEADING = 72, 720, 14


class Sheet(Canvas):
    """A canvas that keeps its place on the page."""

    def __init__(self, **options):
        self.file = io.BytesIO()
        super().__init__(self.file, initialFontName="Helvetica", initialFontSize=11, **options)
        self.y = TOP

    def write(self, *lines, font="Helvetica", size=11, x=LEFT, gap=LEADING):
        self.setFont(font, size)
        for line in lines:
            self.drawString(x, self.y, line)
            self.y -= max(LEADING, 1.2 * size)
        self.y -= gap
        self.setFont("Helvetica", 11)
        return self

    def rows(self, *rows, xs=(LEFT, 200, 380, 470), font="Helvetica", pitch=18):
        self.setFont(font, 11)
        for row in rows:
            for x, cell in zip(xs, row, strict=False):
                self.drawString(x, self.y, cell)
            self.y -= pitch
        self.setFont("Helvetica", 11)
        return self

    def turn(self):
        self.showPage()
        self.y = TOP
        return self

    def data(self):
        self.save()
        return self.file.getvalue()

    def read(self):
        return read_pdf(self.data())


def wrapped(text, width=80):
    return textwrap.wrap(text, width, break_on_hyphens=False)


def texts(converted, kind=None):
    return [block.text for block in converted.blocks if kind in (None, block.kind)]
