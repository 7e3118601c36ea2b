"""The nearest vectors of a large segment: a scan of short codes, whose best are scored again exactly.

Every row's code is read, so a row is found however unlike the others it is, and whatever the filter.
"""

from importlib.util import find_spec
from typing import Any

import numpy as np

from ngm_core.arrays import Array, unit

CODED_FROM = 30_000  # chunks; below that, scanning the vectors themselves is as fast
_BLOCK = 65_536
_SAMPLE = 3072  # rows that the codes are fitted on
_FIRST_WIDTH = 400
_SURE_OF = 10  # the search widens until no row outside it is likely to be among this many best
_MARGIN = 3.0  # in root mean square errors of the codes' cosines
_WIDEST = 1 / 16  # of the rows; beyond that, scanning the vectors is as fast


def can_read_codes() -> bool:
    """faiss is installed on Linux only. Elsewhere the vectors themselves are scanned."""
    return find_spec("faiss") is not None


def encode_vectors(vectors: Array) -> Array | None:
    """Four bits for each two dimensions."""
    rows, dimensions = vectors.shape
    if rows < CODED_FROM or dimensions % 2 or not can_read_codes():
        return None
    import faiss

    codes = faiss.index_factory(dimensions, f"PQ{dimensions // 2}x4fs", faiss.METRIC_INNER_PRODUCT)
    # Fitted on the rows alone, the codes of a uniform corpus would have no values for a row that is unlike it.
    anywhere = unit(np.random.default_rng(0).standard_normal((_SAMPLE // 3, dimensions), np.float32))
    codes.train(np.concatenate([vectors[np.linspace(0, rows - 1, _SAMPLE).astype(int)], anywhere]))
    for start in range(0, rows, _BLOCK):
        codes.add(vectors[start : start + _BLOCK])
    return faiss.serialize_index(codes)


class Codes:
    def __init__(self, stored: Array, vectors: Array) -> None:
        import faiss

        self._faiss: Any = faiss
        self._stored, self._vectors = stored, vectors
        self._codes = self._faiss.read_index(self._faiss.ZeroCopyIOReader(self._faiss.swig_ptr(stored), stored.size))

    def near(self, vector: Array, count: int, allowed_bits: Array | None) -> tuple[Array, Array] | None:
        """Some allowed rows that include the `count` nearest, and their cosines. None if too many rows are so alike
        that the codes cannot tell them apart."""
        selector = None if allowed_bits is None else self._faiss.IDSelectorBitmap(allowed_bits)
        options, width = self._faiss.SearchParameters(sel=selector), max(2 * count, _FIRST_WIDTH)
        while width <= max(_WIDEST * len(self._vectors), _FIRST_WIDTH):
            (rough,), (rows,) = self._codes.search(vector[None], width, params=options)
            rough, rows = rough[rows >= 0], rows[rows >= 0]
            if len(rows) < width:
                return None
            cosines = self._vectors[rows] @ vector
            error = np.sqrt(np.mean((cosines - rough) ** 2))
            if rough[-1] + _MARGIN * error < np.partition(cosines, -_SURE_OF)[-_SURE_OF]:
                order = rows.argsort()
                return rows[order], cosines[order]
            width *= 4
        return None
