"""PowerPoint files are read as they are shown."""

import datetime
import io
import random

import pptx
import pytest
from lxml import etree
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm, Pt

from ngm_core.documents.blocks import Link
from ngm_core.documents.office.slides import read_pptx
from tests.support.office_files import NAMESPACES, paragraph, texts, word_file

TITLE_AND_BODY, COMPARISON, TITLE_ONLY, BLANK = 1, 4, 5, 6
FRAME = Cm(1), Cm(5), Cm(20), Cm(10)


@pytest.fixture
def deck():
    return pptx.Presentation()


def add_slide(deck, title="", layout=BLANK):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    if title:
        slide.shapes.title.text = title
    return slide


def add_box(shapes, text, left=1, top=5):
    box = shapes.add_textbox(Cm(left), Cm(top), Cm(5), Cm(1))
    box.text_frame.text = text
    return box


def xml(text):
    return etree.fromstring(f"<root {NAMESPACES}>{text}</root>")[0]


def read(deck):
    deck.save(out := io.BytesIO())
    return read_pptx(out.getvalue())


def test_a_slide_is_a_page_and_a_hidden_one_is_counted(deck):
    add_slide(deck, "Kiln report", TITLE_ONLY)
    add_slide(deck, "Withdrawn", TITLE_ONLY)._element.set("show", "0")
    add_slide(deck, "Firing", TITLE_ONLY).notes_slide.notes_text_frame.text = "Say it slowly."
    add_box(add_slide(deck).shapes, "No title here.")
    converted = read(deck)
    assert (converted.title, converted.left_out) == ("Kiln report", ["hidden slide"])
    assert [(block.page, block.level, block.text) for block in converted.blocks] == [
        (1, 1, "Kiln report"),
        (3, 1, "Firing"),
        (3, 0, "Say it slowly."),
        (4, 1, "Slide 4"),
        (4, 0, "No title here."),
    ]


def test_large_type_at_the_top_is_a_title(deck):
    shapes = add_slide(deck).shapes
    add_box(shapes, "Small print")
    add_box(shapes, "Glazes", top=1).text_frame.paragraphs[0].runs[0].font.size = Pt(32)
    assert read(deck).title == "Glazes"


def test_bullets_are_inherited_and_numbers_counted(deck):
    frame = add_slide(deck, layout=TITLE_AND_BODY).placeholders[1].text_frame
    frame.text = "Clay\nWedge\nFirmly\nThrow\nPlain"
    numbered = '<a:buAutoNum type="arabicPeriod" startAt="3"/>'
    markers = [numbered, '<a:buAutoNum type="alphaLcParenR"/>', numbered, "<a:buNone/>"]
    for each, marker in zip(frame.paragraphs[1:], markers, strict=True):
        each._p.get_or_add_pPr().append(xml(marker))
    frame.paragraphs[2].level = 1
    assert texts(read(deck)) == ["- Clay", "3. Wedge", "  a) Firmly", "4. Throw", "Plain"]


def test_struck_raised_and_linked_runs_and_an_equation(deck):
    line = add_box(add_slide(deck).shapes, "").text_frame.paragraphs[0]
    for text, settings in (("Not ", {"strike": "sngStrike"}), ("10", {}), ("3", {"baseline": "30000"}), (" at ", {})):
        run = line.add_run()
        run.text = text
        run._r.get_or_add_rPr().attrib.update(settings)
    line.runs[-1].hyperlink.address = "https://example.org/kilns"
    line._p.append(xml("<a14:m><m:oMath><m:r><m:t>T=2k</m:t></m:r></m:oMath></a14:m>"))
    [block] = read(deck).blocks
    assert (block.text, block.links) == ("10^3 at T = 2k", (Link("at", "https://example.org/kilns"),))


def test_footers_and_hidden_shapes_are_left_out(deck):
    shapes = add_slide(deck).shapes
    for kind in ("ftr", "dt", "sldNum"):
        add_box(shapes, "Running")._element.find(".//{*}nvPr").append(xml(f'<p:ph type="{kind}"/>'))
    add_box(shapes, "Unseen")._element.find(".//{*}cNvPr").set("hidden", "1")
    add_box(shapes.add_group_shape().shapes, "Grouped")
    assert texts(read(deck)) == ["Grouped"]


def test_a_comparison_is_read_down_each_side(deck):
    slide = add_slide(deck, layout=COMPARISON)
    for index, text in enumerate(["Gas", "Hot\nLoud", "Electric", "Even\nQuiet"], 1):
        slide.placeholders[index].text = text
    assert texts(read(deck)) == ["Gas", "- Hot", "- Loud", "Electric", "- Even", "- Quiet"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "places",
    [[(left, top) for top in (3, 5, 7) for left in (1, 12)], [(left, top) for left in (1, 8, 15) for top in (3, 5)]],
    ids=["labels beside values", "figures over labels"],
)
def test_the_order_of_drawing_does_not_matter(deck, places, seed):
    shapes = add_slide(deck).shapes
    for number, place in random.Random(seed).sample(list(enumerate(places)), len(places)):
        add_box(shapes, str(number), *place)
    assert texts(read(deck)) == list("012345")


def add_table(deck, rows):
    table = add_slide(deck).shapes.add_table(len(rows), len(rows[0]), *FRAME).table
    for row, values in zip(table.rows, rows, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value
    return table


def test_tables(deck):
    merged = add_table(deck, [["Kiln", "900", "1200"], ["Gas", "2 h", "5 h"], ["", "off", ""]])
    merged.cell(1, 0).merge(merged.cell(2, 0))
    merged.cell(2, 1).merge(merged.cell(2, 2))
    add_table(deck, [["Owner", "Studio"], ["Fuel", "Wood"]])
    shown = ["Kiln: Gas; 900: 2 h; 1200: 5 h", "Kiln: Gas; 900 / 1200: off", "Owner: Studio", "Fuel: Wood"]
    assert texts(read(deck)) == shown


def add_chart(deck, kind, categories, number_format="General", **series):
    data = CategoryChartData(number_format=number_format)
    data.categories = categories
    for name, values in series.items():
        data.add_series(name, values)
    return add_slide(deck).shapes.add_chart(kind, *FRAME, data).chart


def test_a_chart_has_its_titles_and_formatted_values(deck):
    chart = add_chart(deck, XL_CHART_TYPE.LINE, ["Mugs", "Jugs"], "#,##0", Made=[1200, 80], Sold=[None, 75])
    chart.chart_title.text_frame.text = "Output"
    chart.value_axis.axis_title.text_frame.text = "pieces"
    chart.category_axis.axis_title.text_frame.text = "Ware"
    converted = read(deck)
    assert texts(converted) == ["Output (pieces)", "Ware: Mugs; Made: 1,200", "Ware: Jugs; Made: 80; Sold: 75"]
    assert converted.blocks[-1].context == "Output (pieces)"


def test_an_axis_gives_its_unit_but_does_not_round(deck):
    chart = add_chart(deck, XL_CHART_TYPE.LINE, [datetime.date(2031, 3, 4)], Cracked=[0.0625])
    chart.value_axis.tick_labels.number_format = "0%"
    assert texts(read(deck)) == ["2031-03-04; Cracked: 6.25%"]


def test_a_pie_has_the_shares_that_it_shows(deck):
    plot = add_chart(deck, XL_CHART_TYPE.PIE, ["Red", "Blue"], Pots=[30, 10]).plots[0]
    plot.has_data_labels = True
    plot.data_labels.show_percentage = True
    assert texts(read(deck)) == ["Red; Pots: 30 (75%)", "Blue; Pots: 10 (25%)"]


def test_a_scatter_chart_has_its_points(deck):
    data = XyChartData()
    data.add_series("Trial").add_data_point(1.5, 640)
    chart = add_slide(deck).shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *FRAME, data).chart
    chart.category_axis.axis_title.text_frame.text = "Hours"
    assert texts(read(deck)) == ["Trial; Hours: 1.5; y: 640"]


def test_another_kind_of_file_is_refused():
    with pytest.raises(ValueError, match="not a presentation"):
        read_pptx(word_file(paragraph("Text")))
