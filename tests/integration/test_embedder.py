import re
import shutil

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from ngm_core import Index, NgmError, load_settings
from ngm_core.config import EmbedderSettings
from ngm_core.config.sections import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from ngm_core.models.embedding.embedder import Embedder, choose_embedder, load_embedder
from ngm_core.records import NOT_FOUND
from ngm_core.store.table import ChunkTable
from tests.support.contents import arrays, ids
from tests.support.corpora import TWO_HOPS, towns

TEXTS = ["A bridge.", "The river runs through the market town, past the old rope works. " * 9, "橋", "Who built it?"]


def test_a_vector_does_not_depend_on_its_batch():
    embedder = Embedder(choose_embedder(EmbedderSettings(), None), "onnx")
    assert np.array_equal(embedder.passages(TEXTS), np.concatenate([embedder.passages([text], 1) for text in TEXTS]))


def test_the_fast_encoder_agrees_with_sentence_transformers():
    spec = choose_embedder(EmbedderSettings(), None)
    cosines = (Embedder(spec, "onnx").passages(TEXTS) * Embedder(spec, "torch").passages(TEXTS)).sum(axis=1)
    assert cosines.min() > 0.97


GRANITE = "ibm-granite/granite-embedding-30m-english"  # gives unrelated texts a cosine of 0.5, and is saved in bf16


def test_thresholds_hold_for_another_embedder(bridges, tmp_path, llm):
    index = Index.open(
        shutil.copytree(bridges.path, tmp_path / "a"), load_settings(llm={"base_url": llm.url, "model": "m"})
    )
    index.change_embedder(GRANITE)
    for question in ("Who won the World Cup in 1998?", "how do i reset my password"):
        assert index.ask(question).text == NOT_FOUND
    assert (index.ask(TWO_HOPS).text, ids(index.search(TWO_HOPS, 2))) == ("unscripted", ["clifton", "brunel"])


def test_chunks_are_cut_to_a_smaller_window_and_keep_their_graph(empty, tmp_path):
    record = {"id": "a", "title": "Towns", "text": " ".join(each["text"] for each in towns(12)[0]), "year": 1}
    before = empty.add(record)
    after = empty.change_embedder(MULTILINGUAL_EMBEDDER)
    embedder = load_embedder(empty.published.latest()[0].embedder, "auto")
    passages = empty.search("town", 50, {"year": 1}).passages
    assert len(passages) == after.chunks > before.chunks and (after.nodes, after.edges) == (before.nodes, before.edges)
    assert max(embedder.count_tokens([f"Towns\n{each.text}" for each in passages])) <= embedder.passage_window()
    assert all(record["text"][each.start : each.end] == each.text for each in passages)
    fresh = Index.create(tmp_path / "fresh", empty.settings)
    assert (empty.add(record).replaced, fresh.add(record).added, arrays(empty)) == (1, 1, arrays(fresh))


def test_the_embedder_changes_back_after_a_killed_change(empty, monkeypatch):
    empty.add({"id": "a", "text": "The Forth Bridge."})
    with monkeypatch.context() as killed:
        killed.setattr(ChunkTable, "drop_history", lambda *_: None)
        empty.change_embedder(EmbedderSettings(passage_prefix="p: "))
    assert empty.change_embedder(DEFAULT_EMBEDDER).embedded == 1 and ids(empty.search("bridge")) == ["a"]


def test_an_index_keeps_to_the_revision_that_embedded_it(bridges, monkeypatch):
    spec = bridges.published.latest()[0].embedder
    assert re.fullmatch("[0-9a-f]{40}", spec.revision)
    expected, newer = Embedder(spec).queries(TEXTS), spec.model_copy(update={"revision": "0" * 40})
    monkeypatch.setattr("ngm_core.models.embedding.embedder._current_card", lambda model: newer)
    pinned = Embedder(spec)
    assert pinned._earlier_revision == spec.revision and np.allclose(pinned.queries(TEXTS), expected, atol=1e-6)


def test_a_local_model_that_has_changed_is_refused_and_so_are_its_bad_vectors(tmp_path):
    model = SentenceTransformer(DEFAULT_EMBEDDER, device="cpu")
    model[0].auto_model.encoder.layer = model[0].auto_model.encoder.layer[:1]  # which is quicker to convert
    model[0].auto_model.config.num_hidden_layers = 1
    model.save(folder := str(tmp_path / "model"))
    index = Index.create(tmp_path / "a", load_settings(embedder={"model": folder}))
    index.add({"id": "a", "text": "The Forth Bridge."})
    model[0].auto_model.encoder.layer[0].output.LayerNorm.bias.data[0] = np.nan
    model.save(folder)
    load_embedder.cache_clear()
    with pytest.raises(NgmError, match="has changed since"):
        Index.open(index.path).search("bridge")
    with pytest.raises(NgmError, match="not finite"):
        index.change_embedder(folder)
    assert index.info()["snapshot"] == 1
