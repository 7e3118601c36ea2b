"""Whether a corpus needs a multilingual embedder."""

import regex

from ngm_core.text.words import STOP_WORDS

_WORD = regex.compile(r"\p{L}+")
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)
# Frequent words of other languages in Latin script, which English text hardly has.
_FOREIGN = frozenset(
    """der das und ist nicht mit von ein eine im le les des est une dans et du pour el los las una por que en del con
    es di che il della è het een zijn não uma em é och är og det att jest się nie że je se na ve bir bu ja oli yang
    dan và của là și în az és""".split()  # noqa: SIM905
)
_ENOUGH = 0.15  # of the texts


def is_foreign(texts: list[str]) -> bool:
    def other(text: str) -> bool:
        found = _WORD.findall(text.lower())
        if len(_NOT_LATIN.findall(text)) > 0.25 * sum(map(len, found)):
            return True
        return sum(word in _FOREIGN for word in found) > 1 + sum(word in STOP_WORDS for word in found if word[1:])

    return sum(map(other, texts)) > _ENOUGH * len(texts)
