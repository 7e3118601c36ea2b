import re
import shutil
import subprocess
import sys

import pytest
import typer

from ngm_core import config
from ngm_jobs.cli import app
from tests.support.corpora import towns, write, write_beir
from tests.support.manual import PAGES, blocks, run_examples, shown_commands
from tests.support.places import ROOT
from tests.support.processes import ngm


# Those of http.md need a server, and run in test_serve.py.
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python", "sh", "toml") and page.stem != "http"],
    ids=lambda page: page.stem,
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


@pytest.mark.parametrize("arguments", [each for page in PAGES for each in shown_commands(page)], ids=" ".join)
def test_the_commands_that_need_a_cluster_or_data_parse(arguments):
    name, *rest = arguments
    context = typer.main.get_command(app).commands[name].make_context(name, rest)
    assert context.params.get("path") or context.params["paths"]


def test_the_evaluation_pages_commands_run_on_a_small_set(tmp_path, llm):
    llm.reply = lambda prompt: "A river [1]"
    write(tmp_path / "llm.toml", f'[llm]\nbase_url = "{llm.url}"\nmodel = "scripted"\n')
    records, questions = towns(8)
    commands = [each for each in shown_commands(ROOT / "docs/evaluation.md") if each[0] == "eval"]
    assert len(commands) >= 3
    for command in commands:
        if not (tmp_path / command[1]).exists():
            write_beir(tmp_path / command[1], records, questions[:2])
        done = ngm(*command, cwd=tmp_path, NGM_CONFIG="llm.toml")
        assert done.returncode == 0 and "recall@5" in done.stdout and "f1" in done.stdout, done.stderr


def test_make_quality_prints_each_sets_figures(tmp_path):
    write_beir(tmp_path / "sets" / "nested" / "towns", *towns(8))
    shutil.copytree(ROOT / "tests/quality/sets/company", tmp_path / "sets" / "company")
    command = [sys.executable, ROOT / "benchmarks/quality.py", "sets", "--preset", "default"]
    header, _, *rows = (
        line.split(" | ") for line in subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    )
    figures = {(row[0].strip("| "), row[2]): dict(zip(header, row, strict=True)) for row in rows}
    assert float(figures["company", "default"]["evidence@5"]) > 90
    assert float(figures["nested/towns", "default, held out"]["recall@5"]) > 90


def test_the_files_that_the_manual_names_exist():
    named = {
        name
        for page in PAGES
        for name in re.findall(r"`([\w/]+/[\w]+\.(?:py|npz|toml|yaml))`", page.read_text("utf-8"))
    }
    assert len(named) > 20
    assert [name for name in named if not ((ROOT / name).exists() or (ROOT / "ngm_core" / name).exists())] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], page


def test_every_setting_is_described():
    sections = [each for each in config.StrictModel.__subclasses__() if each.__module__ == config.sections.__name__]
    assert config.LLMSettings in sections
    described = set(re.findall(r"`\[?(\w+)\]?`", (ROOT / "docs/settings.md").read_text(encoding="utf-8")))
    assert {key for section in sections for key in section.model_fields} <= described
