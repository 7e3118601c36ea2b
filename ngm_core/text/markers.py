"""The numbers in square brackets by which an answer cites its passages."""

import regex

CITATION_MARKER = regex.compile(r"[ \t]*\[(\d{1,3}(?:\s*,\s*\d{1,3})*)\]")


def without_markers(answer: str) -> str:
    return CITATION_MARKER.sub("", answer)
