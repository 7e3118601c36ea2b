"""Markdown as HTML, with the syntax that GitHub, MkDocs, Docusaurus, Jekyll, Hugo, MDX and wikis add."""

import html
import re
from functools import cache
from typing import Any

from ngm_core.documents.markup.site_syntax import drop_site_syntax, has_components, with_usual_blocks

_NEED_NO_PARTNER = {"br", "hr", "wbr", "p", "li", "td", "th", "tr", "dt", "dd"}
_TAG = re.compile(r"<(/?)([A-Za-z][\w:.-]*+)([^<>]*+)>")
_COMPONENT_LABEL = re.compile(r"\b(?:label|title|summary)=\"([^\"]+)\"")
_WIKI_LINK = re.compile(r"(!?)\[\[([^\W_][^\[\]|\n]*|#[^\[\]|\n]+)(?:\|([^\[\]\n]+))?\]\](?![(\[])")
_BOX_OPENING = re.compile(r"(?::{3,}|/{3,})\s*\{?\.?([\w-]*)\}?\s*(?:\|\s*|\[)?(.*?)\]?\s*")
_MOST_NESTING = 60  # a level of a list counts twice


def markdown_to_html(text: str) -> str:
    parser = _parser(is_mdx=has_components(text))
    found: dict[str, Any] = {}
    tokens = parser.parse(with_usual_blocks(text), found)
    if any(token.level >= _MOST_NESTING - 1 for token in tokens):  # the parser would drop what lies deeper
        raise ValueError("its lists or quotations are nested too deeply")
    parts = (part for token in tokens for part in token.children or [token])
    tags = _TAG.findall("".join(part.content for part in parts if part.type in ("html_block", "html_inline")))
    found["closed_tags"] = {name.lower() for closing, name, _ in tags if closing}
    return parser.renderer.render(tokens, parser.options, found)


@cache
def _parser(is_mdx: bool) -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.admon import admon_plugin
    from mdit_py_plugins.deflist import deflist_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.footnote import footnote_plugin

    options = {"maxNesting": _MOST_NESTING, "tasklists": True, "alerts": True}
    parser = MarkdownIt("commonmark", options).enable(["table", "strikethrough"])
    parser.disable(["code"] if is_mdx else [])
    parser.use(admon_plugin).use(deflist_plugin).use(footnote_plugin, move_to_end=False, inline=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False, double_inline=True)
    parser.disable("math_block")  # it would swallow all that follows a stray "$$"
    parser.normalizeLink = lambda url: url  # type: ignore[method-assign]  # targets are kept as written
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # or a data: picture would become text
    parser.block.ruler.before("fence", "box_fence", _box_fence, {"alt": ["paragraph", "list"]})
    parser.core.ruler.before("inline", "site_syntax", drop_site_syntax)
    parser.inline.ruler.before("link", "wiki_link", _wiki_link)
    for name, render in _RENDERERS.items():
        parser.add_render_rule(name, render)
    return parser


def _box_fence(state: Any, line: int, _end: int, is_trial: bool) -> bool:
    """The lines around a box: ":::tip Title" and ":::". The box's title leads the paragraph after it."""
    text = state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
    found = _BOX_OPENING.fullmatch(text) if text.startswith((":::", "///")) and len(text) < 300 else None
    if found is None or state.is_code_block(line):
        return False
    if not is_trial:
        kind, title = found.groups()
        opening = f'<aside><p class="title">{html.escape(title or kind.capitalize())}</p>'
        state.push("box_fence", "", 0).content = opening if kind or title else "</aside>"
        state.line = line + 1
    return True


def _wiki_link(state: Any, is_trial: bool) -> bool:
    found = _WIKI_LINK.match(state.src, state.pos, state.posMax)
    if found is None or state.src[state.pos - 1 : state.pos].isalnum():
        return False
    is_embedded, target, shown = found.groups()
    if not is_trial and not is_embedded:
        state.push("link_open", "a", 1).attrs = {"href": target.strip()}
        state.push("text", "", 0).content = shown or target.lstrip("#")
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


def _raw_html(_renderer: Any, tokens: Any, at: int, _options: Any, env: Any) -> str:
    """A tag that is never closed and has no attributes, such as <name> or List<String>, was typed as text."""

    def shown(tag: re.Match[str]) -> str:
        closing, name, rest = tag.groups()
        is_used_as_tag = closing or name.lower() in env["closed_tags"] or "=" in rest or rest.endswith("/")
        if not is_used_as_tag and name.lower() not in _NEED_NO_PARTNER:
            return html.escape(tag[0])
        if name.islower() or name.isupper():
            return tag[0]
        label = _COMPONENT_LABEL.search(rest)  # of a component, which must not be taken for <title> or <video>
        title = f'<span class="title">{label[1]}</span> ' if label else ""
        if not tokens[at].block or rest.endswith("/"):
            return f" {title}"
        return "</aside>" if closing else f"<aside>{title}"

    return _TAG.sub(shown, tokens[at].content)


def _formula(_renderer: Any, tokens: Any, at: int, _options: Any, _env: Any) -> str:
    return html.escape(f"{tokens[at].markup}{tokens[at].content}{tokens[at].markup}")


_RENDERERS = {
    "html_inline": _raw_html,
    "html_block": _raw_html,
    "box_fence": lambda _, tokens, at, *__: tokens[at].content,
    **dict.fromkeys(["math_inline", "math_inline_double"], _formula),
    "footnote_ref": lambda _, tokens, at, *__: f" [{_note_label(tokens[at])}]",
    "footnote_reference_open": lambda _, tokens, at, *__: f"<dl><dt>[{_note_label(tokens[at])}]</dt><dd>",
    "footnote_reference_close": lambda *_: "</dd></dl>",
}


def _note_label(token: Any) -> str:
    return html.escape(token.meta["label"])
