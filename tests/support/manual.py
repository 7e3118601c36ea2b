"""Runs the examples of a page of the manual, in order, in the working directory."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from ngm_core import load_settings
from ngm_core.config.presets import resolve_presets
from tests.support.places import ROOT
from tests.support.processes import NGM

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


def shown_commands(page):
    """The arguments of each `ngm` command in the `bash` blocks, which need something that the page does not make."""
    lines = [line for _, code in blocks(page, "bash") for line in code.replace("\\\n", " ").splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines]
    return [words[words.index("ngm") + 1 :] for words in commands if "ngm" in words]


def run_examples(page, address="http://127.0.0.1:8000"):
    examples, names = blocks(page, "python", "sh", "toml"), {}
    assert examples
    Path("examples").symlink_to(ROOT / "examples")
    for language, code in examples:
        code = code.replace("http://127.0.0.1:8000", address)
        if language == "python":
            exec(code, names)
        elif language == "sh":
            subprocess.run(
                ["sh", "-ec", code], check=True, env=os.environ | {"PATH": f"{NGM.parent}:{os.environ['PATH']}"}
            )
        else:
            Path("settings.toml").write_text(code)
            resolve_presets(load_settings("settings.toml"))
