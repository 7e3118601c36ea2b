"""Equations on one line, with brackets wherever the layout showed what belongs together."""

import unicodedata
from collections.abc import Iterable

import regex

from ngm_core.documents.office.package import Element, M, W, attribute, is_true, local_name

_ONE_FACTOR = regex.compile(r"\d+(?:[.,]\d+)?|\X(?:_\w+)?|√?(?<pair>[(\[](?:[^()\[\]]++|(?&pair))*+[)\]])")
_ONE_INDEX = regex.compile(r"\w+")
_RELATION = regex.compile(r"[=≠≈≡≤≥×÷→⇒]|[<>]=?")
_SIGN_BETWEEN_TERMS = regex.compile(r"(?<=[\w)\]|%!′]) ?([+−±∓])")
_STYLED_LETTER = regex.compile("[\U0001d400-\U0001d7ffℎ]")
_UNSEEN = str.maketrans({"\u2061": " ", "\u2062": " ", "\u2063": ",", "\u2064": "+", "\u200b": None})
_BINDS_LOOSELY = {"", *"=≠≈≡≤≥<>→⇒+-−±∓,;"}
_OPENS_A_TERM = {*_BINDS_LOOSELY, *"([{"}
_ENDS_A_TERM = {*_BINDS_LOOSELY, *")]}"}
_FRACTIONS = {"f", "mfrac"}
_SCRIPTS = {"sSup", "sSub", "sSubSup", "rad", "func", "nary", "msup", "msub", "msubsup", "msqrt", "mroot"}
_SCRIPTS |= {"munder", "mover", "munderover", "limLow", "limUpp"}
_WRAPPERS = {"mrow", "math", "semantics", "mstyle", "mtd"}
_MATHML_TOKENS = {"mi", "mn", "mo", "mtext", "ms"}
_UNSHOWN = {"annotation", "annotation-xml", "mphantom", "del"}
_ACCENTS = {"^": "\u0302", "ˆ": "\u0302", "¯": "\u0305", "‾": "\u0305", "~": "\u0303", "˙": "\u0307", "→": "\u20d7"}


def linear(equation: Element) -> str:
    """From Office's OMML or from MathML. No element's name is in both."""
    text = _STYLED_LETTER.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _text(equation))
    text = _SIGN_BETWEEN_TERMS.sub(r" \1 ", _RELATION.sub(r" \g<0> ", text.translate(_UNSEEN)))
    return " ".join(text.split())


def _text(element: Element) -> str:
    name = local_name(element)
    if name in _UNSHOWN or name.endswith("Pr"):
        return ""
    return _omml(element, name) if element.tag.startswith((M, W)) else _mathml(element, name)


def _omml(element: Element, name: str) -> str:
    def part(child: str) -> str:
        return _sequence(element.findall(M + child)).strip()

    def setting(key: str, default: str) -> str:
        return attribute(element, f"{M}{name}Pr/{M}{key}", f"{M}val", default)

    def each(child: str) -> list[str]:
        return [_text(inner) for inner in element.findall(M + child)]

    match name:
        case "r":
            strike = element.find(f"{W}rPr/{W}strike")
            is_struck = strike is not None and is_true(strike.get(f"{W}val", "1"))
            return "" if is_struck else "".join(inner.text or "" for inner in element.iterchildren("{*}t"))
        case "f" if setting("type", "") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return f"{_scripted('', part('sub'), part('sup'))} {part('e')}"
        case "limLow":
            return _scripted(part("e"), part("lim"), "")
        case "limUpp":
            return _scripted(part("e"), "", part("lim"))
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripted(setting('chr', '∫'), part('sub'), part('sup'))} {_factor(part('e'))}"
        case "func":
            argument = _factor(part("e"))
            return part("fName") + ("" if argument.startswith("(") else " ") + argument
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(each("e")) + setting("endChr", ")")
        case "acc":
            return _factor(part("e")) + setting("chr", _ACCENTS["^"])
        case "bar":
            return _factor(part("e")) + _ACCENTS["¯"]
        case "m":
            return "; ".join(each("mr"))
        case "mr":
            return ", ".join(each("e"))
        case "eqArr":
            return "; ".join(each("e")).replace("&", "")  # which only aligns the lines
        case "oMathPara":
            return "; ".join(each("oMath"))
    return _sequence(element)


def _mathml(element: Element, name: str) -> str:
    if name in _MATHML_TOKENS:
        text = (element.text or "").strip()
        return f" {text} " if name == "mtext" or (text.isalpha() and len(text) > 1) else text
    if name in _WRAPPERS:
        return _sequence(element) if len(element) else element.text or ""
    if name == "msqrt":
        return _root(_sequence(element), "")
    parts = [_text(child).strip() for child in element]
    first, second, third, *_ = *parts, "", "", ""
    match name:
        case "mfrac" if element.get("linethickness") in ("0", "0px"):
            return f"{first}; {second}"
        case "mfrac":
            return _fraction(first, second)
        case "mover" if second in _ACCENTS:
            return _factor(first) + _ACCENTS[second]
        case "msup" | "mover":
            return _scripted(first, "", second)
        case "msub" | "munder" | "msubsup" | "munderover":
            return _scripted(first, second, third)
        case "mroot":
            return _root(first, second)
        case "mfenced":
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
        case "mtable":
            return "; ".join(parts)
        case "mtr":
            return ", ".join(parts)
    return " ".join(parts) or " "


def _sequence(elements: Iterable[Element]) -> str:
    shown = [(_kind(element), text) for element in elements if (text := _text(element))]
    pieces = []
    for at, (name, text) in enumerate(shown):
        before = "".join(each for _, each in shown[max(at - 2, 0) : at]).rstrip()[-1:]
        after = "".join(each for _, each in shown[at + 1 : at + 3])
        next_sign = after.lstrip()[:1]
        stands_alone = before in _OPENS_A_TERM and next_sign in _ENDS_A_TERM
        if name in _FRACTIONS and not stands_alone:
            text = f"({text})"
        elif name in _SCRIPTS and after[:1].isalnum():
            text += " "
        pieces.append(text)
    return "".join(pieces)


def _kind(element: Element) -> str:
    """Its name, or that of the one thing that it wraps."""
    while len(element) == 1 and local_name(element) in _WRAPPERS:
        element = element[0]
    return local_name(element)


def _factor(text: str) -> str:
    text = text.strip()
    return text if not text or _ONE_FACTOR.fullmatch(text) else f"({text})"


def _fraction(numerator: str, denominator: str) -> str:
    return f"{_factor(numerator)}/{_factor(denominator)}"


def _root(radicand: str, degree: str) -> str:
    return f"{_factor(radicand)}^(1/{_factor(degree)})" if degree not in ("", "2") else f"√{_factor(radicand)}"


def _scripted(base: str, below: str, above: str) -> str:
    text = base if _ONE_INDEX.fullmatch(base) else _factor(base)
    if below:
        text += f"_{below if _ONE_INDEX.fullmatch(below) else _factor(below)}"
    return f"{text}^{_factor(above)}" if above else text
