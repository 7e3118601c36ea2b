"""Beam search over evidence chains. A chunk's score is the probability mass of the chains through it."""

from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array, best
from ngm_core.config import MatchSettings
from ngm_core.matching.chains.candidates import STOP, Candidates, Chain, RankedChunks, Step
from ngm_core.matching.chains.context import NO_LINK, SearchContext
from ngm_core.matching.chains.hops import Hops
from ngm_core.matching.chains.scorers import Scorers

_CHAINS_KEPT = 32  # at each hop: the next beam is drawn from these, and they explain the result


class _Reached(NamedTuple):
    probability: float
    chain: Chain


def search_chains(hops: Hops, scorers: Scorers, settings: MatchSettings) -> RankedChunks:
    probabilities = scorers.first.probabilities(hops.first)
    chunks, mass = [hops.first.chunk], [probabilities]  # for each hop
    top = best(probabilities, _CHAINS_KEPT)
    reached = [
        _Reached(probability, (Step(chunk, NO_LINK),))
        for probability, chunk in zip(probabilities[top].tolist(), hops.first.chunk[top].tolist(), strict=True)
    ]
    seen = list(reached)
    for _ in range(1, settings.max_chain):
        if not (beam := _beam(reached, hops.context, settings)):
            break
        candidates = hops.after(np.array([[step.chunk for step in each.chain] for each in beam]))
        so_far = np.array([each.probability for each in beam])
        probabilities = scorers.later.probabilities(candidates) * so_far[candidates.chain]
        going_on = np.flatnonzero(candidates.chunk != STOP)
        chunks.append(candidates.chunk[going_on])
        mass.append(probabilities[going_on])
        reached = _extended(beam, candidates, probabilities, going_on[best(probabilities[going_on], _CHAINS_KEPT)])
        seen += reached

    unique, position = np.unique(np.concatenate(chunks), return_inverse=True)
    total = np.bincount(position, np.concatenate(mass))
    order = (-total).argsort(kind="stable")
    likeliest = {each.chain[-1].chunk: each.chain for each in sorted(seen)}  # the last for a chunk wins
    return RankedChunks(chunks=unique[order], mass=total[order], likeliest=likeliest)


def _extended(beam: list[_Reached], candidates: Candidates, probabilities: Array, rows: Array) -> list[_Reached]:
    assert candidates.linking_nodes
    steps = map(Step, candidates.chunk[rows].tolist(), candidates.linking_nodes(rows).tolist(), strict=True)
    chains = [(*beam[chain].chain, step) for chain, step in zip(candidates.chain[rows].tolist(), steps, strict=True)]
    return list(map(_Reached, probabilities[rows].tolist(), chains, strict=True))


def _beam(reached: list[_Reached], context: SearchContext, settings: MatchSettings) -> list[_Reached]:
    """The likeliest chains. Those with the same texts have the same future, so they go on as one."""
    if not reached:
        return []
    chunks = np.array(list(dict.fromkeys(step.chunk for each in reached for step in each.chain)))
    first_version = context.same_text(context.view.vectors(chunks)).argmax(axis=1)
    original = dict(zip(chunks.tolist(), chunks[first_version].tolist(), strict=True))
    merged: dict[frozenset[int], _Reached] = {}
    for each in reached:
        texts = frozenset(original[step.chunk] for step in each.chain)
        likelier = merged.get(texts)
        merged[texts] = _Reached(likelier.probability + each.probability, likelier.chain) if likelier else each
    ranked = sorted(merged.values(), reverse=True)[: settings.beam_width]
    return [each for each in ranked if each.probability >= settings.min_chain_mass]
