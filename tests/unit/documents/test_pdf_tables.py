"""A PDF's tables, with each value under its own header."""

import io

import pytest
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from ngm_core.documents.pdf.reader import read_pdf
from tests.support.pdfs import Sheet, texts

GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")
ROW_LINES = ("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")
STYLES = pytest.mark.parametrize("style", [[], [GRID], [ROW_LINES]], ids=["unruled", "grid", "row lines"])


def built(*flowables):
    file = io.BytesIO()
    SimpleDocTemplate(file).build(list(flowables))
    return read_pdf(file.getvalue())


@STYLES
def test_an_empty_cell_shifts_nothing(style):
    rows = [["Glaze", "Cone", "Price"], ["Celadon", "10", "4.50"], ["Raku", "", "3.00"], ["Shino", "9", ""]]
    assert texts(built(Table(rows, style=[*style, ("ALIGN", (1, 0), (-1, -1), "RIGHT")])), "row") == [
        "Glaze: Celadon; Cone: 10; Price: 4.50",
        "Glaze: Raku; Price: 3.00",
        "Glaze: Shino; Cone: 9",
    ]


@STYLES
@pytest.mark.parametrize("place", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells(style, place):
    rows = [
        ("Course", "Aim", "Fee"),
        ("Wheel", "Throw a bowl and a mug that are fit to be sold at the fair in June", "90"),
        ("Slabs for the very young", "Build a box with a lid that fits it well", "45"),
        ("Tiles", "Press six", "30"),
    ]
    table = Table(
        [list(map(Paragraph, row)) for row in rows], [90, 140, 50], style=[*style, ("VALIGN", (0, 0), (-1, -1), place)]
    )
    assert texts(built(table)) == [f"Course: {a}; Aim: {b}; Fee: {c}" for a, b, c in rows[1:]]


@pytest.mark.parametrize("style", [[], [GRID]])
def test_headers_over_several_columns(style):
    rows = [["", "Spring", "", "Autumn", ""], ["Kiln", "Loads", "Faults", "Loads", "Faults"], ["Gas", 8, 1, 9, 2]]
    spans = [("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0)), ("ALIGN", (0, 0), (-1, -1), "CENTER")]
    assert texts(built(Table([*rows, ["Wood", 3, 0, 4, 5]], style=style + spans)))[0] == (
        "Kiln: Gas; Spring Loads: 8; Spring Faults: 1; Autumn Loads: 9; Autumn Faults: 2"
    )


def test_a_merged_header_whose_text_stays_in_its_first_column():
    rows = [["Kiln", "Bisque", "", "Fuel"], ["", "Hours", "Heat", ""], ["East", 9, 980, "Gas"], ["West", 8, 990, "Oil"]]
    spans = [("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 0), (0, 1)), ("SPAN", (3, 0), (3, 1))]
    table = Table(rows, [90] * 4, style=[GRID, *spans])
    assert texts(built(table))[0] == "Kiln: East; Bisque Hours: 9; Bisque Heat: 980; Fuel: Gas"


def test_a_cell_over_several_rows():
    rows = [["Room", "Tool", "Count"], ["Front", "Wheel", 4], ["", "Stool", 6]]
    assert texts(built(Table(rows, style=[GRID, ("SPAN", (0, 1), (0, 2))]))) == [
        "Room: Front; Tool: Wheel; Count: 4",
        "Room: Front; Tool: Stool; Count: 6",
    ]


@STYLES
@pytest.mark.parametrize("repeated", [0, 1])
@pytest.mark.parametrize("count", [38, 90])
def test_a_table_goes_on_over_pages(style, repeated, count):
    rows = [[f"Jar {at}", f"S{at % 7}", at * 3] for at in range(count)]
    blocks = built(Table([["Pot", "Shelf", "Weight"], *rows], style=style, repeatRows=repeated)).blocks
    assert [block.text for block in blocks] == [f"Pot: {a}; Shelf: {b}; Weight: {c}" for a, b, c in rows]
    assert (blocks[0].page, blocks[-1].page) == (1, 2 if count == 38 else 3)


def test_the_next_page_may_open_with_another_table():
    sheet = Sheet().rows(("Pot", "Shelf", "Weight"), ("Jar", "Top", "3"), ("Jug", "Low", "5")).turn()
    sheet.rows(("Tool", "Room", "Count"), ("Wheel", "Front", "4"), ("Stool", "Back", "6"))
    assert texts(sheet.read())[2] == "Tool: Wheel; Room: Front; Count: 4"


def test_lines_between_columns_but_not_between_rows():
    rows = [["Day", "Entry", "Sum"], ["Monday", "Clay", "12.00"], ["Friday", "Gas", "80.00"]]
    style = [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEAFTER", (0, 0), (-1, -1), 1, "black")]
    assert texts(built(Table(rows, style=style))) == [
        "Day: Monday; Entry: Clay; Sum: 12.00",
        "Day: Friday; Entry: Gas; Sum: 80.00",
    ]


def test_labelled_values_side_by_side_have_no_header():
    sheet = Sheet().rows(("From: Kendal", "To: Derby", "Crates: 4"), ("Sent: Monday", "Due: Friday", "Paid: no"))
    assert texts(sheet.read()) == ["From: Kendal; To: Derby; Crates: 4", "Sent: Monday; Due: Friday; Paid: no"]


def test_a_caption_is_the_context_of_its_rows():
    rows = [["Glaze", "Cone", "Price"], ["Celadon", "10", "4.50"], ["Raku", "6", "3.00"]]
    blocks = built(Table(rows, style=[GRID]), Paragraph("Table 2: Glazes in stock")).blocks
    assert [block.context for block in blocks if block.kind == "row"] == ["Table 2: Glazes in stock"] * 2


def test_numbered_clauses_are_no_table():
    sheet = Sheet().rows(("4.1", "Members pay monthly."), ("4.2", "Guests pay daily."), xs=(72, 110))
    assert texts(sheet.read(), "item") == ["4.1 Members pay monthly.", "4.2 Guests pay daily."]
