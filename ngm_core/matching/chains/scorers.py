"""The small networks that score a chain's first hop, its later ones, and a cross-encoder's review of the chains."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np

from ngm_core.arrays import Array, run_starts
from ngm_core.errors import InputError
from ngm_core.matching.chains.hops import Choices
from ngm_core.store.segment import Segment
from ngm_core.text.words import hash_text

FOLDS = 2
SHIPPED = Path(__file__).parents[1] / "scorers.npz"


@dataclass(frozen=True)
class Scorer:
    names: Array  # of the features that it was fitted on
    hidden: Array  # [features, units]
    bias: Array  # [units]
    output: Array  # [units]
    linear: Array  # [features]

    def logits(self, features: Array) -> Array:
        return np.tanh(features @ self.hidden + self.bias) @ self.output + features @ self.linear

    def plus(self, other: "Scorer") -> "Scorer":
        """One network whose logits are the sum of both."""
        units = (
            np.concatenate([getattr(self, name), getattr(other, name)], -1) for name in ("hidden", "bias", "output")
        )
        return Scorer(self.names, next(units), next(units), next(units), self.linear + other.linear)

    def probabilities(self, choices: Choices) -> Array:
        """A softmax over each chain's choices."""
        if choices.names != self.names.tolist():
            raise InputError("The scorers were fitted by another version of ngm. Fit them again with `ngm fit`.")
        logits = self.logits(choices.features)
        starts = run_starts(choices.chain).nonzero()[0]
        weights = np.exp((logits - np.maximum.reduceat(logits, starts)[choices.chain]).astype(np.float64))
        return weights / np.add.reduceat(weights, starts)[choices.chain]


@dataclass(frozen=True)
class Scorers:
    first: Scorer
    later: Scorer
    review: Scorer

    @classmethod
    def load(cls, source: Path | Segment, fold: int | None = None) -> Self:
        """The scorers fitted on all questions, or those fitted without one fold's. From a file, or an index's own."""
        name = "all" if fold is None else fold
        try:
            with nullcontext(source) if isinstance(source, Segment) else np.load(source, allow_pickle=False) as file:
                parts = [
                    Scorer(**{field: file[f"{name}.{hop}.{field}"] for field in Scorer.__annotations__})
                    for hop in cls.__annotations__
                ]
        except (OSError, ValueError, KeyError, BadZipFile, EOFError, TypeError):
            raise InputError(f"{source} is not a scorers file. Make one with `ngm fit`.") from None
        return cls(*parts)


def as_arrays(on_all: Scorers, without_fold: list[Scorers]) -> dict[str, Any]:
    return {
        f"{name}.{hop}.{field}": array
        for name, scorers in [("all", on_all), *enumerate(without_fold)]
        for hop, each in vars(scorers).items()
        for field, array in vars(each).items()
    }


def fold_of(question_id: str) -> int:
    """By id, so that a question used with two corpora is held out of both at once."""
    return hash_text(question_id) % FOLDS
