"""RTF files."""

from collections import Counter

from ngm_core.documents.blocks import Block, Converted
from ngm_core.documents.office.counters import numeral
from ngm_core.documents.office.flows import note_blocks, text_document
from ngm_core.documents.office.package import Element, W, integer, local_name
from ngm_core.documents.office.rtf_header import Header
from ngm_core.documents.office.rtf_syntax import parse
from ngm_core.documents.office.rtf_text import Asides, as_word_xml
from ngm_core.documents.office.word_numbering import Numbering
from ngm_core.documents.office.word_styles import Styles
from ngm_core.documents.office.word_text import Shared, Story

_SWITCHED_ON_BY = {"headerf": "titlepg", "footerf": "titlepg", "headerl": "facingp", "footerl": "facingp"}
_NOTE_NUMERALS = {"ar": "decimal", "alc": "lowerLetter", "auc": "upperLetter", "rlc": "lowerRoman"}
_NOTE_NUMERALS |= {"ruc": "upperRoman", "chi": "chicago"}


def read_rtf(data: bytes) -> Converted:
    document = parse(data)
    header, asides = Header(document), Asides()
    body = as_word_xml(document, header, asides)
    cited: Counter[str] = Counter()

    def cite(reference: Element, _: str) -> tuple[str, list[Block]]:
        prefix = "aftn" if local_name(reference) == "endnoteReference" else "ftn"
        style = next((style for name, style in _NOTE_NUMERALS.items() if f"{prefix}n{name}" in header.controls), "")
        mark = numeral((header.controls.get(f"{prefix}start") or 1) + cited[prefix], style)
        cited[prefix] += 1
        note = asides.notes[integer(reference.get(f"{W}id"))]
        return mark, note_blocks(mark, Story(shared, None).read(note).blocks)

    shared = Shared(Styles(header.styles), Numbering(None), cite)
    flow = Story(shared, None).read(body)
    margins = []
    for name, margin in asides.margins:
        if name not in _SWITCHED_ON_BY or _SWITCHED_ON_BY[name] in header.controls:
            margins += Story(shared, None, is_in_margin=True).read(margin).blocks
    return text_document(flow, margins, shared.left_out)
