"""Random adds, edits, moves, uploads, deletes and prunes, compared after each step with a plain dictionary."""

import itertools
import os
import random
import shutil

import pytest

from ngm_core import Index
from ngm_core.indexing.segments import derive
from ngm_core.inspection import browse
from tests.support.api import Api
from tests.support.contents import held
from tests.support.corpora import write

NAMES = ["a.txt", "b.txt", "sub/a.txt", "t.csv", "u.csv"]


class World:
    """A file is {row id: text}, with the one id None for a text file. No two texts are the same."""

    def __init__(self, home, rng):
        self.home, self.rng, self.numbers = home, rng, itertools.count()
        self.index = Index.create(home / "my.ngm")
        self.api = Api(self.index, "red")
        self.folders = [home / "one", home / "two"]
        self.disk = {}  # path -> file
        self.expected = {}  # source -> file; records given directly have the source ""
        self.left_behind = {}  # a source whose folder has moved -> its path now
        for folder in self.folders:
            self.save(folder / "keep.txt")  # a folder with no document is not pruned
            self.save(folder / "t.csv")
            self.give(folder, prune=False)

    def made_up(self, name):
        rows = self.rng.sample("1234", self.rng.randint(1, 3)) if name.endswith(".csv") else [None]
        return {row: f"Note {next(self.numbers)}." for row in rows}

    @staticmethod
    def as_text(file):
        return file[None] if None in file else "id,text\n" + "".join(f"{row},{text}\n" for row, text in file.items())

    def save(self, path):
        self.disk[str(path)] = self.made_up(path.name)
        write(path, self.as_text(self.disk[str(path)]))

    def loose_files(self):
        return [path for path in sorted(self.disk) if not path.endswith("keep.txt")]

    def give(self, folder, prune):
        self.index.add(folder, prune=prune)
        for source in list(self.expected):
            now = self.left_behind.get(source, source)
            if now.startswith(f"{folder}/") and (prune or now in self.disk):
                del self.expected[source]
        for path in (path for path in self.disk if path.startswith(f"{folder}/")):
            self.expected[path] = dict(self.disk[path])

    def add_or_edit(self):
        self.save(self.rng.choice(self.folders) / self.rng.choice(NAMES))

    def remove_from_disk(self):
        for path in self.rng.sample(self.loose_files(), min(len(self.loose_files()), 1)):
            os.unlink(path)  # noqa: PTH108
            del self.disk[path]

    def index_a_folder(self):
        self.give(self.rng.choice(self.folders), prune=False)

    def prune(self):
        self.give(self.rng.choice(self.folders), prune=True)

    def move_a_file(self):
        settled = [path for path in self.loose_files() if self.expected.get(path) == self.disk[path]]
        for old in self.rng.sample(settled, min(len(settled), 1)):
            folder = self.rng.choice(self.folders)
            new = str(shutil.move(old, folder / f"moved{next(self.numbers)}{old[-4:]}"))
            self.disk[new] = self.disk.pop(old)
            del self.expected[old]
            self.give(folder, prune=False)

    def move_a_folder(self):
        at = self.rng.randrange(2)
        old = self.folders[at]
        self.folders[at] = new = old.rename(self.home / f"folder{next(self.numbers)}")

        def moved(path):
            return str(new) + path[len(str(old)) :] if path.startswith(f"{old}/") else path

        self.disk = {moved(path): file for path, file in self.disk.items()}
        self.left_behind = {source: moved(self.left_behind.get(source, source)) for source in self.expected}
        self.save(new / "t.csv")
        self.give(new, prune=self.rng.random() < 0.5)

    def add_a_record(self):
        row, text = self.rng.choice("1256"), f"Note {next(self.numbers)}."
        holders = [source for source, file in self.expected.items() if row in file]
        reply = self.api.call("admin", "POST", "/v1/documents", json={"documents": [{"id": row, "text": text}]})
        is_ambiguous = len(holders) > 1 and "" not in holders
        assert reply.status_code == (422 if is_ambiguous else 200)
        if not is_ambiguous:
            self.expected.setdefault(holders[0] if len(holders) == 1 else "", {})[row] = text

    def upload(self):
        name, replace = self.rng.choice(["up.txt", "up.csv", "b.txt", "u.csv"]), self.rng.random() < 0.6
        file, own = self.made_up(name), f"upload:{name}"
        namesakes = [own] if own in self.expected else [each for each in self.expected if each.endswith(f"/{name}")]
        reply = self.api.upload("admin", (name, self.as_text(file)), replace=replace)
        goes_in = len(namesakes) <= replace
        assert reply.status_code == (200 if goes_in else 409)
        if goes_in:
            self.expected[namesakes[0] if namesakes else own] = file

    def delete_a_document(self):
        entries = browse.list_documents(self.index.published.view(), 0, 1000)
        by_text = {
            self.index.document(each.doc_id).text: each for each in entries if not each.source.endswith("keep.txt")
        }
        for text in self.rng.sample(sorted(by_text), min(len(by_text), 1)):
            self.index.delete(by_text[text].doc_id)
            file = self.expected[by_text[text].source]
            del file[next(row for row in file if file[row] == text)]

    def delete_a_file(self):
        sources = sorted(source for source in self.expected if source and not source.endswith("keep.txt"))
        for source in self.rng.sample(sources, min(len(sources), 1)):
            assert self.api.call("admin", "DELETE", "/v1/documents", params={"id": source}).status_code == 200
            del self.expected[source]

    def compact(self):
        self.index.compact()

    def check(self):
        self.expected = {source: file for source, file in self.expected.items() if file}
        wanted = sorted((source, text) for source, file in self.expected.items() for text in file.values())
        assert held(self.index) == wanted
        found = Index.open(self.index.path).search("Which note?", 200).passages
        assert sorted((each.source, each.text) for each in found) == wanted
        assert self.index.info()["documents"] == len({each.doc_id for each in found}) == len(wanted)


STEPS = [
    *[World.add_or_edit, World.index_a_folder, World.upload] * 2,
    World.remove_from_disk,
    World.prune,
    World.move_a_file,
    World.move_a_folder,
    World.add_a_record,
    World.delete_a_document,
    World.delete_a_file,
    World.compact,
]


@pytest.mark.parametrize("seed", range(6))
def test_the_index_holds_what_a_dictionary_does(tmp_path, monkeypatch, seed):
    if seed % 2:
        monkeypatch.setattr(derive, "MAX_DELTA", 1.5)  # so that most changes go through a delta
    world = World(tmp_path, rng := random.Random(seed))
    for step in rng.sample(STEPS * 4, 4 * len(STEPS)):
        print(step.__name__)
        step(world)
        world.check()
