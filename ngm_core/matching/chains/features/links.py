"""Links from each chain to each chunk, through the nodes or the words that they share. Features are [chains, chunks].

"Nodes" here are those that some member of a chain mentions.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ngm_core.arrays import Array, distinct, find, group_max, hits
from ngm_core.graph.roles import Role
from ngm_core.matching.chains.context import NO_LINK, ROLE_STRENGTH, SearchContext
from ngm_core.matching.chains.features.progress import ChainProgress
from ngm_core.matching.chains.features.relevance import Relevance
from ngm_core.matching.chains.features.table import Features
from ngm_core.matching.retrieval.term_matches import TermMatches

_FOLLOWED_ALREADY = 0.6  # the worth of a link that joins two members already
_SUBJECT_PREFERENCE = 4  # in naming the link: for a node that the chunk is about
_RARE_IDF = 0.6  # of the highest: terms above it can link two chunks as names do


class _Holding(NamedTuple):
    """[chunks, nodes] each: the ways in which a chunk can hold a node, in [0, 1]."""

    title: Array
    lead: Array
    anywhere: Array
    in_a_fitting_sentence: Array  # by the share of the question that the sentence holds
    by_question_terms: Array  # the same, leaving out the header's terms, and against the chunk's best sentence
    early: Array  # by how soon the sentence comes


@dataclass(frozen=True)
class NodeLinks:
    features: Features
    nodes: Array
    leads_out: Array  # [chains, nodes]: how good a lead each is
    leads_in: Array  # [chunks, nodes]

    def linking_nodes(self, chain: Array, chunk: Array) -> Array:
        """The node that best links each chain to its chunk."""
        if not len(self.nodes):
            return np.full(len(chain), NO_LINK)
        strength = self.leads_out[chain] * self.leads_in[chunk]
        return np.where(strength.any(axis=1), self.nodes[strength.argmax(axis=1)], NO_LINK)


def node_links(context: SearchContext, relevance: Relevance, progress: ChainProgress) -> NodeLinks:
    """A feature for each way that a chain can hold a node, by each way that a chunk can."""
    matches = relevance.matches
    nodes = distinct(matches.mentions.node[progress.is_member[matches.mentions.chunk]])
    mention, column = hits(nodes, matches.mentions.node)
    holding = _holding(context, relevance, mention, column, len(nodes))
    leads = _leads(context, progress, holding, nodes)
    targets = {
        "title": holding.title,
        "lead": holding.lead,
        "mention": holding.anywhere,
        "apt mention": holding.in_a_fitting_sentence,
    }
    # A sum of fourth powers stands in for the maximum over nodes, and is one matrix product.
    by_lead, by_target = np.stack(list(leads.values())), _fourth_power(np.stack(list(targets.values())))
    links = _fourth_root(by_lead[:, None] @ by_target.transpose(0, 2, 1))  # [leads, targets, chains, chunks]
    features: Features = {
        f"chain's {lead} as {target}": links[lead_number, target_number]
        for lead_number, lead in enumerate(leads)
        for target_number, target in enumerate(targets)
    }
    plain_leads = leads["new name"] + leads["title"]
    features["link beside lacking terms"] = _beside_lacking_terms(
        matches, progress, mention, _fourth_root(plain_leads)[:, column]
    )
    return NodeLinks(
        features=features,
        nodes=nodes,
        leads_out=plain_leads + leads["new name by question terms"],
        leads_in=holding.anywhere + _SUBJECT_PREFERENCE * np.maximum(holding.title, holding.lead),
    )


def _holding(context: SearchContext, relevance: Relevance, mention: Array, column: Array, nodes: int) -> _Holding:
    """`mention` picks the mentions of the nodes, and `column` is the node of each."""
    matches, chunks = relevance.matches, len(relevance.matches.chunks)
    cell = matches.mentions.chunk[mention] * nodes + column
    role, sentence = matches.mentions.role[mention], matches.mention_sentence[mention]
    strength = ROLE_STRENGTH[role]

    def strongest(by_mention: Array) -> Array:
        return group_max(cell, by_mention.astype(np.float32), chunks * nodes).reshape(chunks, nodes)

    beyond_header = np.maximum(matches.in_sentence - relevance.in_header[matches.sentence_chunk], 0)
    share = beyond_header @ context.question.shares  # [sentences]
    against_the_best = share / (matches.max_by_chunk(share)[matches.sentence_chunk] + 0.02)
    return _Holding(
        title=strongest(role == Role.TITLE),
        lead=strongest(role == Role.LEAD),
        anywhere=strongest(strength),
        in_a_fitting_sentence=strongest(strength * np.sqrt(relevance.sentence_share[sentence])),
        by_question_terms=strongest(strength * (role > Role.LEAD) * against_the_best[sentence]),
        early=strongest((role == Role.WHOLE) / np.sqrt(np.maximum(matches.mentions.sentence[mention], 1))),
    )


def _leads(context: SearchContext, progress: ChainProgress, holding: _Holding, nodes: Array) -> dict[str, Array]:
    """[chains, nodes] each, as fourth powers: how well the node leads on from the chain. A name is "new" as far as the
    question does not have it."""
    match, column = hits(nodes, context.node_matches.node)
    new = 1 - group_max(column, context.node_matches.direct[match] ** 4, len(nodes))
    by_chunk = {
        "title": holding.title,
        "lead": holding.lead * new,
        "new name": holding.anywhere * new * (1 - holding.title),
        "new name by question terms": holding.by_question_terms * new,
        "new name in an apt sentence": holding.in_a_fitting_sentence * new,
        "early new name": holding.early * new,
    }
    in_two_members = progress.in_chain @ holding.anywhere > 1.5
    worth = context.view.graph.rarity(nodes) * np.where(in_two_members, _FOLLOWED_ALREADY, 1).astype(np.float32)
    by_chain = progress.in_chain @ _fourth_power(np.stack(list(by_chunk.values()))) * _fourth_power(worth)
    return dict(zip(by_chunk, by_chain, strict=True))


def _beside_lacking_terms(matches: TermMatches, progress: ChainProgress, mention: Array, lead: Array) -> Array:
    """The best sentence that has both a link and what the chain lacks. `lead` is [chains, mentions]."""
    chains, chunks = progress.in_chain.shape
    lacking_held = (progress.shares_of_the_rest @ matches.in_sentence.T)[:, matches.mention_sentence[mention]]
    cell = np.arange(chains)[:, None] * chunks + matches.mentions.chunk[mention]
    return group_max(cell.ravel(), (lacking_held * lead).ravel(), chains * chunks).reshape(chains, chunks)


def term_link_features(context: SearchContext, relevance: Relevance, progress: ChainProgress) -> Features:
    """Through shared words, which hold where a name is written another way or has no capitals. "Terms" here are all
    those of the members."""
    matches = relevance.matches
    token_chunk = matches.sentence_chunk[matches.token_sentence]
    terms = distinct(matches.tokens[progress.is_member[token_chunk]])

    def held(token_chunks: Array, tokens: Array) -> Array:
        """[chunks, terms]"""
        token, column = hits(terms, tokens)
        matrix = np.zeros((len(matches.chunks), len(terms)), np.float32)
        matrix[token_chunks[token], column] = 1
        return matrix

    in_text, in_header = held(token_chunk, matches.tokens), held(relevance.header_chunk, relevance.header_terms)
    idf = context.view.idf(terms)
    is_new = find(context.question.terms, terms) < 0
    rarity = np.maximum(idf / context.top_idf - _RARE_IDF, 0) * is_new
    in_chain = np.minimum(progress.in_chain @ in_text, 1)  # [chains, terms]
    chain_header = np.minimum(progress.in_chain @ in_header, 1) * idf
    return {
        "new header terms in the chain": (in_chain * idf * is_new) @ in_header.T / relevance.header_idf,
        "chain's header in the text": chain_header @ in_text.T / (chain_header.sum(axis=1, keepdims=True) + 1e-6),
        "rare terms shared": np.log1p(4 * ((in_chain * rarity) @ in_text.T)),
    }


def _fourth_power(values: Array) -> Array:
    return np.square(np.square(values))


def _fourth_root(values: Array) -> Array:
    return np.sqrt(np.sqrt(values))
