"""Beam search over evidence chains. A chunk's score is the probability mass of the chains through it."""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array, best
from ngm_core.config import MatchSettings
from ngm_core.matching.chains.hops import STOP, Hops
from ngm_core.matching.chains.scorers import Scorers

Chain = tuple[tuple[int, int], ...]  # (chunk, the node that links it to an earlier one, or -1)
_EXPLAINED = 32  # choices at each hop for which the chain is kept


@dataclass(frozen=True)
class Chains:
    chunks: Array  # best first
    mass: Array
    likeliest: dict[int, Chain]  # the chain that ends at each chunk


def search_chains(hops: Hops, scorers: Scorers, settings: MatchSettings) -> Chains:
    chunks, mass = [hops.first.chunk], [scorers.first.probabilities(hops.first)]
    order = best(mass[0], _EXPLAINED)
    reached: list[tuple[float, Chain]] = [
        (probability, ((chunk, -1),))
        for probability, chunk in zip(mass[0][order].tolist(), chunks[0][order].tolist(), strict=True)
    ]
    seen = list(reached)
    for _ in range(1, settings.max_chain):
        beam = _beam(reached, hops, settings)
        if not beam:
            break
        choices = hops.after(np.array([[chunk for chunk, _ in chain] for _, chain in beam]))
        probabilities = scorers.later.probabilities(choices) * np.array([each for each, _ in beam])[choices.chain]
        going_on = (choices.chunk != STOP).nonzero()[0]
        chunks.append(choices.chunk[going_on])
        mass.append(probabilities[going_on])
        order = going_on[best(mass[-1], _EXPLAINED)]
        assert choices.via
        columns = probabilities[order], choices.chain[order], choices.chunk[order], choices.via(order)
        reached = [
            (probability, (*beam[chain][1], (chunk, node)))
            for probability, chain, chunk, node in zip(*(column.tolist() for column in columns), strict=True)
        ]
        seen += reached
    unique, position = np.unique(np.concatenate(chunks), return_inverse=True)
    total = np.bincount(position, np.concatenate(mass))
    order = (-total).argsort(kind="stable")
    return Chains(unique[order], total[order], {chain[-1][0]: chain for _, chain in sorted(seen)})


def _beam(reached: list[tuple[float, Chain]], hops: Hops, settings: MatchSettings) -> list[tuple[float, Chain]]:
    """The likeliest chains. Those with the same texts have the same future, so they go on as one."""
    merged: dict[frozenset[int], tuple[float, Chain]] = {}
    originals = (
        hops.originals(list(dict.fromkeys(chunk for _, chain in reached for chunk, _ in chain))) if reached else {}
    )
    for probability, chain in reached:
        members = frozenset(originals[chunk] for chunk, _ in chain)
        earlier, likeliest = merged.get(members, (0.0, chain))
        merged[members] = earlier + probability, likeliest
    ranked = sorted(merged.values(), reverse=True)[: settings.beam_width]
    return [(probability, chain) for probability, chain in ranked if probability >= settings.min_chain_mass]
