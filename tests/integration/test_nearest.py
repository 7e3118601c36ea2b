"""The vector search of an index above the size from which it scans codes."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from ngm_core import Index, load_settings
from ngm_core.arrays import unit
from ngm_core.config import EmbedderSettings
from ngm_core.models.embedding.embedder import choose_embedder, load_embedder
from ngm_core.store import codes
from ngm_core.store.manifest import read_manifest
from ngm_core.store.snapshot import load_snapshot
from ngm_core.store.table import vector_column
from tests.support.contents import ids
from tests.support.corpora import towns

ROWS = codes.CODED_FROM + 1000
NOTES = {
    "antarctic birds": "Penguins huddle to stay warm.",
    "fiddle instrument": "The violin has four strings.",
    "lava mountain": "Volcanoes erupt molten rock.",
    "apiary insects": "Bees make honey from nectar.",
    "espresso stimulant": "Coffee contains caffeine.",
}
RECORDS, QUESTIONS = towns(150)


def has_codes(index):
    return bool(load_snapshot(index.path, read_manifest(index.path)).codes)


@pytest.fixture(scope="module")
def embedder():
    return load_embedder(choose_embedder(EmbedderSettings(), None), "auto")


@pytest.fixture(scope="module")
def large(tmp_path_factory, embedder):
    """Blends of real passages' vectors, which lie close together; copies of one; a few notes; and a delta."""
    folder, rng = tmp_path_factory.mktemp("large"), np.random.default_rng(0)
    real = embedder.passages([each["text"] for each in RECORDS])
    vectors = unit(sum(real[rng.integers(len(real), size=ROWS)] * weight for weight in (1, 0.5, 0.3)))
    vectors[:3000], vectors[-len(NOTES) :] = real[0], embedder.passages(list(NOTES.values()))
    texts = [f"Row {at}." for at in range(ROWS - len(NOTES))] + list(NOTES.values())
    columns = {"id": range(ROWS), "text": texts, "shelf": np.arange(ROWS) % 100, "vector": vector_column(vectors)}
    columns["is_town"] = vectors @ real[1] > np.median(vectors @ real[1])
    parquet.write_table(pa.table(columns), folder / "a.parquet")
    Index.create(folder / "a.ngm", load_settings(documents={"vector_column": "vector"})).add(folder / "a.parquet")
    index = Index.open(folder / "a.ngm")
    index.add(
        {"id": f"new{at}", "text": f"Invoice {at} is overdue.", "shelf": 1, "is_town": False} for at in range(250)
    )
    index.delete(["5000", "5001"])
    assert len(index.info()["segments"]) == 2 and has_codes(index) == codes.can_read_codes()
    return index


@pytest.mark.parametrize("where", [None, {"shelf": {"lt": 40}}, {"is_town": False}, {"is_town": True}, {"shelf": 1}])
def test_it_finds_the_exact_ten(large, embedder, where):
    view, found = large.published.view(where), []
    vectors = view.vectors(view.chunks)
    for vector in embedder.queries(
        [*(text for text, _, _ in QUESTIONS[:60]), *NOTES, RECORDS[0]["text"], "late bills"]
    ):
        chunks, cosines = view.nearest(vector, 200)
        assert len(set(chunks)) == 200 and np.isin(chunks, view.chunks).all()
        found.append(cosines[:10] >= np.sort(vectors @ vector)[-10] - 1e-6)
    assert np.mean(found) >= 0.99


@pytest.mark.parametrize("preset", ["default", "dense"])
def test_it_finds_a_note_that_is_unlike_everything_else(large, preset):
    for question, note in NOTES.items():
        assert note in [each.text for each in large.search(question, preset=preset).passages]
    assert ids(large.search("late bills", preset=preset))[0].startswith("new")


def test_without_faiss_the_same_index_is_scanned(large, monkeypatch):
    monkeypatch.setattr(codes, "find_spec", lambda name: None)
    index = Index.open(large.path)
    assert not has_codes(index)
    assert ids(index.search("antarctic birds", preset="dense")) == ids(large.search("antarctic birds", preset="dense"))
