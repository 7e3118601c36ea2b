"""A PDF's text, page by page, under the headings of its bookmarks."""

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import regex

from ngm_core.documents.document import HEADING_SEPARATOR, Converted, joined
from ngm_core.text.words import UNSPACED

_PDFIUM = threading.Lock()  # it is not thread-safe
_WRAPPED = 0.6  # of the page's long lines: a shorter one ends its paragraph
_RUNS_ON = regex.compile(rf"[{UNSPACED}、-]$")
_SOFT_HYPHEN = regex.compile(r"[\x02\ufffe\xad]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


def read_pdf(data: bytes) -> Converted:
    import pypdfium2

    with _PDFIUM:
        try:
            pdf = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            raise ValueError("it is encrypted" if "password" in str(error) else "it is corrupt, or no PDF") from None
        try:
            pages = [_paragraphs(page.get_textpage().get_text_range()) for page in pdf]
            marks, title = list(_bookmarks(pdf)), " ".join(pdf.get_metadata_value("Title").split())
        finally:
            pdf.close()
    if not any(pages):
        raise ValueError("it has no text layer; a scan needs OCR first")
    # The title in a file's properties is often left over from a template.
    is_shown = title.lower() in " ".join(pages[0].lower().split())
    return Converted(*joined(_sections(pages, marks)), title if is_shown else "")


def _paragraphs(text: str) -> str:
    lines = [line.strip() for line in _SOFT_HYPHEN.sub("", text).translate(_LIGATURES).splitlines() if line.strip()]
    full = sorted(map(len, lines))[len(lines) * 4 // 5] if lines else 0

    def separator(line: str, after: str) -> str:
        if len(line) < _WRAPPED * full and not after[:1].islower():
            return "\n\n"
        return "" if _RUNS_ON.search(line) else " "

    return "".join(line + separator(line, after) for line, after in pairwise([*lines, ""])).strip()


def _bookmarks(pdf: Any) -> Iterator[tuple[int, list[str]]]:
    path: list[str] = []
    for mark in pdf.get_toc():
        path = [*path[: mark.level], " ".join(mark.get_title().split())]
        if (target := mark.get_dest()) and target.get_index() is not None:
            yield target.get_index(), path


def _sections(pages: list[str], marks: list[tuple[int, list[str]]]) -> Iterator[tuple[str, str, int]]:
    by_page: dict[int, list[list[str]]] = {}
    for page, path in marks:
        by_page.setdefault(page, []).append(path)
    heading = ""
    for page, text in enumerate(pages):
        for path in by_page.get(page, []):
            start = max(text.find(path[-1]), 0)
            if start > len(path[-1]):  # else it is only the heading's number
                yield text[:start].strip(), heading, page + 1
                text = text[start:]
            heading = HEADING_SEPARATOR.join(path)
        yield text, heading, page + 1
