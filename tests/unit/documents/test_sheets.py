import io
import json
import random
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from ngm_core.config import DocumentSettings
from ngm_core.documents.readers import read_part
from ngm_core.documents.sources import Part
from ngm_core.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(book, left_out=None, suffix="xlsx", **settings):
        path = tmp_path / f"a.{suffix}"
        path.write_bytes(book) if isinstance(book, bytes) else book.save(path)
        part = Part(path, 0, path.stat().st_size)
        return [each for _, each in read_part(part, DocumentSettings(**settings), left_out=left_out)]

    return read


def drawn(picture):
    """Rows end at " / " and cells at "|". "*" makes a cell bold, "<" merges it leftwards and "^" upwards."""
    book = openpyxl.Workbook()
    sheet, origins, ends = book.active, {}, {}
    for row, line in enumerate(picture.split(" / "), 1):
        for at, text in enumerate(map(str.strip, line.split("|")), 1):
            origins[row, at] = {"<": origins.get((row, at - 1)), "^": origins.get((row - 1, at))}.get(text, (row, at))
            if text in ("<", "^"):
                ends[origins[row, at]] = row, at
            elif value := text.removeprefix("*"):
                sheet.cell(row, at, int(value) if value.isdigit() else value).font = Font(bold=text != value)
    for (top, left), (bottom, right) in ends.items():
        sheet.merge_cells(None, top, left, bottom, right)
    return book


def shown(documents):
    return " / ".join(f"[{each.title}] {each.text}" if each.title else each.text for each in documents)


TWO_LEVELS = "Hive: Oak; May Jars: 1; May Wax: 7; June Jars: 3; June Wax: 4"
HIVES = "Hive: Oak; Jars: 4 / Hive: Elm; Jars: 9"
PLOTS = "Plot: Top; Beds: 2 / Plot: Low; Beds: 5"
LAYOUTS = {
    "merged down": (
        "Site|Hive|Jars / Hill|Oak|4 / ^|Elm|9",
        "Site: Hill; Hive: Oak; Jars: 4 / Site: Hill; Hive: Elm; Jars: 9",
    ),
    "merged across": (
        "Shop|Sat|Sun / Ely|Shut|< / Rye|Open|Late",
        "Shop: Ely; Sat: Shut; Sun: Shut / Shop: Rye; Sat: Open; Sun: Late",
    ),
    "merged headers": ("Hive|May|<|June|< / ^|Jars|Wax|Jars|Wax / Oak|1|7|3|4", TWO_LEVELS),
    "blank to the right": ("|May||June| / Hive|Jars|Wax|Jars|Wax / Oak|1|7|3|4", TWO_LEVELS),
    "blank below too": ("Hive|May||June| / |Jars|Wax|Jars|Wax / Oak|1|7|3|4", TWO_LEVELS),
    "total after groups": ("|May||June / Hive|Jars|Wax|Jars|Wax|All / Oak|1|7|3|4|15", f"{TWO_LEVELS}; All: 15"),
    "titled levels": (
        "*Yield|<|<|<|< / |*May|<|*June|< / *Hive|*Jars|*Wax|*Jars|*Wax / Oak|1|7|3|4",
        f"[Yield] {TWO_LEVELS}",
    ),
    "one group": ("Hive|Jars|< / ^|2022|2023 / Oak|5|3", "Hive: Oak; Jars 2022: 5; Jars 2023: 3"),
    "years over groups": (
        "|2022|<|2023|< / Hive|Q1|Q2|Q1|Q2 / Oak|1|7|3|4",
        "Hive: Oak; 2022 Q1: 1; 2022 Q2: 7; 2023 Q1: 3; 2023 Q2: 4",
    ),
    "three levels": (
        "Hive|2023|<|<|< / ^|May|<|June|< / ^|Jars|Wax|Jars|Wax / Oak|1|7|3|4",
        TWO_LEVELS.replace("May", "2023 May").replace("June", "2023 June"),
    ),
    "levels over words": (
        "*Hive|*Keeper|< / ^|*Day|*Night / Oak|Trust|Club",
        "Hive: Oak; Keeper Day: Trust; Keeper Night: Club",
    ),
    "units": ("*Hive|*Mass / |*kg / Oak|30 / Elm|41", "Hive: Oak; Mass kg: 30 / Hive: Elm; Mass kg: 41"),
    "stacked": ("Hive|Jars / Oak|4 / Elm|9 /  / Plot|Beds / Top|2 / Low|5", f"{HIVES} / {PLOTS}"),
    "stacked closely": ("*Hive|*Jars / Oak|4 / Elm|9 / *Plot|*Beds / Top|2 / Low|5", f"{HIVES} / {PLOTS}"),
    "stacked words": (
        "*Hive|*Queen / Oak|Red /  / *Plot|*Crop / Top|Kale",
        "Hive: Oak; Queen: Red / Plot: Top; Crop: Kale",
    ),
    "stacked words closely": (
        "*Hive|*Queen / Oak|Red / *Garden / *Plot|*Crop / Top|Kale",
        "Hive: Oak; Queen: Red / [Garden] Plot: Top; Crop: Kale",
    ),
    "stacked plain words": (
        "Hive|Queen / Oak|Red / Elm|Blue /  /  / Plot|Crop / Top|Kale / Low|Leek",
        "Hive: Oak; Queen: Red / Hive: Elm; Queen: Blue / Plot: Top; Crop: Kale / Plot: Low; Crop: Leek",
    ),
    "words below numbers": ("Hive|Jars / Oak|4 / Elm|9 /  / Plot|Crop / Top|Kale", f"{HIVES} / Plot: Top; Crop: Kale"),
    "titles and notes": (
        "Bees /  / Hive|Jars / Oak|4 / Source: the scales /  / Garden / Plot|Beds / Top|2 /  / Dug in May.",
        "[Bees] Hive: Oak; Jars: 4 / [Bees] Source: the scales / [Garden] Plot: Top; Beds: 2 / [Garden] Dug in May.",
    ),
    "side by side": ("Hive|Jars||Plot|Beds / Oak|4||Top|2 / Elm|9||Low|5", f"{HIVES} / {PLOTS}"),
    "titled side by side": (
        "Bees|||Garden / Hive|Jars||Plot|Beds / Oak|4||Top|2",
        "[Bees] Hive: Oak; Jars: 4 / [Garden] Plot: Top; Beds: 2",
    ),
    "staggered": ("Hive|Jars / Oak|4||Plot|Beds / Elm|9||Top|2 / |||Low|5", f"{HIVES} / {PLOTS}"),
    "years beside": (
        "Hive|Jars||Year|Rain / Oak|4||2022|80 / Elm|9||2023|61",
        f"{HIVES} / Year: 2022; Rain: 80 / Year: 2023; Rain: 61",
    ),
    "spacer row": ("Hive|Jars /  / Oak|4 /  /  / Elm|9", HIVES),
    "spacer before a gap in the data": (
        "Hive|Jars / Oak|4 /  / Ash|n/a / Elm|9",
        HIVES.replace(" / ", " / Hive: Ash; Jars: n/a / "),
    ),
    "spacer before a word": (
        "*Hive|*Jars / Oak|4 /  / Ash|swarmed / Elm|9",
        HIVES.replace(" / ", " / Hive: Ash; Jars: swarmed / "),
    ),
    "spacer among words": (
        "Hive|Queen / Oak|Red /  / Elm|Blue / Ash|Green",
        "Hive: Oak; Queen: Red / Hive: Elm; Queen: Blue / Hive: Ash; Queen: Green",
    ),
    "spacer column": (
        "Hive|May||June|July / Oak|4||5|1 / Elm|9||2|3",
        "Hive: Oak; May: 4; June: 5; July: 1 / Hive: Elm; May: 9; June: 2; July: 3",
    ),
    "spacer after labels": ("Hive||Jars / Oak||4 / Elm||9", HIVES),
    "groups": (
        "*Hive|*Jars / *Hill / Oak|4 /  / *Vale / Elm|9 / *Total|*13",
        "Hill; Hive: Oak; Jars: 4 / Vale; Hive: Elm; Jars: 9 / Hive: Total; Jars: 13",
    ),
    "merged groups": (
        "Hive|Jars / Hill|< / Oak|4 / Vale|< / Elm|9",
        "Hill; Hive: Oak; Jars: 4 / Vale; Hive: Elm; Jars: 9",
    ),
    "a row of one cell": ("Hive|Jars / Oak|4 / Ash / Elm|9", HIVES.replace(" / ", " / Hive: Ash / ")),
    "sums below": ("Item|Count|Cost / Jar|4|8 / |Tax|2", "Item: Jar; Count: 4; Cost: 8 / Tax: 2"),
    "bold labels": ("*Apiary|Hill / *Hives|12 / *Frames|90", "Apiary: Hill\nHives: 12\nFrames: 90"),
    "plain labels": (
        "Apiary|Hill / Hives|12 / Keeper|Trust / Frames|90",
        "Apiary: Hill\nHives: 12\nKeeper: Trust\nFrames: 90",
    ),
    "labels in two columns": (
        "Permit / Site:|Hill|Hives:|12 / Fee:|30|Term:|Year",
        "[Permit] Site: Hill; Hives: 12\nFee: 30; Term: Year",
    ),
    "labels above a table": ("Site:|Hill / Fee:|30 /  / *Hive|*Jars / Oak|4 / Elm|9", f"Site: Hill\nFee: 30 / {HIVES}"),
    "labels on a table": (
        "Site:|Hill / Fee:|30 / Hive|Jars|Wax / Oak|4|1",
        "Site: Hill\nFee: 30 / Hive: Oak; Jars: 4; Wax: 1",
    ),
    "forms side by side": (
        "Number|1042||Date|May / Customer|Mill||Terms|Net",
        "Number: 1042\nCustomer: Mill / Date: May\nTerms: Net",
    ),
    "scales": (
        "*Jar|*1|*2|*5 / Tall|9|4|6 /  / *Box|*6|*12|*48 / Flat|7|8|2",
        "Jar: Tall; 1: 9; 2: 4; 5: 6 / Box: Flat; 6: 7; 12: 8; 48: 2",
    ),
    "no header": ("Oak|4 / Elm|9", "Oak: 4 / Elm: 9"),
    "prose": ("Open the hives only on warm days. / Wear a veil.", "Open the hives only on warm days.\nWear a veil."),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(read, name):
    picture, expected = LAYOUTS[name]
    assert shown(read(drawn(picture))) == expected


def test_every_value_keeps_its_own_header_wherever_tables_stand(read):
    rng = random.Random(4)
    for _ in range(40):
        book, expected, top, left = openpyxl.Workbook(), set(), rng.randint(1, 3), rng.randint(1, 3)
        is_bold, is_stacked = rng.random() < 0.5, rng.random() < 0.5
        for table in "ABC"[: rng.randint(1, 3)]:
            header = [f"Head {table}{letter}" for letter in "wxyz"[: rng.randint(2, 4)]]
            names = [f"Row {table}{letter}" for letter in "pqrst"[: rng.randint(1, 5)]]
            rows = [[name, *(rng.randrange(900) for _ in header[1:])] for name in names]
            expected |= {"; ".join(map("{}: {}".format, header, row, strict=True)) for row in rows}
            for down, row in enumerate([header, *rows]):
                for across, value in enumerate(row):
                    book.active.cell(top + down, left + across, value).font = Font(bold=is_bold and not down)
            top += is_stacked * (len(rows) + rng.randint(2, 4))
            left += (not is_stacked) * (len(header) + rng.randint(1, 2))
        assert {each.text for each in read(book)} == expected


def test_values_are_shown_in_the_text_and_comparable_in_metadata(read):
    book = drawn("Code|Share|Due|Paid|Check")
    book.active.append([58, 0.125, date(2024, 2, 29), True, "#N/A"])
    for cell, code in zip(book.active[2], ["0000", "0.0%", "d mmm yyyy"], strict=False):
        cell.number_format = code
    (row,) = read(book, id_column="Code")
    assert (row.id, row.text) == ("0058", "Code: 0058; Share: 12.5%; Due: 29 Feb 2024; Paid: TRUE; Check: #N/A")
    assert json.loads(row.metadata) == {
        "Code": "0058",
        "Share": 0.125,
        "Due": "2024-02-29",
        "Paid": True,
        "Check": "#N/A",
    }
    assert read(book, text_column="Share")[0].text == "12.5%"


def test_struck_text_is_gone_and_exponents_stay(read):
    book = drawn("Hive|State|Mites / Oak|x|x / Ash|Lost|3")
    book.active["B2"] = CellRichText("is ", TextBlock(InlineFont(strike=True), "not"), " calm")
    book.active["C2"] = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "3"))
    for cell in book.active[3]:
        cell.font = Font(strike=True)
    assert shown(read(book)) == "Hive: Oak; State: is calm; Mites: 10^3"


def test_what_is_hidden_or_was_never_calculated_is_counted(read):
    book = drawn("Hive|Cost|Jars / Oak|7|4 / Ash|7|1 / Elm|7|9 / Yew|7|=C2+C4")
    sheet = book.active
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    for state in ("hidden", "veryHidden"):
        old = book.create_sheet(state, 0)
        old["A1"], old.sheet_state = "Outdated", state
    book.active = sheet
    rows = read(book, left_out := [])
    assert (shown(rows), rows[0].sections[0].page) == (f"{HIVES} / Hive: Yew", 3)
    assert sorted(left_out) == ["formula with no saved result", "hidden column", "hidden row", *["hidden sheet"] * 2]
    sheet.auto_filter.ref = "A1:C5"
    sheet.auto_filter.add_filter_column(0, ["Oak", "Elm", "Yew"])
    assert "Hive: Ash; Jars: 1" in shown(read(book))


def test_text_boxes_and_a_writer_that_saves_zero_for_a_formula(read):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Hive", "Jars", "Twice"])
        sheet.write_row(1, 0, ["Oak", 4, "=B2*2"])
        sheet.insert_textbox("E1", "Feed in March.\nNot later.")
    assert shown(read(out.getvalue())) == "Hive: Oak; Jars: 4 / Feed in March.\nNot later."


def test_a_far_cell_costs_nothing_and_a_fake_is_refused(read):
    book = drawn("Hive|Jars / Oak|4 / Elm|9")
    book.active["XFD1048576"] = "Stray"
    book.active.merged_cells.add("A5:XFC1048576")
    assert shown(read(book)) == f"{HIVES} / Stray"
    with pytest.raises(InputError, match="not a spreadsheet"):
        read(b"Just some words.", suffix="xls")


def test_xls(read):
    book = xlwt.Workbook()
    old, sheet = book.add_sheet("Old"), book.add_sheet("New")
    old.write(0, 0, "Outdated")
    old.visibility = 1
    for at, name in enumerate(["Site", "Share", "State"]):
        sheet.write(0, at, name)
    sheet.write_merge(1, 2, 0, 0, "Hill")
    sheet.write(1, 1, 0.125, xlwt.easyxf(num_format_str="0.0%"))
    sheet.write(2, 1, 58, xlwt.easyxf(num_format_str="0000"))
    sheet.write_rich_text(1, 2, [("not ", xlwt.easyfont("struck_out on")), ("calm", xlwt.Font())])
    rows = read(book, left_out := [], "xls")
    assert shown(rows) == "Site: Hill; Share: 12.5%; State: calm / Site: Hill; Share: 0058"
    assert (left_out, rows[0].sections[0].page) == (["hidden sheet"], 2)


def ods(tables):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(
            "content.xml",
            '<document xmlns="odf"><style name="off"><table-properties display="false"/></style>'
            '<style name="cut"><text-properties text-line-through-style="solid"/></style>'
            f"<spreadsheet>{tables}</spreadsheet></document>".replace("<c", "<table-cell").replace(
                "</c>", "</table-cell>"
            ),
        )
    return out.getvalue()


def test_ods(read):
    book = ods(
        '<table name="Old" style-name="off"><table-row><c><p>Outdated</p></c></table-row></table><table name="New">'
        "<table-row><c><p>Site</p></c><c><p>Share</p></c></table-row>"
        '<table-row><c number-rows-spanned="2"><annotation><p>Ask</p></annotation>'
        '<p><span style-name="cut">Vale</span>Hill</p></c><c value="0.125"><p>12.5%</p></c></table-row>'
        '<table-row><c/><c value="58"><p>0058</p></c><c number-columns-repeated="16000"/></table-row>'
        '<table-row number-rows-repeated="1048000"><c number-columns-repeated="16000"/></table-row></table>'
    )
    rows = read(book, left_out := [], "ods")
    assert (shown(rows), left_out) == ("Site: Hill; Share: 12.5% / Site: Hill; Share: 0058", ["hidden sheet"])
    assert [json.loads(row.metadata)["Share"] for row in rows] == [0.125, "0058"]
    flood = '<table-row number-rows-repeated="1000000"><c number-columns-repeated="9000"><p>x</p></c></table-row>'
    with pytest.raises(InputError, match="repeated cells"):
        read(ods(f"<table>{flood}</table>"), suffix="ods")
