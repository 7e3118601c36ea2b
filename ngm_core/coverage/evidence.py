"""What the matcher hands to the selector. It needs no index to be read, so the two can run apart."""

import json
from dataclasses import dataclass, field

import numpy as np

from ngm_core.arrays import Array
from ngm_core.coverage.demand import Pool
from ngm_core.records import Hop, Lookalike, NodeMatch, Passage, Statement, Why
from ngm_core.store.chunk import StoredChunk


@dataclass(frozen=True)
class Evidence:
    """Few candidates become passages, so they stay as stored until then."""

    snapshot: int
    pool: Pool | None = None
    chunks: list[int] = field(default_factory=list)  # of the pool
    records: dict[int, StoredChunk] = field(default_factory=dict)  # for the candidates and their chains
    signals: dict[str, Array] = field(default_factory=dict)
    demands: list[str] = field(default_factory=list)
    matches: list[NodeMatch] = field(default_factory=list)
    mentions: Array = field(default_factory=lambda: np.empty((0, 0), bool))  # [candidates, matches]
    chains: dict[int, list[tuple[int, str | None]]] = field(default_factory=dict)  # (chunk, linking entity)
    statements: dict[int, list[Statement]] = field(default_factory=dict)
    broad: bool = False
    notes: list[str] = field(default_factory=list)
    lookalikes: list[Lookalike] = field(default_factory=list)

    def passage(self, position: int, gain: float, covers: list[str]) -> Passage:
        assert self.pool
        chunk = self.chunks[position]
        record = self.records[chunk].read()
        del record["sentences"], record["descriptions"]
        hops = []
        for member, via in self.chains.get(chunk, [(chunk, None)]):
            shown = record if member == chunk else self.records[member].read()
            hops.append(Hop(shown["chunk_id"], shown["doc_id"], shown["title"], via))
        why = Why(
            {name: round(float(values[position]), 4) for name, values in self.signals.items()},
            [self.matches[match] for match in self.mentions[position].nonzero()[0]],
            hops,
            round(gain, 6),
            covers,
            self.statements.get(chunk, []),
        )
        metadata = json.loads(self.records[chunk].metadata)
        return Passage(**record, metadata=metadata, score=round(float(self.pool.prior[position]), 6), why=why)
