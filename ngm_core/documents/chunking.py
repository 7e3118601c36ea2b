"""Documents to chunks that fit the embedder's window. Only a block that does not fit is cut, between sentences."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

import regex

from ngm_core.documents.blocks import Kind
from ngm_core.documents.document import HEADING_SEPARATOR, BlockSpan, Document, Section
from ngm_core.documents.tables import labelled_cells
from ngm_core.documents.verbatim import verbatim_blocks
from ngm_core.text.sentences import Span, sentence_spans, trim

CountTokens = Callable[[list[str]], list[int]]
MAX_HEADING_CHARACTERS = 500
PLACE_MARK = "\x1f"  # in a header, before the words that are searched but not embedded
_LINE = regex.compile(r"[^\r\n]+")
_LONGEST_ROW_NAME = 80


@dataclass(frozen=True)
class Chunk:
    start: int
    end: int
    text: str
    sentences: list[int]  # where each starts in `text`
    header: str  # title and headings, which are embedded and searched with the text; then the document's place
    heading: str  # its section's, then the context of its first block
    page: int | None
    section: str = ""  # the heading without that context
    kinds: Sequence[Kind] = ()  # of each sentence's block


class _Piece(NamedTuple):
    """What the chunker does not cut: a block that fits, or else a sentence, a cell or a line of one."""

    sentences: list[Span]
    tokens: int
    block: BlockSpan
    context: str


@dataclass(frozen=True)
class Chunker:
    count_tokens: CountTokens
    window: int  # tokens for header and text together
    max_characters: int

    def __call__(self, document: Document) -> Iterator[Chunk]:
        blocks = _blocks_of(document)
        sentences = [sentence_spans_in(document.text, block) for block in blocks]
        counts = iter(self.count_tokens([document.text[start:end] for spans in sentences for start, end in spans]))
        counted = [
            (block, spans, list(islice(counts, len(spans)))) for block, spans in zip(blocks, sentences, strict=True)
        ]
        starts = [section.start for section in document.sections]
        for number, group in groupby(counted, lambda each: bisect_right(starts, each[0].start) - 1):
            yield from _SectionPacker(self, document, document.sections[number]).chunks(list(group))

    def header(self, title: str, heading: str) -> tuple[str, int]:
        """At most a third of the window, and its tokens. The outermost headings give way first."""
        path = heading.split(HEADING_SEPARATOR)
        header = "\n".join(filter(None, [title, heading]))[: self.max_characters]
        while (tokens := self.count_tokens([header])[0] if header else 0) > self.window // 3:
            if path := path[1:]:
                header = "\n".join(filter(None, [title, HEADING_SEPARATOR.join(path)]))[: self.max_characters]
            else:
                header = header[: len(header) * 3 // 4]
        return header, tokens


class _SectionPacker:
    """Fills the chunks of one section."""

    def __init__(self, chunker: Chunker, document: Document, section: Section) -> None:
        self._chunker, self._document, self._section, self._text = chunker, document, section, document.text
        self._header = cache(lambda context: chunker.header(document.title, _joined(section.heading, context)))

    def chunks(self, blocks: list[tuple[BlockSpan, list[Span], list[int]]]) -> Iterator[Chunk]:
        packed: list[_Piece] = []
        for block, sentences, tokens in blocks:
            if not sentences:
                continue
            whole = _Piece(sentences, sum(tokens), block, block.context)
            # A heading is not left alone for the sake of its paragraph, and a record's text is no one paragraph.
            is_opening = bool(packed) and packed[-1].block.kind == "heading"
            may_flow = block.kind == "paragraph" and (is_opening or not self._document.blocks)
            for piece in [whole] if self._fits([whole]) and not may_flow else self._pieces(whole, tokens):
                if packed and not self._fits([*packed, piece]):
                    yield self._chunk(packed)
                    packed = []
                packed.append(piece)
        if packed:
            yield self._chunk(packed)

    def _fits(self, pieces: list[_Piece]) -> bool:
        length = pieces[-1].sentences[-1][1] - pieces[0].sentences[0][0]
        if length > self._chunker.max_characters:
            return False
        return sum(piece.tokens for piece in pieces) + self._header(pieces[0].context)[1] <= self._chunker.window

    def _pieces(self, whole: _Piece, tokens: list[int]) -> Iterator[_Piece]:
        block = whole.block
        if block.kind == "row":
            parts = list(_row_parts(self._text, block))
        elif block.kind == "code":
            parts = [(span, block.context) for span in _lines(self._text, block)]
        else:
            parts = [(span, block.context) for span in whole.sentences]
        if block.kind in ("row", "code"):
            tokens = self._count([span for span, _ in parts])
        for (span, context), count in zip(parts, tokens, strict=True):
            yield from self._fitted(_Piece([span], count, block, context))

    def _fitted(self, piece: _Piece) -> Iterator[_Piece]:
        """One that is too long is cut until its parts fit."""
        ((start, end),) = piece.sentences
        if end - start == 1 or self._fits([piece]):
            yield piece
            return
        limit = self._chunker.max_characters
        spans = list(_cut(self._text, (start, end), limit if end - start > limit else (end - start + 1) // 2))
        for span, tokens in zip(spans, self._count(spans), strict=True):
            yield from self._fitted(piece._replace(sentences=[span], tokens=tokens))

    def _count(self, spans: list[Span]) -> list[int]:
        return self._chunker.count_tokens([self._text[start:end] for start, end in spans])

    def _chunk(self, pieces: list[_Piece]) -> Chunk:
        sentences = [span for piece in pieces for span in piece.sentences]
        start, end, context = sentences[0][0], sentences[-1][1], pieces[0].context
        return Chunk(
            start=start,
            end=end,
            text=self._text[start:end],
            sentences=[at - start for at, _ in sentences],
            header=with_place(self._header(context)[0], self._document.place),
            heading=_joined(shortened(self._section.heading), shortened(context)),
            page=self._section.page,
            section=shortened(self._section.heading),
            kinds=[piece.block.kind for piece in pieces for _ in piece.sentences],
        )


def unsplit(document: Document) -> Chunk:
    """For a record that comes with its vector."""
    spans, (_, heading, page) = sentence_spans(document.text), document.sections[0]
    start, end = spans[0][0], spans[-1][1]
    return Chunk(
        start=start,
        end=end,
        text=document.text[start:end],
        sentences=[at - start for at, _ in spans],
        header=with_place(shortened(document.title), document.place),
        heading=shortened(heading),
        page=page,
        section=shortened(heading),
    )


def shortened(heading: str) -> str:
    """Each chunk carries its heading and its title, so a page that is all one heading must not be copied into each."""
    return heading[:MAX_HEADING_CHARACTERS]


def with_place(header: str, place: str) -> str:
    return f"{header}{PLACE_MARK}{place}" if place else header


def embedded_text(header: str, text: str) -> str:
    """Without the place, so that a moved file keeps its vectors and its LLM replies."""
    shown = header.partition(PLACE_MARK)[0]
    return f"{shown}\n{text}" if shown else text


def sentence_spans_in(text: str, block: BlockSpan) -> list[Span]:
    return [(block.start + start, block.start + end) for start, end in sentence_spans(text[block.start : block.end])]


def _blocks_of(document: Document) -> Sequence[BlockSpan]:
    if document.is_row:
        return [BlockSpan(0, len(document.text), "row")]
    return document.blocks or list(verbatim_blocks(document.text))


def _joined(heading: str, context: str) -> str:
    return HEADING_SEPARATOR.join(filter(None, [heading, context]))


def _lines(text: str, block: BlockSpan) -> Iterator[Span]:
    spans = (trim(text, *line.span()) for line in _LINE.finditer(text, block.start, block.end))
    return (span for span in spans if span[0] < span[1])


def _row_parts(text: str, row: BlockSpan) -> Iterator[tuple[Span, str]]:
    """The sentences of each cell, with their context: the row's first cell, and the header of their own."""
    labels = {cell.start(): cell[1] for cell in labelled_cells(text[row.start : row.end])}
    starts = [row.start + at for at in sorted({0, *labels})]
    name = ""
    for start, end in zip(starts, [*starts[1:], row.end], strict=True):
        for number, span in enumerate(sentence_spans_in(text, BlockSpan(start, end))):
            own_header = labels.get(start - row.start, "") if number else ""
            yield span, HEADING_SEPARATOR.join(filter(None, [row.context, name, own_header]))
        if start == row.start and end - start <= _LONGEST_ROW_NAME:
            name = text[start:end].rstrip("; ")


def _cut(text: str, span: Span, limit: int) -> Iterator[Span]:
    """Pieces of at most `limit` characters, cut at a line break or a space where there is one."""
    start, end = span
    while start < end:
        stop = end
        if end - start > limit:
            gaps = (text.rfind(gap, start + limit // 2 + 1, start + limit + 1) for gap in "\n ")
            stop = next((gap for gap in gaps if gap > 0), start + limit)
        first, last = trim(text, start, stop)
        if first < last:
            yield first, last
        start = stop
