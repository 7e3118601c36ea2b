"""Names in a sentence, by rule: runs of capitalised words, quoted titles and katakana words."""

import regex

from ngm_core.text.sentences import Span
from ngm_core.text.words import SIGNED_LETTER, STOP_WORDS

MAX_NAME_WORDS = 12

_REST = r"[\p{L}\p{M}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_SLASHED = rf"\p{{Lu}}{{2}}/(?=\p{{Lu}}?\p{{Ll}}){_REST}++"  # "PL/pgSQL"
_SHORT_WORD = rf"{_SLASHED}|(?:\p{{Lu}}\.){{1,5}}|(?:St|Mt|Dr|Jr|Sr)\.|(?=\p{{Lu}}){SIGNED_LETTER}"
_WORD = rf"(?:{_SHORT_WORD}|\p{{Lu}}{_REST}*+(?:(?:[-&]|['’](?!s\b)){_REST}++)*+)"
_JOINERS = "of the|of|de la|van der|von der|de|del|della|der|des|di|da|do|dos|du|la|le|van|von|zu|bin|ibn|al|el|y|&"
_SPACE = r"(?:[ \t\u00a0]++|(?<!\p{Lu}{3})[ \t]*+\r?\n[ \t]*+)"  # a line in capitals is a heading
_NAME = regex.compile(
    rf"""(?<!{_REST}){_WORD}(?:{_SPACE}(?:(?:{_JOINERS}){_SPACE}|al-|d['’])?{_WORD}){{0,{MAX_NAME_WORDS - 1}}}"""
    r"""|(?<=["“「『《])[\p{Lu}\p{Han}\p{Katakana}\p{Hangul}][^"“”「」『』《》\n.,;!?]{1,50}(?=[.,]?["”」』》])"""
    r"|\p{Katakana}[\p{Katakana}ー・]{1,30}[\p{Katakana}ー]",
    regex.V1,
)
_FIRST_WORD = regex.compile(r"(\p{L}+)(?:['’]\p{Ll}{1,2})?(?:\s+|$)")
_LETTER = regex.compile(r"[\p{L}\p{N}]")
_AFTER_A_WORD = regex.compile(r"(?<=(?:\b\p{Ll}[\p{L}'’]*|[\p{L}\d)],)[ \u00a0]\(?|[`\"“「『《])")
_DEFINED = regex.compile(
    r"""(?<=["“‘](?:[Tt]he )?)(?![Tt]he )\p{L}[^"“”‘’\n.;!?]{1,50}?"""
    r"""(?=[.,]?["”’],?\s+(?:shall\s+|will\s+)?(?:means?|refers?|ha(?:s|ve)\s+the\s+mean))"""
    r"""|(?<=\([^()]{0,60}\b(?:[Tt]he|this|an?|as|hereinafter|collectively,?)\s+["“])\p{Lu}[^"“”\n.;!?]{1,50}?(?=[.,]?["”])"""
)
_UPPER, _LOWER = regex.compile(r"\b\p{Lu}{2,}\b"), regex.compile(r"\p{Ll}{2,}")
_SHOUTED_WORDS = 8
_ALSO_ACRONYMS = {"WHO", "IT"}
_TRUTH_VALUES = {"true", "false"}
_DETERMINERS = {"THE", "THIS", "THAT", "THESE", "SUCH", "OTHER", "EITHER", "EACH"}
_NO_NAMES = {
    *("inc", "ltd", "llc", "corp", "co", "plc", "gmbh"),
    *("section", "sections", "article", "clause", "chapter", "exhibit", "schedule", "appendix", "figure"),
    *("now", "therefore", "now therefore", "witnesseth", "in witness whereof", "see also", "see section"),
}
_AFTER_A_BREAK = regex.compile(r"(?:(?<=\.)\s+|\s*\n\s*)(\p{Lu}\p{Ll}+)\b")
_LEGAL_FORMULA = regex.compile(r"\b(?:AGREES?|AGREED|FOLLOWS|WHEREOF|HEREBY)\b")
_IMPERATIVES = {"see", "use", "using", "note", "please", "run", "click", "select", "contact", "dear", "hi", "hello"}


def name_spans(sentence: str) -> list[Span]:
    """A lone first word is left out: its capital says nothing. It still links if it is a name elsewhere."""
    first = _LETTER.search(sentence)
    opening = first.start() if first else 0
    spans = []
    for match in _NAME.finditer(sentence):
        start, end = match.span()
        while (word := _FIRST_WORD.match(sentence, start, end)) and _is_no_name(word, start == opening):
            start = word.end()
        if (after := _AFTER_A_BREAK.search(sentence, start, end)) and after[1].lower() in STOP_WORDS:
            end = after.start()
        name = sentence[start:end]
        if name.lower() in _NO_NAMES or (name.isupper() and _LEGAL_FORMULA.search(name)):
            continue
        if len(name.rstrip(".")) > 1 and not (start == opening and name.isalpha() and name.istitle()):
            spans.append((start, end))
    return spans


def is_surely_a_name(sentence: str, span: Span, in_heading: bool) -> bool:
    """One plain word is, if it has a capital where grammar demands none, or stands in quotes or backticks."""
    start, end = span
    name = sentence[start:end]
    if not name.isalpha() or not (name.islower() or name.istitle() or name.isupper()):
        return True
    if name.islower():
        return sentence[start - 1 : start] in ("`", '"', "“")
    return not in_heading and _AFTER_A_WORD.match(sentence, start) is not None


def is_a_bare_word(name: str) -> bool:
    """It names nothing, even in capitals, quotes or backticks."""
    word = name.lower().strip("_.-")
    return (word in STOP_WORDS or word in _TRUTH_VALUES) and name not in _ALSO_ACRONYMS


def defined_terms(sentence: str) -> list[Span]:
    """As in `"Business Day" means`, or `(the "Supplier")`."""
    has_quotes = '"' in sentence or "“" in sentence or "‘" in sentence
    return [match.span() for match in _DEFINED.finditer(sentence)] if has_quotes else []


def is_shouted(sentence: str) -> bool:
    """Written in capitals, as a disclaimer is, so that they mark no name."""
    shouted = 0 if sentence[::3].islower() else len(_UPPER.findall(sentence))
    return shouted >= _SHOUTED_WORDS and shouted > 3 * len(_LOWER.findall(sentence))


def _is_no_name(word: regex.Match[str], opens_sentence: bool) -> bool:
    """For the first word of a run of capitalised ones. "NOT NULL" is a term, and "NOT" alone is none."""
    text, is_alone = word[1], word.end() == word.endpos
    if len(text) > 1 and text.isupper():
        return text in _DETERMINERS or (is_alone and is_a_bare_word(text))
    return text.lower() in STOP_WORDS or (opens_sentence and text.lower() in _IMPERATIVES)
