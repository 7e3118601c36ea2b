"""The few styles that change what a text says: hidden, struck out, raised, lowered, bold, or set apart."""

import re
from collections import defaultdict

from ngm_core.documents.markup.page.tree import Element

Style = dict[str, str]
_DECLARATION = re.compile(
    r"(?:^|;)\s*(display|visibility|text-decoration|vertical-align|font-weight|white-space|mso-list)(?:-line)?\s*:([^;!]*)"
)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|@(?:import|charset)[^;]*;", re.DOTALL)
_PIECE = re.compile(r"([^{}]*)([{}]|\Z)")
_SIMPLE_SELECTOR = re.compile(r"[a-z0-9]*[.#][\w-]+")
_NAME = re.compile(r"[.#][\w-]+")
_UTILITY_CLASSES: dict[str, Style] = {  # those of the usual frameworks, whose sheets are in other files
    **{name: {"display": "none"} for name in ("hidden", "d-none", "is-hidden")},
    **{name: {"display": "flex"} for name in ("flex", "d-flex", "inline-flex", "grid")},
    **{name: {"display": "block"} for name in ("block", "d-block")},
    **{name: {"text-decoration": "line-through"} for name in ("line-through", "text-decoration-line-through")},
    **{name: {"text-decoration": "line-through"} for name in ("strike", "strikethrough")},
}
_SHOWN_ON_WIDE_SCREENS = re.compile(r":(?:inline|block|flex|grid|table)|\bd-(?:sm|md|lg|xl)-(?!none)")


class StyleSheet:
    """Only rules for one class or one id are applied, which is how word processors write them."""

    def __init__(self, css: str) -> None:
        self._rules: defaultdict[str, Style] = defaultdict(dict)
        self._shown_at_times: set[str] = set()  # such as ".tab", given a rule for ".tab.active"
        enclosing: list[str] = []
        for text, brace in _PIECE.findall(_COMMENT.sub("", css).lower()):
            if brace == "{":
                enclosing.append(text.strip())
            elif enclosing:
                selectors = enclosing.pop()
                if style := _declared(text):
                    self._add(selectors, style, is_conditional=bool(enclosing))

    def style_of(self, element: Element) -> Style:
        if not element.attributes:
            return {}
        style: Style = {}
        for name in element.classes:
            style |= _UTILITY_CLASSES.get(name, {})
        if self._rules or style:
            names = [*(f".{name}" for name in element.classes), f"#{element.get('id').lower()}"]
            for name in names:
                style |= self._rules.get(name, {}) | self._rules.get(element.tag + name, {})
            if self._shown_at_times.intersection(names) or _SHOWN_ON_WIDE_SCREENS.search(element.get("class")):
                style = {key: value for key, value in style.items() if value not in ("none", "hidden")}
        return style | _declared(element.get("style").lower()) if "style" in element.attributes else style

    def _add(self, selectors: str, style: Style, is_conditional: bool) -> None:
        shows = style.get("display", "none") != "none" or style.get("visibility") == "visible"
        for selector in map(str.strip, selectors.split(",")):
            if not is_conditional and _SIMPLE_SELECTOR.fullmatch(selector):
                self._rules[selector] |= style
            elif shows and selector:
                self._shown_at_times.update(_NAME.findall(selector.split()[-1]))


def _declared(declarations: str) -> Style:
    return {name: value.strip() for name, value in _DECLARATION.findall(declarations)}
