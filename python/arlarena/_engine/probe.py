"""Finds out how a model may be run. Its flags do not tell, so each fast way is tried against the stock one."""

import io
import math
from array import array
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from arlarena._worker import Refusal

from . import attention
from .attention import Layer, Tree
from .flat import Flat
from .network import Network
from .passes import Packer, Rows, chains
from .sampling import Job
from .vision import Span


@dataclass
class Findings:
    no_trees: str = ""  # why the model cannot run prefix trees, if it cannot
    cached: bool = True  # its own cache works in a padded batch
    # For each token: the activations that training keeps, and the keys and values.
    row_bytes: int = 0
    cache_bytes: int = 0
    copied_bytes: int = 0  # the keys and values as attention keeps them for the backward pass


class _Watched(Tree):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.windows: set[int | None] = set()
        self.cache_bytes = self.copied_bytes = 0

    def attend(self, q: Tensor, k: Tensor, v: Tensor, layer: Layer) -> Tensor:
        self.windows.add(layer.window)
        size = k[0].nbytes + v[0].nbytes
        self.cache_bytes += size
        self.copied_bytes += size if q.device.type == "cpu" else size * q.shape[1] // k.shape[1]
        return super().attend(q, k, v, layer)


def examine(network: Network, packer: Packer, text: list[int]) -> Findings:
    """Leaves the network and the packer set for the fastest way that is right. `text` has at least 24 tokens."""
    found, model = Findings(), network.model
    _measure_head(network, packer.tensor([text[:1]]))
    prompt, first, second = text[:6], text[15:24], text[6:15]
    spans = []
    if packer.vision:
        png = _gradient_png()
        prompt[3:3] = [-1] * len(packer.vision.picture(png).tokens)
        spans = [Span(png, 3, 0, len(prompt) + len(first) + len(second))]
    path = chains([prompt + second])
    path.spans = spans
    # Gemma 2's capped scores are lost under stock SDPA.
    capped = getattr(model.config.get_text_config(), "attn_logit_softcapping", None)
    stock = "sdpa" if model._supports_sdpa and not capped else "eager"
    model.set_attn_implementation(stock)
    with torch.no_grad():
        inputs = packer.padded(path)[0]
        truth = model(**inputs, use_cache=False).logits[0, -len(second) :].float().log_softmax(-1)
    if not truth.isfinite().all():
        raise Refusal("the model's output is not finite, though its weights are: check its config.json")
    tolerance = 2e-4 if model.dtype == torch.float32 else 0.15

    def distance(hidden: Tensor) -> float:
        """In nats, as it would be on average for a sampled token."""
        with torch.no_grad():
            ours = network.logits(hidden[0, -len(second) :]).log_softmax(-1)
        return (truth.exp() * (ours - truth).abs()).sum(-1).mean().item()

    rows = Rows(np.array(prompt + first + second), np.r_[: len(prompt + first), path.depth[len(prompt) :]], spans)
    end = np.full(len(rows.tokens), len(rows.tokens))
    end[len(prompt) : -len(second)] -= len(second)
    tree = _Watched(rows.depth, end, packer.device)
    try:
        composite = "text_config" in model.config.sub_configs
        model.set_attn_implementation({"text_config": attention.NAME} if composite else attention.NAME)
        hidden, embedded, found.row_bytes = _traced(network, packer.packed(rows, tree))
        (reach,) = torch.autograd.grad(hidden[0, -1].float().square().sum() + hidden[0, -1, 0], embedded)
        if reach[0, len(prompt) : -len(second)].any():
            found.no_trees = "it has layers that carry state from one token to the next"
        elif not distance(hidden) <= tolerance:
            found.no_trees = f"a tree's log-probabilities are {distance(hidden):.2g} nats from its own"
        else:
            found.no_trees = _unseen_fault(model.config.get_text_config(), tree.windows)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # Whatever a model raises here, it may still run as it was written.
        found.no_trees = f"it does not take another attention function ({type(error).__name__}: {error})"
    found.cache_bytes, found.copied_bytes, packer.trees = tree.cache_bytes, tree.copied_bytes, not found.no_trees
    if found.no_trees:
        model.set_attn_implementation(stock)
        hidden, _, found.row_bytes = _traced(network, inputs)
        if not distance(hidden) <= tolerance:
            raise Refusal(f"{type(model).__name__} makes its logits in a way that the torch engine cannot follow")
        found.cached = _cache_works(network, packer, text, 5 * tolerance)
    return found


@torch.no_grad()
def _measure_head(network: Network, token: Tensor) -> None:
    """Sees what the model makes of a small and a huge logit: Granite and Cohere scale them, and Gemma caps them."""
    huge = float(1 << 20)

    def replace(_module: Any, _args: Any, z: Tensor) -> Tensor:
        z = torch.ones_like(z, dtype=torch.float32)
        z[..., 1] = huge
        return z

    with network.model.get_output_embeddings().register_forward_hook(replace):
        small, large = network.model(input_ids=token, use_cache=False).logits[0, 0, :2].tolist()
    if large > small * huge / 2:
        network.scale = large / huge
    else:
        network.scale, network.cap = math.atanh(small / large) * large, large


def _traced(network: Network, inputs: dict[str, Any]) -> tuple[Tensor, Tensor, int]:
    """Runs a pass with gradients. Returns its hidden states, its embeddings, and the bytes that it keeps for a row."""
    weights = {p.untyped_storage().data_ptr() for p in network.parameters()}
    kept, embedded = {}, []

    def count(x: Tensor) -> Tensor:
        if (address := x.untyped_storage().data_ptr()) not in weights:
            kept[address] = x.untyped_storage().nbytes()
        return x.detach()

    def take(_module: Any, _args: Any, x: Tensor) -> Tensor:
        embedded.append(x.detach().requires_grad_())
        return embedded[-1].clone()

    with (
        network.model.get_input_embeddings().register_forward_hook(take),
        torch.autograd.graph.saved_tensors_hooks(count, lambda x: x),
    ):
        hidden, _ = network.run(**inputs)
    return hidden, embedded[0], sum(kept.values()) // hidden.shape[1]


def _unseen_fault(config: Any, windows: set[int | None]) -> str:
    """Looks for masks that would begin to matter only past the end of a short probe."""
    kinds = set(getattr(config, "layer_types", None) or [])
    if other := kinds - {"attention", "full_attention", "sliding_attention"}:
        return f"it has layers of the kind {min(other)}"
    sliding = "sliding_attention" in kinds if kinds else getattr(config, "sliding_window", None)
    return "it keeps its sliding window in a mask" if sliding and not any(windows) else ""


@torch.no_grad()
def _cache_works(network: Network, packer: Packer, text: list[int], tolerance: float) -> bool:
    sampler = Flat(network, packer, 1 << 10, cached=True)
    short, long = (Job(n, array("i", text[:n]), 4, 1, 0, 1, seed=0) for n in (5, 12))
    sampler.add(short)
    sampler.add(long)
    try:
        sampled = torch.tensor([sampler.step().logprobs[0] for _ in range(4)])
    except torch.OutOfMemoryError:
        raise
    except Exception:  # It can still be sampled without its cache.
        return False
    tokens = packer.tensor([short.tokens])
    logprobs = network.logits(network.run(input_ids=tokens)[0][0, -5:-1]).log_softmax(-1)
    return bool((logprobs.gather(1, tokens[0, -4:, None])[:, 0].cpu() - sampled).abs().mean() <= tolerance)


def _gradient_png() -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.radial_gradient("L").resize((96, 64)).save(file, "PNG")
    return file.getvalue()
