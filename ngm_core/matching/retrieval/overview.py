"""Evidence for a question about the whole corpus: communities of chunks are its demands, and no LLM summarises them."""

import math
from typing import NamedTuple

import numpy as np
import regex

from ngm_core.arrays import Array, best, distinct_pairs, over_max, run_starts, unit
from ngm_core.graph.roles import Role
from ngm_core.store.view import View
from ngm_core.text.words import terms

_SAMPLE, _NEIGHBOURS, _MAX_THEMES, _PER_THEME = 1200, 8, 24, 3
_CUE = regex.compile(
    r"\b(?:themes?|topics?|overview|gist|summar(?:y|i[sz]e)|takeaways|(?:main|key|major|central|common|recurring|"
    r"important) (?:ideas?|points?|subjects?|issues|trends|findings|concepts|insights|threads|patterns)|"
    r"(?:documents|files|notes|corpus|collection|data ?set|this)(?: all)? (?:about|cover|discuss|contain))\b",
    regex.IGNORECASE,
)
_FILLER = set(
    terms(
        """main key major central common recurring important overall whole entire top broad general brief short high
        level big biggest frequent frequently often 3 5 10 three five ten document file note text article passage paper
        report corpus collection dataset data set index archive library content material source everything knowledge
        base give tell list describe provide write identify show please discussed covered mentioned appear emerge run
        come found present contain across throughout"""
    )
)
_ONE_DOCUMENT = regex.compile(
    r"(?<!\b(?:each|every) )\b(?:document|file|note|text|article|passage|paper|report|source)\b"
    r"(?! (?:set|collection|corpus|library|archive))",
    regex.IGNORECASE,
)
_CJK = regex.compile(
    r"(?:この|これらの|这些|這些|이)? ?(?:文書|資料|文档|文件|全体|문서|자료)?[のを的의들 ]*(?:主な|主要な?|주요)? ?"
    r"(?:テーマ|話題|概要|要約|主题|主題|주제|요약)"
    r"[^\p{Han}\p{Katakana}]{0,12}(?:何.{0,4}|是什么.?|教えて.{0,6})?"
)


class Overview(NamedTuple):
    chunks: Array  # the most central of each community, largest community first
    themes: list[str]
    fit: Array  # [themes, chunks]
    shares: Array  # [themes], of the corpus


def is_broad(question: str, view: View | None = None) -> bool:
    """It asks for themes or a summary, and names nothing in particular. "The report" is one document, which is the
    whole corpus only where the view has no other."""
    rest, cues = _CUE.subn(" ", question)
    if cues and set(terms(rest)) <= _FILLER:
        return not _ONE_DOCUMENT.search(question) or (view is not None and len(view.first_chunks) == 1)
    return bool(_CJK.fullmatch(question.strip()))


def overview(view: View, least: int) -> Overview:
    return view.remembered(("overview", least), lambda: _overview(view, least))


def _overview(view: View, least: int) -> Overview:
    """From an even sample: chunks are ordered by the hash of their document."""
    chunks = view.chunks[:: view.size // _SAMPLE + 1]
    vectors, (owner, node) = view.vectors(chunks), _names(view, chunks)
    communities = _communities(vectors, owner, node)[:_MAX_THEMES]
    centres = unit(np.stack([vectors[members].mean(axis=0) for members in communities]))
    document = run_starts(view.document_keys(chunks)).cumsum()
    themes, candidates, homes = [], [], list[int]()
    for number, (members, centre) in enumerate(zip(communities, centres, strict=True)):
        inside = np.isin(owner, members)
        named, counts = np.unique(node[inside], return_counts=True)
        # In how many documents, so that one long document does not name the theme.
        spread = np.unique(distinct_pairs(node[inside], document[owner[inside]])[0], return_counts=True)[1]
        typical = named[best(spread * np.log1p(counts) * view.graph.rarity(named) ** 2, 3)]
        themes.append(", ".join(view.graph.names(typical)) or f"Theme {number + 1}")
        shows = np.bincount(owner[np.isin(node, typical)], minlength=len(chunks))[members] > 0
        count = max(_PER_THEME, math.ceil(least * len(members) / sum(map(len, communities))))
        candidates += members[best(vectors[members] @ centre + 0.1 * shows, count)].tolist()
        homes += [number] * (len(candidates) - len(homes))
    at_home = np.arange(len(communities))[:, None] == np.array(homes)
    # A chunk stands for its own community, and in part for those near it.
    fit = np.where(at_home, 1, 0.7) * over_max(np.maximum(centres @ vectors[candidates].T, 0))
    sizes = np.array([len(members) for members in communities])
    return Overview(chunks[candidates], themes, fit, sizes / sizes.sum())


def _names(view: View, chunks: Array) -> tuple[Array, Array]:
    """Each (chunk's position, node) once."""
    mentions = view.graph.mentions(chunks)
    in_full = mentions.role <= Role.WHOLE
    return distinct_pairs(mentions.chunk[in_full], mentions.node[in_full])


def _communities(vectors: Array, owner: Array, node: Array) -> list[Array]:
    """Louvain, on each chunk's nearest by shared entities and by meaning. Largest first."""
    import networkx

    _, column, counts = np.unique(node, return_inverse=True, return_counts=True)
    shared = counts[column] > 1
    held = np.zeros((len(vectors), int((counts > 1).sum())), np.float32)
    held[owner[shared], ((counts > 1).cumsum() - 1)[column[shared]]] = np.log1p(len(vectors) / counts[column[shared]])
    similarity = unit(held) @ unit(held).T / 2 + np.maximum(vectors @ vectors.T, 0) + 1e-6
    np.fill_diagonal(similarity, 0)
    graph = networkx.empty_graph(len(vectors))
    for row, own in enumerate(similarity):
        nearest = best(own, min(_NEIGHBOURS, len(own) // 6 + 1)).tolist()
        graph.add_weighted_edges_from((row, other, float(own[other]) ** 2 + 1e-9) for other in nearest)
    found = networkx.community.louvain_communities(graph, seed=0)
    return [np.array(sorted(members)) for members in sorted(found, key=len, reverse=True)]
