"""What each feature of the chain scorers adds to the others. It needs no labels.

    python benchmarks/feature_ablation.py SET=INDEX...

Each feature in turn is replaced by its least-squares estimate from the rest. The table gives the probability mass, in
percent, that then moves to other candidates. Features that stand in for one another all look cheap, so drop a few at a
time, and check the result with `make quality`.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from ngm_core import Index
from ngm_core.evaluation.datasets import load_dataset
from ngm_core.matching.chains.scorers import Scorer

QUESTIONS = {"default": 110, "thorough": 22}  # of each set


def scored_lists(pairs):
    """For each scorer's feature names: the scorer, the candidates and their probabilities, from real searches."""
    seen, score = defaultdict(list), Scorer.probabilities

    def watched(scorer, candidates):
        probabilities = score(scorer, candidates)
        seen[tuple(candidates.names)].append((scorer, candidates, probabilities))
        return probabilities

    with patch.object(Scorer, "probabilities", watched):
        for folder, path in pairs:
            index, questions = Index.open(path), load_dataset(Path(folder)).questions
            for preset, count in QUESTIONS.items():
                for each in questions[:count]:
                    index.search(each.text, where=each.where, preset=preset, history=each.history)
    return seen


def estimates(moments, kept, dropped):
    """[kept + 1, dropped], as `Scorer.on_fewer_features` takes them. The last row of `moments` is the constant's."""
    rows = [*kept, len(moments) - 1]
    return np.linalg.solve(moments[np.ix_(rows, rows)] + 1e-5 * np.eye(len(rows)), moments[np.ix_(rows, dropped)])


def mass_moved(names, lists):
    rows = np.concatenate([candidates.features for _, candidates, _ in lists])
    rows = np.column_stack([rows, np.ones(len(rows))])
    weights = np.sqrt(np.concatenate([probabilities for *_, probabilities in lists]))  # likely candidates matter most
    moments = (rows.T * weights) @ rows / weights.sum()
    for column, name in enumerate(names):
        kept = [at for at in range(len(names)) if at != column]
        kept_names, weights = np.array(names)[kept], estimates(moments, kept, [column])
        smaller, moved, chains = {}, 0.0, 0
        for scorer, candidates, before in lists:
            if id(scorer) not in smaller:
                smaller[id(scorer)] = scorer.on_fewer_features(kept_names, np.array([name]), weights)
            without = replace(candidates, features=candidates.features[:, kept], names=kept_names.tolist())
            moved += np.abs(smaller[id(scorer)].probabilities(without) - before).sum() / 2
            chains += candidates.chain[-1] + 1
        yield 100 * moved / chains, name


if __name__ == "__main__":
    for names, lists in scored_lists(argument.split("=") for argument in sys.argv[1:]).items():
        print(f"\nThe scorer with {len(names)} features:")
        for moved, name in sorted(mass_moved(names, lists)):
            print(f"{moved:6.2f}  {name}")
