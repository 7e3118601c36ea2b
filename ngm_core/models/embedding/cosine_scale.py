"""Puts any embedder's cosines on the scale of the default one, for which the scorers and thresholds were fitted.

Embedders differ widely: for unrelated texts one gives cosines near 0, and another near 0.75.
"""

from functools import cache

import numpy as np

from ngm_core.arrays import Array
from ngm_core.config import StrictModel
from ngm_core.config.sections import DEFAULT_EMBEDDER
from ngm_core.models.embedding.embedder import Embedder

# Questions with their passages, on unrelated subjects.
_PROBES = {
    "How many days of leave do new staff get?": "Employees have 25 days of paid holiday a year, from their first day.",
    "Why did revenue fall in the third quarter?": "Sales dropped 8% in the quarter as two customers delayed orders.",
    "Who may end the lease early?": "Either party can terminate this tenancy on three months' written notice.",
    "How do I reset my password?": "Choose Forgot password on the sign-in page, and follow the link in the e-mail.",
    "What are the side effects of the tablets?": "The medicine can cause nausea, dizziness and a dry mouth.",
    "When was the cathedral finished?": "Work on the cathedral began in 1220, and its spire was completed in 1330.",
    "What do otters eat?": "The otter lives along rivers and coasts, and feeds on fish, crabs and frogs.",
    "Which team won the final?": "The visitors took the cup with a late goal, and the match ended two to one.",
    "How long should the dough rise?": "Cover the bowl and leave the bread to prove for an hour in a warm place.",
    "What does the function return on an error?": "If the file cannot be opened, the call returns -1 and sets errno.",
    "How far away is the nearest star?": "Proxima Centauri, the closest star to the Sun, is 4.2 light years from us.",
    "Who composed the opera?": "The opera was written by a young Italian composer, and first staged in Milan.",
}
# What the default embedder gives for them.
_UNRELATED_QUESTION, _RELATED_QUESTION, _UNRELATED_PASSAGES = 0.038, 0.579, 0.038


class CosineScale(StrictModel):
    """Two linear maps. Neither changes an order."""

    question_gain: float = 1.0
    question_shift: float = 0.0
    passage_gain: float = 1.0

    def to_question(self, cosines: Array) -> Array:
        """For cosines between passages and a question."""
        return cosines * self.question_gain + self.question_shift

    def between_passages(self, cosines: Array) -> Array:
        """Equal texts stay at 1."""
        return cosines * self.passage_gain + (1 - self.passage_gain)


@cache
def measure_scale(embedder: Embedder) -> CosineScale:
    if embedder.spec.model == DEFAULT_EMBEDDER:
        return CosineScale()
    unrelated, related, passages = mean_cosines(embedder)
    gain = (_RELATED_QUESTION - _UNRELATED_QUESTION) / max(related - unrelated, 0.01)
    return CosineScale(
        question_gain=gain,
        question_shift=_UNRELATED_QUESTION - gain * unrelated,
        passage_gain=(1 - _UNRELATED_PASSAGES) / max(1 - passages, 0.01),
    )


def mean_cosines(embedder: Embedder) -> tuple[float, float, float]:
    """Of a question to the others' passages, and to its own; and between the passages."""
    questions, passages = embedder.queries(list(_PROBES)), embedder.passages(list(_PROBES.values()))
    own = np.eye(len(_PROBES), dtype=bool)
    across, among = questions @ passages.T, passages @ passages.T
    return float(across[~own].mean()), float(across[own].mean()), float(among[~own].mean())
