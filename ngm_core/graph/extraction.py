"""What an extractor finds in one chunk, and the extractor that needs no LLM."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ngm_core.documents.blocks import Kind
from ngm_core.documents.document import HEADING_SEPARATOR
from ngm_core.documents.tables import header_spans
from ngm_core.graph.clauses import reference_spans
from ngm_core.graph.names import defined_terms, is_a_bare_word, is_shouted, is_surely_a_name, name_spans
from ngm_core.graph.phrases import marked_terms, noun_phrases
from ngm_core.graph.roles import IN_DOUBT, Role
from ngm_core.graph.subjects import is_a_file_name, is_stock_heading, section_name, subject_name
from ngm_core.text.sentences import Span
from ngm_core.text.words import name_key, terms

RELATION_CHARACTERS = 120
OPENING_CHUNKS = 2
_CHARACTERS_PER_NAME = 200  # a chunk with fewer names than that is linked by its key phrases too


class Mention(NamedTuple):
    name: str
    sentence: int  # 0 is the header; the text's sentences count from 1
    role: int  # a Role, or IN_DOUBT
    type: str = ""
    description: str = ""  # empty where the sentence describes it


class Relation(NamedTuple):
    head: str
    tail: str
    text: str


class Extraction(NamedTuple):
    mentions: list[Mention]
    relations: list[Relation]


def extract(title: str, heading: str, sentences: list[str], ordinal: int, kinds: Sequence[Kind] = ()) -> Extraction:
    """An edge joins neighbouring names in a sentence, and the chunk's subject to each name. `ordinal` is the chunk's
    place in its document, and `kinds` has that of each sentence's block."""
    kinds = kinds or ["paragraph"] * len(sentences)
    mentions = _subjects(title, heading)
    relations = [Relation(mentions[0].name, mentions[1].name, "has")] if mentions[1:] and "heading" in kinds else []
    subjects = [each.name for each in mentions if _opens(each, title, ordinal, kinds)]
    for number, (sentence, kind, spans) in enumerate(zip(sentences, kinds, _spans(sentences, kinds), strict=True), 1):
        previous_end, defined = 0, defined_terms(sentence)
        for start, end in spans:
            opens = ordinal == 0 and number == 1 and not previous_end and len(sentence[:start].split()) <= 2
            if opens or (start, end) in defined:
                role: int = Role.LEAD
            else:
                role = Role.WHOLE if is_surely_a_name(sentence, (start, end), kind == "heading") else IN_DOUBT
            mentions.append(Mention(" ".join(sentence[start:end].split()), number, role))
            subjects += [mentions[-1].name] if opens else []
            if subjects:
                relations.append(Relation(subjects[0], mentions[-1].name, _between(sentence, previous_end, start)))
            previous_end = end
        named = zip(mentions[len(mentions) - len(spans) :], spans, strict=True)
        for (head, (_, head_end)), (tail, (tail_start, _)) in pairwise(named):
            relations.append(Relation(head.name, tail.name, _between(sentence, head_end, tail_start)))
    return Extraction(mentions, distinct_relations(relations))


def _subjects(title: str, heading: str) -> list[Mention]:
    """What the document and the section are about."""
    of_document = subject_name(title)
    of_section = section_name(heading.rpartition(HEADING_SEPARATOR)[2])
    mentions = (
        [Mention(of_document, 0, Role.TITLE)] if name_key(of_document) and not is_stock_heading(of_document) else []
    )
    if terms(of_section.lower()) and _is_a_node(of_section) and not is_stock_heading(of_section):
        mentions.append(Mention(of_section, 0, Role.LEAD))
    return mentions


def _opens(subject: Mention, title: str, ordinal: int, kinds: Sequence[Kind]) -> bool:
    """Only its opening is joined to a subject. Else the longest documents and sections would be the graph's hubs."""
    if subject.role == Role.TITLE:
        return ordinal < OPENING_CHUNKS and not is_a_file_name(title)
    return ordinal < OPENING_CHUNKS or "heading" in kinds


def _spans(sentences: list[str], kinds: Sequence[Kind]) -> list[list[Span]]:
    """Each sentence's names and terms."""
    names = []
    for sentence, kind in zip(sentences, kinds, strict=True):
        capitalised = [] if kind == "code" or is_shouted(sentence) else name_spans(sentence)
        names.append(_with(_with(defined_terms(sentence), capitalised), marked_terms(sentence)))
    if sum(map(len, names)) * _CHARACTERS_PER_NAME < sum(map(len, sentences)):
        phrases = ([] if kind == "code" else noun_phrases(each) for each, kind in zip(sentences, kinds, strict=True))
        names = list(map(_with, names, phrases, strict=True))
    # A cross-reference gets a node of its own, and a table's header is said again in every row.
    barred = (
        reference_spans(each) + (header_spans(each) if kind == "row" else [])
        for each, kind in zip(sentences, kinds, strict=True)
    )
    return [
        [(start, end) for start, end in _apart_from(spans, others) if _is_a_node(sentence[start:end])]
        for sentence, spans, others in zip(sentences, names, barred, strict=True)
    ]


def _is_a_node(name: str) -> bool:
    return bool(name_key(name)) and not is_a_bare_word(name)


def _with(names: list[Span], others: list[Span]) -> list[Span]:
    """The others that overlap no name join them."""
    return sorted(names + _apart_from(others, names))


def _apart_from(spans: list[Span], others: list[Span]) -> list[Span]:
    if not others:
        return spans
    return [(start, end) for start, end in spans if not any(a < end and start < b for a, b in others)]


def distinct_relations(relations: list[Relation]) -> list[Relation]:
    """The first relation for each pair of different names."""
    kept: dict[frozenset[int], Relation] = {}
    for relation in relations:
        kept.setdefault(frozenset([name_key(relation.head), name_key(relation.tail)]), relation)
    return [relation for pair, relation in kept.items() if len(pair - {0}) == 2]


def _between(sentence: str, start: int, end: int) -> str:
    return " ".join(sentence[max(start, end - RELATION_CHARACTERS) : end].split()).strip(' ,;:()"“”`')
