"""Key terms that no capital marks: identifiers, noun phrases in lower case, and Chinese, Japanese and Korean words."""

import regex

from ngm_core.text.sentences import Span
from ngm_core.text.words import STOP_WORDS

_IN_BACKTICKS = r"(?<=(?:^|\W)`)(?=[_.-]*\p{L})[\w.-]{3,40}(?=[`(])"
_IDENTIFIER = _IN_BACKTICKS + r"|\b(?:\p{L}[\p{L}\d]*+(?:_[\p{L}\d]++)+|[a-z]++[A-Z]\w+|[a-z]{2,}+\d\w*)"
_HAN = r"[\p{Han}々--[的是在了和与與于於由为為及或并被把将从对其这那他她它也都而]]"  # less Chinese function words
_PARTICLES = "에서는|에서|으로|이다|이며|에는|에게|부터|까지|은|는|이|가|을|를|의|에|와|과|로"
_MARKED = regex.compile(
    rf"{_IDENTIFIER}|(?<!{_HAN}|\d){_HAN}{{2,8}}+(?!{_HAN})|\b\p{{Hangul}}{{2,10}}?(?=(?:{_PARTICLES})\b)", regex.V1
)
_MAY_BE_MARKED = regex.compile(r"[_`]|[a-z][A-Z\d]|[\u3400-\ud7af]").search
_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]++(?:-[\p{L}\d]++)*+(?!\w)")
_LIGHT = STOP_WORDS | frozenset(
    """may might must shall many much often use uses like one two three first new known made however include
    without whenever always never several various every become became cannot will hereby herein hereto
    hereof hereunder thereof thereto therein whereof witness""".split()  # noqa: SIM905
)
_VERB = regex.compile(r"(?:[^e]ed|ly)$")
_THIRD_PERSON = regex.compile(r"[^siu]s$")
_AUXILIARIES = (" shall ", " will ", " may ", " must ", " can ", " should ", " would ", " not ", " cannot ")
_VERB_BEFORE_AN_OBJECT = regex.compile(r"\p{Ll}+[^siu\W]s (?:that|the|an?|and agrees|to be)\b")
_MAX_WORDS, _LONG_WORD = 3, 7


def marked_terms(sentence: str) -> list[Span]:
    """Those that their form gives away."""
    return [match.span() for match in _MARKED.finditer(sentence)] if _MAY_BE_MARKED(sentence) else []


def noun_phrases(sentence: str) -> list[Span]:
    """Short runs of words between function words, punctuation and what looks like a verb; and long words alone."""
    runs: list[list[regex.Match[str]]] = [[]]
    for position, word in enumerate(_WORD.finditer(sentence)):
        text, run = word[0] if position else word[0].lower(), runs[-1]
        if text in _LIGHT or not text.islower() or len(text) < 3 or _is_a_verb(text, sentence, word.start()):
            runs.append([])
        elif run and sentence[run[-1].end() : word.start()].isspace() and not _THIRD_PERSON.search(run[-1][0]):
            run.append(word)
        else:
            if run[1:] and sentence[run[-1].end() : word.start()].isspace():
                run.pop()  # "metformin inhibits | gluconeogenesis"
            runs.append([word])
    spans = []
    for run in runs:
        if len(run) == _MAX_WORDS and sentence.endswith((" to ", " or "), 0, run[0].start()):
            run = run[1:]  # "to disclose | trade secrets"
        if 1 < len(run) <= _MAX_WORDS:
            spans.append((run[0].start(), run[-1].end()))
        spans += [word.span() for word in run if len(word[0]) >= _LONG_WORD + 2 * (len(run) > 1)]
    return spans


def _is_a_verb(word: str, sentence: str, start: int) -> bool:
    if _VERB.search(word) or sentence.endswith(_AUXILIARIES, 0, start):
        return True
    return word in ("agree", "agrees") or (word[-1] == "s" and bool(_VERB_BEFORE_AN_OBJECT.match(sentence, start)))
