import re

import pytest

from ngm_core import config
from tests.support.manual import run_examples
from tests.support.places import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


# Those of http.md need a server, and run in test_serve.py.
@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "http"], ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], page


def test_every_setting_is_described():
    sections = [each for each in config.StrictModel.__subclasses__() if each.__module__ == config.__name__]
    described = set(re.findall(r"`\[?(\w+)\]?`", (ROOT / "docs/settings.md").read_text(encoding="utf-8")))
    assert {key for section in sections for key in section.model_fields} <= described
