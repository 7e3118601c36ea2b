"""What an extractor finds in one chunk, and the extractor that needs no LLM."""

from itertools import pairwise
from typing import NamedTuple

from ngm_core.documents.document import COLUMN_SEPARATOR, HEADING_SEPARATOR
from ngm_core.graph.names import name_spans, subject_name
from ngm_core.graph.phrases import marked_terms, noun_phrases
from ngm_core.graph.roles import Role
from ngm_core.text.sentences import Span
from ngm_core.text.words import name_key, terms

RELATION_CHARACTERS = 120
_CHARACTERS_PER_NAME = 200  # a chunk with fewer names than that is linked by its key phrases too


class Mention(NamedTuple):
    name: str
    sentence: int  # 0 is the header; the text's sentences count from 1
    role: int
    type: str = ""
    description: str = ""  # empty where the sentence describes it


class Relation(NamedTuple):
    head: str
    tail: str
    text: str


class Extraction(NamedTuple):
    mentions: list[Mention]
    relations: list[Relation]


def extract(title: str, heading: str, sentences: list[str], opens_document: bool) -> Extraction:
    """An edge joins neighbouring names in a sentence, and the chunk's subject to each name."""
    mentions = [Mention(subject_name(title), 0, Role.TITLE)] if name_key(subject_name(title)) else []
    section = heading.rpartition(HEADING_SEPARATOR)[2]
    if terms(section) and name_key(subject_name(section)) and COLUMN_SEPARATOR not in section:
        mentions.append(Mention(subject_name(section), 0, Role.LEAD))
    relations = []
    names = [_with(name_spans(sentence), marked_terms(sentence)) for sentence in sentences]
    if sum(map(len, names)) * _CHARACTERS_PER_NAME < sum(map(len, sentences)):
        names = [_with(spans, noun_phrases(sentence)) for spans, sentence in zip(names, sentences, strict=True)]
    for number, (sentence, spans) in enumerate(zip(sentences, names, strict=True), 1):
        previous_end = 0
        for start, end in spans:
            leads = opens_document and number == 1 and not previous_end and len(sentence[:start].split()) <= 2
            mentions.append(Mention(" ".join(sentence[start:end].split()), number, Role.LEAD if leads else Role.WHOLE))
            if mentions[0].role <= Role.LEAD:
                relations.append(Relation(mentions[0].name, mentions[-1].name, _between(sentence, previous_end, start)))
            previous_end = end
        named = zip(mentions[len(mentions) - len(spans) :], spans, strict=True)
        for (head, (_, head_end)), (tail, (tail_start, _)) in pairwise(named):
            relations.append(Relation(head.name, tail.name, _between(sentence, head_end, tail_start)))
    return Extraction(mentions, distinct_relations(relations))


def _with(names: list[Span], others: list[Span]) -> list[Span]:
    """The others that overlap no name join them."""
    return sorted(names + [(start, end) for start, end in others if not any(a < end and start < b for a, b in names)])


def distinct_relations(relations: list[Relation]) -> list[Relation]:
    """The first relation for each pair of different names."""
    kept: dict[frozenset[int], Relation] = {}
    for relation in relations:
        kept.setdefault(frozenset([name_key(relation.head), name_key(relation.tail)]), relation)
    return [relation for pair, relation in kept.items() if len(pair - {0}) == 2]


def _between(sentence: str, start: int, end: int) -> str:
    return " ".join(sentence[max(start, end - RELATION_CHARACTERS) : end].split()).strip(' ,;:()"“”')
