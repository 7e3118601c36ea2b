"""The markup within a paragraph of reStructuredText."""

import re
from collections.abc import Mapping

from ngm_core.documents.blocks import Block, Link, subscript, superscript

_MARKUP = re.compile(
    r"``(?P<literal>.{1,1000}?)``(?!`)"
    r"|(?::(?P<role>[\w.+-]{1,30}(?::[\w.+-]{1,30})?):)?`(?P<quoted>[^`]+)`(?P<reference>__?)?"
    r"|(?<![\w*])(?P<stars>\*\*?)(?P<stressed>[^\s*](?:[^*]*[^\s*\\])?)(?P=stars)(?![\w*])"
    r"|\[(?P<note>\d+|#[\w-]*|\*|[\w.-]+)\]_(?!\w)"
    r"|\|(?P<substitution>[^\s|][^|]*)\|_{0,2}"
    r"|(?<![\w.-])(?P<name>[^\W_][\w.-]*[^\W_])_(?!\w)"
    r"|\\(?P<escaped>.)"
)
_TITLED = re.compile(r"(.*\S) <([^<>]+)>")
_CODE_ROLES = {
    *("attr", "class", "code", "command", "const", "data", "envvar", "exc", "file", "func", "kbd", "keyword"),
    *("literal", "macro", "member", "meth", "mod", "obj", "option", "samp", "type"),
}


def paragraph(source: str, definitions: Mapping[str, str]) -> Block:
    """`definitions` holds each substitution's text under "|name", and each link's target under "_name"."""
    links: list[Link] = []

    def shown(found: re.Match[str]) -> str:
        if found["literal"]:
            return f"`{found['literal']}`"
        if found["quoted"]:
            text, target = _interpreted(found, definitions)
            links.extend([Link(text, target)] if target else [])
            return text
        if found["note"]:
            return f" [{found['note'].lstrip('#') or '#'}]"
        if found["substitution"]:
            return definitions.get(f"|{found['substitution'].lower()}", found[0])
        if found["name"]:
            target = definitions.get(f"_{found['name'].lower()}", "")
            links.extend([Link(found["name"], target)] if target else [])
            return found["name"] if target else found[0]
        return found["stressed"] or found["escaped"].strip()

    return Block("paragraph", " ".join(_MARKUP.sub(shown, " ".join(source.split())).split()), links=tuple(links))


def _interpreted(found: re.Match[str], definitions: Mapping[str, str]) -> tuple[str, str]:
    """What a role or a link shows, and where it leads."""
    role = (found["role"] or "").rpartition(":")[2]
    titled = _TITLED.fullmatch(found["quoted"]) if role != "math" and (role or found["reference"]) else None
    text, target = titled.groups() if titled else (found["quoted"], found["quoted"])
    if found["reference"]:
        return text, target if titled else definitions.get(f"_{text.lower()}", "")
    if role in ("sup", "superscript"):
        return superscript(text), ""
    if role in ("sub", "subscript"):
        return subscript(found.string[max(found.start() - 3, 0) : found.start()].rstrip("\\ "), text), ""
    if role in ("del", "strike"):
        return "", ""
    if role in ("pep", "rfc") and not titled:
        return f"{role.upper()} {text}", ""
    if role in _CODE_ROLES:
        return f"`{text.rpartition('.')[2] if text.startswith('~') else text.lstrip('!')}`", ""
    return text, {"ref": f"#{target}", "doc": f"{target}.rst"}.get(role, "")
