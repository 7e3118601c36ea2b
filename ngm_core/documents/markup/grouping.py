"""Blocks that belong together: a list's item with its marker, and a term or a box's title with what follows."""

from dataclasses import replace

from ngm_core.documents.blocks import Block

_LONGEST_CONTEXT = 200  # characters
_INDENT = "  "


def as_item(marker: str, blocks: list[Block]) -> list[Block]:
    """Its opening paragraph takes the marker, and the items within it move one level in."""
    inner = [replace(block, text=_INDENT + block.text) if block.kind == "item" else block for block in blocks]
    if not inner or not marker:
        return inner
    first, *rest = inner
    if first.kind == "paragraph":
        return [replace(first, kind="item", text=f"{marker} {first.text}"), *rest]
    if first.kind == "heading" and marker != "-":
        return [replace(first, text=f"{marker} {first.text}"), *rest]
    return inner if marker == "-" else [Block("item", marker), *inner]


def labelled(label: Block, blocks: list[Block]) -> list[Block]:
    """The label opens the first paragraph, and is the context of the blocks after that."""
    if not label.text:
        return blocks
    rest = with_context(label.text, blocks)
    if not blocks or blocks[0].kind != "paragraph":
        return [label, *rest]
    first = blocks[0]
    separator = " " if label.text.endswith((":", "?", "!", ".")) else ": "
    joined = Block(
        "paragraph",
        label.text + separator + first.text,
        links=label.links + first.links,
        anchors=label.anchors + first.anchors,
    )
    return [joined, *rest[1:]]


def with_context(context: str, blocks: list[Block]) -> list[Block]:
    """For those that have none."""
    context = " ".join(context[:_LONGEST_CONTEXT].split())
    return [each if each.context or each.kind == "heading" else replace(each, context=context) for each in blocks]
