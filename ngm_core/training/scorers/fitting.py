"""Fits one scorer, listwise."""

import numpy as np
import torch

from ngm_core.arrays import offsets_of
from ngm_core.matching.chains.scorers import Scorer
from ngm_core.training.scorers.examples import Example

UNITS, NETWORKS, STEPS, LISTS_PER_STEP = 32, 3, 2500, 128
WEIGHT_DECAY = 0.25


def fit_scorer(datasets: list[list[Example]], start: Scorer | None) -> Scorer:
    """Several networks from different seeds, joined into one wider network that gives their mean. With a `start`,
    they learn a correction to it, so a few questions cannot undo what many taught.

    A small data set counts for more than its size, so that a large one cannot drown it.
    """
    examples = [example for each in datasets for example in each]
    weights = torch.tensor([example.weight / len(each) ** 0.5 for each in datasets for example in each])
    rows = np.concatenate([example.features for example in examples])
    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), 0.1)
    features = torch.from_numpy((rows - mean) / spread)
    given = torch.from_numpy(start.logits(rows)) if start else torch.zeros(len(rows))
    right = torch.from_numpy(np.concatenate([example.right for example in examples]))
    offsets = torch.from_numpy(offsets_of(np.array([len(example.right) for example in examples])))

    generator = torch.Generator().manual_seed(0)
    width = NETWORKS * UNITS
    hidden = (torch.randn(len(mean), width, generator=generator) * 0.5 / len(mean) ** 0.5).requires_grad_()
    output = (torch.randn(NETWORKS, UNITS, generator=generator) * (0.0 if start else 0.1)).requires_grad_()
    bias, linear = torch.zeros(width, requires_grad=True), torch.zeros(len(mean), NETWORKS, requires_grad=True)
    optimiser = torch.optim.AdamW([hidden, output, bias, linear], weight_decay=WEIGHT_DECAY)
    steps = min(STEPS, 30 + len(examples) // 6)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.004 if start else 0.01, total_steps=steps)
    for _ in range(steps):
        batch = torch.multinomial(weights, LISTS_PER_STEP, replacement=True, generator=generator)
        starts, ends = offsets[batch, None], offsets[batch + 1, None]
        at = starts + torch.arange(int((ends - starts).max()))
        real = at < ends
        inputs = features[at[real]]
        scores = (torch.tanh(inputs @ hidden + bias).view(-1, NETWORKS, UNITS) * output).sum(2) + inputs @ linear
        logits = torch.full((*at.shape, NETWORKS), -1e4).index_put((real,), scores + given[at[real], None])
        wrong = ~right[at.clamp(max=len(right) - 1), None]
        loss = (logits.logsumexp(1) - logits.masked_fill(wrong, -1e4).logsumexp(1)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    scaled = hidden.detach().numpy() / spread[:, None]
    fitted = Scorer(
        np.array(examples[0].names),
        scaled,
        bias.detach().numpy() - mean @ scaled,
        output.detach().numpy().ravel() / NETWORKS,
        linear.detach().numpy().mean(axis=1) / spread,
    )
    return start.plus(fitted) if start else fitted
