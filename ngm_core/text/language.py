"""The languages of a corpus, from a sample of its texts. They decide its stemmers, and its default embedder."""

from collections import Counter

import pycld2
import regex

from ngm_core.text.words import ENGLISH, Languages, has_stemmer

_UNKNOWN = "un"
_NOT_PRINTABLE = regex.compile(r"\p{C}")  # the detector refuses control characters
_WORTH_A_STEMMER = 0.05  # of the texts
_WORTH_A_MULTILINGUAL_EMBEDDER = 0.15
_MOST_STEMMERS = 4


def language_shares(texts: list[str]) -> dict[str, float]:
    """The share of the texts in each language, largest first. Texts too short to tell are judged together."""
    found = [_detect(text) for text in texts]
    undecided = [text for text, language in zip(texts, found, strict=True) if language == _UNKNOWN]
    counts = Counter(language for language in found if language != _UNKNOWN)
    if undecided and (together := _detect(" ".join(undecided))) != _UNKNOWN:
        counts[together] += len(undecided)
    return {language: count / len(texts) for language, count in counts.most_common()}


def is_foreign(texts: list[str]) -> bool:
    """Whether enough of them are in other languages than English to need a multilingual embedder."""
    shares = language_shares(texts)
    return sum(share for language, share in shares.items() if language != "en") > _WORTH_A_MULTILINGUAL_EMBEDDER


def languages_to_stem(texts: list[str]) -> Languages:
    """The commonest first. English is always among them, since its words turn up in any corpus."""
    shares = language_shares(texts)
    common = [language for language, share in shares.items() if share >= _WORTH_A_STEMMER and has_stemmer(language)]
    return tuple(dict.fromkeys([*common[:_MOST_STEMMERS], *ENGLISH]))


def _detect(text: str) -> str:
    is_reliable, _, ((_, code, _, _), *_) = pycld2.detect(_NOT_PRINTABLE.sub(" ", text), isPlainText=True)
    return code if is_reliable else _UNKNOWN
