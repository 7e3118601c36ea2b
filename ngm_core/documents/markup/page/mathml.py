"""A MathML formula on one line, as people type it: x = (−b ± √(b^2 − 4ac))/(2a)."""

import re

from ngm_core.documents.blocks import superscript
from ngm_core.documents.markup.page.tree import Element

_SPACED_OPERATORS = set("=+−-×÷±<>≤≥≈≠→⋅·")
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))
_ONE_TERM = re.compile(r"[\d.]+|[^\W\d]+|\([^()]*\)|.")


def formula_text(formula: Element) -> str:
    return " ".join(_linear(formula).translate(_INVISIBLE_OPERATORS).split())


def _linear(element: Element) -> str:
    tag = element.tag.rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not element.elements():
        text = element.text()
        return f" {text} " if tag in ("mtext", "mspace") or (tag == "mo" and text in _SPACED_OPERATORS) else text
    parts = [_linear(child) for child in element.elements()]
    match tag, parts:
        case "mfrac", [above, below] if element.get("linethickness") not in ("0", "0px"):
            return f" {_grouped(above)}/{_grouped(below)} "
        case "mfrac", [above, below]:
            return f"{above} choose {below}"
        case "msup", [base, raised]:
            return f"{_base(base)}{superscript(_tight(raised))} "
        case (("msub" | "munder"), [base, lowered]):
            return f"{base.strip()}_{_grouped(_tight(lowered))} "
        case (("msubsup" | "munderover"), [base, lowered, raised]):
            return f"{base.strip()}_{_grouped(_tight(lowered))}{superscript(_tight(raised))} "
        case "msqrt", _:
            return f"√{_grouped(''.join(parts))} "
        case "mroot", [base, degree]:
            return f"{_grouped(base)}^(1/{_grouped(degree)}) "
        case "mfenced", _:
            return f"{element.attributes.get('open', '(')}{', '.join(parts)}{element.attributes.get('close', ')')}"
        case "mtable", _:
            return "; ".join(parts)
        case "mtr", _:
            return " ".join(parts)
    return "".join(parts)


def _tight(text: str) -> str:
    return "".join(text.split())


def _base(text: str) -> str:
    return _grouped(text) if "/" in text and not text.strip().endswith(")") else text.strip()


def _grouped(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
