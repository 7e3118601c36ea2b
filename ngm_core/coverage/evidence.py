"""What the matcher hands to the selector. It needs no index to be read, so the two can run apart."""

from dataclasses import dataclass, field

import numpy as np

from ngm_core.arrays import Array
from ngm_core.coverage.demand import Pool
from ngm_core.records import URL_FIELD, Hop, Lookalike, NodeMatch, Passage, Statement, Why
from ngm_core.store.chunk import EncodedChunk


@dataclass(frozen=True)
class Evidence:
    """Few candidates become passages, so they stay encoded until then."""

    snapshot: int
    pool: Pool | None = None
    chunks: list[int] = field(default_factory=list)  # of the pool
    encoded: dict[int, EncodedChunk] = field(default_factory=dict)  # for the candidates and their chains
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
        stored = self.encoded[chunk].decode()
        hops = []
        for member, via in self.chains.get(chunk, [(chunk, None)]):
            shown = stored if member == chunk else self.encoded[member].decode()
            hops.append(Hop(chunk_id=shown.chunk_id, doc_id=shown.doc_id, title=shown.title, via=via))
        why = Why(
            signals={name: round(float(values[position]), 4) for name, values in self.signals.items()},
            matches=[self.matches[match] for match in self.mentions[position].nonzero()[0]],
            chain=hops,
            gain=round(gain, 6),
            covers=covers,
            graph=self.statements.get(chunk, []),
        )
        metadata = stored.metadata()
        return Passage(
            doc_id=stored.doc_id,
            chunk_id=stored.chunk_id,
            title=stored.title,
            text=stored.text,
            source=stored.source,
            page=stored.page,
            heading=stored.heading,
            start=stored.start,
            end=stored.end,
            score=round(float(self.pool.prior[position]), 6),
            metadata=metadata,
            why=why,
            url=url if isinstance(url := metadata.get(URL_FIELD), str) and url else None,
        )
