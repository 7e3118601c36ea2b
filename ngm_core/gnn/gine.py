"""GINE, and its contrastive loss. Search runs an ONNX export of this one definition."""

import warnings

import torch
from torch import nn
from torch.nn.functional import cross_entropy, normalize

from ngm_core.gnn.subgraphs import SKETCH, Subgraph
from ngm_core.models.onnx_models import trace

with warnings.catch_warnings():  # on import it compiles layers that are not used here, and torch objects
    warnings.filterwarnings("ignore", "`torch.jit.script` is not supported", FutureWarning)
    from torch_geometric.nn import GINEConv

HIDDEN = 384


class Gine(nn.Module):
    def __init__(self, embedding: int) -> None:
        super().__init__()
        self.width = embedding + SKETCH
        self.project = nn.Linear(self.width, HIDDEN)
        last = nn.Linear(HIDDEN, self.width)
        mlp = nn.Sequential(nn.Linear(HIDDEN, HIDDEN), nn.LayerNorm(HIDDEN), nn.ReLU(), last)
        self.convolve = GINEConv(mlp, train_eps=True, edge_dim=SKETCH)
        self.keep = nn.Parameter(torch.ones(self.width))
        # It starts as its input, so that training can only move away from that where it pays.
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)

    def forward(self, nodes: torch.Tensor, ends: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
        return normalize(self.keep * nodes + 0.1 * self.convolve(self.project(nodes), ends, edges), dim=1)

    def to_onnx(self) -> bytes:
        sample = {
            "nodes": torch.ones(3, self.width),
            "ends": torch.tensor([[1, 2], [0, 0]]),
            "edges": torch.ones(2, SKETCH),
        }
        return trace(self.cpu(), sample, {"nodes": 0, "ends": 1, "edges": 0})


def tensors(graph: Subgraph, device: torch.device) -> list[torch.Tensor]:
    return [torch.from_numpy(array).to(device) for array in (graph.nodes, graph.ends, graph.edges)]


def contrastive_loss(
    queries: torch.Tensor, targets: torch.Tensor, right: torch.Tensor, temperature: float
) -> torch.Tensor:
    """Each query against every target in the batch: the other queries' positives, and all the hard negatives."""
    return cross_entropy(queries @ targets.T / temperature, right)
