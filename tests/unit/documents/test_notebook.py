"""Jupyter notebooks."""

import json

import pytest

from ngm_core.documents.markup.notebook import read_notebook


def read(*outputs):
    cells = [
        {"cell_type": "markdown", "source": ["# Tides\n", "![](attachment:a.png) Twice a day."]},
        {"cell_type": "code", "source": "tides()", "outputs": outputs},
    ]
    return read_notebook(json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}}).encode())


def test_prose_code_and_what_it_printed():
    table = "<table><thead><tr><th><th>port</thead><tr><th>0<td>Hull</table>"
    converted = read(
        {"name": "stdout", "text": ["10%\r100%\n", "\x1b[31mhigh\x1b[0m\n"]},
        {"name": "stderr", "text": "a warning"},
        {"data": {"text/html": table, "text/plain": "  port\n0 Hull"}},
        {"data": {"image/png": "AAAA", "text/plain": "<Figure size 640x480>"}},
        {"data": {"text/plain": "<Axes: >"}},
        {"ename": "KeyError", "evalue": "'ebb'", "traceback": ["\x1b[31mlong"]},
    )
    assert [block.text for block in converted.blocks] == [
        "Tides",
        "Twice a day.",
        "```python\ntides()\n```",
        "```output\n100%\nhigh\n```",
        "0; port: Hull",
        "```output\nKeyError: 'ebb'\n```",
    ]


def test_a_long_output_is_cut_between_lines_and_counted():
    converted = read({"name": "stdout", "text": "level 12345\n" * 50_000})
    assert len(converted.blocks[-1].text) < 5000 and converted.blocks[-1].text.endswith("level 12345\n```")
    assert converted.left_out == ["end of a long output"]


def test_other_json_is_refused():
    with pytest.raises(ValueError, match="not a notebook"):
        read_notebook(b"[1]")
