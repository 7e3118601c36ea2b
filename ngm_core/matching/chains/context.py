"""What all the hops of one search share."""

from dataclasses import dataclass

import numpy as np

from ngm_core.arrays import Array
from ngm_core.graph.roles import Role
from ngm_core.matching.nodes.matches import NodeMatches
from ngm_core.matching.retrieval.lexical import DocumentScores
from ngm_core.questions.parsing import Question
from ngm_core.store.view import View

NO_LINK = -1  # in place of a node
SAME_TEXT = 0.95  # the cosine from which two chunks are taken for versions of one text
_STRENGTHS = {
    Role.TITLE: 1.0,
    Role.LEAD: 1.0,
    Role.WHOLE: 1.0,
    Role.PART: 0.8,
    Role.LOWER: 0.7,
    Role.SHADOWED: 0.4,
    Role.ALIAS: 0.8,
}
ROLE_STRENGTH = np.array([_STRENGTHS[role] for role in Role], np.float32)  # of a link through a mention in each role


@dataclass(frozen=True)
class SearchContext:
    """All that is known about a question before any chain is built."""

    view: View
    question: Question
    node_matches: NodeMatches
    top_bm25: float  # among the first hop's candidates
    top_idf: float  # that any term can have
    top_cosines: Array  # of the nearest chunks, best first
    document_scores: DocumentScores

    def similarity(self, vectors: Array, others: Array) -> Array:
        """[..., dimensions] by [others, dimensions] to [..., others]: cosines, on the default embedder's scale."""
        return self.view.manifest.scale.between_passages(vectors @ others.T)

    def same_text(self, vectors: Array) -> Array:
        """[chunks, chunks]: whether two are versions of one text."""
        return self.similarity(vectors, vectors) > SAME_TEXT
