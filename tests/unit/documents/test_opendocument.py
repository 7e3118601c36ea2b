"""OpenDocument text and presentations are read as they are shown."""

import pytest

from ngm_core.documents.blocks import Link
from ngm_core.documents.office.opendocument import read_odp, read_odt
from tests.support.office_files import texts, zipped

_NAMES = {name: name for name in ("office", "style", "text", "table", "form", "chart", "presentation")}
_NAMES |= {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
NAMESPACES = 'xmlns:xlink="http://www.w3.org/1999/xlink" ' + " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for prefix, name in _NAMES.items()
)
OBJECT = '<text:p><draw:frame><draw:object xlink:href="./Object 1"/><draw:image/></draw:frame></text:p>'


def content(body, kind):
    inside = f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return f"<office:document-content {NAMESPACES}>{inside}</office:document-content>"


def file(body, styles="", pages="", kind="text", embedded=""):
    common = f"<office:styles>{styles}</office:styles><office:master-styles>{pages}</office:master-styles>"
    parts = {
        "content.xml": content(body, kind),
        "styles.xml": f"<office:document-styles {NAMESPACES}>{common}</office:document-styles>",
        "Object 1/content.xml": embedded,
    }
    return zipped(parts)


def style(name, properties="", family="text", more=""):
    opening = f'<style:style style:name="{name}" style:family="{family}" {more}>'
    return f"{opening}<style:text-properties {properties}/></style:style>"


def span(name, text):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def p(text):
    return f"<text:p>{text}</text:p>"


def item(*content, more=""):
    return f"<text:list-item {more}>{''.join(content)}</text:list-item>"


def listed(*items, more='text:style-name="L"'):
    return f"<text:list {more}>{''.join(items)}</text:list>"


def row(*cells):
    inside = "".join(each if each.startswith("<") else cell(each) for each in cells)
    return f"<table:table-row>{inside}</table:table-row>"


def cell(text, more=""):
    return f"<table:table-cell {more}>{p(text)}</table:table-cell>"


def test_the_title_and_numbered_headings():
    levels = "".join(
        f'<text:outline-level-style text:level="{level}" style:num-format="1" text:display-levels="{level}"/>'
        for level in (1, 2)
    )
    styles = f'<text:outline-style style:name="Outline">{levels}</text:outline-style>'
    styles += style("P1", family="paragraph", more='style:parent-style-name="Title"')
    styles += style("Bare", family="paragraph", more='style:list-style-name=""')
    body = '<text:p text:style-name="P1">Hive book</text:p>'
    body += f"<text:table-of-content><text:index-body>{p('Swarms 2')}</text:index-body></text:table-of-content>"
    body += "".join(f'<text:h text:outline-level="{level}">Swarms</text:h>' for level in (1, 1, 2))
    converted = read_odt(file(body + '<text:h text:style-name="Bare">Annex</text:h>', styles))
    assert converted.title == "Hive book"
    shown = [(1, "1 Swarms"), (1, "2 Swarms"), (2, "2.1 Swarms"), (1, "Annex")]
    assert [(block.level, block.text) for block in converted.blocks[1:]] == shown


def test_lists_nest_continue_and_restart():
    levels = (
        '<text:list-level-style-number text:level="1" style:num-format="I" style:num-suffix="." text:start-value="2"/>'
        '<text:list-level-style-number text:level="2" style:num-format="a" text:display-levels="2"/>'
    )
    body = listed(item(p("Smoke"), listed(item(p("Gently")), more=""), p("Then wait")))
    body += listed(item(p("Lift")), more='text:style-name="L" text:continue-numbering="true"')
    body += listed(item(p("Anew")), item(p("Jump"), more='text:start-value="9"'))
    converted = read_odt(file(body, f'<text:list-style style:name="L">{levels}</text:list-style>'))
    assert texts(converted) == ["II. Smoke", "  II.a Gently", "Then wait", "III. Lift", "II. Anew", "IX. Jump"]


def test_text_reads_as_it_is_shown():
    styles = style("cut", 'style:text-line-through-style="solid"') + style("unseen", 'text:display="none"')
    styles += style("up", 'style:text-position="33% 58%"') + style("level", 'style:text-position="0% 100%"')
    body = '<text:tracked-changes><text:changed-region text:id="c"><text:deletion>'
    body += f"{p('never')}</text:deletion></text:changed-region></text:tracked-changes>"
    deleted = '<text:change-start text:change-id="c"/>rarely <text:change-end text:change-id="c"/>'
    comment = f"<office:annotation>{p('Really?')}</office:annotation>"
    body += p(f"Bees {span('cut', 'do not ')}{span('unseen', 'seldom ')}{deleted}fly{comment}")
    body += p(f"10{span('up', '4')}<text:s/>or 1{span('level', '0')}<text:placeholder>Type</text:placeholder>")
    body += f'<text:section text:display="none">{p("Draft")}</text:section>'
    assert texts(read_odt(file(body, styles))) == ["Bees fly", "10^4 or 10"]


def test_notes_frames_and_links():
    note = f"<text:note><text:note-citation>3</text:note-citation><text:note-body>{p('A jar.')}</text:note-body>"
    frame = f"<draw:frame><draw:text-box>{p('Aside')}</draw:text-box></draw:frame>"
    link = '<text:a xlink:href="../prices.odt">Honey</text:a><text:bookmark text:name="honey"/>'
    converted = read_odt(file(p(f"{link} is £6{note}</text:note>{frame}.")))
    assert texts(converted) == ["Honey is £6 [3].", "[3] A jar.", "Aside"]
    assert (converted.blocks[0].links, converted.blocks[0].anchors) == ((Link("Honey", "prices.odt"),), ("honey",))


def test_only_the_headers_of_pages_in_use_are_read():
    footer = f"<style:footer>{p('HB-2, page <text:page-number>1</text:page-number>')}</style:footer>"
    pages = f'<style:master-page style:name="Standard">{footer}</style:master-page>'
    pages += f'<style:master-page style:name="Other"><style:header>{p("Unused")}</style:header></style:master-page>'
    assert texts(read_odt(file(p("Body"), pages=pages))) == ["HB-2", "Body"]


def test_form_controls_show_their_values():
    controls = '<form:checkbox form:id="a" form:label="Marked" form:current-state="checked"/>'
    controls += '<form:text form:id="b" form:current-value="Buckfast"/>'
    body = f"<office:forms><form:form>{controls}</form:form></office:forms>"
    body += p('Queen:<draw:control draw:control="b"/><draw:control draw:control="a"/>')
    assert texts(read_odt(file(body))) == ["Queen: Buckfast ☒ Marked"]


def test_a_table_with_merged_and_endlessly_repeated_cells():
    covered = "<table:covered-table-cell/>"
    rows = f"<table:table-header-rows>{row('Hive', 'May', 'June')}</table:table-header-rows>"
    rows += row(cell("Oak", 'table:number-rows-spanned="2"'), "4", "5")
    endless = '<table:table-cell table:number-columns-repeated="999999999"/>'
    rows += row(covered, cell("empty", 'table:number-columns-spanned="2"'), covered, endless)
    shown = ["Hive: Oak; May: 4; June: 5", "Hive: Oak; May / June: empty"]
    assert texts(read_odt(file(f"<table:table>{rows}</table:table>"))) == shown


def test_an_equation():
    half = "<mrow><mfrac><mn>1</mn><mrow><mi>a</mi><mo>+</mo><mn>2</mn></mrow></mfrac></mrow>"
    terms = f"<mi>w</mi><mo>=</mo>{half}<msup><mi>r</mi><mn>3</mn></msup>"
    inside = f"<semantics><mrow>{terms}</mrow><annotation>source</annotation></semantics>"
    formula = f'<math xmlns="http://www.w3.org/1998/Math/MathML">{inside}</math>'
    assert texts(read_odt(file(OBJECT, embedded=formula))) == ["w = (1/(a + 2))r^3"]


def test_a_chart():
    rows = row("", "Jars") + row("Heather", cell("41", 'office:value="41"'))
    chart = f"<chart:chart><chart:title>{p('Harvest')}</chart:title><table:table>{rows}</table:table></chart:chart>"
    assert texts(read_odt(file(OBJECT, embedded=content(chart, "chart")))) == ["Harvest", "Heather; Jars: 41"]


def test_slides():
    def frame(text, kind="", top=0):
        place = f'svg:x="1cm" svg:y="{top}cm" svg:width="9cm" svg:height="1cm"'
        return f'<draw:frame presentation:class="{kind}" {place}><draw:text-box>{text}</draw:text-box></draw:frame>'

    shapes = frame(p("Low"), top=9) + f"<draw:g>{frame(listed(item(p('High'))), top=3)}</draw:g>"
    shapes += frame(p("Winter"), "title") + frame(p("3"), "page-number")
    shapes += f"<presentation:notes>{frame(p('Pause.'), 'notes')}</presentation:notes>"
    pages = f"<draw:page>{frame(p('Bee year'), 'title')}</draw:page>"
    pages += f'<draw:page draw:style-name="off">{frame(p("Dropped"))}</draw:page><draw:page>{shapes}</draw:page>'
    converted = read_odp(
        file(pages, style("off", 'presentation:visibility="hidden"', "drawing-page"), kind="presentation")
    )
    assert (converted.title, converted.left_out) == ("Bee year", ["hidden slide"])
    shown = [(1, "Bee year"), (3, "Winter"), (3, "- High"), (3, "Low"), (3, "Pause.")]
    assert [(block.page, block.text) for block in converted.blocks] == shown


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"META-INF/manifest.xml": "<manifest:encryption-data/>"}), "it is encrypted"),
        (zipped({"mimetype": ""}), "lacks content.xml"),
        (file("", kind="spreadsheet"), "not an OpenDocument text"),
    ],
    ids=["encrypted", "empty", "spreadsheet"],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        read_odt(data)
