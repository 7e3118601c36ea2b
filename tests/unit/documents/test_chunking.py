import pytest
from hypothesis import given
from hypothesis import strategies as st

from ngm_core.documents.blocks import Block, Converted, fenced, superscript
from ngm_core.documents.chunking import Chunker, embedded_text
from ngm_core.documents.document import Document
from ngm_core.documents.formats import CONVERTERS, MAIL_READERS, RECORD_READERS, load_reader
from ngm_core.documents.layout import laid_out
from ngm_core.documents.tables import Cell, table_blocks


def count_words(texts):
    return [len(text.split()) for text in texts]


def cut(blocks, characters=120, window=60):
    document = laid_out(Converted(blocks), Document("a", ""))
    return document, list(Chunker(count_words, window, characters)(document))


def rows_of(*rows, **options):
    """A cell that begins with * is bold, and one that is < repeats the one before."""
    grid = [[] for _ in rows]
    for cells, row in zip(grid, rows, strict=True):
        for text in row:
            cells.append(cells[-1]._replace(is_repeat=True) if text == "<" else Cell(text.lstrip("*"), text[:1] == "*"))
    return [block.text for block in table_blocks(grid, **options)]


sentences = st.lists(st.sampled_from(["Ab cd. ", "Efg; ", "h: ", "ij ", "\n", "x" * 70]), min_size=1, max_size=25)
blocks = st.builds(
    Block,
    kind=st.sampled_from(["heading", "paragraph", "item", "row", "code"]),
    text=sentences.map("".join),
    page=st.sampled_from([1, 1, 1, 2]),
    level=st.integers(1, 3),
    runs_on=st.booleans(),
    context=st.sampled_from(["", "Prices in May"]),
)


@given(st.lists(blocks, max_size=12))
def test_chunks_hold_every_block_fit_the_window_and_keep_short_blocks_whole(given_blocks):
    document, chunks = cut(given_blocks)
    assert "".join("".join(each.text for each in chunks).split()) == "".join(
        "".join(b.text for b in given_blocks).split()
    )
    for chunk in chunks:
        assert document.text[chunk.start : chunk.end] == chunk.text and len(chunk.text) <= 120
        assert count_words([embedded_text(chunk.header, chunk.text)])[0] <= 60
        assert len(chunk.kinds) == len(chunk.sentences)
    for block in document.blocks:
        text = document.text[block.start : block.end]
        if block.kind in ("item", "row", "code") and len(text) <= 120 and len(text.split()) <= 30:
            assert sum(each.start < block.end and block.start < each.end for each in chunks) == 1


def test_a_sentence_runs_on_over_a_page_break_and_the_next_has_its_own_page():
    first, second = Block("paragraph", "The shed holds no more", 1), "than four drums. The yard holds nine."
    _, chunks = cut([first, Block("paragraph", second, 2, runs_on=True)])
    assert [(each.text, each.page) for each in chunks] == [
        ("The shed holds no more than four drums.", 1),
        ("The yard holds nine.", 2),
    ]


def test_later_items_carry_the_words_that_lead_into_their_list():
    items = [Block("item", f"- damage by {cause} to any part of the hull") for cause in ("ice", "rot", "fire", "war")]
    _, chunks = cut([Block("heading", "Cover", level=2), Block("paragraph", "We pay. We do not cover:"), *items])
    assert [each.heading for each in chunks] == ["Cover", "Cover > We do not cover:"]
    assert chunks[1].section == "Cover"


def test_each_piece_of_a_long_row_names_its_row_and_its_column():
    grid = [[Cell("Code"), Cell("Meaning")], [Cell("E7"), Cell("The pump ran dry. " * 12)]]
    _, chunks = cut(table_blocks(grid, header_rows=1, caption="Faults"))
    assert {each.heading for each in chunks[1:]} == {"Faults > Code: E7 > Meaning"}


def test_a_first_row_that_may_be_a_header_is_shown_with_later_pieces():
    grid = [[Cell("Town"), Cell("River")], *([Cell(f"Upper Ottery {n}"), Cell("Otter")] for n in range(12))]
    assert cut(table_blocks(grid))[1][-1].heading == "Town: River"


def test_long_code_is_cut_between_lines():
    lines = [f"total = add(total, {number}). Next()" for number in range(12)]
    _, chunks = cut([Block("code", fenced("\n".join(lines)))])
    assert len(chunks) > 2 and {line for each in chunks for line in each.text.split("\n")} == {*lines, "```"}


def test_a_record_keeps_its_text_while_its_table_and_code_are_blocks():
    code, rows = "```\na = 1\n\nb = 2\n\nc = 3\n```", "".join(f"| Pier {n} | {n}00 |\n" for n in range(12))
    text = f"{'It is long. ' * 9}\n{code}\n| Berth | Fee |\n|---|---|\n{rows}"
    chunks = list(Chunker(count_words, 200, 120)(Document("a", text)))
    assert any(code in each.text for each in chunks) and chunks[-1].heading == "Berth | Fee"
    assert all(text[each.start : each.end] == each.text for each in chunks)


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ([["Buyer", "Dock Ltd"], ["Seller", "Mill Ltd"]], ["Buyer: Dock Ltd", "Seller: Mill Ltd"]),
        ([["*Town", "*River"], ["Bath", "Avon"]], ["Town: Bath; River: Avon"]),
        ([["Pier", "Fee"], ["A", "7"], ["B", "9"]], ["Pier: A; Fee: 7", "Pier: B; Fee: 9"]),
        ([["Buyer", "Ux"], ["Fee", "£7"], ["Due", "1/2/24"]], ["Buyer: Ux", "Fee: £7", "Due: 1/2/24"]),
        ([["Ship", "Grey Gull"], ["Crew", "7"], ["Bunks", "9"]], ["Ship: Grey Gull", "Crew: 7", "Bunks: 9"]),
        (
            [["A", "Ux", "B", "Ix"], ["C", "£7", "D", "5 m"], ["E", "Ox", "F", "No"]],
            ["A; Ux; B; Ix", "C; £7; D; 5 m", "E; Ox; F; No"],
        ),
        ([["A", "7", "8"], ["B", "9", "3"]], ["A; 7; 8", "B; 9; 3"]),
        (
            [["Name:", "Ux", "Age:", "Old"], ["Sort:", "Elm", "Use:", "Ash"]],
            ["Name: Ux; Age: Old", "Sort: Elm; Use: Ash"],
        ),
        ([["", "May", "<"], ["Pier", "In", "Out"], ["A", "1", "2"]], ["Pier: A; May In: 1; May Out: 2"]),
        ([["Pier", "May", ""], ["", "In", "Out"], ["A", "1", "2"]], ["Pier: A; May In: 1; May Out: 2"]),
        (
            [["Pier", "Fee", ""], ["A", "low", "new"], ["B", "high", "old"]],
            ["Pier: A; Fee: low; new", "Pier: B; Fee: high; old"],
        ),
        ([["Fees", "<", "<"], ["Pier", "2024", "2025"], ["A", "7", "<"]], ["Fees", "Pier: A; 2024 / 2025: 7"]),
    ],
)
def test_a_row_gets_headers_only_where_its_table_has_them(rows, lines):
    assert rows_of(*rows) == lines


def test_a_raised_number_never_joins_the_one_before():
    assert ["10" + superscript(each) for each in ("5", "-3", "n+1", "th")] == ["10^5", "10^-3", "10^(n+1)", "10th"]


def test_every_format_has_its_reader():
    assert all(callable(load_reader(name)) for name in {*(CONVERTERS | RECORD_READERS | MAIL_READERS).values()})
