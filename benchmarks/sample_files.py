"""The same sections of text, saved in each format."""

import csv
import json
import re
import zipfile
from email.message import EmailMessage
from html import escape
from typing import NamedTuple

import docx
import openpyxl
import pptx
import pyarrow as pa
import pypdfium2
import xlwt
from pyarrow import parquet
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

PARAGRAPHS, TABLE_EVERY, TABLE_ROWS = 4, 5, 8
COLUMNS = ["Name", "Year", "Words", "First word"]
SCAN_DPI = 200
OPENDOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"


class Section(NamedTuple):
    heading: str
    paragraphs: list[str]
    table: list[list[str]]  # with its header, or empty


def sections_of(records, count):
    """From passages in ASCII, which a PDF's built-in fonts can show."""
    plain = [each for each in records if (each["title"] + each["text"]).isascii() and each["text"].strip()]
    sections = []
    for number in range(count):
        own = plain[number * PARAGRAPHS :][:TABLE_ROWS]
        rows = [
            [
                each["title"][:30],
                str(1900 + len(each["text"]) % 99),
                str(len(each["text"].split())),
                each["text"].split()[0],
            ]
            for each in own
        ]
        table = [COLUMNS, *rows] if number % TABLE_EVERY == 0 else []
        sections.append(Section(own[0]["title"], [each["text"] for each in own[:PARAGRAPHS]], table))
    return sections


def as_text(sections):
    parts = ([each.heading, *each.paragraphs, "\n".join(map("\t".join, each.table))] for each in sections)
    return "\n\n".join(filter(None, (part for own in parts for part in own)))


def as_html(sections):
    def rows(table):
        return "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in table)

    return "".join(
        f"<h2>{escape(heading)}</h2><p>{'</p><p>'.join(map(escape, paragraphs))}</p><table>{rows(table)}</table>"
        for heading, paragraphs, table in sections
    )


def write_markdown(path, sections):
    parts = []
    for heading, paragraphs, table in sections:
        rows = [table[0], ["---"] * len(COLUMNS), *table[1:]] if table else []
        parts += [f"## {heading}", *paragraphs, "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    path.write_text("\n\n".join(parts))


def write_epub(path, sections):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="a.opf"/></container>')
        book.writestr("a.opf", '<package><item id="c" href="c.xhtml"/><itemref idref="c"/></package>')
        book.writestr("c.xhtml", f"<html><body>{as_html(sections)}</body></html>")


def write_docx(path, sections):
    document = docx.Document()
    for heading, paragraphs, table in sections:
        document.add_heading(heading, 2)
        for paragraph in paragraphs:
            document.add_paragraph(paragraph)
        if table:
            fill(document.add_table(len(table), len(COLUMNS)), table)
    document.save(path)


def write_pptx(path, sections):
    deck = pptx.Presentation()
    for heading, paragraphs, table in sections:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = heading, "\n".join(paragraphs)
        if table:
            fill(slide.shapes.add_table(len(table), len(COLUMNS), 0, 5 * 10**6, 8 * 10**6, 10**6).table, table)
    deck.save(path)


def fill(grid, table):
    for cells, row in zip(grid.rows, table, strict=True):
        for cell, text in zip(cells.cells, row, strict=True):
            cell.text = text


def write_pdf(path, sections):
    styles, story = getSampleStyleSheet(), []
    for heading, paragraphs, table in sections:
        story += [Paragraph(escape(heading), styles["Heading2"])]
        story += [Paragraph(escape(each), styles["BodyText"]) for each in paragraphs]
        story += [Table(table, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")])] if table else []
    SimpleDocTemplate(str(path)).build(story)


def write_scan(path, sections):
    """Returns how many pages it has."""
    write_pdf(path, sections)
    first, *rest = (
        page.render(SCAN_DPI / 72, grayscale=True).to_pil() for page in pypdfium2.PdfDocument(path.read_bytes())
    )
    first.save(path, save_all=True, append_images=rest, resolution=SCAN_DPI)
    return 1 + len(rest)


def rows_of(sections):
    """Ten short rows for each paragraph, as in a list of orders."""
    words = [paragraph.split() for each in sections for paragraph in each.paragraphs]
    rows = [
        [" ".join(own[at : at + 3]), 1900 + len(own) % 99, len(own) + at, own[0]] for own in words for at in range(10)
    ]
    return [COLUMNS, *rows]


def write_xlsx(path, sections):
    book = openpyxl.Workbook()
    for row in rows_of(sections):
        book.active.append(row)
    book.save(path)


def write_csv(path, sections):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows_of(sections))


def write_xls(path, sections):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet")
    for line, row in enumerate(rows_of(sections)):
        for at, value in enumerate(row):
            sheet.write(line, at, value)
    book.save(str(path))


def write_opendocument(path, kind, body):
    spaces = " ".join(f'xmlns:{each}="{OPENDOCUMENT}:{each}:1.0"' for each in ("office", "text", "table"))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        file.writestr("META-INF/manifest.xml", f'<manifest:manifest xmlns:manifest="{OPENDOCUMENT}:manifest:1.0"/>')
        content = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
        file.writestr("content.xml", f"<office:document-content {spaces}>{content}</office:document-content>")


def write_ods(path, sections):
    def cell(value):
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        return f"<table:table-cell office:value-type={kind}><text:p>{escape(str(value))}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows_of(sections))
    write_opendocument(path, "spreadsheet", f'<table:table table:name="Sheet">{rows}</table:table>')


def write_odt(path, sections):
    paragraphs = (f"<text:p>{escape(line)}</text:p>" for line in as_text(sections).split("\n") if line)
    write_opendocument(path, "text", "".join(paragraphs))


def write_rtf(path, sections):
    text = re.sub(r"[\\{}]", r"\\\g<0>", as_text(sections))
    path.write_text("{\\rtf1 " + text.replace("\n", "\\par ") + "}")


def write_rst(path, sections):
    parts = ([f"{each.heading}\n{'=' * len(each.heading)}", *each.paragraphs] for each in sections)
    path.write_text("\n\n".join(part for own in parts for part in own))


def write_notebook(path, sections):
    cells = [{"cell_type": "markdown", "source": as_text([each])} for each in sections]
    path.write_text(json.dumps({"nbformat": 4, "cells": cells}))


def write_python(path, sections):
    texts = (text for each in sections for text in each.paragraphs)
    path.write_text("\n\n".join(f"def text_{at}():\n    return {text!r}\n" for at, text in enumerate(texts)))


def records_of(sections):
    return [{"title": each.heading, "text": text} for each in sections for text in each.paragraphs]


def write_mbox(path, sections):
    with path.open("wb") as file:
        for section in sections:
            message = EmailMessage()
            message["Subject"], message["From"] = section.heading, "office@example.org"
            message.set_content(as_html([section]), subtype="html")
            file.write(b"From office@example.org Tue Mar  4 09:30:00 2025\n" + message.as_bytes() + b"\n")


WRITERS = {
    "txt": lambda path, sections: path.write_text(as_text(sections)),
    "md": write_markdown,
    "html": lambda path, sections: path.write_text(as_html(sections)),
    "epub": write_epub,
    "docx": write_docx,
    "pptx": write_pptx,
    "pdf": write_pdf,
    "xlsx": write_xlsx,
    "csv": write_csv,
    "xls": write_xls,
    "ods": write_ods,
    "jsonl": lambda path, sections: path.write_text("\n".join(map(json.dumps, records_of(sections)))),
    "json": lambda path, sections: path.write_text(json.dumps(records_of(sections))),
    "parquet": lambda path, sections: parquet.write_table(pa.Table.from_pylist(records_of(sections)), path),
    "rst": write_rst,
    "odt": write_odt,
    "rtf": write_rtf,
    "ipynb": write_notebook,
    "py": write_python,
    "mbox": write_mbox,
}
