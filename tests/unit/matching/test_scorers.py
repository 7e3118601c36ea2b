import tarfile

import numpy as np
import pytest

from ngm_core import Index, NgmError, load_settings
from ngm_core.matching.chains.scorers import SHIPPED, Scorer, Scorers
from tests.support.contents import ids
from tests.support.corpora import TWO_HOPS
from tests.support.places import ARCHIVES


def test_dropping_a_feature_that_the_others_determine_changes_no_preference():
    rng = np.random.default_rng(0)
    scorer = Scorer(np.array(["a", "b", "c"]), rng.normal(size=(3, 5)), *rng.normal(size=(2, 5)), rng.normal(size=3))
    a, c = rng.normal(size=(2, 20))
    smaller = scorer.on_fewer_features(np.array(["c", "a"]), np.array(["b"]), np.array([[-1.0], [2.0], [0.5]]))
    difference = scorer.logits(np.column_stack([a, 2 * a - c + 0.5, c])) - smaller.logits(np.column_stack([c, a]))
    assert np.ptp(difference) < 1e-9


def test_a_scorers_file_of_the_first_release_still_searches(bridges, tmp_path):
    with tarfile.open(ARCHIVES[0]) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = next(tmp_path.glob("index.ngm/snapshots/*/all.first.names.npy")).parent
    np.savez(tmp_path / "old.npz", **{path.stem: np.load(path) for path in folder.glob("*.npy")})
    assert len(np.load(tmp_path / "old.npz")["all.later.names"]) > len(Scorers.load(SHIPPED).later.names)
    index = Index.open(bridges.path, load_settings(matching={"scorers": tmp_path / "old.npz"}))
    assert ids(index.search(TWO_HOPS, 2)) == ["clifton", "brunel"]


def test_scorers_with_other_features_are_refused(bridges, tmp_path):
    arrays = dict(np.load(SHIPPED))
    arrays["all.first.names"] = arrays["all.first.names"][::-1]
    np.savez(tmp_path / "other.npz", **arrays)
    with pytest.raises(NgmError, match="Fit them again"):
        Index.open(bridges.path, load_settings(matching={"scorers": tmp_path / "other.npz"})).search(TWO_HOPS)
