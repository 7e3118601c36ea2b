"""The scorers' weights fit the features as they are computed today, and a weights file knows only their names. So each
feature's mean over the right choices of each set is pinned here."""

import json
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from ngm_core import Index, load_settings
from ngm_core.arrays import unit
from ngm_core.evaluation.datasets import load_dataset
from ngm_core.matching.chains.candidates import STOP, RankedChunks, Step
from ngm_core.matching.chains.context import NO_LINK
from ngm_core.matching.chains.hops import prepare_hops
from ngm_core.matching.chains.review import review_candidates
from ngm_core.models.embedding.embedder import Embedder
from ngm_core.questions.parsing import read_question
from tests.support.corpora import records_of_set

GOLDEN = Path(__file__).with_name("golden_features.json")
SETS = [Path(__file__).with_name("sets") / name for name in ("encyclopedia", "company")]
SHORT_CHUNKS = load_settings(chunking={"max_characters": 300})  # so that documents have several


def word_vectors(texts):
    """In place of the encoder, whose last digits differ between processors."""

    def of_word(word):
        return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(384, np.float32)

    return unit(np.array([sum(map(of_word, text.lower().split())) for text in texts], np.float32).reshape(-1, 384))


class SharedWords:
    """In place of the cross-encoder."""

    def logits(self, pairs):
        return np.array([len(set(asked.split()) & set(passage.split())) - 4.0 for asked, passage in pairs])


def right_choices(index, labelled):
    """(scorer, feature names, values) for each step along the gold documents' chunks, and for stopping after them."""
    view = index.published.view()
    gold = [int(chunk) for doc_id in labelled.gold for chunk in index.published.view({"doc_id": doc_id}).chunks[:2]]
    hops = prepare_hops(
        view, read_question(labelled.text, word_vectors([labelled.text])[0], view), index.settings.matching
    )
    steps = [("first", hops.first, gold[0])]
    for length, wanted in enumerate([*gold[1:], STOP], 1):
        steps.append(("later", hops.after(np.array([gold[:length]])), wanted))
    for scorer, candidates, wanted in steps:
        for values in candidates.features[candidates.chunk == wanted]:
            yield scorer, candidates.names, values

    paths = {chunk: tuple(Step(member, NO_LINK) for member in gold[: at + 1]) for at, chunk in enumerate(gold)}
    reviewed = review_candidates(
        hops.context, RankedChunks(np.array(gold), 0.5 ** np.arange(len(gold)), paths), SharedWords()
    )
    for values in reviewed.features:
        yield "review", reviewed.names, values


def test_features_keep_their_values(tmp_path, monkeypatch, request):
    monkeypatch.setattr(Embedder, "_encode", lambda self, texts, *_: word_vectors(texts))
    means = defaultdict(list)
    for folder in SETS:
        dataset, index = load_dataset(folder), Index.create(tmp_path / folder.name, SHORT_CHUNKS)
        index.add(records_of_set(folder))
        seen = defaultdict(list)
        for question in dataset.questions:
            for scorer, names, values in right_choices(index, question):
                for name, value in zip(names, values, strict=True):
                    seen[f"{scorer}: {name}"].append(value)
        for name, values in seen.items():
            means[name].append(round(float(np.mean(values)), 4))

    if request.config.getoption("--rewrite-golden"):
        lines = [f"  {json.dumps(name)}: {values}" for name, values in sorted(means.items())]
        GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    golden = json.loads(GOLDEN.read_text())
    assert means.keys() == golden.keys()
    assert {name: values for name, values in means.items() if values != pytest.approx(golden[name], abs=5e-4)} == {}
