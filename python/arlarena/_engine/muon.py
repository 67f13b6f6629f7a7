"""Muon's step for one matrix. torch.optim.Muon is not used: it takes no shards, and works in bfloat16 on any device."""

import torch
from torch import Tensor, nn

from .network import layers_of


def matrices_of(model: nn.Module) -> set[int]:
    """The ids of the parameters that Muon steps: the layers' matrices, but no table of embeddings."""
    modules = (m for layer in layers_of(model) for m in layer.modules() if not isinstance(m, nn.Embedding))
    return {id(p) for m in modules for p in m.parameters(recurse=False) if p.ndim == 2}


def direction(update: Tensor, dtype: torch.dtype) -> Tensor:
    """Brings the singular values near 1 by Newton-Schulz iterations, and then to the size of a step of AdamW."""
    tall = update.shape[0] > update.shape[1]
    x = (update / update.norm().clamp(min=1e-7)).to(dtype)
    x = x.T if tall else x
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).float() * (0.2 * max(update.shape) ** 0.5)
