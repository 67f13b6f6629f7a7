"""PyTorch's side of unshared.go: a forward and a backward pass of cross-entropy over each batch of sequences."""

import time
from typing import Any

import protocol
import torch
from compiled import compile_layers, forbid_compiling
from transformers import AutoModelForCausalLM


def cross_entropy(model: Any, ids: torch.Tensor, batch: int, bf16: bool) -> float:
    total = 0.0
    for part in ids.split(batch):
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            logits = model(part[:, :-1], use_cache=False).logits
            loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), part[:, 1:].flatten()) * len(part) / len(ids)
        loss.backward()
        total += loss.item()
    return total


def main() -> None:
    folder, batch, dtype = protocol.arguments()
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).train()
    compile_layers(model)
    for sequences in protocol.questions(f"PyTorch {torch.__version__}"):
        ids = torch.tensor(sequences)
        began = time.perf_counter()
        loss = cross_entropy(model, ids, int(batch), dtype == "bfloat16")
        seconds = time.perf_counter() - began
        forbid_compiling()  # the first round is not counted
        norm = sum(p.grad.double().square().sum().item() for p in model.parameters()) ** 0.5
        model.zero_grad()
        protocol.answer(seconds=seconds, loss=loss, norm=norm)


if __name__ == "__main__":
    main()
