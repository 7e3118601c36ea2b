"""RTF files are read as they are shown."""

import random

import pytest

from ngm_core.documents.blocks import Link
from ngm_core.documents.office.rtf import read_rtf
from tests.support.office_files import texts

FONTS = r"{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial Cyr;}{\f2\fcharset128 Mincho;}{\f3\fcharset2 Symbol;}}"


def read(body):
    return read_rtf(rf"{{\rtf1\ansi\ansicpg1252\deff0{FONTS}{body}}}".encode("latin-1"))


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (r"Caf\'e9 {\f1\'f7\'e0\'e9} {\f2\'92\'83}", "Café чай 茶"),
        (r"\u8364\'80 5 {\uc2\u26085\'93\'fa}\u-10179?\u-8704?", "€ 5 日😀"),
        (r"5 {\f3 m}g\~\{a\}\emdash b\_c", "5 μg {a}—b-c"),
        (r"Looms are {\strike not }{\striked1 never }{\v seldom }{\deleted hardly }{\revised all }oiled", None),
        (r"Looms are \strike not \strike0 all \v not \plain oiled", None),
        (r"Looms {\*\unknown x}{\pict 00ff}{\info{\title y}}are{\*\annotation z} all oiled", None),
        (r"Looms are {\pict\bin3 }}}}all oiled", None),
        (r"10\super 6\nosupersub  picks of H{\sub 2}O", "10^6 picks of H2O"),
        (r"{\field{\*\fldinst IF {\field{\*\fldinst X}{\fldrslt 1}} = 1}{\fldrslt Yes}}", "Yes"),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}}Dyed", "☒ Dyed"),
        (r"{\mmath{\*\moMath{\mr n=}{\mf{\mnum{\mr a+1}}{\mden{\mr 2}}}}{\mmathPict x}}", "n = (a + 1)/2"),
        (r"{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Boxed\par}}{\shprslt Boxed}}", "Boxed"),
    ],
)
def test_text_reads_as_it_is_shown(body, shown):
    assert texts(read(body)) == [shown or "Looms are all oiled"]


@pytest.mark.parametrize("seed", range(5))
def test_any_text_comes_back(seed):
    text = "".join(random.Random(seed).choices("ab1{}\\?é→語𠀀", k=200))
    encoded = text.encode("utf-16-le")
    units = [int.from_bytes(encoded[at : at + 2], "little", signed=True) for at in range(0, len(encoded), 2)]
    assert texts(read("".join(rf"\u{unit}?" for unit in units))) == [text]


def test_headings_and_numbers():
    converted = read(
        r"{\stylesheet{\s1 heading 1;}{\s2\sbasedon1 Mine;}{\s3 Title;}}\pard\s3 Mill rules\par"
        r"{\listtext 4.\tab}\pard\s2\ls1 Warps\par{\listtext 4.1\tab}\pard\ls1\ilvl1 Tie them\par"
        r"{\pntext\f3\'b7\tab}\pard Tightly\par\pard\outlinelevel2 Wefts\par"
    )
    assert converted.title == "Mill rules"
    shown = [(1, "4. Warps"), (0, "  4.1 Tie them"), (0, "- Tightly"), (3, "Wefts")]
    assert [(block.level, block.text) for block in converted.blocks[1:]] == shown


def test_notes_headers_contents_and_links():
    converted = read(
        r"{\header WM-3\tab Page \chpgn\par}{\headerf Switched off\par}"
        r"{\field{\*\fldinst TOC \\o}{\fldrslt Yarn 2\par}}"
        r'{\field{\*\fldinst HYPERLINK \\l "yarn"}{\fldrslt Yarn}} is $9{\super\chftn}{\footnote\chftn A cone.}.\par'
    )
    assert texts(converted) == ["WM-3", "Yarn is $9 [1].", "[1] A cone."]
    assert converted.blocks[1].links == (Link("Yarn", "#yarn"),)


def test_cells_merge_by_their_marks_and_their_edges():
    converted = read(
        r"\trowd\trhdr\cellx1000\cellx2000\cellx3000\pard\intbl Loom\cell Day\cell Night\cell\row"
        r"\pard\intbl A\cell 4\cell 5\cell\trowd\clvmgf\cellx1000\cellx2010\cellx3000\row"
        r"\trowd\clvmrg\cellx1000\cellx3000\pard\intbl\cell idle\cell\row\pard After\par"
    )
    assert texts(converted) == ["Loom: A; Day: 4; Night: 5", "Loom: A; Day / Night: idle", "After"]


def test_a_nested_table_stays_in_its_cell():
    nested_row = r"\pard\intbl\itap2 {}\nestcell {}\nestcell{{\*\nesttableprops\trowd\cellx5\cellx900\nestrow}}"
    nested = nested_row.format("Wool", "dry") + nested_row.format("Flax", "damp") + r"{\nonesttables\par}"
    converted = read(rf"\trowd\cellx1000\cellx3000\pard\intbl Store\cell{nested}\pard\intbl\cell\row")
    assert texts(converted) == ["Store: (Wool: dry) (Flax: damp)"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"plain", "not RTF"), (rb"{\rtf1 {torn", "cut short"), (rb"{\rtf1" + b"{" * 5000, "too deeply")],
    ids=["other", "torn", "deep"],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        read_rtf(data)
