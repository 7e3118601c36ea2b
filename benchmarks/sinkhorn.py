"""The shortlisted, batched Sinkhorn selection against the literal loop: agreement and time, 5 picks from 200."""

import argparse
import time
from pathlib import Path

import numpy as np
import ot

from ngm_core import Index, load_settings
from ngm_core.config import CoverageSettings
from ngm_core.config.presets import resolve_presets
from ngm_core.coverage.demand import demand_product
from ngm_core.coverage.selector import choose
from ngm_core.coverage.transport import supplies
from ngm_core.evaluation.datasets import load_dataset
from ngm_core.matching.matcher import Matcher
from ngm_core.questions.plan import Plan
from ngm_core.questions.request import Request


def literal_loop(weights: np.ndarray, cosines: np.ndarray, k: int, settings: CoverageSettings) -> list[int]:
    """GeoRAG as written: one log-domain solve for every candidate at every step."""
    demand, cost = np.maximum(weights, 1e-12), np.maximum(1 - cosines, 0)

    def distance(picks: list[int]) -> float:
        costs = cost[:, picks]
        options = {"method": "sinkhorn_log", "numItermax": settings.iterations, "warn": False}
        return float(ot.sinkhorn2(demand, supplies(demand, costs), costs, settings.epsilon, **options))

    picks = [0]
    while len(picks) < k:
        before, rest = distance(picks), [each for each in range(len(cost)) if each not in picks]
        picks.append(max(rest, key=lambda each: cost[each, picks].min() * (before - distance([*picks, each]))))
    return picks


def main(dataset: Path, index: Path, limit: int) -> None:
    settings = load_settings()
    preset, matcher = resolve_presets(settings)["georag"], Matcher(Index.open(index).published, settings.embedder)
    agree, fast, slow = [], [], []
    for question in load_dataset(dataset).questions[:limit]:
        pool = matcher.match(Request(query=question.text), Plan(), preset.matching).pool
        started = time.perf_counter()
        picks, _ = choose(pool, 5, preset.coverage)
        between = time.perf_counter()
        agree.append(picks == literal_loop(demand_product(pool, preset.coverage), pool.cosines(), 5, preset.coverage))
        fast.append(between - started)
        slow.append(time.perf_counter() - between)
    print(f"Same picks, in the same order: {sum(agree)} of {len(agree)}")
    print(f"Median: {1000 * np.median(fast):.0f} ms against {1000 * np.median(slow):.0f} ms for the literal loop")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("--limit", type=int, default=40)
    main(**vars(parser.parse_args()))
