"""How far each chain has got with the question, and what each chunk would add to it."""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array, over_max
from ngm_core.matching.chains.context import SAME_TEXT, SearchContext
from ngm_core.matching.chains.features.relevance import Relevance
from ngm_core.matching.chains.features.table import Features

_SMOOTHING = 0.05  # added to the share that a chain lacks, before dividing by it


@dataclass(frozen=True)
class ChainProgress:
    members: Array  # [chains, length], as positions among the chunks
    in_chain: Array  # [chains, chunks]: 1 for a member
    lacking: Array  # [chains, terms]: 1 for a term that no member holds
    lacking_shares: Array  # [chains, terms]: its share of the question's IDF
    unexplained: Array  # [chains, terms]: 1 for a term that is in no member's header or best sentence
    unmet_subject: Array  # [chains, query nodes]: no member is about it
    unmet_mention: Array  # [chains, query nodes]: no member mentions it
    clause_met: Array  # [chains, clauses]: the best fit of a member

    @property
    def is_member(self) -> Array:
        """[chunks]: of any chain."""
        return self.in_chain.sum(axis=0) > 0

    @property
    def share_left(self) -> Array:
        """[chains, 1]"""
        return self.lacking_shares.sum(axis=1, keepdims=True)

    @property
    def shares_of_the_rest(self) -> Array:
        """[chains, terms]: `lacking_shares`, scaled to sum to nearly 1."""
        return self.lacking_shares / (self.share_left + _SMOOTHING)


def measure_progress(context: SearchContext, relevance: Relevance, members: Array) -> ChainProgress:
    matches, names = relevance.matches, relevance.names.by_query_node
    in_chain = np.zeros((len(members), len(matches.chunks)), np.float32)
    in_chain[np.arange(len(members))[:, None], members] = 1

    def best_member(by_chunk: Array) -> Array:
        return by_chunk[members].max(axis=1)

    lacking = 1 - best_member(matches.in_chunk)
    enough = relevance.names.query_node_weight / 2
    return ChainProgress(
        members=members,
        in_chain=in_chain,
        lacking=lacking,
        lacking_shares=lacking * context.question.shares,
        unexplained=1 - best_member(relevance.explained),
        unmet_subject=best_member(np.maximum(names.title, names.lead)) < enough,
        unmet_mention=best_member(names.mention) < enough,
        clause_met=best_member(relevance.clause_fit.T),
    )


def chain_features(context: SearchContext, relevance: Relevance, progress: ChainProgress) -> Features:
    """[chains, 1] each: whether there is reason to go on."""
    members, names = progress.members, relevance.names
    titles_on_offer = names.by_query_node.title.max(axis=0)  # [query nodes]
    return {
        "chain length": members.shape[1] / 2,
        "chain of one": float(members.shape[1] == 1),
        "terms left": progress.share_left,
        "idf unexplained": np.log1p(progress.unexplained @ context.question.idf / context.top_idf)[:, None],
        "subjects left": (progress.unmet_subject * titles_on_offer).max(axis=1, keepdims=True),
        "names left": (progress.unmet_mention * names.query_node_weight).max(axis=1, keepdims=True),
        "weakest clause": progress.clause_met.min(axis=1, keepdims=True),
        "chain cosine": relevance.cosine[members].max(axis=1, keepdims=True),
        "chain has a header": relevance.has_header[members].max(axis=1, keepdims=True),
    }


def gain_features(context: SearchContext, relevance: Relevance, progress: ChainProgress) -> Features:
    """[chains, chunks] each: what the chunk has of the terms, names and clauses that the chain lacks."""
    question, matches, names = context.question, relevance.matches, relevance.names.by_query_node
    lacking, unexplained = progress.lacking, progress.unexplained
    lacking_bm25 = lacking @ matches.bm25.T

    def best_unmet(unmet: Array, held: Array) -> Array:
        """[chains, query nodes] by [chunks, query nodes]."""
        return (unmet[:, :, None] * held.T).max(axis=1)

    return {
        "bm25 of lacking terms": lacking_bm25 / context.top_bm25,
        "scaled bm25 of lacking terms": over_max(lacking_bm25),
        "lacking terms in the best sentence": matches.best_sentence(progress.shares_of_the_rest),
        "lacking terms in phrases": progress.lacking_shares @ relevance.in_phrase.T,
        "lacking terms in the header": (lacking * question.idf) @ relevance.in_header.T / relevance.header_idf,
        "unexplained idf in a sentence": matches.max_by_chunk(unexplained @ relevance.body_idf.T, axis=1) / 3,
        "unexplained terms in the header": (unexplained * question.shares) @ relevance.in_header.T,
        "title is an unmet subject": best_unmet(progress.unmet_subject, names.title),
        "lead is an unmet subject": best_unmet(progress.unmet_subject, names.lead),
        "mentions an unmet name": best_unmet(progress.unmet_mention, names.mention),
        "clause gain": np.maximum(relevance.clause_fit - progress.clause_met[:, :, None], 0).max(axis=1),
    }


def overlap_features(context: SearchContext, relevance: Relevance, progress: ChainProgress) -> Features:
    """[chains, chunks] each: how the chunk repeats or continues a member. The arrays are [chains, length, chunks]."""
    chunks, vectors, members = relevance.matches.chunks, relevance.matches.vectors, progress.members
    similarity = context.similarity(vectors[members], vectors)
    same_document = relevance.documents[members][:, :, None] == relevance.documents
    adjacent = np.abs(chunks[members][:, :, None] - chunks) == 1
    through_member = relevance.cosine[members][:, :, None] * similarity  # the cosine that resembling it would give
    return {
        "copy of a member": similarity.max(axis=1) > SAME_TEXT,
        "same document": same_document.max(axis=1),
        "next to a member": (same_document & adjacent).max(axis=1),
        "cosine beyond the chain": (relevance.cosine - through_member).min(axis=1),
    }
