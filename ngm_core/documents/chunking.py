"""Documents to chunks of whole sentences that fit the embedder's window."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ngm_core.documents.document import Document
from ngm_core.text.sentences import Span, sentence_spans, trim

CountTokens = Callable[[list[str]], list[int]]
MAX_HEADING_CHARACTERS = 500


@dataclass(frozen=True)
class Chunk:
    start: int
    end: int
    text: str
    sentences: list[int]  # where each starts in `text`
    header: str  # title and headings, embedded and searched with the text
    heading: str
    page: int | None


@dataclass(frozen=True)
class Chunker:
    count_tokens: CountTokens
    window: int  # tokens for header and text together
    max_characters: int

    def __call__(self, document: Document) -> Iterator[Chunk]:
        ends = [section.start for section in document.sections[1:]] + [len(document.text)]
        for section, section_end in zip(document.sections, ends, strict=True):
            header, header_tokens = self._header(document.title, section.heading)
            text = document.text[section.start : section_end]
            for spans in self._pack(text, self.window - header_tokens):
                start, end = spans[0][0], spans[-1][1]
                yield Chunk(
                    section.start + start,
                    section.start + end,
                    text[start:end],
                    [sentence - start for sentence, _ in spans],
                    header,
                    shortened(section.heading),
                    section.page,
                )

    def _header(self, title: str, heading: str) -> tuple[str, int]:
        """At most a third of the window."""
        header = "\n".join(filter(None, [title, heading]))[: self.max_characters]
        while (tokens := self.count_tokens([header])[0] if header else 0) > self.window // 3:
            header = header[: len(header) * 3 // 4]
        return header, tokens

    def _pack(self, text: str, budget: int) -> Iterator[list[Span]]:
        spans = [piece for span in sentence_spans(text) for piece in _cut(text, span, self.max_characters)]
        packed: list[Span] = []
        used = 0
        for span, tokens in self._counted(text, spans, budget):
            if packed and (used + tokens > budget or span[1] - packed[0][0] > self.max_characters):
                yield packed
                packed, used = [], 0
            packed.append(span)
            used += tokens
        if packed:
            yield packed

    def _counted(self, text: str, spans: list[Span], budget: int) -> Iterator[tuple[Span, int]]:
        """Spans with their token counts. One over the budget is halved until it fits."""
        for span, tokens in zip(spans, self.count_tokens([text[start:end] for start, end in spans]), strict=True):
            length = span[1] - span[0]
            if tokens <= budget or length == 1:
                yield span, tokens
            else:
                yield from self._counted(text, list(_cut(text, span, (length + 1) // 2)), budget)


def unsplit(document: Document) -> Chunk:
    """For a record that comes with its vector."""
    spans, (_, heading, page) = sentence_spans(document.text), document.sections[0]
    start, end = spans[0][0], spans[-1][1]
    return Chunk(
        start,
        end,
        document.text[start:end],
        [at - start for at, _ in spans],
        shortened(document.title),
        shortened(heading),
        page,
    )


def shortened(heading: str) -> str:
    """Each chunk carries its heading and its title, so a page that is all one heading must not be copied into each."""
    return heading[:MAX_HEADING_CHARACTERS]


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
