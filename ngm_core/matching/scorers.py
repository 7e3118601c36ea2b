"""The two small networks that score a chain's first hop and its later ones."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from ..arrays import Array, run_starts
from ..errors import InputError
from ..words import hash_text
from .hops import Choices

FOLDS = 2
SHIPPED = Path(__file__).with_name("scorers.npz")


@dataclass(frozen=True)
class Scorer:
    names: Array  # of the features that it was fitted on
    hidden: Array  # [features, units]
    bias: Array  # [units]
    output: Array  # [units]
    linear: Array  # [features]

    def probabilities(self, choices: Choices) -> Array:
        """A softmax over each chain's choices."""
        if choices.names != self.names.tolist():
            raise InputError("The scorers were fitted by another version of ngm. Fit them again with `ngm fit`.")
        logits = np.tanh(choices.features @ self.hidden + self.bias) @ self.output + choices.features @ self.linear
        starts = run_starts(choices.chain).nonzero()[0]
        weights = np.exp((logits - np.maximum.reduceat(logits, starts)[choices.chain]).astype(np.float64))
        return weights / np.add.reduceat(weights, starts)[choices.chain]


@dataclass(frozen=True)
class Scorers:
    first: Scorer
    later: Scorer

    @classmethod
    def load(cls, path: Path, fold: int | None = None) -> Self:
        """The scorers fitted on all questions, or those fitted without one fold's."""
        name = "all" if fold is None else fold
        try:
            with np.load(path, allow_pickle=False) as file:
                first, later = (
                    Scorer(**{field: file[f"{name}.{hop}.{field}"] for field in Scorer.__annotations__})
                    for hop in ("first", "later")
                )
        except (OSError, ValueError, KeyError, BadZipFile, EOFError, TypeError):
            raise InputError(f"{path} is not a scorers file. Make one with `ngm fit`.") from None
        return cls(first, later)


def save_scorers(path: Path, on_all: Scorers, without_fold: list[Scorers]) -> None:
    arrays = {
        f"{name}.{hop}.{field}": array
        for name, scorers in [("all", on_all), *enumerate(without_fold)]
        for hop, each in vars(scorers).items()
        for field, array in vars(each).items()
    }
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def fold_of(question_id: str) -> int:
    """By id, so that a question used with two corpora is held out of both at once."""
    return hash_text(question_id) % FOLDS
