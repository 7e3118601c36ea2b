"""Names that the documents lack, beside ones much like them.

"Garbit" is a slip for "Garabit", and is mended so that its words and its vector find the first hop too. "Iraq" is not a
slip for "Iran", nor "Henry VIII" for "Henry VII": a word, a numeral or an acronym in its own right means another thing.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
import regex
from rapidfuzz.distance import OSA

from ngm_core.arrays import Array
from ngm_core.config import MatchSettings
from ngm_core.graph.aliases import is_short_form
from ngm_core.graph.names import name_spans
from ngm_core.matching.nodes.matches import match_nodes_alone
from ngm_core.models.embedding.embedder import Embedder
from ngm_core.questions.lookalikes import with_words
from ngm_core.questions.parsing import MAX_TERMS, Question
from ngm_core.records import Lookalike
from ngm_core.store.view import View
from ngm_core.text.words import UNSPACED_RUN, Languages, fold, name_key, tokens, word

_SHORTEST = 3  # letters
_SURELY = 0.9  # the share of its occurrences in which it is written as a name
_CHUNKS_READ = 20  # of those with a word's stem, to see whether one has the word
_CANDIDATES, _READ = 100, 12  # nodes for each name
_is_numeral = regex.compile(r"(?=[IVXL])(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})").fullmatch


def find_slips(view: View, question: Question, embedder: Embedder, settings: MatchSettings) -> list[Lookalike]:
    """For each word of a name that seems a slip, the word one slip away in the name's best match that has one."""
    nodes = question.graph.nodes if question.unknown and settings.direct_weight != 0 else []
    typed = [
        (at, each) for at, node in enumerate(nodes) for each in tokens(node.name) if _seems_a_slip(each, view, embedder)
    ]
    if not typed:
        return []
    matches = match_nodes_alone(view, question, settings.model_copy(update={"top_nodes": _CANDIDATES}))
    order = (-matches.score - matches.direct).argsort(kind="stable")  # the spelling counts for most
    found: dict[str, str] = {}
    for number, token in typed:
        spellings = (each for at in order[matches.query[order] == number][:_READ] for each in tokens(matches.names[at]))
        if meant := next((each for each in spellings if _are_confusable(token, each, view.manifest.languages)), None):
            found[token] = meant
    return [Lookalike(asked, meant, is_slip=True) for asked, meant in found.items()]


def find_lookalikes(view: View, question: Question, embedder: Embedder, chunks: Array, k: int) -> list[Lookalike]:
    """The question's names that no candidate has, while one of the best `k` has a name that differs in a letter or a
    numeral. A reader would answer about that one."""
    is_cased = question.text not in (question.text.upper(), question.text[:1] + question.text[1:].lower())
    names = _names(question.text) if is_cased else _uncased_names(question.text, view)
    if not (absent := [name for name in names if not _is_known(name, view)]):
        return []
    best, found = _words_of(view, chunks[:k]), list[Lookalike]()
    rest = cache(partial(_words_of, view, chunks[k:]))  # which few questions need
    settled: set[str] = set()
    languages = view.manifest.languages
    for name in absent:
        for asked, typed, other in _differing(_content_words(name), best, languages):
            is_a_name = is_cased or _is_surely_a_name(with_words(name, {typed: other}), other, view)
            if typed in settled or not is_a_name or any(_runs_like(asked, best + rest(), languages)):
                continue
            settled.add(typed)
            if _means_something(typed, embedder) or _is_written_so(typed, view):
                found.append(Lookalike(name, with_words(name, {typed: other}), is_slip=False))
            else:
                found.append(Lookalike(typed, other, is_slip=True))
            break
    return found


def _names(text: str) -> list[str]:
    spans = name_spans(text)
    return list(dict.fromkeys(text[start:end] for start, end in spans if not UNSPACED_RUN.search(text, start, end)))


def _uncased_names(text: str, view: View) -> list[str]:
    """Without capitals, a name may be any numeral or word that the documents lack, with a neighbour or alone."""
    words = _content_words(UNSPACED_RUN.sub(" ", text))[:MAX_TERMS]
    is_unknown = view.find_terms(words) < 0
    names = []
    for at, each in enumerate(words):
        if _is_numeral(each.upper()) or (is_unknown[at] and each.isalpha() and len(each) > _SHORTEST):
            names += [" ".join(words[max(at - 1, 0) : at + 1]), " ".join(words[at : at + 2]), each]
    return [name for name in dict.fromkeys(names) if not _is_numeral(name.upper())]


def _is_surely_a_name(name: str, differing: str, view: View) -> bool:
    """Short names and acronyms are one slip from too many ordinary words."""
    if not (_is_numeral(differing) or (differing.istitle() and len(differing) > _SHORTEST)):
        return False
    node = view.graph.find(np.array([name_key(name)]))
    return bool(node[0] >= 0 and view.graph.certainty(node)[0] >= _SURELY)


def _is_known(name: str, view: View) -> bool:
    key = np.array([name_key(name)])
    return bool(view.graph.find(key)[0] >= 0 or (is_short_form(name) and view.graph.stands_for(key)[0] >= 0))


def _content_words(text: str) -> list[str]:
    return [each for each in tokens(text) if word(each).term or each == "I"]


def _differing(name: list[str], texts: list[list[str]], languages: Languages) -> Iterator[tuple[list[str], str, str]]:
    """Two neighbouring words of the name, or its only one, that stand in a text but for one word; that word; and the
    one in its place."""
    size = min(len(name), 2)
    for start in range(len(name) - size + 1) if name else ():
        asked = name[start : start + size]
        for at in range(size):
            others = dict.fromkeys(run[at] for run in _runs_like(asked, texts, languages, free=at))
            yield from (
                (asked, asked[at], each)
                for each in others
                if word(each).capital and _are_confusable(asked[at], each, languages)
            )


def _runs_like(
    asked: list[str], texts: list[list[str]], languages: Languages, free: int | None = None
) -> Iterator[list[str]]:
    """Runs of content words with the same terms as `asked`, except at the position `free`."""
    fixed = [(at, word(each, languages).term) for at, each in enumerate(asked) if at != free]
    for words in texts:
        starts: Sequence[int] = range(len(words) - len(asked) + 1)
        for at, term in fixed:
            starts = [start for start in starts if word(words[start + at], languages).term == term]
        yield from (words[start : start + len(asked)] for start in starts)


def _are_confusable(asked: str, other: str, languages: Languages) -> bool:
    """Two numerals, or two words with a letter dropped, added or wrong, or two letters swapped."""
    if _is_numeral(asked.upper()) and _is_numeral(other):
        return asked.upper() != other
    if min(len(asked), len(other)) < _SHORTEST or not (asked + other).isalpha():
        return False
    if word(asked, languages).term == word(other, languages).term:
        return False
    return OSA.distance(fold(asked), fold(other), score_cutoff=1) == 1


def _seems_a_slip(token: str, view: View, embedder: Embedder) -> bool:
    if not token.isalpha() or len(token) < _SHORTEST or not word(token).term:
        return False
    return bool(view.find_terms([token])[0] < 0) and not _means_something(token, embedder)


def _means_something(token: str, embedder: Embedder) -> bool:
    return token.isupper() or bool(_is_numeral(token.upper())) or embedder.knows_word(token)


def _is_written_so(token: str, view: View) -> bool:
    """Whether the documents have this very word, and not only its stem."""
    terms = view.find_terms([token])
    chunks = view.lexical(terms[terms >= 0], _CHUNKS_READ).chunk
    return any(fold(token) == fold(each) for text in _words_of(view, chunks) for each in text)


def _words_of(view: View, chunks: Array) -> list[list[str]]:
    return [_content_words(f"{each.title} {each.heading} {each.text}") for each in view.read(chunks)]
