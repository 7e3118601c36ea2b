"""The numbers and bullets of Word's lists."""

from dataclasses import dataclass, field

from ngm_core.documents.office.counters import DEEPEST_LEVEL, Counters, Level
from ngm_core.documents.office.package import Element, W, attribute, integer, is_true
from ngm_core.documents.office.symbols import drawn
from ngm_core.documents.office.word_styles import VALUE, ParagraphStyle


@dataclass
class _List:
    counters: Counters = field(default_factory=Counters)  # lists with the same definition count on from one another
    levels: dict[int, Level] = field(default_factory=dict)
    styles: dict[int, str] = field(default_factory=dict)  # by level, the paragraph style that stands for it
    restarts: dict[int, int] = field(default_factory=dict)  # by level, until the list first comes to that level

    def define(self, element: Element) -> None:
        for level in element.iter(f"{W}lvl"):
            depth = integer(level.get(f"{W}ilvl"))
            if 0 <= depth <= DEEPEST_LEVEL:
                self.levels[depth] = _level(level)
                self.styles[depth] = attribute(level, f"{W}pStyle", VALUE)


class Numbering:
    def __init__(self, root: Element | None) -> None:
        self._lists: dict[str, _List] = {}
        if root is None:
            return
        definitions = _definitions(root)
        for element in root.iterchildren(f"{W}num"):
            shared = definitions.get(attribute(element, f"{W}abstractNumId", VALUE)) or _List()
            own = _List(shared.counters, dict(shared.levels), dict(shared.styles))
            own.define(element)
            for override in element.iterchildren(f"{W}lvlOverride"):
                depth = integer(override.get(f"{W}ilvl"))
                if (start := attribute(override, f"{W}startOverride", VALUE)) and depth in own.levels:
                    own.restarts[depth] = integer(start)
                    own.levels[depth] = own.levels[depth]._replace(start=integer(start))
            self._lists[element.get(f"{W}numId", "")] = own

    def next_label(self, style: ParagraphStyle) -> tuple[str, int]:
        """With its depth. To be called once for each paragraph, in their order."""
        found = self._lists.get(style.list_id)
        depth = style.list_level
        if found is not None and depth is None:
            depth = next((level for each in style.lineage for level, name in found.styles.items() if name == each), 0)
        depth = min(max(depth or 0, 0), DEEPEST_LEVEL)
        if found is None:
            return "", depth
        for level in [each for each in found.restarts if each <= depth]:
            start = found.restarts.pop(level)
            found.counters.restart(level, start if level == depth else start + 1)
        return found.counters.next_label(found.levels, depth), depth or style.depth


def _definitions(root: Element) -> dict[str, _List]:
    """A definition may only name a list style, which another one defines."""
    elements = {each.get(f"{W}abstractNumId", ""): each for each in root.iterchildren(f"{W}abstractNum")}
    definitions = {name: _List() for name in elements}
    of_style = {}
    for name, element in elements.items():
        definitions[name].define(element)
        if style := attribute(element, f"{W}styleLink", VALUE):
            of_style[style] = definitions[name]
    return {
        name: of_style.get(attribute(element, f"{W}numStyleLink", VALUE), definitions[name])
        for name, element in elements.items()
    }


def _level(element: Element) -> Level:
    style = attribute(element, f"{W}numFmt", VALUE, "decimal")
    pattern = attribute(element, f"{W}lvlText", VALUE)
    if style == "bullet":
        pattern = drawn(pattern, attribute(element, f"{W}rPr/{W}rFonts", f"{W}ascii"))
    legal = element.find(f"{W}isLgl")
    return Level(
        style=style,
        pattern=pattern,
        start=integer(attribute(element, f"{W}start", VALUE)),
        restarted_by=integer(attribute(element, f"{W}lvlRestart", VALUE), DEEPEST_LEVEL),
        is_legal=legal is not None and is_true(legal.get(VALUE, "1")),
    )
