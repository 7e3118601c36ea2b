"""What makes two documents the same: for files, records and uploads, and when files move."""

import json
import shutil

import openpyxl
import pytest

from ngm_core import FileReport, Index, NgmError, UnreadFilesError, load_settings
from tests.support.api import Api
from tests.support.contents import held, ids
from tests.support.corpora import write
from tests.support.processes import ngm

FRUIT, TRAVEL = "id,text\n1,Apples are red.\n2,Pears are green.\n", "id,text\n1,Trains run fast.\n3,Boats float.\n"


def texts(index):
    return sorted(text for _, text in held(index))


def outcomes(report):
    files = report["files"] if isinstance(report, dict) else map(vars, report.files)
    return [(each["source"].rpartition("/")[2].removeprefix("upload:"), each["outcome"]) for each in files]


@pytest.mark.parametrize("together", [True, False])
def test_tables_that_number_their_rows_alike_are_both_kept(empty, tmp_path, together):
    fruit, travel = write(tmp_path / "fruit.csv", FRUIT), write(tmp_path / "travel.csv", TRAVEL)
    for sources in [[fruit, travel]] if together else [fruit, travel]:
        empty.add(sources)
    found = {each.doc_id: each.text for each in empty.search("anything").passages}
    assert set(found) == {f"{fruit}#1", "2", f"{travel}#1", "3"}
    assert {name: empty.document(name).text for name in found} == found
    assert ids(empty.search("x", where={"source": str(fruit), "doc_id": 1})) == [f"{fruit}#1"]
    assert ids(empty.search("x", where={"doc_id": f"{travel}#1"})) == [f"{travel}#1"]
    for ambiguous in (empty.document, empty.delete, lambda name: empty.add({"id": name, "text": "Which?"})):
        with pytest.raises(NgmError, match=r"2 documents have the id '1'.*fruit\.csv#1"):
            ambiguous("1")
    empty.delete(f"{fruit}#1")
    assert empty.document("1").text == empty.document(f"{travel}#1").text == "Trains run fast."


def test_sheets_that_number_their_rows_alike_are_both_kept(empty, tmp_path):
    book = openpyxl.Workbook()
    for name in ("North", "South"):
        sheet = book.create_sheet(name)
        for row in (["id", "text"], [1, f"The {name} depot."]):
            sheet.append(row)
    book.save(path := tmp_path / "depots.xlsx")
    assert empty.add(path).added == 2 and empty.document(f"{path}#South!1").text == "The South depot."


def test_an_id_twice_in_one_file_costs_only_that_file(empty, tmp_path):
    write(tmp_path / "in/twice.csv", "id,text\n1,One.\n1,Another.\n")
    with pytest.raises(UnreadFilesError, match=r"line 2; .*line 3"):
        empty.add(write(tmp_path / "in/fruit.csv", FRUIT).parent)
    assert len(held(empty)) == 2


def test_another_files_records_are_replaced_only_on_request(empty, tmp_path):
    empty.add([write(tmp_path / "fruit.csv", FRUIT), {"id": "3", "text": "Given directly."}])
    travel = write(tmp_path / "travel.csv", TRAVEL)
    assert empty.add(travel).deleted == 0
    shown = ngm("index", travel, "--index", empty.path, "--replace").stdout
    assert texts(empty) == ["Boats float.", "Pears are green.", "Trains run fast."]
    assert f"removed  {tmp_path}/fruit.csv (in part, leaving 1)" in shown


def test_a_record_takes_the_place_of_the_row_that_it_names(empty, tmp_path):
    empty.add(fruit := write(tmp_path / "fruit.csv", FRUIT))
    assert empty.add({"id": "1", "text": "Apples are yellow."}).files == [
        FileReport(str(fruit), "replaced", replaced=1)
    ]
    assert held(empty) == [(str(fruit), "Apples are yellow."), (str(fruit), "Pears are green.")]
    assert (empty.add(fruit).replaced, len(held(empty))) == (1, 2)


def test_a_report_names_each_file(empty, tmp_path):
    folder = tmp_path / "in"
    for name in ("same", "edited", "gone", "emptied", "old"):
        write(folder / f"{name}.txt", f"The {name} one.")
    empty.add(folder)
    (folder / "gone.txt").unlink()
    (folder / "old.txt").rename(folder / "renamed.txt")
    for name, text in {
        "edited.txt": "New.",
        "emptied.txt": "",
        "new.csv": FRUIT,
        "a.lock": "x",
        "torn.pdf": "x",
    }.items():
        write(folder / name, text)
    (folder / "team").symlink_to(write(tmp_path / "elsewhere/a.txt", "Not followed.").parent)
    (folder / "dangling.txt").symlink_to("nowhere")
    done = ngm("index", folder, "--index", empty.path, "--prune", "--json")
    assert dict(outcomes(json.loads(done.stdout))) == {
        "a.lock": "skipped",
        "dangling.txt": "skipped",
        "edited.txt": "replaced",
        "emptied.txt": "removed",
        "gone.txt": "removed",
        "new.csv": "added",
        "renamed.txt": "moved",
        "team": "skipped",
        "torn.pdf": "failed",
    }
    assert "linked folder" in empty.info()["unread_files"][str(folder / "team")]


def test_columns_are_remembered_for_each_source(empty, tmp_path):
    shop = write(tmp_path / "shop/a.csv", "sku,body\nA1,Red kettle.\n").parent
    Index.open(empty.path, load_settings(documents={"text_column": "body", "id_column": "sku"})).add(shop)
    write(shop / "b.csv", "sku,body\nB1,Blue lamp.\n")
    report = empty.add([shop, write(tmp_path / "fruit.csv", FRUIT)])
    assert (report.unchanged, report.added, empty.document("B1").text) == (1, 3, "Blue lamp.")
    assert empty.add(shop / "a.csv").unchanged == 1
    empty.add(moved := shop.rename(tmp_path / "store"))
    assert (len(held(empty)), empty.document("A1").source) == (4, str(moved / "a.csv"))
    ngm("index", moved, "--index", empty.path, "--text-column", "", "--id-column", "")
    assert texts(empty)[2:] == ["sku: A1; body: Red kettle.", "sku: B1; body: Blue lamp."]


def test_deleting_a_link_leaves_its_target(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    target = write(tmp_path / "d/v2.txt", "Policy two.")
    (tmp_path / "d/current.txt").symlink_to("v2.txt")
    assert (empty.add("d").added, empty.add("d/current.txt").unchanged) == (2, 1)
    empty.delete("d/current.txt")
    with pytest.raises(NgmError, match="nothing was deleted"):
        empty.delete("d/current.txt")
    assert held(empty) == [(str(target), "Policy two.")]


@pytest.mark.parametrize("source", ["current", "current/*.txt", "current/price.txt"])
def test_a_link_that_moves_on_leaves_no_twin(empty, tmp_path, source):
    for release, price in (("r1", "Ten."), ("r2", "Twenty."), ("r1", "Ten.")):
        path = write(tmp_path / release / "price.txt", price)
        (tmp_path / "current").unlink(missing_ok=True)
        (tmp_path / "current").symlink_to(release)
        empty.add(tmp_path / source)
        assert held(empty) == [(str(path), price)]


def test_a_release_that_was_given_itself_stays_when_the_link_moves_on(empty, tmp_path):
    for release in ("r1", "r2"):
        write(tmp_path / release / "price.txt", release)
        (tmp_path / "current").unlink(missing_ok=True)
        (tmp_path / "current").symlink_to(release)
        empty.add([tmp_path / "current", *[tmp_path / "r1"] * (release == "r1")], prune=True)
    assert texts(empty) == ["r1", "r2"]


@pytest.mark.parametrize("at_once", [True, False])
@pytest.mark.parametrize("way", ["renamed", "copied with the index"])
def test_a_moved_folder_leaves_no_twin_though_every_file_has_changed(tmp_path, way, at_once):
    write(tmp_path / "old/docs/price.txt", "Ten.")
    write(tmp_path / "old/docs/gone.txt", "Withdrawn.")
    Index.create(tmp_path / ("my.ngm" if way == "renamed" else "old/my.ngm")).add(tmp_path / "old/docs")
    if way == "renamed":
        (tmp_path / "old").rename(tmp_path / "new")
    else:
        shutil.copytree(tmp_path / "old", tmp_path / "new")
        shutil.rmtree(tmp_path / "old")
    (tmp_path / "new/docs/gone.txt").unlink()
    price = write(tmp_path / "new/docs/price.txt", "Twenty.")
    index = Index.open(next(tmp_path.rglob("my.ngm")))
    if not at_once:
        assert index.add(price.parent).deleted == 0  # the marks alone are not enough
    index.add(price.parent, prune=True)
    assert held(index) == [(str(price), "Twenty.")]


def test_a_folder_is_known_by_its_files_on_another_disk_and_pruned_later(empty, tmp_path):
    for name in "abcde":
        write(tmp_path / "old" / f"{name}.txt", f"File {name}.")
    empty.add(tmp_path / "old")
    new = shutil.copytree(tmp_path / "old", tmp_path / "new")
    shutil.rmtree(tmp_path / "old")
    write(new / "d.txt", "Edited.")
    (new / "e.txt").unlink()
    assert empty.add(new).embedded == 1
    assert texts(empty) == ["Edited.", "File a.", "File b.", "File c.", "File e."]
    assert outcomes(empty.add(new, prune=True)) == [("e.txt", "removed")]


def test_a_copy_or_a_disk_that_is_not_mounted_is_no_move(empty, tmp_path):
    empty.add(first := write(tmp_path / "a/docs/policy.txt", "First.").parent)
    empty.add(shutil.copytree(first, tmp_path / "copy"), prune=True)
    other = write(tmp_path / "b/docs/policy.txt", "Second.").parent
    (tmp_path / "a").rename(tmp_path / "unmounted")
    empty.add(other, prune=True)
    assert texts(empty) == ["First.", "First.", "Second."]


class TestUploads:
    def test_a_different_file_of_a_name_goes_in_only_on_request(self, empty):
        api = Api(empty)
        api.upload("admin", ("notes.txt", "Alice's notes."))
        for other in ("Bob's notes.", ""):
            reply = api.upload("admin", ("notes.txt", other))
            assert (reply.status_code, outcomes(reply.json())) == (409, [("notes.txt", "conflict")])
        assert api.upload("admin", ("notes.txt", ""), replace=True).status_code == 422
        assert outcomes(api.upload("admin", ("notes.txt", "Alice's notes.")).json()) == [("notes.txt", "unchanged")]
        assert texts(empty) == ["Alice's notes."]
        assert api.upload("admin", ("notes.txt", "Bob's notes."), replace=True).json()["replaced"] == 1

    def test_each_file_of_a_batch_has_its_outcome(self, empty):
        files = [("a.txt", "One."), ("a.txt", "Two."), ("a.txt", "One."), ("b.pdf", "torn"), ("c.csv", FRUIT)]
        report = Api(empty).upload("admin", *files, ("d.csv", TRAVEL), ("e.csv", "id,text\n1,A\n1,B\n")).json()
        assert sorted(outcomes(report)) == [
            ("a.txt", "added"),
            ("a.txt", "conflict"),
            ("a.txt", "skipped"),
            ("b.pdf", "failed"),
            ("c.csv", "added"),
            ("d.csv", "added"),
            ("e.csv", "failed"),
        ]
        assert (set(report["failed"]), len(held(empty))) == ({"a.txt", "b.pdf", "e.csv"}, 5)

    def test_a_corrected_table_loses_its_removed_rows_and_another_table_is_refused(self, empty):
        api = Api(empty)
        api.upload("admin", ("a.csv", FRUIT))
        assert api.upload("admin", ("a.csv", TRAVEL)).status_code == 409
        assert api.upload("admin", ("a.csv", "id,text\n1,Apples are red.\n")).json()["deleted"] == 1
        assert texts(empty) == ["Apples are red."]

    def test_a_corrected_copy_of_a_file_from_a_folder_is_no_twin(self, empty, tmp_path):
        api = Api(empty)
        empty.add(path := write(tmp_path / "hr/leave.md", "20 days."))
        assert str(path) in api.upload("admin", ("leave.md", "25 days.")).json()["detail"]
        api.upload("admin", ("leave.md", "25 days."), replace=True)
        assert held(empty) == [(str(path), "25 days.")]
        empty.add(write(tmp_path / "sales/leave.md", "30 days."))
        assert "2 files have this name" in api.upload("admin", ("leave.md", "Which?"), replace=True).json()["detail"]
        api.upload("admin", ("sales/leave.md", "31 days."), replace=True)
        assert texts(empty) == ["25 days.", "31 days."]

    def test_a_corrected_copy_of_a_keys_file_stays_that_keys(self, empty):
        api = Api(empty, "red")
        api.upload("red", ("plan.txt", "Leeds."))
        assert api.upload("admin", ("plan.txt", "York.")).status_code == 409
        api.upload("admin", ("plan.txt", "York."), replace=True)
        found = api.call("red", "POST", "/v1/search", json={"query": "Where?"}).json()["passages"]
        assert texts(empty) == [each["text"] for each in found] == ["York."]

    def test_a_key_cannot_change_what_it_shares_with_another(self, empty, tmp_path):
        shared = write(
            tmp_path / "policy.jsonl", json.dumps({"id": "policy", "text": "Ours.", "team": ["red", "blue"]})
        )
        empty.add(shared)
        api = Api(empty, "red")
        attempts = [
            api.call("red", "POST", "/v1/documents", json={"documents": [{"id": "policy", "text": "Mine."}]}),
            api.call("red", "DELETE", "/v1/documents", params={"id": "policy"}),
            api.call("red", "DELETE", "/v1/documents", params={"id": str(shared)}),
            api.upload("red", ("policy.jsonl", '{"id": "other", "text": "Mine."}'), replace=True),
        ]
        assert ([each.status_code for each in attempts], texts(empty)) == ([403] * 4, ["Ours."])

    def test_a_keys_new_edition_of_a_table_leaves_the_rows_that_it_cannot_see(self, empty, tmp_path):
        empty.add(write(tmp_path / "goals.csv", "id,text,team\n1,Red's.,red\n2,Blue's.,blue\n"))
        api = Api(empty, "red")
        assert api.upload("red", ("goals.csv", "id,text\n2,Taken over.\n"), replace=True).status_code == 403
        assert api.upload("red", ("goals.csv", "id,text\n3,New.\n"), replace=True).json()["deleted"] == 1
        assert texts(empty) == ["Blue's.", "New."]
