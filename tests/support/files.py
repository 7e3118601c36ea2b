"""Files as programs save them."""

from reportlab.pdfgen.canvas import Canvas


def write_pdf(path, pages, **options):
    canvas = Canvas(str(path), **options)
    for heading, *lines in pages:
        for at, line in enumerate([heading, *lines]):
            canvas.drawString(50, 700 - 14 * at, line)
        if heading:
            canvas.bookmarkPage(heading)
            canvas.addOutlineEntry(heading, heading)
        canvas.showPage()
    canvas.save()
