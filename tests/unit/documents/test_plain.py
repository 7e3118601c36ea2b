"""Plain text, source code and XML data."""

import random
import textwrap

import pytest

from ngm_core.documents.markup.plain import read_text, text_blocks
from ngm_core.documents.markup.source_code import read_code
from ngm_core.documents.markup.xml_files import read_xml

PROSE = textwrap.fill("The tide turns twice a day, and the boats that lie in the basin turn with it. " * 30, 72)


def shown(text):
    return [(block.kind, block.text) for block in text_blocks(text)]


@pytest.mark.parametrize("text", ["Ze\0ro  *stars* <b> # yaks.", "It rose to\n1. Then it fell\n- a little.", PROSE])
def test_one_paragraph_is_one_block_with_its_own_text(text):
    assert [(block.kind, block.text) for block in read_text(text.encode()).blocks] == [("paragraph", text)]


def test_structure_that_is_certain():
    text = "Fees\r\n====\r\n\r\nBring:\n- rope,\n  dry\n- oars\n\nRates\n-----\nBoat | Fee\n--- | ---\nYawl | 4\n"
    assert shown(text) == [
        ("heading", "Fees"),
        ("paragraph", "Bring:"),
        ("item", "- rope,\n  dry"),
        ("item", "- oars"),
        ("heading", "Rates"),
        ("row", "Boat: Yawl; Fee: 4"),
    ]


def test_a_rule_under_a_sum_or_over_a_signature_makes_no_heading():
    assert [kind for kind, _ in shown("1200\n----\n1500\n\nWith all good wishes to you\n---\nSales")] == [
        "paragraph"
    ] * 2


@pytest.mark.parametrize(
    "entry", ["2024-03-01 10:00:00 ERROR pump {} failed\n  at start()", "berth {} is let to a yawl"]
)
def test_records_are_cut_between_lines(entry):
    entries = [entry.format(number) for number in range(80)]
    assert shown("\n".join(entries)) == [("row", each) for each in entries]


def test_code_is_cut_at_definitions_with_their_comments():
    moor = '# Ties up.\n@cached\ndef moor(\n    boat,\n):\n    text = """\n\nnot code\n"""\n\n    return text'
    blocks = read_code(f"import os\n\n{moor}\ndef cast(): ...\n".encode()).blocks
    assert [(block.kind, block.text, block.context) for block in blocks] == [
        ("code", "import os", "import os"),
        ("code", moor, "def moor("),
        ("code", "def cast(): ...", "def cast(): ..."),
    ]


def test_a_long_class_is_cut_between_its_methods():
    methods = [f"  /**\n   * Fee {n}.\n   */\n  int fee{n}() {{\n    return {n};\n  }}" for n in range(40)]
    blocks = read_code(("class Port {\n" + "\n\n".join(methods) + "\n}\n").encode()).blocks
    assert (blocks[8].text, blocks[8].context) == (methods[7], "class Port { > int fee7() {")


def test_code_keeps_every_line_in_order():
    rng = random.Random(0)
    pieces = ["", "", "def f():", "}", "{", "# note", '"""', "/*", "*/", "x = 1" * 30, "@a", "else:"]
    for _ in range(200):
        lines = [" " * rng.choice([0, 0, 2, 4]) + rng.choice(pieces) for _ in range(80)]
        kept = [line for block in read_code("\n".join(lines).encode()).blocks for line in block.text.split("\n")]
        assert list(filter(str.strip, kept)) == list(filter(str.strip, lines))


def test_xml_is_read_as_labelled_values():
    order = (
        '<o:order xmlns:o="urn:o" id="7"><!-- draft --><to><town>Évora</town></to><note>Keep <b>dry</b>.</note>'
        '<line><part>Oar</part><price unit="EUR">9</price></line><line><part>Rope</part></line></o:order>'
    )
    blocks = read_xml(f'<?xml version="1.0" encoding="ISO-8859-1"?>{order}'.encode("latin-1")).blocks
    assert [block.text for block in blocks] == [
        "order — id: 7; to town: Évora; note: Keep dry.",
        "line — part: Oar; price: 9; price unit: EUR",
        "line — part: Rope",
    ]
    assert blocks[2].context.startswith("order (id: 7")


def test_xml_entities_are_not_expanded(tmp_path):
    (other := tmp_path / "other.txt").write_text("elsewhere")
    source = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{other.as_uri()}"><!ENTITY y "long">]><a><b>&x; &y; &amp;</b></a>'
    assert [block.text for block in read_xml(source.encode()).blocks] == ["a — b: &x; &y; &"]
    with pytest.raises(ValueError, match="not well-formed"):
        read_xml(b"<a><b></a>")
