import csv
import gzip
import io
import json
import zipfile

import docx
import openpyxl
import pptx
import pyarrow as pa
import pytest
from pyarrow import parquet

from ngm_core import Index, UnreadFilesError, load_settings
from ngm_core.config import DocumentSettings
from ngm_core.documents.readers import read_part
from ngm_core.documents.sources import Part
from ngm_core.errors import InputError
from tests.support.files import write_pdf
from tests.support.processes import ngm

TABLE = [["Bridge", "Span"], ["Menai", 176], ["Forth", 521]]
RECORDS = [
    {"id": "1", "title": "Olm", "text": 'A river; "deep", and wide.'},
    {"id": "2", "title": "Ux", "text": "Café"},
]


def read(path, **settings):
    return [each for _, each in read_part(Part(path, 0, path.stat().st_size), DocumentSettings(**settings))]


def write_epub(path, chapter):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="book/a.opf"/></container>')
        book.writestr(
            "book/a.opf",
            '<package xmlns:dc="dc"><dc:title>Tales</dc:title><item id="c" href="text/a%20b.xhtml"/>'
            '<itemref idref="c"/></package>',
        )
        book.writestr("book/text/a b.xhtml", chapter)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    lines = "The otters of the northern estuary hunt for eels", "at dusk."
    write_pdf(folder / "a.pdf", [["Preface", "Nothing here."], ["Wildlife", *lines]])
    word = docx.Document()
    word.add_heading("Survey", 0)
    word.add_heading("Spans", 2)
    for cells, row in zip(word.add_table(3, 2).rows, TABLE, strict=True):
        for cell, value in zip(cells.cells, row, strict=True):
            cell.text = str(value)
    word.save(folder / "a.docx")
    slides = pptx.Presentation()
    for title, text in (("Opening", "Welcome."), ("Budget", "Marmalade exports doubled.")):
        slide = slides.slides.add_slide(slides.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
    slides.save(folder / "a.pptx")
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Stock")
    for row in (["Autumn count"], [], ["Item", "Count"], ["Trombone", 7], ["Tuba", 2]):
        sheet.append(row)
    book.save(folder / "a.xlsx")
    write_epub(folder / "a.epub", "<h2>One</h2><p>The <b>lighthouse</b> keeper slept.</p>")
    (folder / "a.html").write_text(
        "<title>Farm</title><nav>Menu</nav><script>alpacas()</script><h2>Herd</h2><p>Alpacas\ngraze &amp; hum.</p>"
    )
    (folder / "a.md").write_text(
        "# Parts\n\n## List\n\n| Part | Mass |\n|--|--|\n" + "| bolt | 1 |\n" * 200 + "| flywheel | 9 |"
    )
    (folder / "a.json").write_text('{"shop": {"opens": "Tuesdays", "sells": ["quinces", "figs"]}}')
    index = Index.create(folder / "inside.ngm")
    index.add(folder)
    return index


@pytest.mark.parametrize(
    ("text", "suffix", "title", "page", "heading"),
    [
        ("hunt for eels at dusk.", "pdf", "a", 2, "Wildlife"),
        ("Bridge: Forth; Span: 521", "docx", "Survey", None, "Spans"),
        ("Marmalade exports doubled.", "pptx", "Opening", 2, "Budget"),
        ("Item: Trombone; Count: 7", "xlsx", "Autumn count", 2, "Stock"),
        ("The lighthouse keeper slept.", "epub", "Tales", None, "One"),
        ("Alpacas graze & hum.", "html", "Farm", None, "Herd"),
        ("Part: flywheel; Mass: 9", "md", "Parts", None, "List"),
        ("shop sells: quinces, figs", "json", "a", None, ""),
    ],
)
def test_a_passage_says_where_it_is(mixed, text, suffix, title, page, heading):
    passage = next(each for each in mixed.search(text).passages if text in each.text)
    assert (passage.source.rpartition(".")[2], passage.title, passage.page, passage.heading) == (
        suffix,
        title,
        page,
        heading,
    )
    assert mixed.document(passage.doc_id).text[passage.start : passage.end] == passage.text
    assert "Menu" not in passage.text and "()" not in passage.text


def as_csv(delimiter, above="", header=("id", "title", "text")):
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows([header, *(each.values() for each in RECORDS)])
    return above + out.getvalue()


def as_parquet():
    parquet.write_table(pa.Table.from_pylist(RECORDS), out := io.BytesIO(), row_group_size=1)
    return out.getvalue()


SAVED = {
    "a.csv": as_csv(",").encode(),
    "semicolons.csv": as_csv(";", "sep=;\r\n").encode("utf-8-sig"),
    "titled.CSV": as_csv(",", "Rivers,,\r\n,,\r\n", (" ID", "Title", "TEXT ")).encode(),
    "a.tsv": as_csv("\t").encode("utf-16"),
    "a.json": json.dumps({"count": 2, "rows": RECORDS}).encode(),
    "lines.json": "\n".join(map(json.dumps, RECORDS)).encode(),
    "a.jsonl.gz": gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
    "a.parquet": as_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_records_read_the_same_however_they_are_saved(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert [{"id": each.id, "title": each.title, "text": each.text} for each in read(tmp_path / name)] == RECORDS


def test_columns_can_be_named(tmp_path):
    (path := tmp_path / "a.csv").write_text(as_csv(",", header=("sku", "name", "body")))
    named = read(path, text_column="body", title_column="name", id_column="sku")
    assert [{"id": each.id, "title": each.title, "text": each.text} for each in named] == RECORDS
    assert read(path)[1].text == "sku: 2; name: Ux; body: Café"
    with pytest.raises(InputError, match="""line 2: the record has no "content" key, only 'sku'"""):
        read(path, text_column="content")
    path.write_text("id,text\n1,fine\n2,an unquoted, comma\n3,fine\n")
    with pytest.raises(InputError, match="line 3: more cells"):
        read(path)


def test_unreadable_files_are_named_and_the_rest_indexed(tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_pdf(folder / "locked.pdf", [["Secret"]], encrypt="password")
    (folder / "torn.png").write_bytes(b"\x89PNG torn")
    (folder / "torn.pdf").write_bytes(b"%PDF-1.4 torn")
    (folder / "torn.docx").write_bytes(b"PK torn")
    (folder / "locked.xlsx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    (folder / "huge.txt").write_text("a " * 600_000)
    (folder / "bomb.jsonl.gz").write_bytes(gzip.compress(bytes(3 << 20)))
    write_epub(folder / "bomb.epub", " " * (3 << 20))
    (folder / "fine.txt").write_text("Fine.")
    limits = {"NGM_DOCUMENTS__MAX_FILE_MB": "1", "NGM_DOCUMENTS__MAX_UNPACKED_MB": "2"}
    done = ngm("index", folder, "--index", tmp_path / "a.ngm", "--json", **limits)
    assert (done.returncode, json.loads(done.stdout)["documents"]) == (1, 1)
    causes = {
        "locked": "encrypted",
        "torn": "cannot be read",
        "huge": "over 1 MB",
        "bomb": "unpacks",
    }
    index = Index.open(tmp_path / "a.ngm")
    assert len(index.info()["unread_files"]) == 8
    for path, cause in index.info()["unread_files"].items():
        assert path in done.stderr and causes[path.rpartition("/")[2].partition(".")[0]] in cause
        (folder / path).unlink()
    index.add(folder)
    assert index.info()["unread_files"] == {}
    (folder / "film.mov").write_bytes(bytes(range(256)))
    with pytest.raises(UnreadFilesError, match="unknown format"):
        index.add([folder / "film.mov", folder / "fine.txt"])


def test_odd_but_legal_files(empty, tmp_path):
    files = {
        "a/readme.md": "Same words.",
        "b/readme.md": "Same words.",
        "a/nul.txt": "Ze\0ro <|endoftext|> [SEP] yaks.",
        "a/nul.csv": "id,text,city\n1,Padded.\0,E\u0301vora\n",
    }
    for name, text in (files | {"a/empty.txt": "", "a/empty.pdf": "", "b/[x].txt": "Brackets."}).items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert empty.add(f"{tmp_path}/in/**/*.md").added == 2
    assert empty.add(tmp_path / "in/b/[x].txt").added == 1
    report = empty.add(tmp_path / "in")
    assert (report.documents, report.skipped) == (5, {"no text": 2})
    assert empty.search("yaks <|endoftext|>").passages[0].text == files["a/nul.txt"]
    assert empty.search("yaks", where={"city": "Évora"}).passages[0].text == "Padded.\0"


def test_vectors_made_beforehand(tmp_path):
    index = Index.create(tmp_path / "a.ngm", load_settings(documents={"vector_column": "v"}))
    axes = [[float(at == axis) * 2 for at in range(384)] for axis in range(2)]
    parquet.write_table(pa.table({"text": ["One.", "Two. " * 400], "v": axes}), tmp_path / "a.parquet")
    report = index.add(tmp_path / "a.parquet")
    assert (report.chunks, report.embedded) == (2, 0)
    view = index.published.view()
    assert sorted(view.vectors(view.chunks)[:, :2].tolist()) == [[0, 1], [1, 0]]
    with pytest.raises(InputError, match="has 3 numbers"):
        index.add({"text": "Three.", "v": [1, 2, 3]})
