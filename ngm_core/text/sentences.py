"""Sentence boundaries by rule."""

import regex

Span = tuple[int, int]

_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Dr|Prof|St|Mt|Ft|Jr|Sr|Gen|Col|Lt|Capt|Sgt|Maj|Gov|Sen|Rep|Rev|Hon|Inc|Ltd|Co|Corp|Bros|No|Nos|Vol|Op"
    "|Fig|Jan|Feb|Aug|Sep|Sept|Oct|Nov|Dec|vs|v|c|ca|cf|b|d|p|pp|e\\.g|i\\.e|approx|al|lit|transl"
)
_CLOSERS = r"""["'”’)\]」』]{0,3}(?:\[\d{1,3}\]){0,9}"""
_BOUNDARY = regex.compile(
    rf"""(?=[.!?。！？।\n\r])(?:
        [.!?](?<!\b(?:\p{{Lu}}|{_ABBREVIATIONS})\.)(?<!(?:^|\n)[ ]{{0,8}}\d{{1,2}}\.){_CLOSERS}(?=\s++\P{{Ll}})
      | \.(?<=\b\p{{Ll}}{{4,30}}\.)(?<!approx\.|transl\.)(?=\s)   # text typed without capitals
      | \.(?<=\p{{Ll}}{{3}}\.|\)\.)(?=\p{{Lu}}\p{{Ll}}+\s)        # the space is missing
      | [。！？।]+{_CLOSERS}
      | (?>\r\n|\r|\n)(?=[ \t]*+(?:[\r\n|>\#]|[-*+•][ ]|\d{{1,3}}[.)][ ]))   # a blank line, or a Markdown block
      | (?<=(?:^|\n)\#[^\n]{{1,200}})\n                           # the end of a heading
    )""",
    regex.VERBOSE,
)


def sentence_spans(text: str) -> list[Span]:
    """Spans that hold all of the text but the white space between sentences. A lone line break ends no sentence."""
    ends = [boundary.end() for boundary in _BOUNDARY.finditer(text)]
    spans = (trim(text, start, end) for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def split_sentences(text: str, starts: list[int]) -> list[str]:
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
