"""A corpus of any size, with Zipf words and names, clustered vectors and planted two-hop questions."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from ngm_core.config import EmbedderSettings
from ngm_core.config.sections import DEFAULT_EMBEDDER
from ngm_core.models.embedding.embedder import choose_embedder, load_embedder
from ngm_core.models.embedding.model_cache import load_tokenizer
from ngm_core.store.table import vector_column

PLANTED, CLUSTERS, LATENT, BLOCK = 200, 1000, 24, 5000
SYLLABLES = [onset + vowel for onset in "bcdfghjklmnprstvwxyz" for vowel in "aeiou"]
SENTENCES = (
    "{title} is a {0} {1} of the {2} {3}, which was {4} by {a} in {year}.",
    "It has the {5} and {6} {7} that {b} {8} for {9} {10} at {c}.",
    "The {11} {12} with {13} is a {14} to the {15} {16} in {d}, and {17} {18} as its {19}.",
    "In its {20} there are {21} {22} from a {23} {24}, or {25} {26} on the {27}.",
)


def name(number: int) -> str:
    """Distinct for distinct numbers."""
    mixed = (number * 7_919_993 + 12_345) % 10**10
    syllables = [SYLLABLES[mixed // 100**place % 100] for place in range(5)]
    return f"{''.join(syllables[:2])} {''.join(syllables[2:])}".title()


def zipf(rng: np.random.Generator, kinds: int, shape: tuple[int, int]) -> list[list[int]]:
    """Rank r is drawn in proportion to 1 / (r + 10)."""
    return ((10 * (kinds / 10 + 1) ** rng.random(shape)).astype(int) - 10).tolist()


def write_corpus(path: Path, size: int) -> list[tuple[str, set[str]]]:
    """Returns the questions, each with its two gold ids. The planted passages have real vectors. The others lie around
    the real vectors of 1,000 passages, in 24 directions for each."""
    rng = np.random.default_rng(0)
    embedder = load_embedder(choose_embedder(EmbedderSettings(), None), "auto")
    vocabulary = load_tokenizer(DEFAULT_EMBEDDER, "embedder", 256).get_vocab()
    words = [each for each in sorted(vocabulary, key=vocabulary.get) if each.isascii() and each.isalpha() and each[3:]]

    def passages(numbers: range) -> list[str]:
        drawn = zip(
            numbers,
            zipf(rng, len(words), (len(numbers), 28)),
            zipf(rng, 4 * size, (len(numbers), 4)),
            strict=True,
        )
        return [
            " ".join(SENTENCES).format(
                *(words[each] for each in own),
                title=name(at),
                year=1700 + at % 320,
                **dict(zip("abcd", map(name, named), strict=True)),
            )
            for at, own, named in drawn
        ]

    centres = embedder.passages(passages(range(CLUSTERS)))
    directions = rng.normal(0, 0.006, (CLUSTERS, LATENT, centres.shape[1])).astype(np.float32)
    questions, writer = [], None
    for start in range(0, size, BLOCK):
        numbers = range(start, min(start + BLOCK, size))
        texts, home = passages(numbers), rng.integers(CLUSTERS, size=len(numbers))
        offsets = rng.normal(size=(len(numbers), 1, LATENT)).astype(np.float32) @ directions[home]
        vectors = centres[home] + offsets[:, 0]
        if numbers[-1] == size - 1:
            for row in range(len(numbers) - 2 * PLANTED, len(numbers), 2):
                firm, town = name(numbers[row]), name(numbers[row + 1])
                texts[row] += f" The firm was founded in {town}."
                texts[row + 1] += f" The town stands on the river {name(5 * size + row)}."
                vectors[row : row + 2] = embedder.passages(texts[row : row + 2])
                gold = {str(numbers[row]), str(numbers[row + 1])}
                questions.append((f"Which river runs through the town where {firm} was founded?", gold))
        columns = {"id": list(map(str, numbers)), "title": list(map(name, numbers)), "text": texts}
        table = pa.table(columns | {"shelf": [at % 1000 for at in numbers], "vector": vector_column(vectors)})
        writer = writer or parquet.ParquetWriter(path, table.schema, use_dictionary=False)
        writer.write_table(table)
    writer.close()
    return questions
