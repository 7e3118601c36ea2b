"""Cross-references as nodes. The place that is referred to leads its node, and each chunk that cites it mentions it.

A document is read alone, so both ends must arrive at the same name without knowing of each other.
"""

import json
import posixpath
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from ngm_core.documents.chunking import Chunk, shortened
from ngm_core.documents.document import Document
from ngm_core.documents.origin import named_path
from ngm_core.graph.clauses import clause_places, clause_references, number_of_title
from ngm_core.graph.extraction import OPENING_CHUNKS, Extraction, Mention, Relation, distinct_relations
from ngm_core.graph.roles import REFERENCE, Role
from ngm_core.records import URL_FIELD
from ngm_core.text.words import name_key

_MOST_IN_A_CHUNK = 12  # a chunk with more links is a list of contents, which says nothing of any of them
_LONGEST_NAME = 200


class _End(NamedTuple):
    offset: int  # in the document's text
    name: str
    role: Role


def references_by_chunk(document: Document, chunks: Sequence[Chunk]) -> list[list[Mention]]:
    found: list[dict[int, Mention]] = [{} for _ in chunks]
    starts = [chunk.start for chunk in chunks]
    for offset, name, role in sorted(_ends(document), key=lambda end: end.role):
        at = max(bisect_right(starts, offset) - 1, 0)
        sentence = max(bisect_right(chunks[at].sentences, offset - starts[at]), 1)
        if len(name) <= _LONGEST_NAME and (key := name_key(name)):
            found[at].setdefault(key, Mention(name, sentence, role, REFERENCE))
    return [_without_lists(list(mentions.values())) for mentions in found]


def with_references(found: Extraction, references: list[Mention], ordinal: int) -> Extraction:
    """In a document's opening, an edge joins its subject to each whole page or clause."""
    if not references:
        return found
    subjects = [each.name for each in found.mentions[:1] if each.role <= Role.LEAD and ordinal < OPENING_CHUNKS]
    edges = [
        Relation(subject, each.name, "refers to" if each.role == Role.WHOLE else "is at")
        for subject in subjects
        for each in references
        if "#" not in each.name
    ]
    return Extraction(found.mentions + references, distinct_relations(found.relations + edges))


def _without_lists(mentions: list[Mention]) -> list[Mention]:
    outward = [mention for mention in mentions if mention.role == Role.WHOLE and "#" not in mention.name]
    return mentions if len(outward) <= _MOST_IN_A_CHUNK else [each for each in mentions if each.role == Role.LEAD]


def _ends(document: Document) -> Iterator[_End]:
    is_file = document.id == document.source
    if not is_file:
        yield from _clause_ends(document, " ".join(filter(None, [document.title[:80], document.id[-80:]])))
        return
    path = (
        document.source.replace("upload:", "upload/", 1) if document.source.startswith("upload:") else document.source
    )
    address = _address(path)
    yield _End(0, address, Role.LEAD)
    yield from (_End(offset, f"{address}#{name}", Role.LEAD) for offset, name in document.anchors)
    site = _split(str(json.loads(document.metadata).get(URL_FIELD, ""))).netloc if document.links else ""
    for offset, target in document.links:
        yield from (_End(offset, name, Role.WHOLE) for name in _linked(target, path, site) if name != address)
    yield from _clause_ends(document, address)


def _address(path: str) -> str:
    """A file's name with its folder's, so that it survives a move. A link to "leave.html" finds "leave.md"."""
    return "/".join(named_path(posixpath.normpath(path)).split("/")[-2:])


def _linked(target: str, path: str, site: str) -> list[str]:
    """The page and, in case the page has it, the place on it. A link to another site leads nowhere in the index."""
    url = _split(target)
    if (url.scheme or url.netloc) and not (site and url.netloc == site):
        return []
    address = _address(posixpath.join(posixpath.dirname(path), unquote(url.path)) if url.path else path)
    return [address, f"{address}#{unquote(url.fragment)}"] if url.fragment else [address]


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url.strip())
    except ValueError:
        return urlsplit("invalid:")


def _clause_ends(document: Document, scope: str) -> Iterator[_End]:
    """`scope` tells this document's "Section 4.2" from every other's."""
    references = list(clause_references(document.text))
    is_file = document.id == document.source
    if not references and not is_file:
        return
    places, title = clause_places(document), shortened(document.title)
    starts = {offset for offsets in places.values() for offset in offsets}
    cited = set()
    for offset, clause, other_document in references:
        if offset in starts:
            continue
        if other_document and name_key(other_document) != name_key(title):
            yield _End(offset, f"{clause} of the {other_document}", Role.WHOLE)
        elif clause in places:
            cited.add(clause)
            yield _End(offset, f"{clause} of {scope}", Role.WHOLE)
        elif "." in clause and not document.links:  # a manual that was saved a section to a file
            yield _End(offset, clause, Role.WHOLE)
    yield from (
        _End(offset, f"{clause} of {scope}", Role.LEAD) for clause in sorted(cited) for offset in places[clause]
    )
    if not is_file:
        return
    if own_number := number_of_title(title):
        yield _End(0, own_number, Role.LEAD)
    elif " " in title:  # as another document cites it: "Section 4.2 of the Master Agreement"
        name = title.removeprefix("The ").removeprefix("THE ")
        yield from (_End(offsets[0], f"{clause} of the {name}", Role.LEAD) for clause, offsets in places.items())
