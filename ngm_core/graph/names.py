"""Names in a sentence, by rule: runs of capitalised words, quoted titles and katakana words."""

import regex

from ngm_core.text.sentences import Span
from ngm_core.text.words import SIGNED_LETTER, STOP_WORDS

MAX_NAME_WORDS = 12

_REST = r"[\p{L}\p{M}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_SHORT_WORD = rf"(?:\p{{Lu}}\.){{1,5}}|(?:St|Mt|Dr|Jr|Sr)\.|(?=\p{{Lu}}){SIGNED_LETTER}"
_WORD = rf"(?:{_SHORT_WORD}|\p{{Lu}}{_REST}*+(?:(?:[-&]|['’](?!s\b)){_REST}++)*+)"
_JOINERS = "of the|of|de la|van der|von der|de|del|della|der|des|di|da|do|dos|du|la|le|van|von|zu|bin|ibn|al|el|y|&"
_SPACE = r"(?:[ \t\u00a0]++|[ \t]*+\r?\n[ \t]*+)"
_NAME = regex.compile(
    rf"""(?<!{_REST}){_WORD}(?:{_SPACE}(?:(?:{_JOINERS}){_SPACE}|al-|d['’])?{_WORD}){{0,{MAX_NAME_WORDS - 1}}}"""
    r"""|(?<=["“「『《])[\p{Lu}\p{Han}\p{Katakana}\p{Hangul}][^"“”「」『』《》\n.,;!?]{1,50}(?=[.,]?["”」』》])"""
    r"|\p{Katakana}[\p{Katakana}ー・]{1,30}[\p{Katakana}ー]",
    regex.V1,
)
_FIRST_WORD = regex.compile(r"(\p{L}+)(?:['’]\p{Ll}{1,2})?(?:\s+|$)")
_LETTER = regex.compile(r"[\p{L}\p{N}]")
_QUALIFIER = regex.compile(r"\s*[(（][^()（）]*[)）]\s*$")


def name_spans(sentence: str) -> list[Span]:
    """A lone first word is left out: its capital says nothing. It still links if it is a name elsewhere."""
    first = _LETTER.search(sentence)
    opening = first.start() if first else 0
    spans = []
    for match in _NAME.finditer(sentence):
        start, end = match.span()
        while (word := _FIRST_WORD.match(sentence, start, end)) and _is_function_word(word[1]):
            start = word.end()
        name = sentence[start:end]
        if len(name) > 1 and not (start == opening and name.isalpha() and name.istitle()):
            spans.append((start, end))
    return spans


def subject_name(title: str) -> str:
    """A title without its closing qualifier: "June (band)" is about "June"."""
    return _QUALIFIER.sub("", title).strip() or title.strip()


def _is_function_word(word: str) -> bool:
    return word.lower() in STOP_WORDS and not (len(word) > 1 and word.isupper())
