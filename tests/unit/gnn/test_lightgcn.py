import numpy as np
import torch
from torch_geometric.nn import LGConv
from torch_geometric.utils import to_undirected

from ngm_core.gnn.lightgcn import normalised_adjacency, propagate


def test_lightgcn_equals_torch_geometric_and_keeps_isolated_nodes():
    rng = np.random.default_rng(0)
    heads, tails = rng.integers(0, 10, 40), rng.integers(10, 19, 40)  # with repeats; node 19 is isolated
    features = rng.normal(size=(20, 6)).astype(np.float32)
    edges = to_undirected(torch.tensor(np.stack([heads, tails])))
    layers = [torch.tensor(features)]
    for _ in range(2):
        layers.append(LGConv()(layers[-1], edges))
    ours = propagate(normalised_adjacency(heads, tails, 20), features)
    np.testing.assert_allclose(ours, torch.stack(layers).mean(0), atol=1e-5)
    np.testing.assert_allclose(ours[19], features[19] / 3)
