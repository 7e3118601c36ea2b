"""What the learned scorers see. Fitting and search share this code, and no feature names a word or a corpus.

Each function returns its features by name. The weights file lists the names, so a change here cannot go unnoticed.
"""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array, distinct, find, group_max, hits, over_max
from ngm_core.graph.roles import Role
from ngm_core.matching.nodes.matches import Matches
from ngm_core.matching.retrieval.term_matches import Reading
from ngm_core.questions.parsing import Question
from ngm_core.store.snapshot import Snapshot
from ngm_core.store.view import View

SAME_TEXT = 0.95  # the cosine from which two chunks are taken for versions of one text
Features = dict[str, Array | float]
ROLE_STRENGTH = np.array([1, 1, 1, 0.8, 0.7, 0.4, 0.8], np.float32)  # of a link through a mention in each role
_BY_SENTENCE = [f"{name} in a sentence" for name in ("idf", "dense idf", "window", "phrases", "idf beyond the header")]
_RARE_IDF = 0.6  # of the highest: terms above it can link two chunks as names do


@dataclass(frozen=True)
class Context:
    """All that is known about a question before any chain is built."""

    view: View
    question: Question
    matches: Matches
    top_bm25: float
    top_idf: float  # that any term can have
    cosines: Array  # of the nearest chunks, best first
    documents: tuple[Array, Array]  # keys and scores

    @property
    def snapshot(self) -> Snapshot:
        return self.view.snapshot


def same_text(snapshot: Snapshot, vectors: Array) -> Array:
    """[chunks, chunks]: whether two are versions of one text."""
    return snapshot.manifest.scale.between_passages(vectors @ vectors.T) > SAME_TEXT


def clause_fit(question: Question, reading: Reading) -> tuple[Array, Array]:
    """[clauses, chunks] twice: how well each chunk meets each clause, and how well its best sentence does."""
    clauses = question.masks(question.clauses) * question.idf
    shares = clauses / np.maximum(clauses.sum(axis=1, keepdims=True), 1e-9)
    in_a_sentence = reading.best_sentence(shares)
    return (in_a_sentence + shares @ reading.in_chunk.T) / 2, in_a_sentence


class Relevance:
    """Each chunk against the question."""

    def __init__(self, context: Context, reading: Reading) -> None:
        snapshot, question, size = context.snapshot, context.question, len(reading.chunks)
        self.cosine = snapshot.manifest.scale.to_question(reading.vectors @ question.vector)
        self.in_header = reading.in_sentence[reading.headers]
        self.header_chunk, self.header_terms = snapshot.sentence_terms.gather(snapshot.first_sentences[reading.chunks])
        self.header_idf = np.bincount(self.header_chunk, snapshot.term_idf[self.header_terms], size) + 1e-6
        self.sentence_share = reading.in_sentence @ question.shares

        before, after = reading.hit_term[:-1], reading.hit_term[1:]
        phrase = ((reading.hit_token[1:] - reading.hit_token[:-1] == 1) & question.phrases[before, after]).nonzero()[0]
        in_phrase = np.zeros_like(reading.in_chunk)
        in_phrase[reading.hit_chunk[phrase], before[phrase]] = in_phrase[reading.hit_chunk[phrase], after[phrase]] = 1
        self.in_phrase = in_phrase

        self.clause_fit, sentence_of_clause = clause_fit(question, reading)
        bm25 = reading.bm25.sum(axis=1)
        self.explained = reading.explained(question.idf)
        self.body = reading.in_sentence * (question.idf / context.top_idf)
        self.body[reading.headers] = 0
        sentence_idf = np.bincount(reading.token_sentence, snapshot.term_idf[reading.tokens], len(self.body))
        self.brevity = (1 / np.sqrt(sentence_idf / context.top_idf + 2)).astype(np.float32)
        matched = self.body.sum(axis=1)
        sentence = reading.token_sentence[reading.hit_token[phrase]]
        paired = np.bincount(sentence, self.body[sentence, after[phrase]], len(matched))
        beyond = (self.body * (1 - self.in_header[reading.sentence_chunk])).sum(axis=1)
        by_sentence = [
            matched / 3,
            matched * self.brevity,
            (self.body @ question.windows.T).max(axis=1) / 2,
            paired / 2,
            beyond / 3,
        ]
        in_a_sentence = np.maximum.reduceat(np.stack(by_sentence), reading.headers, axis=1)
        self.documents = snapshot.doc_keys[reading.chunks]
        self.features: Features = {
            "bm25": bm25 / context.top_bm25,
            "cosine": self.cosine,
            "scaled cosine": np.maximum(self.cosine - context.cosines[-1], -0.1)
            / max(context.cosines[0] - context.cosines[-1], 0.05),
            "cosine rank": 1 / np.sqrt(1 + (-context.cosines).searchsorted(-self.cosine - 1e-5)),
            "cosine gap": np.exp(np.minimum(self.cosine - context.cosines[0], 0) * 12),
            "cosine lead": context.cosines[0] - context.cosines[:5][-1],
            "terms covered": reading.in_chunk @ question.shares,
            "terms in the best sentence": np.maximum.reduceat(self.sentence_share, reading.headers),
            **dict(zip(_BY_SENTENCE, in_a_sentence, strict=True)),
            "terms explained": self.explained @ question.shares,
            "rarest term": (reading.in_chunk * question.idf).max(axis=1, initial=0) / context.top_idf,
            "bm25 of the document": context.documents[1][find(context.documents[0], self.documents)],
            "place in its document": np.log1p(snapshot.ordinals[reading.chunks]) / 3,
            "terms in phrases": in_phrase @ question.shares,
            "terms in the header": self.in_header @ question.shares,
            "header in the question": self.in_header @ question.idf / self.header_idf,
            "best clause": self.clause_fit.max(axis=0),
            "best clause in a sentence": sentence_of_clause.max(axis=0),
            "has a header": self.header_idf > 1e-5,
            "opens its document": snapshot.ordinals[reading.chunks] == 0,
            "length": np.log1p(reading.lengths) / 5,
            "question terms": np.log1p(len(question.terms)) / 3,
            "unknown terms": question.unknown,
            "clauses": np.log(len(question.clauses)),
            "top cosine": context.cosines[0],
            **self._named(context, reading),
        }

    def _named(self, context: Context, reading: Reading) -> Features:
        """How the node matches bear on each chunk."""
        snapshot, matches = context.snapshot, context.matches
        query_nodes = context.question.graph.nodes
        nodes = distinct(matches.node)
        mention, column = hits(nodes, reading.mention_node)
        chunk, role = reading.mention_chunk[mention], reading.mention_role[mention]
        # [title, lead or any mention; chunks; matches]
        held = np.zeros((3, len(reading.chunks), len(nodes)), np.float32)
        held[np.minimum(role, 2), chunk, column] = ROLE_STRENGTH[role]
        held[2] = held.max(axis=0)
        held = held[:, :, nodes.searchsorted(matches.node)]

        certainty = np.array([node.certainty for node in query_nodes], np.float32)[matches.query]
        direct, rarity = matches.signals[:, 0], snapshot.node_rarity[matches.node]
        by_query = len(query_nodes), len(direct) // len(query_nodes)
        closest = direct.reshape(by_query).max(axis=1, initial=0)[matches.query]
        leading = matches.score.reshape(by_query).max(axis=1, initial=0)[matches.query]
        alike = certainty * direct**2 * np.exp(8 * (direct - closest))
        self.named = alike * rarity  # [matches]: how surely the question names this node
        fused = matches.score * np.exp(8 * (matches.score - leading))
        values = np.stack(
            [self.named, certainty * (direct == 1), alike / np.maximum(snapshot.node_titles[matches.node], 1), fused]
        )
        strongest = (held.transpose(0, 2, 1)[:, None] * values[None, :, :, None]).max(axis=2, initial=0)
        # [title, lead or any mention; chunks; query nodes]
        self.by_query_node = (held * self.named).reshape(3, len(reading.chunks), *by_query).max(axis=3, initial=0)
        self.query_node_weight = self.named.reshape(by_query).max(axis=1, initial=0)
        return {
            "title named": strongest[0, 0],
            "title named exactly": strongest[0, 1],
            "title named uniquely": strongest[0, 2],
            "title matched": strongest[0, 3],
            "lead named": strongest[1, 0],
            "lead matched": strongest[1, 3],
            "mention named": strongest[2, 0],
            "mention matched": strongest[2, 3],
            "names mentioned": self.by_query_node[2].sum(axis=1) / max(self.query_node_weight.sum(), 0.1),
            "names in the question": np.log1p(self.query_node_weight.sum()),
        }


class Extension:
    """Each chunk as the next hop of each chain. `members` is [chains, length], as positions in the reading."""

    def __init__(self, context: Context, reading: Reading, relevance: Relevance, members: Array) -> None:
        question = context.question
        self._context, self._reading, self._relevance = context, reading, relevance
        self._in_chain = np.zeros((len(members), len(reading.chunks)), np.float32)
        self._in_chain[np.arange(len(members))[:, None], members] = 1

        self._is_member = self._in_chain.sum(axis=0) > 0

        lacking = 1 - reading.in_chunk[members].max(axis=1)
        lacking_shares = lacking * question.shares
        left = lacking_shares.sum(axis=1, keepdims=True)
        lacking_bm25 = lacking @ reading.bm25.T
        named = relevance.by_query_node
        unmet_subject = named[:2].max(axis=0)[members].max(axis=1) < relevance.query_node_weight / 2
        unmet_mention = named[2][members].max(axis=1) < relevance.query_node_weight / 2
        clause_met = relevance.clause_fit.T[members].max(axis=1)
        similarity = context.snapshot.manifest.scale.between_passages(reading.vectors[members] @ reading.vectors.T)
        cosines = relevance.cosine[members][:, :, None]
        same_document = relevance.documents[members][:, :, None] == relevance.documents
        unexplained = 1 - relevance.explained[members].max(axis=1)
        matched = unexplained @ relevance.body.T
        windows = (unexplained[:, None] * question.windows @ relevance.body.T).max(axis=1)
        fresh = np.maximum.reduceat(
            np.stack([matched / 3, matched * relevance.brevity, windows / 2]), reading.headers, axis=2
        )

        self.chain: Features = {
            "chain length": members.shape[1] / 2,
            "chain of one": float(members.shape[1] == 1),
            "terms left": left,
            "idf unexplained": np.log1p(unexplained @ question.idf / context.top_idf)[:, None],
            "subjects left": (unmet_subject * named[0].max(axis=0)).max(axis=1, keepdims=True),
            "names left": (unmet_mention * relevance.query_node_weight).max(axis=1, keepdims=True),
            "weakest clause": clause_met.min(axis=1, keepdims=True),
            "chain cosine": cosines.max(axis=1),
            "chain has a header": (relevance.header_idf[members] > 1e-5).max(axis=1, keepdims=True),
        }
        self.pair: Features = {
            "bm25 of lacking terms": lacking_bm25 / context.top_bm25,
            "scaled bm25 of lacking terms": over_max(lacking_bm25),
            "lacking terms covered": lacking_shares @ reading.in_chunk.T / (left + 0.05),
            "lacking terms in the best sentence": reading.best_sentence(lacking_shares) / (left + 0.05),
            "lacking terms in phrases": lacking_shares @ relevance.in_phrase.T,
            "lacking terms in the header": lacking * question.idf @ relevance.in_header.T / relevance.header_idf,
            "unexplained idf in a sentence": fresh[0],
            "dense unexplained idf in a sentence": fresh[1],
            "unexplained window in a sentence": fresh[2],
            "bm25 of unexplained terms": unexplained @ reading.bm25.T / context.top_bm25,
            "unexplained terms in the header": unexplained * question.shares @ relevance.in_header.T,
            "copy of a member": similarity.max(axis=1) > SAME_TEXT,
            "next to a member": (
                same_document & (np.abs(reading.chunks[members][:, :, None] - reading.chunks) == 1)
            ).max(axis=1),
            "title is an unmet subject": (unmet_subject[:, :, None] * named[0].T).max(axis=1),
            "lead is an unmet subject": (unmet_subject[:, :, None] * named[1].T).max(axis=1),
            "mentions an unmet name": (unmet_mention[:, :, None] * named[2].T).max(axis=1),
            "clause gain": np.maximum(relevance.clause_fit - clause_met[:, :, None], 0).max(axis=1),
            "cosine to the chain": similarity.max(axis=1),
            "cosine beyond the chain": (relevance.cosine - cosines * similarity).min(axis=1),
            "same document": same_document.max(axis=1),
            **self._name_links(lacking_shares / (left + 0.05)),
            **self._term_links(),
        }

    def _name_links(self, lacking_shares: Array) -> Features:
        """Links through shared nodes: each way that a chain can hold a node, by each way that a chunk can."""
        reading, relevance, context = self._reading, self._relevance, self._context
        size = len(reading.chunks)
        self._nodes = nodes = distinct(reading.mention_node[self._is_member[reading.mention_chunk]])
        mention, column = hits(nodes, reading.mention_node)
        cell = reading.mention_chunk[mention] * len(nodes) + column
        role, sentence = reading.mention_role[mention], reading.mention_sentence[mention]
        strength = ROLE_STRENGTH[role]

        def grid(values: Array) -> Array:
            return group_max(cell, values.astype(np.float32), size * len(nodes)).reshape(size, len(nodes))

        share = relevance.sentence_share
        body = (
            np.maximum(reading.in_sentence - relevance.in_header[reading.sentence_chunk], 0) @ context.question.shares
        )
        title, lead, anywhere = grid(role == Role.TITLE), grid(role == Role.LEAD), grid(strength)
        apt = grid(strength * np.sqrt(share[sentence]))
        best_body = np.maximum.reduceat(body, reading.headers)[reading.sentence_chunk] + 0.02
        pointed = grid(strength * (role > Role.LEAD) * (body / best_body)[sentence])
        early = grid((role == Role.WHOLE) / np.sqrt(np.maximum(reading.mention_position[mention], 1)))

        match, at = hits(nodes, context.matches.node)
        new = 1 - group_max(at, (context.matches.signals[match, 0] ** 4), len(nodes))
        rarity = context.snapshot.node_rarity[nodes]
        # A link already followed, from one member to another, is no lead to a third.
        spent = np.where(self._in_chain @ np.minimum(anywhere, 1) > 1.5, 0.6, 1).astype(np.float32)
        held = {
            "title": title,
            "lead": lead * new,
            "name": anywhere,
            "new name": anywhere * new * (1 - title),
            "new name by question terms": pointed * new,
            "new name in an apt sentence": apt * new,
            "early new name": early * new,
        }
        holding = {"title": title, "lead": lead, "mention": anywhere, "apt mention": apt}
        # A sum of fourth powers stands in for the maximum over nodes, and is one matrix product.
        sources = self._in_chain @ _fourth(np.stack(list(held.values()))) * _fourth(rarity * spent)
        links = np.sqrt(np.sqrt(sources[:, None] @ _fourth(np.stack(list(holding.values()))).transpose(0, 2, 1)))
        self._via = sources[3] + sources[4] + sources[0], anywhere + 4 * np.maximum(title, lead)

        answering = (lacking_shares @ reading.in_sentence.T)[:, sentence] * np.sqrt(np.sqrt(sources[3] + sources[0]))[
            :, column
        ]
        chains = np.arange(len(sources[0]))[:, None] * size
        by_chunk = group_max((chains + reading.mention_chunk[mention]).ravel(), answering.ravel(), chains.size * size)
        return {
            "link beside lacking terms": by_chunk.reshape(-1, size),
            **{
                f"chain's {source} as {target}": links[row, column]
                for row, source in enumerate(held)
                for column, target in enumerate(holding)
            },
        }

    def _term_links(self) -> Features:
        """Links through shared words, which hold where a name is written another way or has no capitals."""
        reading, relevance, snapshot = self._reading, self._relevance, self._context.snapshot
        token_chunk = reading.sentence_chunk[reading.token_sentence]
        terms = distinct(reading.tokens[self._is_member[token_chunk]])
        token, column = hits(terms, reading.tokens)
        has, in_header = np.zeros((2, len(reading.chunks), len(terms)), np.float32)
        has[token_chunk[token], column] = 1
        token, column = hits(terms, relevance.header_terms)
        in_header[relevance.header_chunk[token], column] = 1
        idf = snapshot.term_idf[terms]
        in_chain = np.minimum(self._in_chain @ has, 1)
        new = np.ones(len(terms), np.float32)
        new[hits(self._context.question.terms, terms)[0]] = 0
        rare = np.maximum(idf / self._context.top_idf - _RARE_IDF, 0) * new
        chain_header = np.minimum(self._in_chain @ in_header, 1) * idf
        return {
            "header in the chain": in_chain * idf @ in_header.T / relevance.header_idf,
            "new header terms in the chain": in_chain * idf * new @ in_header.T / relevance.header_idf,
            "chain's header in the text": chain_header @ has.T / (chain_header.sum(axis=1, keepdims=True) + 1e-6),
            "rare terms shared": np.log1p(4 * (in_chain * rare @ has.T)),
        }

    def via(self, chain: Array, chunk: Array) -> Array:
        """The node that best links each chain to each chunk, or -1."""
        if not len(self._nodes):
            return np.full(len(chain), -1)
        strength = self._via[0][chain] * self._via[1][chunk]
        return np.where(strength.any(axis=1), self._nodes[strength.argmax(axis=1)], -1)


def _fourth(values: Array) -> Array:
    return np.square(np.square(values))


def tabulate(features: Features, shape: tuple[int, ...]) -> Array:
    """[features, *shape]"""
    table = np.empty((len(features), *shape), np.float32)
    for row, values in enumerate(features.values()):
        table[row] = values
    return table
