"""The places that the best chunks cite. "Charged as in Clause 4.2" holds all of a question's words and no answer, so
the scorers take its chain for complete."""

import numpy as np

from ngm_core.arrays import Array
from ngm_core.graph.roles import REFERENCE, Role
from ngm_core.matching.chains.candidates import RankedChunks, Step
from ngm_core.matching.chains.context import NO_LINK, SearchContext
from ngm_core.matching.retrieval.term_matches import match_terms

_CITING = 2  # the best chunks, whose references are followed
_PLACES_PER_REFERENCE = 2
_PASSED_ON = 0.1  # of a chunk's mass, where the citing sentence holds the whole question


def with_cited(context: SearchContext, ranked: RankedChunks) -> RankedChunks:
    """Follows the references in each chunk's best sentence, and in the one after it."""
    view, question = context.view, context.question
    matches = match_terms(view, question, ranked.chunks[:_CITING])
    share = matches.in_sentence @ question.shares  # [sentences]
    share[matches.headers] = 0
    best_share = matches.max_by_chunk(share)  # [chunks]
    is_best = (share > 0) & (share == best_share[matches.sentence_chunk])
    is_read = is_best | np.roll(is_best, 1)
    near = np.flatnonzero((matches.mentions.role == Role.WHOLE) & is_read[matches.mention_sentence])
    near = near[_are_references(context, matches.mentions.node[near])]
    if not len(near):
        return ranked

    nodes, citing = matches.mentions.node[near], matches.mentions.chunk[near]
    found = view.mentioning(nodes, _PLACES_PER_REFERENCE)
    places = [
        (at, chunk)
        for at, chunk, role in zip(found.node, found.chunk.tolist(), found.role, strict=True)
        if role <= Role.LEAD
    ]
    names = view.graph.names(nodes)
    pages_with_a_place = {names[at].partition("#")[0] for at, _ in places if "#" in names[at]}
    places = [(at, chunk) for at, chunk in places if names[at] not in pages_with_a_place]

    mass, likeliest = dict(zip(ranked.chunks.tolist(), ranked.mass.tolist(), strict=True)), dict(ranked.likeliest)
    for at, chunk in places:
        source = int(ranked.chunks[citing[at]])
        passed_on = float(_PASSED_ON * ranked.mass[citing[at]] * best_share[citing[at]]) / len(places)
        chain = likeliest.get(source, (Step(source, NO_LINK),))
        if passed_on > mass.get(chunk, 0) and all(step.chunk != chunk for step in chain):
            mass[chunk], likeliest[chunk] = passed_on, (*chain, Step(chunk, int(nodes[at])))
    chunks = sorted(mass, key=mass.__getitem__, reverse=True)
    return RankedChunks(np.array(chunks), np.array([mass[chunk] for chunk in chunks]), likeliest)


def _are_references(context: SearchContext, nodes: Array) -> Array:
    return np.array([each.type == REFERENCE for each in context.view.graph.spellings(nodes)], bool)
