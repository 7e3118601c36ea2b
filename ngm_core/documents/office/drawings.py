"""The charts and SmartArt of Word and PowerPoint files, each of which is a part of its own."""

from ngm_core.documents.blocks import Block
from ngm_core.documents.office.charts import chart_blocks
from ngm_core.documents.office.counters import BULLET, DEEPEST_LEVEL
from ngm_core.documents.office.drawing_text import drawing_line
from ngm_core.documents.office.flows import Flow, Role
from ngm_core.documents.office.package import A, Element, Part, R, integer, local_name

EMBEDDED_OBJECT = "embedded object"


class Drawings:
    """Reads each part once, however often it is referred to."""

    def __init__(self) -> None:
        self._read: set[str] = set()

    def blocks(self, reference: Element, part: Part, left_out: list[str]) -> list[Block]:
        """`reference` is a chart element, or a diagram's relIds."""
        is_chart = local_name(reference) == "chart"
        name = part.target(reference.get(f"{R}id" if is_chart else f"{R}dm"))
        if name in self._read or not part.package.has(name):
            return []
        self._read.add(name)
        drawing = Part(part.package, name)
        blocks = chart_blocks(drawing.root) if is_chart else _diagram_blocks(drawing)
        if is_chart and not any(block.kind == "row" for block in blocks):
            left_out.append("chart with no stored values")
        return blocks


def _diagram_blocks(diagram: Part) -> list[Block]:
    """As the nested list that its author typed."""
    points = {point.get("modelId"): point for point in diagram.root.iterfind("{*}ptLst/{*}pt")}
    children: dict[str, list[str]] = {}
    for link in sorted(diagram.root.iterfind("{*}cxnLst/{*}cxn"), key=lambda each: integer(each.get("srcOrd"))):
        if link.get("type", "parOf") == "parOf":
            children.setdefault(link.get("srcId"), []).append(link.get("destId"))
    has_parent = {child for each in children.values() for child in each}
    waiting = [(name, 0) for name in reversed(points) if name not in has_parent]
    flow = Flow()
    while waiting:
        name, depth = waiting.pop()
        point = points.pop(name, None)
        if point is None:
            continue
        for paragraph in point.iterfind(f"{{*}}t/{A}p"):
            flow.add_paragraph(drawing_line(paragraph, diagram), Role(label=BULLET, depth=depth))
        inner_depth = depth if point.get("type") == "doc" else min(depth + 1, DEEPEST_LEVEL)
        waiting += [(child, inner_depth) for child in reversed(children.get(name, []))]
    return flow.blocks
