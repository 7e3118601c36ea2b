"""The small networks that score a chain's first hop, its later ones, and a cross-encoder's review of the chains."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np

from ngm_core.arrays import Array, run_starts
from ngm_core.errors import InputError
from ngm_core.matching.chains.candidates import Candidates
from ngm_core.store.segment import Segment
from ngm_core.text.words import hash_text

FOLDS = 2
SHIPPED = Path(__file__).parents[1] / "scorers.npz"
_DROPPED_FEATURES = Path(__file__).with_name("dropped_features.npz")


@dataclass(frozen=True)
class Scorer:
    names: Array  # of the features that it was fitted on
    hidden: Array  # [features, units]
    bias: Array  # [units]
    output: Array  # [units]
    linear: Array  # [features]

    def logits(self, features: Array) -> Array:
        return np.tanh(features @ self.hidden + self.bias) @ self.output + features @ self.linear

    def plus(self, other: Scorer) -> Scorer:
        """One network whose logits are the sum of both."""
        return Scorer(
            names=self.names,
            hidden=np.concatenate([self.hidden, other.hidden], axis=1),
            bias=np.concatenate([self.bias, other.bias]),
            output=np.concatenate([self.output, other.output]),
            linear=self.linear + other.linear,
        )

    def on_fewer_features(self, kept: Array, dropped: Array, estimates: Array) -> Scorer:
        """The same network, with each dropped feature estimated from the kept ones, which are both given by name.
        `estimates` is [kept + 1, dropped]: linear weights, and then a constant."""
        names = self.names.tolist()
        kept_rows, dropped_rows = [names.index(name) for name in kept], [names.index(name) for name in dropped]
        hidden, linear = estimates @ self.hidden[dropped_rows], estimates @ self.linear[dropped_rows]
        return Scorer(
            names=kept,
            hidden=self.hidden[kept_rows] + hidden[:-1],
            bias=self.bias + hidden[-1],
            output=self.output,
            linear=self.linear[kept_rows] + linear[:-1],  # a constant would not change the softmax
        )

    def probabilities(self, candidates: Candidates) -> Array:
        """A softmax over each chain's candidates."""
        if candidates.names != self.names.tolist():
            raise InputError("The scorers were fitted by another version of ngm. Fit them again with `ngm fit`.")
        logits = self.logits(candidates.features)
        starts = run_starts(candidates.chain).nonzero()[0]
        weights = np.exp((logits - np.maximum.reduceat(logits, starts)[candidates.chain]).astype(np.float64))
        return weights / np.add.reduceat(weights, starts)[candidates.chain]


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
                parts = {
                    hop: Scorer(**{field: file[f"{name}.{hop}.{field}"] for field in Scorer.__annotations__})
                    for hop in cls.__annotations__
                }
        except OSError, ValueError, KeyError, BadZipFile, EOFError, TypeError:
            raise InputError(f"{source} is not a scorers file. Make one with `ngm fit`.") from None
        return cls(**{hop: _upgraded(hop, scorer) for hop, scorer in parts.items()})


def _upgraded(hop: str, scorer: Scorer) -> Scorer:
    """Scorers that were fitted for an index of format 1 have features that are no longer computed."""
    with np.load(_DROPPED_FEATURES, allow_pickle=False) as file:
        kept, dropped = file[f"{hop}.kept"], file[f"{hop}.dropped"]
        if set(scorer.names) != {*kept, *dropped}:
            return scorer
        return scorer.on_fewer_features(kept, dropped, file[f"{hop}.estimates"])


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
