"""What the matcher hands to the selector. It needs no index to be read, so the two can run apart."""

import json
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..records import Hop, NodeMatch, Passage, Why


@dataclass(frozen=True)
class Evidence:
    """A pool of candidates, best first. Few become passages, so they stay as stored until then."""

    snapshot: int
    chunks: list[int] = field(default_factory=list)
    records: dict[int, str] = field(default_factory=dict)  # JSON, for the candidates and their chains
    vectors: Array = field(default_factory=lambda: np.empty((0, 0), np.float32))
    prior: Array = field(default_factory=lambda: np.empty(0))  # how likely each is to be evidence
    signals: dict[str, Array] = field(default_factory=dict)
    demands: list[str] = field(default_factory=list)
    fit: Array = field(default_factory=lambda: np.empty((0, 0)))  # [demands, candidates], in [0, 1]
    matches: list[NodeMatch] = field(default_factory=list)
    mentions: Array = field(default_factory=lambda: np.empty((0, 0), bool))  # [candidates, matches]
    chains: dict[int, list[tuple[int, str | None]]] = field(default_factory=dict)  # (chunk, linking entity)

    def passage(self, position: int, gain: float, covers: list[str]) -> Passage:
        chunk = self.chunks[position]
        record = json.loads(self.records[chunk])
        hops = []
        for member, via in self.chains.get(chunk, [(chunk, None)]):
            shown = record if member == chunk else json.loads(self.records[member])
            hops.append(Hop(shown["chunk_id"], shown["doc_id"], shown["title"], via))
        why = Why(
            {name: round(float(values[position]), 4) for name, values in self.signals.items()},
            [self.matches[match] for match in self.mentions[position].nonzero()[0]],
            hops,
            round(gain, 6),
            covers,
        )
        return Passage(**record, score=round(float(self.prior[position]), 6), why=why)
