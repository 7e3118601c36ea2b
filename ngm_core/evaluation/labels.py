"""Labelled questions, whatever files they came from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

VERDICTS = {"SUPPORTS", "REFUTES", "NOT ENOUGH INFO"}


@dataclass(frozen=True)
class Labelled:
    id: str
    text: str
    gold: list[str]  # document ids
    answers: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # gold sentences, where documents are too long to be the evidence
    answer_sets: list[list[str]] = field(default_factory=list)  # one for each reading of an ambiguous question

    @property
    def is_claim(self) -> bool:
        """A statement to verify, and not a question."""
        return bool(self.answers) and set(self.answers) <= VERDICTS


@dataclass(frozen=True)
class Dataset:
    questions: list[Labelled]
    corpus: list[Path] | list[dict[str, Any]]
