"""Numbered parts of a document, and the phrases that cite them. "Clause 4.2" and "§ 4.2" are both "Section 4.2"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ngm_core.documents.document import Document
from ngm_core.text.sentences import Span

_SECTIONS = "section|subsection|clause|sub-clause|subclause|article|paragraph|chapter"
_OTHERS = "schedule|exhibit|annex|appendix|table|figure"
_NUMBER = r"(?:[A-Z]\.)?\d{1,3}(?:[.-]\d{1,3}){0,5}(?![\d,]\d|\d|%)"
_LABEL = rf"(?:{_NUMBER}|[IVX]{{1,6}}\b|[A-Z]\b(?!\.\w))"
_KIND = rf"(?:\b(?i:(?P<kind>{_SECTIONS}|{_OTHERS})s?)\s+|§§?\s*)"
_PART = r"(?: ?\([a-z\d]{1,4}\))*"
_REFERENCE = re.compile(
    rf"{_KIND}(?P<labels>{_LABEL}{_PART}(?:(?:,|,? and|,? or) {_NUMBER}{_PART}){{0,9}})"
    r"(?: of the (?P<document>[A-Z][\w-]+(?: (?:(?:of|and) )?[A-Z][\w-]+){0,7}))?"
)
_MAY_REFER = re.compile(rf"§|(?:{_SECTIONS}|{_OTHERS})s?\s").search
_EACH_LABEL = re.compile(rf"(?<![(\w]){_LABEL}")
_OPENING = re.compile(
    rf"^[ \t]*(?P<opening>{_KIND}(?P<label>{_LABEL})|(?P<bare>{_NUMBER}))"
    r"(?:[.:)]|\s+[-–—])?(?=\s*$|\s+[^\Wa-z\d]|\s+[\"“(])",
    re.MULTILINE,
)
_HEADING_NUMBER = re.compile(rf"(?:{_KIND}{_LABEL}[.:]|(?:[A-Z]|\d{{1,3}})(?:\.\d{{1,3}})+\.?|\d{{1,3}}\.)\s+(?=[\w`])")
_ITSELF = {"agreement", "contract", "policy", "lease", "document"}
_MOST_PLACES = 2  # the clause, and its line in the contents. More are the items of numbered lists.


class ClauseReference(NamedTuple):
    offset: int
    clause: str
    document: str  # the title that it is said to be in, if that may be another document's


def clause_references(text: str) -> Iterator[ClauseReference]:
    for match in _REFERENCE.finditer(text) if _MAY_REFER(text.lower()) else ():
        document = "" if (match["document"] or "").lower() in _ITSELF else match["document"] or ""
        is_prose = match["labels"] == "I" and match[0][0].islower()  # "the section I wrote"
        for label in [] if is_prose else _EACH_LABEL.findall(match["labels"]):
            yield ClauseReference(match.start(), _clause(match["kind"], label), document)


def reference_spans(sentence: str) -> list[Span]:
    """Each as far as its numbers, without the title of its document."""
    matches = _REFERENCE.finditer(sentence) if _MAY_REFER(sentence.lower()) else ()
    return [(match.start(), match.end("labels")) for match in matches]


def without_number(heading: str) -> str:
    """A number counts only with a dot, since "1984 Olympics" and "10 Downing Street" need theirs."""
    number = _HEADING_NUMBER.match(heading)
    return heading[number.end() :] if number else heading


def clause_places(document: Document) -> dict[str, list[int]]:
    """Where each begins. A heading is surer than any other line that opens with the number."""
    headings = {block.start for block in document.blocks if block.kind == "heading"}
    places: dict[str, list[int]] = {}
    for match in _OPENING.finditer(document.text):
        clause = _clause(match["kind"], match["label"] or match["bare"])
        places.setdefault(clause, []).append(match.start("opening"))
    surest = {clause: [at for at in offsets if at in headings] or offsets for clause, offsets in places.items()}
    return {clause: offsets for clause, offsets in surest.items() if len(offsets) <= _MOST_PLACES}


def number_of_title(title: str) -> str:
    """ "Section 4.2" for "4.2. Value Expressions"."""
    match = _OPENING.match(title)
    clause = _clause(match["kind"], match["label"] or match["bare"]) if match else ""
    return clause if "." in clause else ""


def _clause(kind: str | None, label: str) -> str:
    is_other = kind is not None and kind.lower() in _OTHERS.split("|")
    return f"{kind.title() if kind and is_other else 'Section'} {label}"
