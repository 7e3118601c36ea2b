"""Jupyter notebooks: their prose, their code, and the start of each text or table that the code printed."""

import json
import re
from typing import Any

from ngm_core.documents.blocks import Block, Converted, fenced
from ngm_core.documents.markup.html import html_blocks
from ngm_core.documents.markup.markdown import markdown_blocks
from ngm_core.text.decoding import decode

_LONGEST_OUTPUT = 4000  # characters
_CUT_OUTPUT = "end of a long output"
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\(B)|\x08")
_OBJECT_ADDRESS = re.compile(r"\[?<[A-Za-z_][^\n]*>\]?")  # "<Figure size 640x480 with 1 Axes>"


def read_notebook(data: bytes) -> Converted:
    notebook = json.loads(decode(data))
    if not isinstance(notebook, dict) or not {"cells", "worksheets"} & notebook.keys():
        raise ValueError("it is not a notebook")
    metadata = notebook.get("metadata") or {}
    language = (metadata.get("language_info") or {}).get("name") or (metadata.get("kernelspec") or {}).get("language")
    blocks: list[Block] = []
    left_out: list[str] = []
    for cell in (cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]):
        source = _joined(cell.get("source") or cell.get("input"))
        if cell.get("cell_type") == "markdown":
            blocks += markdown_blocks(source)
        elif cell.get("cell_type") == "heading":
            blocks += markdown_blocks(f"{'#' * min(cell.get('level', 1), 6)} {source}")
        elif source.strip():
            blocks.append(Block("code", fenced(source, language or "" if cell.get("cell_type") == "code" else "")))
        for output in cell.get("outputs") or []:
            blocks += _output_blocks(output, left_out)
    title = metadata.get("title")
    return Converted(blocks, fallback_title=title if isinstance(title, str) else "", left_out=left_out)


def _output_blocks(output: dict[str, Any], left_out: list[str]) -> list[Block]:
    forms = output.get("data") or {}
    page = _joined(forms.get("text/html") or output.get("html"))
    shown = html_blocks(page) if page else markdown_blocks(_joined(forms.get("text/markdown")))
    if shown:
        kept = shown[: max(_count_fitting([block.text for block in shown]), 1)]
        left_out += [_CUT_OUTPUT] * (len(kept) < len(shown))
        return kept
    if "ename" in output:
        text = f"{output['ename']}: {output.get('evalue', '')}"
    elif output.get("name") == "stderr" or any(kind.startswith("image/") for kind in forms):
        return []
    else:
        text = _joined(output.get("text") or forms.get("text/plain"))
    # A progress bar writes its line again and again, and only the last state is seen.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in _TERMINAL_CODE.sub("", text).split("\n")]
    count = _count_fitting(lines)
    left_out += [_CUT_OUTPUT] * any(lines[count:])
    text = "\n".join(lines[:count]) if count else lines[0][:_LONGEST_OUTPUT].rpartition(" ")[0]
    return [Block("code", fenced(text, "output"))] if text.strip() and not _OBJECT_ADDRESS.fullmatch(text) else []


def _count_fitting(texts: list[str]) -> int:
    size = 0
    for count, text in enumerate(texts):
        size += len(text) + 1
        if size > _LONGEST_OUTPUT:
            return count
    return len(texts)


def _joined(text: str | list[str] | None) -> str:
    return "".join(text or "")
