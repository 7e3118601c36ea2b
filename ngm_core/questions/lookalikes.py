"""What a caller is told when the documents lack a name that was asked about, and have one much like it."""

import unicodedata

import regex

from ngm_core.records import Lookalike, Passage, SearchResult
from ngm_core.text.words import TOKEN

_PREFACE = regex.compile(r'Taking (?:"[^"]+" to mean "[^"]+"(?:, and )?)+: ')


def mended(question: str, lookalikes: list[Lookalike]) -> str:
    """With each slip put right. A slip is one word."""
    return with_words(question, {each.asked: each.found for each in lookalikes if each.is_slip})


def with_words(text: str, changes: dict[str, str]) -> str:
    if not changes:
        return text
    return TOKEN.sub(lambda match: changes.get(match[0], match[0]), unicodedata.normalize("NFC", text))


def to_read(result: SearchResult) -> tuple[str, list[Passage]]:
    """The question and evidence for a reader. Passages about another thing of nearly the same name are none."""
    is_about_it = all(each.is_slip for each in result.lookalikes)
    return mended(result.query, result.lookalikes), result.passages if is_about_it else []


def note_on(lookalike: Lookalike) -> str:
    if lookalike.is_slip:
        return f"The documents do not mention {lookalike.asked!r}, so it was taken to mean {lookalike.found!r}."
    return f"The passages mention {lookalike.found!r}, but not {lookalike.asked!r}."


def preface(lookalikes: list[Lookalike]) -> str:
    """An answer about another spelling says so in its own text, which is all that some clients show."""
    taken = [f'"{each.asked}" to mean "{each.found}"' for each in lookalikes]
    return f"Taking {', and '.join(taken)}: " if taken else ""


def without_preface(answer: str) -> str:
    return answer[found.end() :] if (found := _PREFACE.match(answer)) else answer
