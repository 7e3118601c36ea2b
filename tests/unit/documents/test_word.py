"""Word files are read as Word shows them."""

import io
import random
import zipfile

import docx
import pytest

from ngm_core.documents.blocks import Link
from ngm_core.documents.office.counters import numeral
from ngm_core.documents.office.word import read_docx
from tests.support.office_files import (
    cell,
    field,
    field_mark,
    in_list,
    level,
    paragraph,
    row,
    run,
    style,
    table,
    texts,
    word_file,
    zipped,
)

BOLD = "<w:b/>"
RAISED = '<w:vertAlign w:val="superscript"/>'
LOWERED = '<w:vertAlign w:val="subscript"/>'


def read(*body, **parts):
    return read_docx(word_file("".join(body), **parts))


def definition(number, *levels):
    return f'<w:abstractNum w:abstractNumId="{number}">{"".join(levels)}</w:abstractNum>'


def instance(list_id, number, overrides=""):
    return f'<w:num w:numId="{list_id}"><w:abstractNumId w:val="{number}"/>{overrides}</w:num>'


def labels(places, numbering):
    """The number shown for a paragraph at each (list, depth)."""
    items = [paragraph("x", properties=in_list(*place)) for place in places]
    return [text.removesuffix(" x").strip() for text in texts(read(*items, numbering=numbering))]


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def shaded(text, fill):
    return cell(text, properties=f'<w:shd w:fill="{fill}"/>')


def test_a_file_from_a_library_has_its_title_headings_and_lists():
    document = docx.Document()
    document.add_heading("Orchard guide", 0)
    document.add_heading("Pruning", 2)
    for text, name in (("Saw", "List Number"), ("Oil it", "List Bullet 2"), ("Shears", "List Number")):
        document.add_paragraph(text, name)
    document.save(out := io.BytesIO())
    converted = read_docx(out.getvalue())
    assert converted.title == "Orchard guide"
    assert [(block.kind, block.level, block.text) for block in converted.blocks[1:]] == [
        ("heading", 2, "Pruning"),
        ("item", 0, "1. Saw"),
        ("item", 0, "  - Oil it"),
        ("item", 0, "2. Shears"),
    ]


def test_headings_come_from_names_inheritance_and_outline_levels():
    styles = (
        style("a", "Überschrift 2")
        + style("b", "Mine", '<w:basedOn w:val="a"/>')
        + style("c", "Loop", '<w:basedOn w:val="c"/><w:pPr><w:outlineLvl w:val="3"/></w:pPr>')
        + style("d", "Plain", '<w:basedOn w:val="a"/><w:pPr><w:outlineLvl w:val="9"/></w:pPr>')
    )
    body = [paragraph("Frost", style=each) for each in "abcd"]
    clause = paragraph("The grower covers the trees before any frost.", style="a")
    assert [block.level for block in read(*body, clause, styles=styles).blocks] == [2, 2, 4, 0, 0]


def test_numbers_follow_their_patterns_starts_and_restarts():
    levels = (
        level(0, "upperRoman", "Article %1", start=4),
        level(1, "decimalZero", "%1.%2", more="<w:isLgl/>"),
        level(2, "lowerLetter", "(%3)", more='<w:lvlRestart w:val="1"/>'),
    )
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    numbering = definition(0, *levels) + instance(1, 0) + instance(2, 0) + instance(3, 0, again)
    places = [(1, 0), (1, 1), (1, 2), (1, 1), (1, 2), (2, 0), (2, 2), (3, 0), (3, 0), (0, 0)]
    shown = ["Article IV", "4.01", "(a)", "4.02", "(b)", "Article V", "(a)", "Article I", "Article II", "x"]
    assert labels(places, numbering) == shown


def test_numbers_come_through_paragraph_styles_and_list_styles():
    listed = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    styles = style("h", "heading 1", listed) + style("c", "Clause", listed)
    levels = level(0, "decimal", "%1."), level(1, "decimal", "%1.%2", more='<w:pStyle w:val="c"/>')
    numbering = definition(0, '<w:numStyleLink w:val="L"/>') + definition(1, '<w:styleLink w:val="L"/>', *levels)
    body = [paragraph("Pears", style=each) for each in "hchcc"]
    converted = read(*body, styles=styles, numbering=numbering + instance(1, 0))
    assert texts(converted) == ["1. Pears", "  1.1 Pears", "2. Pears", "  2.1 Pears", "  2.2 Pears"]


@pytest.mark.parametrize("seed", range(5))
def test_a_clause_number_is_its_place_in_the_outline(seed):
    rng, counts, places, expected = random.Random(seed), [], [], []
    for _ in range(80):
        depth = rng.randint(0, min(len(counts), 3))
        counts = [*counts[:depth], (counts[depth] if depth < len(counts) else 0) + 1]
        places.append((1, depth))
        expected.append(".".join(map(str, counts)))
    levels = [level(at, "decimal", "%1.%2.%3.%4"[: 3 * at + 2]) for at in range(4)]
    assert labels(places, definition(0, *levels) + instance(1, 0)) == expected


@pytest.mark.parametrize(
    ("count", "name", "shown"),
    [
        (28, "lowerLetter", "bb"),
        (1994, "upperRoman", "MCMXCIV"),
        (112, "ordinal", "112th"),
        (3, "ordinalText", "Third"),
        (21, "chineseCounting", "二十一"),
        (10**9, "upperLetter", "1000000000"),
    ],
)
def test_numerals(count, name, shown):
    assert numeral(count, name) == shown


@pytest.mark.parametrize(
    "gone",
    [
        run("not ", "<w:strike/>"),
        run("not ", "<w:dstrike/>"),
        run("not ", "<w:vanish/>"),
        run("not ", '<w:rStyle w:val="based"/>'),
        "<w:del><w:r><w:delText>not </w:delText></w:r></w:del>",
        f"<w:moveFrom>{run('not ')}</w:moveFrom>",
        '<w:r><w:commentReference w:id="0"/></w:r>',
    ],
)
def test_what_was_taken_back_is_gone(gone):
    styles = style("cut", "Cut", "<w:rPr><w:strike/></w:rPr>") + style("based", "Based", '<w:basedOn w:val="cut"/>')
    kept = f"<w:ins>{run('now ', '<w:strike w:val="0"/>')}</w:ins>"
    assert texts(read(paragraph("Hens are ", gone, kept, "kept."), styles=styles)) == ["Hens are now kept."]


def test_struck_words_do_not_join_their_neighbours():
    assert texts(read(paragraph("is", run(" never ", "<w:strike/>"), "open"))) == ["is open"]


def test_a_deleted_clause_has_no_number_and_a_struck_one_keeps_its_own():
    deleted = paragraph(f"<w:del>{run('Old')}</w:del>", properties=in_list(1) + "<w:rPr><w:del/></w:rPr>")
    struck = paragraph(run("Void", "<w:strike/>"), properties=in_list(1))
    kept = paragraph("Kept", properties=in_list(1))
    numbering = definition(0, level(0, "decimal", "%1.")) + instance(1, 0)
    assert texts(read(kept, deleted, kept, struck, kept, numbering=numbering)) == ["1. Kept", "2. Kept", "4. Kept"]


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        (("3 × 10", run("-", RAISED), run("12", RAISED), " m"), "3 × 10^-12 m"),
        (("the 4", run("th", RAISED), " of CO", run("2", LOWERED)), "the 4th of CO2"),
        (("101", run("2", LOWERED)), "101_2"),
        (("7 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"), "7 μg"),
        (('<w:r><w:sym w:font="Symbol" w:char="F0A3"/><w:t>9</w:t><w:noBreakHyphen/><w:t>B</w:t></w:r>',), "≤9-B"),
        (("Due ", field("DOCPROPERTY Due", "in May")), "Due in May"),
        ((field_mark("begin"), "An unclosed field"), "An unclosed field"),
        (("Name: ", control("<w:showingPlcHdr/>", run("Click here"))), "Name:"),
        (("Kind: ", control("<w:dropDownList/>", run("Quince"))), "Kind: Quince"),
        ((control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', run("þ")), "Ripe"), "☒ Ripe"),
        ((field("FORMCHECKBOX", form="<w:ffData><w:checkBox/></w:ffData>"), "Ripe"), "☐ Ripe"),
    ],
)
def test_runs_read_as_they_are_shown(pieces, shown):
    assert texts(read(paragraph(*pieces))) == [shown]


def test_an_old_forms_list_shows_its_choice():
    entries = '<w:result w:val="1"/><w:listEntry w:val="Plum"/><w:listEntry w:val="Damson"/>'
    chosen = field("FORMDROPDOWN", form=f"<w:ffData><w:ddList>{entries}</w:ddList></w:ffData>")
    assert texts(read(paragraph(chosen))) == ["Damson"]


def test_a_note_follows_the_paragraph_that_cites_it():
    def cited(kind):
        return f'<w:r><w:rPr>{RAISED}</w:rPr><w:{kind}Reference w:id="7"/></w:r>'

    converted = read(
        paragraph("A crate is €12", cited("footnote"), " in 2031", cited("endnote"), "."),
        paragraph("Next."),
        footnotes=f'<w:footnote w:id="7">{paragraph(" With its lid.", cited("footnote"))}</w:footnote>',
        endnotes=f'<w:endnote w:id="7">{paragraph("A forecast.")}</w:endnote>',
    )
    assert texts(converted) == ["A crate is €12 [1] in 2031 [i].", "[1] With its lid.", "[i] A forecast.", "Next."]


def test_a_note_in_a_cell_follows_the_table():
    rows = row("Crate", cell("12", '<w:r><w:footnoteReference w:id="1"/></w:r>')), row("Sack", "free")
    converted = read(table(*rows), footnotes=f'<w:footnote w:id="1">{paragraph("In euros.")}</w:footnote>')
    assert texts(converted) == ["Crate: 12 [1]", "Sack: free", "[1] In euros."]


def test_a_dropped_capital_joins_its_word():
    capital = paragraph("P", properties='<w:framePr w:dropCap="drop"/>')
    assert texts(read(capital, paragraph("ears keep."))) == ["Pears keep."]


def test_headers_and_footers_stand_once_without_page_numbers():
    references = (
        '<w:headerReference w:type="default" r:id="header1"/><w:headerReference w:type="first" r:id="header2"/>'
        '<w:footerReference w:type="default" r:id="footer1"/>'
    )
    converted = read(
        paragraph("Body.", properties=f"<w:sectPr>{references}</w:sectPr>"),
        '<w:sectPr><w:headerReference w:type="default" r:id="header3"/></w:sectPr>',
        header1=paragraph("Form OR-5"),
        header2=paragraph("Switched off"),
        header3=paragraph("Form OR-5") + paragraph("- ", field("PAGE", "2"), " -"),
        footer1=paragraph("Edition 4 | Page ", field("PAGE", "1"), " of ", field("NUMPAGES", "9")),
    )
    assert texts(converted) == ["Form OR-5", "Edition 4", "Body."]


def test_the_table_of_contents_is_left_out():
    opening = field_mark("begin") + "<w:r><w:instrText>TOC \\o</w:instrText></w:r>" + field_mark("separate")
    entries = paragraph(opening, "Apples ", field("PAGEREF a", "2")) + paragraph("Pears 3", field_mark("end"))
    gallery = '<w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj>'
    boxed = control(gallery, paragraph("Contents") + entries + paragraph("Typed inside."))
    assert texts(read(entries, boxed, paragraph("Body."))) == ["Typed inside.", "Body."]


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent>{paragraph('Mind the bees.')}</w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    anchored = f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>"
    assert texts(read(paragraph("Gate ", anchored, "two."))) == ["Gate two.", "Mind the bees."]


def math(name, **parts):
    inside = "".join(f"<m:{key}>{term(value)}</m:{key}>" for key, value in parts.items())
    return f"<m:{name}>{inside}</m:{name}>"


def term(text):
    return text if text.startswith("<") else f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("terms", "shown"),
    [
        (["Y=1.5×𝑛"], "Y = 1.5 × n"),
        (["x=", math("f", num="a+b", den="2c")], "x = (a + b)/(2c)"),
        ([math("f", num="1", den="2"), "m", math("sSup", e="v", sup="2")], "(1/2)mv^2"),
        (["3", math("f", num="1", den="4")], "3(1/4)"),
        ([math("sSup", e="e", sup="k+1"), "y"], "e^(k + 1) y"),
        ([math("rad", deg="", e="a+1"), "+", math("rad", deg="3", e="b")], "√(a + 1) + b^(1/3)"),
        ([math("nary", naryPr='<m:chr m:val="∑"/>', sub="i=1", sup="n", e="2i")], "∑_(i = 1)^n (2i)"),
        ([math("sSup", e=math("d", e="1+r"), sup="t")], "(1 + r)^t"),
        ([math("sSub", e="T", sub="max")], "T_max"),
    ],
)
def test_equations_are_unambiguous(terms, shown):
    assert texts(read(paragraph(f"<m:oMath>{''.join(map(term, terms))}</m:oMath>"))) == [shown]


def test_smart_art_is_a_nested_list():
    points = '<dgm:pt modelId="0" type="doc"/>' + "".join(
        f'<dgm:pt modelId="{name}"><dgm:t><a:p><a:r><a:t>{name}</a:t></a:r></a:p></dgm:t></dgm:pt>'
        for name in ("Press", "Wash", "Pick")
    )
    links = [("0", "Press", 1), ("0", "Pick", 0), ("Pick", "Wash", 0)]
    joins = "".join(f'<dgm:cxn srcId="{a}" destId="{b}" srcOrd="{order}"/>' for a, b, order in links)
    converted = read(
        paragraph('<w:r><w:drawing><dgm:relIds r:dm="diagramData"/></w:drawing></w:r>'),
        diagramData=f"<dgm:ptLst>{points}</dgm:ptLst><dgm:cxnLst>{joins}</dgm:cxnLst>",
    )
    assert texts(converted) == ["- Pick", "  - Wash", "- Press"]


def test_a_chart_is_a_table():
    def points(value):
        return f'<c:pt idx="0"><c:v>{value}</c:v></c:pt>'

    values = f"<c:val><c:numCache><c:formatCode>0.0%</c:formatCode>{points(0.125)}</c:numCache></c:val>"
    series = f"<c:ser><c:tx><c:v>Lost</c:v></c:tx><c:cat>{points('June')}</c:cat>{values}</c:ser>"
    chart = f"<c:chart><c:plotArea><c:barChart>{series}</c:barChart></c:plotArea></c:chart>"
    drawing = '<w:r><w:drawing><c:chart r:id="chart"/></w:drawing></w:r>'
    assert texts(read(paragraph(drawing), chart=chart)) == ["June; Lost: 12.5%"]
    assert read(paragraph(drawing), chart="").left_out == ["chart with no stored values"]


def test_merged_cells_count_in_each_place_and_deleted_rows_are_gone():
    rows = (
        row("Field", "2030", "2031", properties="<w:tblHeader/>"),
        row(cell("East", properties='<w:vMerge w:val="restart"/>'), "4", "5"),
        row("West", "8", "9", properties="<w:del/>"),
        row(cell(properties="<w:vMerge/>"), cell("fallow", properties='<w:gridSpan w:val="2"/>')),
        row("6", properties='<w:gridBefore w:val="2"/>'),
    )
    shown = ["Field: East; 2030: 4; 2031: 5", "Field: East; 2030 / 2031: fallow", "2031: 6"]
    assert texts(read(table(*rows))) == shown


@pytest.mark.parametrize("declared", ["", "<w:tblHeader/>"])
def test_labels_beside_values_get_no_header(declared):
    rows = row("Grower", "Elm Farm", properties=declared), row("Buyer", "Cider Co", properties=declared)
    converted = read(table(*rows, properties='<w:tblLook w:firstRow="1"/>'))
    assert texts(converted) == ["Grower: Elm Farm", "Buyer: Cider Co"]


def test_bold_or_shading_marks_a_header_and_stripes_do_not():
    bold = row(cell(run("Tree", BOLD)), cell(run("Soil", BOLD))), row("Fig", "sand")
    fills = [("Tree", "Soil", "003366"), ("Fig", "sand", "EEEEEE"), ("Yew", "chalk", "auto")]
    striped = [row(shaded(tree, fill), shaded(soil, fill)) for tree, soil, fill in fills]
    assert texts(read(table(*bold))) == ["Tree: Fig; Soil: sand"]
    assert texts(read(table(*striped))) == ["Tree: Fig; Soil: sand", "Tree: Yew; Soil: chalk"]


def test_a_frame_around_prose_is_no_table():
    inner = table(row("Opens", "March"), row("Closes", "October"))
    framed = table(row(f"<w:tc>{paragraph('Shop', style='Heading1')}{inner}</w:tc>", "Aside"))
    assert texts(read(framed)) == ["Shop", "Opens: March", "Closes: October", "Aside"]


def test_rows_carry_their_caption():
    converted = read(paragraph("Table 2: Yields", style="Caption"), table(row("Fig", "low"), row("Yew", "none")))
    assert [(block.text, block.context) for block in converted.blocks[:2]] == [
        ("Table 2: Yields", ""),
        ("Fig: low", "Table 2: Yields"),
    ]


def test_links_and_the_bookmarks_that_they_aim_at():
    outward = f'<w:hyperlink r:id="rates" w:anchor="top">{run("rates")}</w:hyperlink>'
    marks = '<w:bookmarkStart w:name="_Ref1"/><w:bookmarkStart w:name="_GoBack"/>'
    body = paragraph(outward, ", ", field("REF _Ref1 \\r", "4.2")), paragraph(marks, "Aim")
    first, second = read(*body, links={"rates": "rates.docx"}).blocks
    assert first.links == (Link("rates", "rates.docx#top"), Link("4.2", "#_Ref1"))
    assert second.anchors == ("_Ref1",)


def edited(data, change):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return zipped({name: change(archive.read(name).decode()) for name in archive.namelist()})


def test_strict_open_xml_reads_alike():
    usual, strict = "schemas.openxmlformats.org/wordprocessingml/2006/", "purl.oclc.org/ooxml/wordprocessingml/"
    assert texts(read_docx(edited(word_file(paragraph("Same")), lambda xml: xml.replace(usual, strict)))) == ["Same"]


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "other.txt").write_text("elsewhere")
    declared = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><w:document '
    data = edited(word_file(paragraph("a &e;b")), lambda xml: xml.replace("<w:document ", declared))
    assert texts(read_docx(data)) == ["a b"]


def test_a_huge_span_is_bounded():
    wide = cell("wide", properties='<w:gridSpan w:val="999999999"/>')
    assert texts(read(table(row("a", wide)))) == ["a: wide"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK torn", "not a zip"),
        (zipped({"a.txt": ""}), "no Office document"),
        (word_file("<w:p>"), "damaged"),
        (word_file("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "damaged"),
    ],
    ids=["torn", "other", "unclosed", "deep"],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        read_docx(data)
