"""What Jekyll, Hugo, MkDocs and MDX take out of Markdown before anyone reads it. Code is left as it is."""

import re
from typing import Any

_FENCE = r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*[ \t]*$|\Z)"
_SPECIAL_LINE = re.compile(
    rf"{_FENCE}|^(?P<indent>[ \t]*+)(?:===[+!]? +(?P<tab>\"[^\"\n]+\")"
    r"|(?P<highlight>(?:\{%-? *(?:end)?highlight|\{\{< */?highlight)\b[^{}\n]*\}\}?)"
    r"|(?P<wrapper></?[A-Z][a-z][\w.]*+(?:[^<>\n]*+)>|<\w++ [^<>\n]*\bmarkdown\b[^<>\n]*+>))[ \t]*$",
    re.MULTILINE,
)
_MODULE_LINE = re.compile(r"import\s+(?:[\w{*][^;]{0,500}?\sfrom\s+)?[\"']|export\s+(?:const|default|function)\s")
_CODE_SPAN = re.compile(r"(``.{1,2000}?``|`[^`]+`|<code>.{1,2000}?</code>)")
_TEMPLATE_TAG = re.compile(
    r"\{%-?\s*comment\s*-?%\}.{0,5000}?\{%-?\s*endcomment\s*-?%\}|\{%[^{}]*%\}|\{\{[<%][^{}]*[>%]\}\}|\{/\*[^{}]*\*/\}"
    r"|\{\{-?\s*(?:site|page|include)\.[^{}]*\}\}|(?<=\))\{ ?(?:[.#]\w|[\w-]+=)[^{}\n]*\}",
    re.DOTALL,
)
_BLOCK_ATTRIBUTES = re.compile(r"\{:(?: ?[.#]| ?[\w-]+=|toc|no_toc)[^{}\n]*\}")
_SHOWN_ARGUMENT = re.compile(r"\b(?:caption|content|text|title)=\"([^\"]+)\"")
_TEMPLATE_IN_TARGET = re.compile(
    r"(?<=\]\()(?:\{\{[<%]? ?(?:(?:rel)?ref )?|\{% (?:link|post_url) )([^{}\n]*?) ?[>%]?\}\}?"
)


def has_components(text: str) -> bool:
    """Whether it is MDX, in which indentation does not make code."""
    lines = (found for found in _SPECIAL_LINE.finditer(text) if found["wrapper"] and not found["indent"])
    return any(found["wrapper"].startswith("</") for found in lines)


def with_usual_blocks(text: str) -> str:
    """Tabs become boxes, highlighted code becomes fenced, and what a component wraps is set apart as Markdown."""

    def usual(found: re.Match[str]) -> str:
        if found["tab"]:
            return f"{found['indent']}!!! tab {found['tab']}"
        if found["highlight"]:
            return f"{found['indent']}```"
        return f"\n{found[0]}\n" if found["wrapper"] and (is_mdx or "markdown" in found["wrapper"]) else found[0]

    is_mdx = has_components(text)
    return _SPECIAL_LINE.sub(usual, text)


def drop_site_syntax(state: Any) -> None:
    """A rule for markdown-it, to run once the blocks are known."""
    for at, token in enumerate(state.tokens):
        if token.type == "inline" and token.level == 1 and _MODULE_LINE.match(token.content):
            token.content = ""
        elif token.type in ("inline", "html_block") and "{" in token.content and not token.content.startswith("<pre"):
            is_heading = state.tokens[at - 1].type == "heading_open"
            pieces = _CODE_SPAN.split(token.content)
            pieces[::2] = [_without_tags(piece, is_heading) for piece in pieces[::2]]
            token.content = "".join(pieces)


def _without_tags(text: str, is_heading: bool) -> str:
    """The words that a tag is given to show stay. So do a heading's attributes, which name its anchor."""
    text = _TEMPLATE_IN_TARGET.sub(lambda tag: "" if "site." in tag[1] else re.sub(r"[\s\"']", "", tag[1]), text)
    text = _TEMPLATE_TAG.sub(lambda tag: " ".join(_SHOWN_ARGUMENT.findall(tag[0])), text)
    return text if is_heading else _BLOCK_ATTRIBUTES.sub("", text)
