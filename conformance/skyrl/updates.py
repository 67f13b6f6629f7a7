"""Work out each method's update with PyTorch and PEFT, from the adapters that the server exported."""

import json
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel, get_peft_model_state_dict
from safetensors.torch import load_file
from torch import Tensor
from transformers import AutoModelForCausalLM

TOLERANCE = 1e-3
KL_COEF, ENTROPY_COEF = 0.01, 0.001
FUSED = {"self_attn": ["q_proj", "k_proj", "v_proj"], "mlp": ["gate_proj", "up_proj"]}


def joined(tensors: dict[str, Tensor]) -> Tensor:
    return torch.cat([tensors[name].detach().flatten().double() for name in sorted(tensors)])


def flat(adapter: Path) -> Tensor:
    return joined(load_file(adapter / "adapter_model.safetensors"))


def distance(got: Tensor, want: Tensor) -> float:
    return float((got - want).norm() / want.norm())


def load(base: Path, adapter: Path) -> Any:
    model: Any = AutoModelForCausalLM.from_pretrained(base)
    model = PeftModel.from_pretrained(model, adapter, is_trainable=True).double()
    # The server fuses the projections that share an input. They have one A, and its export repeats it.
    for name, module in model.named_modules():
        first, *others = FUSED.get(name.rpartition(".")[2], [""])
        for other in others:
            shared, copy = (getattr(module, part).lora_A["default"] for part in (first, other))
            if not torch.equal(shared.weight, copy.weight):
                raise ValueError(f"{adapter}: {name}.{other} has an A of its own")
            copy.weight = shared.weight
    return model


def logprobs(model: Any, turns: list[dict[str, Any]]) -> list[Tensor]:
    rows = []
    for turn in turns:
        ids, n = torch.tensor(turn["prompt"] + turn["reply"]), len(turn["reply"])
        logits = model(ids[None, :-1]).logits[0, -n:]
        rows.append(logits.log_softmax(-1)[torch.arange(n), ids[-n:]])
    return rows


def surrogate(method: str, advantage: float, now: Tensor, old: Tensor) -> tuple[Tensor, Tensor]:
    """Return each token's loss, and whether the method's limit acts on it."""
    ratio = (now - old).exp()
    if method == "cispo":
        return -advantage * ratio.detach().clamp(0, 1.2) * now, ratio > 1.2
    if method == "sapo":
        tau = 1.0 if advantage > 0 else 1.05
        return -advantage * 4 / tau * torch.sigmoid(tau * (ratio - 1)), (ratio - 1).abs() > 0.2
    low, high = 0.8, 1.2
    if method == "sampo":
        ratio, low, high = (now - old).mean().exp().expand_as(now), 0.997, 1.004
    loss = torch.maximum(-advantage * ratio, -advantage * ratio.clamp(low, high))
    if method == "grpo" and advantage < 0:
        loss = loss.clamp(max=-3 * advantage)
    return loss, loss != -advantage * ratio


def change(base: Path, folder: Path, method: str, record: dict[str, Any], scale: float = 1) -> tuple[Tensor, float]:
    """Return what one step of a new Adam does to the adapter, and the share of tokens that were clipped."""
    model, turns, losses, clipped = load(base, folder / "start"), record["turns"], [], []
    for turn, now in zip(turns, logprobs(model, turns), strict=True):
        loss, limited = surrogate(method, turn["advantage"], now, turn["old"])
        k3 = ((turn["reference"] - now).exp() - (turn["reference"] - now) - 1).clamp(-10, 10)
        entropy = -now.detach() * now  # has the gradient that the engine estimates from sampled tokens
        losses.append(loss + KL_COEF * k3 - ENTROPY_COEF * entropy)
        clipped.append(limited)
    total = torch.stack([loss.mean() for loss in losses]).mean() if method == "sampo" else torch.cat(losses).mean()
    before = joined(get_peft_model_state_dict(model))
    (scale * total).backward()
    torch.optim.Adam(model.parameters(), lr=record["rate"], eps=record["epsilon"]).step()
    return joined(get_peft_model_state_dict(model)) - before, float(torch.cat(clipped).double().mean())


def compare(base: Path, folder: Path) -> bool:
    torch.set_num_threads(1)
    record = json.loads((folder / "batch.json").read_text())
    with torch.no_grad():
        for name in ("old", "reference"):
            for turn, row in zip(record["turns"], logprobs(load(base, folder / name), record["turns"]), strict=True):
                turn[name] = row
    passed = True
    for method in ("sampo", "grpo", "cispo", "sapo"):
        got = flat(folder / method) - flat(folder / "start")
        want, clipped = change(base, folder, method, record)
        # Adam's first step is usually the gradient's sign alone. This shows that here a wrong scale would be seen.
        control = distance(got, change(base, folder, method, record, scale=1.01)[0])
        error = distance(got, want)
        print(f"{method:6} error {error:.1e}; {clipped:.0%} of tokens clipped; with a gradient 1% longer {control:.1e}")
        passed &= error < TOLERANCE < control and 0.05 < clipped < 0.95
    return passed
