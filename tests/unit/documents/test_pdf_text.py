"""The words of a PDF, as its reader sees them."""

import io
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from pathlib import Path

import matplotlib
import pytest
from reportlab.pdfbase import pdfdoc, pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph, SimpleDocTemplate

from ngm_core.documents.pdf.reader import read_pdf
from tests.support.files import write_pdf
from tests.support.pdfs import LEFT, TOP, Sheet, texts, wrapped

KILN = (
    "The kiln is lit on the first day of each week and must be watched until it has cooled, which takes about "
    "thirty hours in winter and somewhat longer when the weather is warm."
)
GLAZE = (
    "Glazes are mixed in the back room by members who have taken the course, and every bucket has to carry a "
    "label with the date and the name of its maker."
)
CLAY = "Clay is sold by the bag from the shed beside the gate, and scraps go back into the tub under the long sink."


def marked_up(*paragraphs):
    file = io.BytesIO()
    SimpleDocTemplate(file).build([Paragraph(each) for each in paragraphs])
    return texts(read_pdf(file.getvalue()))


def test_paragraphs_lists_and_code():
    sheet = Sheet().write(*wrapped(KILN)).write(*wrapped(GLAZE))
    sheet.write("• Wear gloves", gap=0).write("• Thick ones", x=LEFT + 20, gap=0).write("2. Shut the door")
    sheet.write("if hot:", "    wait  = 30", "    check = 2", font="Courier")
    assert [(block.kind, block.text) for block in sheet.read().blocks] == [
        ("paragraph", KILN),
        ("paragraph", GLAZE),
        ("item", "- Wear gloves"),
        ("item", "  - Thick ones"),
        ("item", "2. Shut the door"),
        ("code", "```\nif hot:\n    wait  = 30\n    check = 2\n```"),
    ]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("is_drawn_across", [False, True])
def test_columns_are_read_in_turn(count, is_drawn_across):
    stories, xs = [KILN, GLAZE, CLAY][:count], [50 + at * 510 // count for at in range(count)]
    columns, sheet = [wrapped(story, 84 // count) for story in stories], Sheet()
    if is_drawn_across:
        sheet.rows(*zip_longest(*columns, fillvalue=""), xs=xs, pitch=14)
    else:
        for x, column in zip(xs, columns, strict=True):
            sheet.y = TOP
            sheet.write(*column, x=x)
    assert texts(sheet.read()) == stories


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_turned_text(angle):
    sheet = Sheet(pagesize=(800, 800))
    sheet.translate(400, 400)
    sheet.rotate(angle)
    sheet.translate(-400, -400)
    assert texts(sheet.write(*wrapped(KILN)).write(*wrapped(GLAZE)).read()) == [KILN, GLAZE]


def test_headings_and_title_from_the_type():
    sheet = Sheet().write("Studio rules", size=24).write("Firing", size=16).write(*wrapped(KILN))
    converted = sheet.write("Cooling", font="Helvetica-Bold").write(CLAY).write("Glazing", size=16).write(CLAY).read()
    headings = [(block.level, block.text) for block in converted.blocks if block.kind == "heading"]
    assert headings == [(1, "Studio rules"), (2, "Firing"), (3, "Cooling"), (2, "Glazing")]
    assert converted.title == "Studio rules"


def test_a_bookmark_makes_its_line_a_heading(tmp_path):
    write_pdf(tmp_path / "a.pdf", [["Firing", "It is hot."], ["Glazing", "It is wet."]])
    converted = read_pdf((tmp_path / "a.pdf").read_bytes())
    assert [(block.level, block.text, block.page) for block in converted.blocks] == [
        (2, "Firing", 1),
        (0, "It is hot.", 1),
        (2, "Glazing", 2),
        (0, "It is wet.", 2),
    ]
    assert converted.title == ""


@pytest.mark.parametrize(("stated", "title"), [("Studio rules", "Studio rules"), ("Letter template", "")])
def test_a_stated_title_must_be_shown(stated, title):
    sheet = Sheet().write("Studio rules").write(CLAY)
    sheet.setTitle(stated)
    assert sheet.read().title == title


def test_a_sentence_runs_on_past_all_that_stands_between():
    sheet = Sheet()
    pages = [
        [*wrapped(KILN), "No shelf may be loaded with more than"],
        ["40 pots, or it will sag and col-"],
        ["lapse."],
    ]
    for number, lines in enumerate(pages, 1):
        sheet.drawString(LEFT, 800, "Studio sheet SR-9")
        sheet.drawString(280, 40, f"Page {number} of 3")
        sheet.write(*lines)
        if number == 1:
            sheet.y = 90
            sheet.write("1 Ask first.", size=8)
        sheet.rotate(40)
        sheet.setFontSize(60)
        sheet.drawString(300, 100, "DRAFT")
        sheet.turn()
    blocks = sheet.read().blocks
    assert [block.text for block in blocks if block.runs_on] == ["40 pots, or it will sag and collapse."]
    at = [block.runs_on for block in blocks].index(True)
    assert blocks[at - 1].text.endswith("more than") and (blocks[at - 1].page, blocks[at].page) == (1, 2)
    assert (blocks[0].text, blocks[-1].text) == ("Studio sheet SR-9", "1 Ask first.")
    whole = " ".join(block.text for block in blocks)
    assert whole.count("SR-9") == 1 and "Page" not in whole and "DRAFT" not in whole


def test_numbers_that_rise_with_the_pages_need_not_be_page_numbers():
    sheet = Sheet()
    for number in (701, 702, 703):
        sheet.write(f"Invoice {number}").write(CLAY).turn()
    assert texts(sheet.read())[::2] == ["Invoice 701", "Invoice 702", "Invoice 703"]


def test_contents_go_but_a_price_list_stays():
    sheet = Sheet().write("Contents").write("Firing ........ 2", "Prices ........ 2").turn()
    sheet.write("Mug ........ 9", "Bowl ........ 14", "Jug ........ 22")
    assert texts(sheet.read()) == ["Mug: 9", "Bowl: 14", "Jug: 22"]


@pytest.mark.parametrize(
    ("start", "end", "word"),
    [
        ("tempera-", "ture", "temperature"),
        ("self-", "taught", "self-taught"),
        ("salt-", "glazed", "salt-glazed"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("10-", "12", "10-12"),
        ("pre-", "and post-war", "pre- and post-war"),
    ],
)
def test_only_soft_hyphens_go(start, end, word):
    sheet = Sheet().write(f"Some jars are salt-glazed, and the word here is {start}", f"{end} again.")
    assert texts(sheet.read()) == [f"Some jars are salt-glazed, and the word here is {word} again."]


def test_a_short_line_that_ends_in_a_hyphen_goes_on():
    assert texts(Sheet().write("It is made in Stoke-on-", "Trent.").read()) == ["It is made in Stoke-on-Trent."]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Up to 10<super>6</super> grains", "Up to 10^6 grains"),
        ("A floor of 40 m<super>2</super> in all", "A floor of 40 m^2 in all"),
        ("It opened in 2019.<super>3</super> Then it grew.", "It opened in 2019. [3] Then it grew."),
        ("The 2<super>nd</super> firing gives CO<sub>2</sub> too", "The 2nd firing gives CO2 too"),
        ("Dogs are <strike>not</strike> allowed <u>here</u>.", "Dogs are allowed here."),
        ("It costs <strike>a great deal more than</strike> 5 pounds.", "It costs 5 pounds."),
        ("Seen <font color='white'>unseen</font> seen", "Seen seen"),
    ],
)
def test_raised_lowered_and_struck_text(markup, text):
    assert marked_up(markup) == [text]


@pytest.mark.parametrize("rotation", [0, 90])
def test_text_under_a_black_box_is_not_read_but_text_on_one_is(rotation):
    sheet = Sheet()
    sheet.setFont("Helvetica", 11)
    sheet.drawString(LEFT, 400, "The buyer is Quillon, of Ottery.")
    start = LEFT + sheet.stringWidth("The buyer is ", "Helvetica", 11)
    sheet.rect(start, 397, sheet.stringWidth("Quillon,", "Helvetica", 11), 13, stroke=0, fill=1)
    sheet.rect(LEFT, 297, 200, 13, stroke=0, fill=1)
    sheet.setFillGray(0.8)
    sheet.drawString(LEFT + 2, 300, "It is signed - in ink.")
    sheet.setPageRotation(rotation)
    assert texts(sheet.read()) == ["The buyer is ████████ of Ottery.", "It is signed - in ink."]


def test_a_footnote_mark_does_not_join_a_number():
    sheet = Sheet().write("A lesson costs 25").write(CLAY)
    sheet.setFontSize(7)
    sheet.drawString(LEFT + sheet.stringWidth("A lesson costs 25", "Helvetica", 11), TOP + 4, "1")
    sheet.drawString(LEFT, 80, "1 Clay is extra.")
    assert texts(sheet.read())[0] == "A lesson costs 25 [1]"


def test_annotations_strike_out_and_add():
    sheet = Sheet().write("Dogs are not allowed.")
    left, right = (LEFT + sheet.stringWidth(text) for text in ("Dogs are ", "Dogs are not"))
    area = pdfdoc.PDFArray([left, TOP - 2, right, TOP + 10])
    sheet._addAnnotation(pdfdoc.PDFDictionary({"Type": "/Annot", "Subtype": "/StrikeOut", "Rect": area}))
    sheet.freeTextAnnotation("Until June", "/Helv 10 Tf", Rect=(300, 300, 400, 320))
    assert texts(sheet.read()) == ["Dogs are allowed.", "Until June"]


def test_form_values_stand_beside_their_labels():
    sheet = Sheet().write("Studio:").write("Town").write("").write("Day").write("Wheel", x=92).write("Kiln", x=92)
    form = sheet.acroForm
    form.textfield("a", x=150, y=TOP - 5, height=18, name="a")
    form.textfield("Kendal", x=LEFT, y=TOP - 52, height=18, name="b")
    form.choice("Friday", options=["Monday", "Friday"], x=150, y=TOP - 89, height=18, name="c")
    form.checkbox(checked=True, x=LEFT, y=TOP - 114, size=12, name="d")
    form.checkbox(checked=False, x=LEFT, y=TOP - 142, size=12, name="e")
    for x, size in ((LEFT, "Small"), (200, "Large")):
        form.radio(size, selected=size == "Large", x=x, y=498, size=12, name="f")
        sheet.drawString(x + 18, 500, size)
    assert texts(sheet.read()) == [
        "Studio: a",
        "Town: Kendal",
        "Day: Friday",
        "[x] Wheel",
        "[ ] Kiln",
        "[ ] Small [x] Large",
    ]


@pytest.mark.parametrize(
    ("shown", "read"),
    [
        ("\ufb01ne of\ufb01ce", "fine office"),
        ("םילקש 125 אוה ריחמה", "המחיר הוא 125 שקלים"),
        ("\ufee1\ufefc\ufeb3 2031 \ufee1\ufe8e\ufecb", "عام 2031 سلام"),
    ],
)
def test_ligatures_and_leftward_scripts(shown, read):
    pdfmetrics.registerFont(TTFont("Wide", Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")))
    assert texts(Sheet().write(shown, font="Wide").read()) == [read]


def test_japanese_lines_join_without_a_space():
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    lines = "窯は毎週月曜日に火を入れて冷めるまで見守らなけれ", "ばなりません。"
    assert texts(Sheet().write(*lines, font="HeiseiMin-W3").read()) == ["".join(lines)]


def test_text_drawn_twice_is_read_once():
    sheet = Sheet()
    for shift in (0, 0.4):
        sheet.y = TOP
        sheet.write(*wrapped(KILN, 20), x=LEFT + shift)
    assert " ".join(texts(sheet.read())) == KILN


def test_bad_and_blank_files():
    with pytest.raises(ValueError, match=r"^it is encrypted$"):
        Sheet(encrypt="password").write("Secret").read()
    with pytest.raises(ValueError, match="corrupt"):
        read_pdf(b"%PDF-1.4 torn")
    assert Sheet().turn().read().blocks == []


def test_several_threads_at_once():
    data = Sheet().write(*wrapped(KILN)).turn().write(*wrapped(GLAZE)).data()
    with ThreadPoolExecutor(4) as pool:
        assert all(texts(each) == [KILN, GLAZE] for each in pool.map(read_pdf, [data] * 24))


@pytest.mark.parametrize("seed", range(40))
def test_no_word_is_lost_however_a_page_is_laid_out(seed):
    rng, sheet, words = random.Random(seed), Sheet(), set()

    def phrase(most):
        made = [f"{rng.choice('wW')}{len(words) + at}x" for at in range(rng.randint(1, most))]
        words.update(made)
        return " ".join(made)

    for _ in range(rng.randint(1, 3)):
        while sheet.y > 150:
            font, top = rng.choice(["Helvetica", "Helvetica-Bold", "Courier"]), sheet.y
            if rng.random() < 0.5:
                lines = [rng.choice(["", "", "• ", "1. "]) + phrase(7) for _ in range(rng.randint(1, 4))]
                sheet.write(*lines, font=font, size=rng.choice([8, 11, 11, 14]), gap=rng.choice([0, 14]))
                continue
            rows = [[phrase(2) if rng.random() < 0.8 else "" for _ in range(4)] for _ in range(rng.randint(1, 5))]
            sheet.rows(*rows, font=font)
            if rng.random() < 0.5:
                sheet.grid([68, 196, 376, 466, 580], [top + 12 - 18 * at for at in range(len(rows) + 1)])
        sheet.turn()
    found = {word.strip(":;,") for text in texts(sheet.read()) for word in text.split()}
    assert words <= found


def test_fields_side_by_side_under_their_labels():
    sheet = Sheet().rows(("Studio", "Town"), xs=(LEFT, 300))
    for x, value in ((LEFT, "Greenware"), (300, "Kendal")):
        sheet.acroForm.textfield(value, x=x, y=TOP - 24, height=20, name=f"at {x}")
    assert texts(sheet.read()) == ["Studio: Greenware; Town: Kendal"]
