"""The text of a <pre>."""

from ngm_core.documents.blocks import superscript
from ngm_core.documents.markup.page.tree import Element


def code_text(element: Element) -> str:
    pieces = []
    for child in element.children:
        if isinstance(child, str):
            pieces.append(child)
        elif child.tag == "br":
            pieces.append("\n")
        elif child.tag == "sup":
            pieces.append(superscript(code_text(child)))
        elif child.tag in ("div", "p", "li") or (child.tag == "code" and code_language(child)):
            pieces.append(code_text(child).removesuffix("\n") + "\n")
        elif child.tag != "button":
            pieces.append(code_text(child))
    return "".join(pieces).replace("\u00a0", " ")


def code_language(element: Element) -> str:
    classes = [name for each in [element, *element.elements()[:1]] for name in each.classes]
    return next((name.removeprefix("language-") for name in classes if name.startswith("language-")), "")
