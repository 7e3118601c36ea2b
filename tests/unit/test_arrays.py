import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ngm_core.arrays import distinct_pairs

numbers = st.integers(0, 2**31 - 1)


@given(st.lists(st.tuples(numbers, numbers)))
def test_pairs_come_back_sorted_and_once(pairs):
    first, second = np.array(pairs * 2, np.int32).reshape(-1, 2).T
    assert list(zip(*distinct_pairs(first, second), strict=True)) == sorted(set(pairs))
