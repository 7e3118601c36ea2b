"""Text in DrawingML, which slides' shapes, their tables and SmartArt share."""

from collections.abc import Sequence
from itertools import groupby

from ngm_core.documents.office.counters import BULLET, DEEPEST_LEVEL, bullet, numeral
from ngm_core.documents.office.equations import linear
from ngm_core.documents.office.flows import Flow, Role
from ngm_core.documents.office.lines import PLAIN, Line, Look, Position
from ngm_core.documents.office.package import A, Element, Part, R, attribute, integer, is_true, local_name
from ngm_core.documents.office.symbols import drawn

_BULLET_KINDS = (f"{A}buNone", f"{A}buChar", f"{A}buBlip", f"{A}buAutoNum")
_RUNNING_FIELDS = ("slidenum", "datetime")
_NUMBER_STYLES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
_NUMBER_PATTERNS = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{}-"}


def add_text_body(flow: Flow, body: Element, part: Part, inherited: Sequence[Element] = ()) -> None:
    """`inherited` are the list styles that apply where the body has none of its own, the nearest first."""
    list_styles = [*body.iterchildren(f"{A}lstStyle"), *inherited]
    counts: dict[int, tuple[tuple[str, int], int]] = {}  # by depth: the scheme and start in use, and the last number
    for paragraph in body.iterchildren(f"{A}p"):
        line = drawing_line(paragraph, part)
        if not any(each.text for each in paragraph.iter("{*}t")):
            continue
        own = paragraph.find(f"{A}pPr")
        depth = 0 if own is None else min(max(integer(own.get("lvl")), 0), DEEPEST_LEVEL)
        levels = [each for each in (own, *(s.find(f"{A}lvl{depth + 1}pPr") for s in list_styles)) if each is not None]
        marker = next((found for level in levels for found in level.iterchildren(*_BULLET_KINDS)), None)
        kind = "buNone" if marker is None else local_name(marker)
        previous = counts.get(depth)
        counts = {above: count for above, count in counts.items() if above < depth}
        label = "" if kind == "buNone" else BULLET
        if marker is not None and kind == "buChar":
            label = bullet(marker.get("char", ""))
        elif marker is not None and kind == "buAutoNum":
            scheme = (marker.get("type", ""), integer(marker.get("startAt"), 1))
            count = previous[1] + 1 if previous and previous[0] == scheme else scheme[1]
            counts[depth] = (scheme, count)
            label = _number(scheme[0], count)
        if line.text():
            flow.add_paragraph(line, Role(label=label, depth=depth))


def drawing_line(paragraph: Element, part: Part) -> Line:
    line = Line()
    for target, children in groupby(paragraph, lambda child: _link_target(child, part)):
        start = line.place()
        for child in children:
            name = local_name(child)
            if name == "r" or (name == "fld" and not child.get("type", "").startswith(_RUNNING_FIELDS)):
                _add_run(line, child)
            elif name == "br":
                line.add("\n")
            elif name in ("m", "oMath", "oMathPara"):
                line.add_equation(linear(child[0] if name == "m" and len(child) == 1 else child))
        line.link_from(start, target)
    return line


def _add_run(line: Line, run: Element) -> None:
    text = run.findtext(f"{A}t", "")
    properties = run.find(f"{A}rPr")
    if properties is None:
        line.add(text, PLAIN)
        return
    shift = integer(properties.get("baseline", "").removesuffix("%"))
    position: Position = "baseline"
    if shift:
        position = "superscript" if shift > 0 else "subscript"
    if len(properties):
        text = drawn(text, attribute(properties, f"{A}sym", "typeface"), only_private=True)
        text = drawn(text, attribute(properties, f"{A}latin", "typeface"))
    is_struck = properties.get("strike", "noStrike") != "noStrike"
    line.add(text, Look(is_bold=is_true(properties.get("b")), is_struck=is_struck, position=position))


def _link_target(run: Element, part: Part) -> str:
    link = next(run.iter(f"{A}hlinkClick"), None)
    found = None if link is None else part.relationships.get(link.get(f"{R}id", ""))
    return found.target if found and found.kind == "hyperlink" else ""


def _number(scheme: str, count: int) -> str:
    """A scheme's name is its numerals and then its punctuation, as in "romanLcParenBoth"."""
    style = next((style for name, style in _NUMBER_STYLES.items() if scheme.startswith(name)), "decimal")
    pattern = next((pattern for name, pattern in _NUMBER_PATTERNS.items() if scheme.endswith(name)), "{}")
    return pattern.format(numeral(count, style))
