"""From a converter's blocks to a document: one text, and where its sections, blocks and links lie in it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate

import regex

from ngm_core.documents.blocks import Block, Converted
from ngm_core.documents.document import HEADING_SEPARATOR, BlockSpan, Document, Mark, Section, metadata_json
from ngm_core.text.sentences import sentence_spans
from ngm_core.text.words import UNSPACED, valid_text

_GAP = "\n\n"
_JOINS_WITHOUT_SPACE = regex.compile(rf"(?:[[{UNSPACED}、，]--\p{{Hangul}}]|\p{{L}}-)$", regex.V1)
_LONGEST_RUN_ON = 600  # characters. A longer "sentence" is text without stops, which belongs to its own page.
_LONGEST_LEAD_IN = 200


def laid_out(converted: Converted, blank: Document) -> Document:
    """`blank` has the document's id, source and fingerprint."""
    blocks = list(_rejoined(block for block in converted.blocks if block.text.strip()))
    title = _one_line(converted.title or _opening_title(blocks) or converted.fallback_title)
    text, starts = _placed(blocks, converted.plain_text)
    spans, links, anchors = [], [], []
    for block, start in zip(_with_lead_ins(blocks), starts, strict=True):
        spans.append(BlockSpan(start, start + len(block.text), block.kind, _one_line(block.context)))
        anchors += [Mark(start, valid_text(name)) for name in block.anchors]
        at = 0
        for link in block.links:
            at = max(block.text.find(link.text, at), at)
            links.append(Mark(start + at, valid_text(link.target)))
    return replace(
        blank,
        text=valid_text(text),
        title=title,
        metadata=metadata_json(converted.metadata),
        sections=_sections(blocks, spans, title),
        blocks=spans,
        links=links,
        anchors=anchors,
    )


def _placed(blocks: list[Block], plain_text: str) -> tuple[str, list[int]]:
    """The document's text, and where each block starts in it."""
    starts, end = [], 0
    for block in blocks:
        starts.append(plain_text.find(block.text, end))
        if starts[-1] < 0:
            lengths = (len(each.text) + len(_GAP) for each in blocks[:-1])
            return _GAP.join(each.text for each in blocks), list(accumulate(lengths, initial=0))
        end = starts[-1] + len(block.text)
    return plain_text if blocks else "", starts


def _rejoined(blocks: Iterable[Block]) -> Iterator[Block]:
    """A sentence that runs over a page break goes to the page where it begins. So does the rest of a list item."""
    before: Block | None = None
    for block in blocks:
        if before is None or not block.runs_on or before.kind == "heading":
            yield from filter(None, [before])
            before = block
            continue
        is_cut = block.page != before.page and before.kind == "paragraph"
        end = sentence_spans(block.text)[0][1] if is_cut else len(block.text)
        if block.page != before.page and end > _LONGEST_RUN_ON:
            yield before
            before = block
            continue
        joint = "\n" if before.kind == "code" else "" if _JOINS_WITHOUT_SPACE.search(before.text[-2:]) else " "
        before = replace(before, text=before.text + joint + block.text[:end])
        if rest := block.text[end:].strip():
            yield before
            before = replace(block, text=rest)
        else:
            before = replace(before, links=before.links + block.links, anchors=before.anchors + block.anchors)
    yield from filter(None, [before])


def _with_lead_ins(blocks: list[Block]) -> Iterator[Block]:
    """Apart from "The policy does not cover:", the items below it would say the opposite."""
    lead_in = ""
    for block in blocks:
        if block.kind == "item":
            yield replace(block, context=block.context or lead_in) if lead_in else block
            continue
        lead_in = ""
        if block.kind == "paragraph" and block.text.endswith((":", "：")):
            start, end = sentence_spans(block.text)[-1]
            lead_in = block.text[start:end] if end - start <= _LONGEST_LEAD_IN else ""
        yield block


def _opening_title(blocks: list[Block]) -> str:
    first = next((block for block in blocks if block.kind == "heading"), None)
    return first.text if first and first.level == 1 else ""


def _sections(blocks: list[Block], spans: list[BlockSpan], title: str) -> list[Section]:
    """One begins at each heading and on each page. A heading with no body joins the next."""
    sections = [Section(0, "", blocks[0].page if blocks else None)]
    path: dict[int, str] = {}
    has_body = False
    for block, span in zip(blocks, spans, strict=True):
        turns_page = block.page != sections[-1].page
        if block.kind == "heading":
            name = _one_line(block.text)
            is_title = name == title and not any(path.values())
            path = {level: above for level, above in path.items() if level < block.level}
            path[block.level] = "" if is_title else name
        if block.kind == "heading" or turns_page:
            # A slide that has only a title keeps its own page.
            stands_apart = has_body or (turns_page and block.kind == "heading")
            start = span.start if stands_apart else sections.pop().start
            sections.append(Section(start, HEADING_SEPARATOR.join(filter(None, path.values())), block.page))
        has_body = block.kind != "heading"
    return sections


def _one_line(text: str) -> str:
    return valid_text(" ".join(text.split()))
