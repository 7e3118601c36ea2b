"""Fits the chain scorers, listwise, on questions whose gold documents are known."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch

from ..arrays import Array, offsets_of
from ..config import MatchSettings
from ..errors import InputError
from ..evaluation.labels import Labelled
from ..evaluation.metrics import holds_fact
from ..evaluation.perturb import drop_letters
from ..models.embedder import Embedder
from ..store.snapshot import Snapshot
from ..words import hash_text
from .hops import STOP, Choices, Hops
from .question import read_question
from .scorers import Scorer, Scorers

UNITS, NETWORKS, STEPS, LISTS_PER_STEP = 32, 3, 1500, 128
WEIGHT_DECAY = 0.3
_PREFIXES_PER_LENGTH = 4


@dataclass(frozen=True)
class Example:
    """One list of choices, of which some are right."""

    question: str
    is_first: bool
    names: list[str]
    features: Array
    right: Array
    weight: float


@np.errstate(invalid="ignore")  # as in Matcher.match
def examples_of(snapshot: Snapshot, embedder: Embedder, labelled: Labelled, settings: MatchSettings) -> list[Example]:
    """From the question as written and as a hasty user might type it."""
    groups = _gold_chunks(snapshot, labelled)
    if not groups:
        return []
    chance = random.Random(labelled.id)
    hasty = labelled.text.lower() if chance.random() < 0.5 else drop_letters(labelled.text, chance)
    examples = []
    for text, weight in ((labelled.text, 1.0), (hasty, 0.3)):
        hops = Hops(snapshot.view(), read_question(text, embedder.queries([text])[0], snapshot), settings)
        for is_first, choices, rows, wanted, share in _lists(hops, groups, settings.max_chain, chance):
            if (right := np.isin(choices.chunk[rows], wanted)).any():
                features = choices.features[rows]
                examples.append(Example(labelled.id, is_first, choices.names, features, right, weight * share))
    return examples


def _gold_chunks(snapshot: Snapshot, labelled: Labelled) -> list[Array]:
    """For each piece of evidence, the chunks that would supply it."""
    chunks = np.arange(len(snapshot.lengths))
    chunks = chunks if snapshot.live is None else chunks[snapshot.live]
    keys = snapshot.doc_keys[chunks]
    groups = [chunks[keys == hash_text(document)] for document in labelled.gold]
    if labelled.facts and groups:
        chunks = np.concatenate(groups)
        texts = [json.loads(record)["text"] for record in snapshot.records.take(chunks)]
        groups = [chunks[[holds_fact(text, fact) for text in texts]] for fact in labelled.facts if texts]
    return [group for group in groups if len(group)]


def _lists(
    hops: Hops, groups: list[Array], max_chain: int, chance: random.Random
) -> Iterator[tuple[bool, Choices, Array, Array, float]]:
    """After any part of the evidence, any of the rest is right. After all of it, stopping is."""
    gold = np.concatenate(groups)
    yield True, hops.first, np.arange(len(hops.first.chunk)), gold, 1.0
    likely = hops.likely.tolist()
    picks = [next((chunk for chunk in likely if chunk in group), int(group[0])) for group in groups]
    picks = list(dict.fromkeys(picks))
    for length in range(1, min(len(picks), max_chain - 1) + 1):
        prefixes = list(combinations(picks, length))
        prefixes = chance.sample(prefixes, min(len(prefixes), _PREFIXES_PER_LENGTH))
        # A search reaches a prefix more often if a first hop can find it.
        shares = np.array([1.0 if set(prefix) & set(likely[:3]) else 0.3 for prefix in prefixes])
        choices = hops.after(np.array(prefixes))
        for row, (prefix, share) in enumerate(zip(prefixes, shares / shares.sum(), strict=True)):
            rest = [group for group in groups if not np.isin(prefix, group).any()]
            wanted = np.concatenate(rest) if rest else np.array([STOP])
            yield False, choices, np.flatnonzero(choices.chain == row), wanted, float(share)


def fit_scorers(datasets: list[list[Example]]) -> Scorers:
    """A small data set counts for more than its size, so that a large one cannot drown it."""
    weighted = [(example, example.weight / len(examples) ** 0.5) for examples in datasets for example in examples]
    first, later = ([each for each in weighted if each[0].is_first == hop] for hop in (True, False))
    if not first or not later:
        raise InputError("No question has gold documents in its index. Index each folder's corpus.jsonl first.")
    return Scorers(_fit(first), _fit(later))


def _fit(weighted: list[tuple[Example, float]]) -> Scorer:
    """Several networks from different seeds, joined into one wider network that gives their mean."""
    examples = [example for example, _ in weighted]
    rows = np.concatenate([example.features for example in examples])
    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.1)
    features = torch.from_numpy((rows - mean) / spread)
    right = torch.from_numpy(np.concatenate([example.right for example in examples]))
    offsets = torch.from_numpy(offsets_of(np.array([len(example.right) for example in examples])))
    weights = torch.tensor([weight for _, weight in weighted])

    generator = torch.Generator().manual_seed(0)
    width = NETWORKS * UNITS
    hidden = (torch.randn(len(mean), width, generator=generator) * 0.5 / len(mean) ** 0.5).requires_grad_()
    output = (torch.randn(NETWORKS, UNITS, generator=generator) * 0.1).requires_grad_()
    bias, linear = torch.zeros(width, requires_grad=True), torch.zeros(len(mean), NETWORKS, requires_grad=True)
    optimiser = torch.optim.AdamW([hidden, output, bias, linear], weight_decay=WEIGHT_DECAY)
    steps = min(STEPS, max(200, len(examples) // 2))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=steps)
    for _ in range(steps):
        batch = torch.multinomial(weights, LISTS_PER_STEP, replacement=True, generator=generator)
        starts, ends = offsets[batch, None], offsets[batch + 1, None]
        at = starts + torch.arange(int((ends - starts).max()))
        real = at < ends
        inputs = features[at[real]]
        scores = (torch.tanh(inputs @ hidden + bias).view(-1, NETWORKS, UNITS) * output).sum(2) + inputs @ linear
        logits = torch.full((*at.shape, NETWORKS), -1e4).index_put((real,), scores)
        wrong = ~right[at.clamp(max=len(right) - 1), None]
        loss = (logits.logsumexp(1) - logits.masked_fill(wrong, -1e4).logsumexp(1)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    scaled = hidden.detach().numpy() / spread[:, None]
    return Scorer(
        np.array(examples[0].names),
        scaled,
        bias.detach().numpy() - mean @ scaled,
        output.detach().numpy().ravel() / NETWORKS,
        linear.detach().numpy().mean(axis=1) / spread,
    )
