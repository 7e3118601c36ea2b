"""Fits the rule behind "Not in the documents", and cross-validates it. Each FOLDER has its index at FOLDER.ngm."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from ngm_core import Index, load_settings
from ngm_core.evaluation.datasets import load_dataset
from ngm_core.generation.support import signs
from ngm_core.matching.chains.scorers import FOLDS, fold_of

TOLERATED = 4  # percent of any data set's answerable questions


def fit(features: np.ndarray, answerable: np.ndarray, sets: np.ndarray) -> tuple[np.ndarray, float]:
    """Weights, and the highest threshold that is tolerable on every data set."""
    weights = LogisticRegression(C=10, class_weight="balanced").fit(features, answerable).coef_[0]
    own = (features[answerable & (sets == each)] @ weights for each in np.unique(sets))
    return weights, min(np.percentile(scores, TOLERATED) for scores in own)


def main(folders: list[Path]) -> None:
    rows = []
    for folder in folders:
        indexes = [Index.open(f"{folder}.ngm", load_settings(matching={"fold": fold})) for fold in range(FOLDS)]
        for question in load_dataset(folder).questions:
            found = signs(question.text, indexes[fold := fold_of(question.id)].search(question.text).passages)
            rows.append((found, not question.is_unanswerable, folder.name, fold))
    features, answerable, sets, folds = map(np.array, zip(*rows, strict=True))
    refused = np.zeros(len(rows), bool)
    for held_out in (folds == fold for fold in range(FOLDS)):
        weights, least = fit(features[~held_out], answerable[~held_out], sets[~held_out])
        refused[held_out] = features[held_out] @ weights < least
    print("On all questions, the weights and the threshold are", *fit(features, answerable, sets))
    print(f"Cross-validated: {100 * refused[~answerable].mean():.1f}% of {sum(~answerable)} unanswerable are refused")
    for name in np.unique(sets):
        print(f"{name}: {100 * refused[answerable & (sets == name)].mean():.1f}% of the answerable")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    main(parser.parse_args().folders)
