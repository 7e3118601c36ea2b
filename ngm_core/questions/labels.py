"""Labelled questions, whatever files they came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_NO_ANSWER = {"insufficient information", "unanswerable", "not in the documents"}
VERDICTS = {"SUPPORTS", "REFUTES", "NOT ENOUGH INFO"}


@dataclass(frozen=True)
class GoldEvidence:
    """One piece of evidence: a document, and texts in it of which any one will do."""

    doc_id: str
    wordings: list[str]


@dataclass(frozen=True)
class Labelled:
    id: str
    text: str
    gold: list[str]  # document ids
    answers: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # gold sentences, where documents are too long to be the evidence
    answer_sets: list[list[str]] = field(default_factory=list)  # one for each reading of an ambiguous question
    evidence: list[GoldEvidence] = field(default_factory=list)
    where: dict[str, Any] | None = None  # the filter that it is asked under
    history: list[dict[str, str]] = field(default_factory=list)  # the turns before it

    @property
    def is_unanswerable(self) -> bool:
        """It has no gold document, and its label says that the corpus does not tell."""
        return not self.gold and any(each.lower().strip(" .") in _NO_ANSWER for each in self.answers)

    @property
    def is_claim(self) -> bool:
        """A statement to verify, and not a question."""
        return bool(self.answers) and set(self.answers) <= VERDICTS


@dataclass(frozen=True)
class Dataset:
    questions: list[Labelled]
    corpus: list[Path] | list[dict[str, Any]]


def holds_fact(text: str, fact: str) -> bool:
    return "".join(fact.split()) in "".join(text.split())
