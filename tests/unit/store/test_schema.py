import numpy as np
import pytest

from ngm_core.store.schema import new_corpus_segment


def test_a_segment_must_have_exactly_the_arrays_of_the_format(tmp_path):
    with (
        pytest.raises(TypeError, match=r"lacks .*'vectors'.* has no \['vektors'\]"),
        new_corpus_segment(tmp_path / "a") as out,
    ):
        out.save(vektors=np.zeros((1, 2)))
