"""What a document gains from its source: a name, labels and a URL; and which files are left out."""

import json
import shutil

import pytest

from ngm_core import Index, UnreadFilesError
from ngm_core.documents.exclusion import is_excluded
from ngm_core.errors import InputError
from ngm_core.inspection import browse
from tests.support.api import Api
from tests.support.processes import ngm


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def stored(index, where=None):
    view = index.published.view(where)
    entries = browse.list_documents(view, 0, 1000)
    return {each.source.rpartition("/")[2]: browse.read_document(view, each.doc_id) for each in entries}


def test_names_and_folders_are_searched_and_stand_in_for_titles(empty, tmp_path):
    clients = ["Quillon", "Zorvath", "Kestrany", "Wexcombe"]
    files = {
        f"clients/{name}/2024/terms.md": f"# Terms\n\nNotice is {at + 2} weeks." for at, name in enumerate(clients)
    }
    others = {"tools/README.md": "Oil them.", "CranePrices.csv": "Size,Fee\nSmall,4\nLarge,9\n", "v1.2": "Plain."}
    empty.add(write(tmp_path / "drive", files | others))
    for at, name in enumerate(clients):
        assert f"{at + 2} weeks" in empty.search(f"What is the notice for {name}?").passages[0].text
    titles = {name: each.title for name, each in stored(empty).items()}
    assert titles == {"terms.md": "Terms", "README.md": "tools", "CranePrices.csv": "CranePrices", "v1.2": "v1.2"}
    assert "Fee" in empty.search("crane", preset="bm25").passages[0].text


def test_the_command_line_remembers_labels_exclusions_and_the_url(tmp_path):
    files = {"a b.md": "---\nteam: sales\nyear: 2020\n---\nThe Otter ferry sails at nine.", "drafts/b.md": "Draft."}
    folder, path = write(tmp_path / "in", files | {"torn.pdf": b"%PDF torn"}), tmp_path / "a.ngm"
    options = ["--label", "team=hr", "--label", "tag=a", "--label", "tag=b", "--url-prefix", "https://wiki.test/hr"]
    assert ngm("index", folder, "--index", path, *options, "--exclude", "drafts", "--exclude", "*.PDF").returncode == 0
    write(folder, {"sub/c.txt": "Later.", "drafts/d.md": "Draft."})
    report = json.loads(ngm("index", folder, "--index", path, "--json").stdout)
    assert (report["added"], report["unchanged"], report["skipped"]) == (1, 1, {"excluded": 3})
    index = Index.open(path)
    assert stored(index, {"team": "hr"})["c.txt"].metadata["url"] == "https://wiki.test/hr/sub/c.txt"
    passage = index.search("ferry", where={"year": 2020, "tag": "b"}).passages[0]
    assert (passage.url, passage.metadata["team"]) == ("https://wiki.test/hr/a%20b.md", "hr")
    refused = ngm("index", folder, "--index", path, "--label", "team")
    assert refused.returncode and "KEY=VALUE" in refused.stderr


def test_options_add_up_and_can_be_taken_back(empty, tmp_path):
    folder = write(tmp_path / "in", {"a.txt": "One.", "b.txt": "Two.", "c.txt": "Three."})
    empty.add(folder, labels={"team": "hr"}, exclude="a.txt")
    report = empty.add(folder, labels={"year": 2020}, exclude=["b.*"])
    assert (report.deleted, report.embedded) == (1, 0)
    assert {name: each.metadata for name, each in stored(empty).items()} == {"c.txt": {"team": "hr", "year": 2020}}
    empty.add(folder, labels={"team": ""}, exclude="")
    assert [each.metadata for each in stored(empty).values()] == [{"year": 2020}] * 3
    empty.add({"id": "r", "text": "A record.", "team": "x"}, labels={"team": "hr"})
    assert empty.document("r").metadata == {"team": "hr"}
    with pytest.raises(InputError, match="labels"):
        empty.add(folder, labels={"team": {"a": 1}})


@pytest.mark.parametrize("move", [shutil.move, lambda old, new: (shutil.copytree(old, new), shutil.rmtree(old))])
def test_an_inner_folder_keeps_its_options_under_the_outer_ones_and_after_a_move(empty, tmp_path, move):
    files = {"all.txt": "Lunch is at one.", "hr/pay.txt": "Pay is secret.", "hr/raw.txt": "Raw."}
    folder = write(tmp_path / "old/drive", files)
    empty.add(folder / "hr", labels={"team": "hr"}, exclude="raw.txt")
    empty.add(folder, labels={"team": "all"})
    teams = {"all.txt": "all", "pay.txt": "hr"}
    assert {name: each.metadata["team"] for name, each in stored(empty).items()} == teams
    move(folder, tmp_path / "drive")
    for _ in range(2):
        assert empty.add(tmp_path / "drive").embedded == 0
        assert {name: each.metadata["team"] for name, each in stored(empty).items()} == teams
        assert all("/old/" not in each.source for each in stored(empty).values())


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        *[
            (each, True)
            for each in ("*.md", "drafts", "drafts/", "drafts/*", "**/drafts/**", "hr/*/[[]a].md", "[a].md")
        ],
        *[(each, True) for each in ("docs/hr", "./hr", "/srv/docs/hr/*", "*/drafts/*")],
        *[(each, False) for each in ("raft*", "srv", "docs", "*.m", "hr/*.md", "/var/hr")],
    ],
)
def test_patterns(pattern, excluded):
    assert is_excluded("/srv/docs/hr/drafts/[a].md", "/srv/docs", [pattern]) == excluded


def test_any_text_is_read_but_not_secrets_or_what_tools_made(empty, tmp_path):
    key = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXk\n"
    wanted = {"LICENCE": "Use it freely.", "tide.log": "High at six.", "run.py": "def sail():\n    pass\n"}
    unwanted = {"id_ed25519": key, "prod.env": "PASSWORD=x", "app.min.js": "a()", "node_modules/x/a.js": "b()"}
    report = empty.add(write(tmp_path / "in", wanted | unwanted | {"tool.bin": bytes(range(256))}))
    assert stored(empty).keys() == wanted.keys()
    assert len([each for each in report.files if each.outcome == "skipped"]) == 5
    with pytest.raises(UnreadFilesError, match=r"prod\.env: holds keys or passwords"):
        empty.add([tmp_path / "in/prod.env", tmp_path / "in/run.py"])


def test_a_picture_without_text_is_looked_at_once(empty, tmp_path, monkeypatch):
    from ngm_core.documents.blocks import Converted
    from ngm_core.documents.pdf import images

    looked_at = []
    monkeypatch.setattr(images, "read_image", lambda data: looked_at.append(data) or Converted([]))
    folder = write(tmp_path / "in", {"photo.jpg": b"a photo", "a.txt": "Text."})
    assert [empty.add(folder).skipped for _ in range(2)] == [{"no text": 1}] * 2
    assert looked_at == [b"a photo"] and stored(empty).keys() == {"a.txt"}


def test_uploads_take_the_same_options_and_keep_them(empty):
    api = Api(empty, "red")

    def send(key, text, **params):
        files = [("files", ("Fee list.md", text)), ("files", ("draft.tmp", "Not yet."))]
        return api.call(key, "POST", "/v1/files", params={"exclude": "*.tmp", "replace": True} | params, files=files)

    reply = send("red", "The mooring fee is 40.", label=["kind=fees"], url_prefix="https://wiki.test/?file=").json()
    assert [each["outcome"] for each in reply["files"]] == ["added", "skipped"]
    assert send("red", "The mooring fee is 50.").json()["replaced"] == 1
    assert send("red", "Mine.", label=["team=blue"]).status_code == 403
    assert send("red", "---\nteam: blue\n---\nMine.").status_code == 403
    assert send("red", "Mine.", label=["kind"]).status_code == 422
    (passage,) = api.call("red", "POST", "/v1/search", json={"query": "mooring fee"}).json()["passages"]
    assert (passage["title"], passage["text"]) == ("Fee list", "The mooring fee is 50.")
    assert passage["metadata"] == {"kind": "fees", "team": "red", "url": "https://wiki.test/?file=Fee%20list.md"}
    with api:
        assert api.tool("red", "search", query="fee")["structuredContent"]["passages"][0]["url"] == passage["url"]
