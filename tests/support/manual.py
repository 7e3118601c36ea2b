"""Runs the examples of a page of the manual, in order, in the working directory."""

import os
import re
import subprocess
from pathlib import Path

from ngm_core import load_settings
from ngm_core.config.presets import resolve_presets
from tests.support.places import ROOT
from tests.support.processes import NGM


def run_examples(page, address="http://127.0.0.1:8000"):
    text, names = page.read_text(encoding="utf-8").replace("http://127.0.0.1:8000", address), {}
    Path("examples").symlink_to(ROOT / "examples")
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            subprocess.run(
                ["sh", "-ec", code], check=True, env=os.environ | {"PATH": f"{NGM.parent}:{os.environ['PATH']}"}
            )
        elif language == "toml":
            Path("settings.toml").write_text(code)
            resolve_presets(load_settings("settings.toml"))
