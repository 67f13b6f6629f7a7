"""Takes steps with PyTorch's own Muon and AdamW, and saves the model: muon.py MODEL OUT SEQUENCES_JSON."""

import json
import sys

import torch
from transformers import AutoModelForCausalLM

folder, out, sequences = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
for name, exact in (("as-shipped", False), ("float32", True)):
    if exact:
        torch.Tensor.bfloat16 = torch.Tensor.clone  # the one place where its Muon leaves float32
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    matrices = [p for p in model.model.layers.parameters() if p.ndim == 2]
    rest = [p for p in model.parameters() if all(p is not m for m in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, lr=3e-3, weight_decay=0.5, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, lr=3e-3, weight_decay=0.01, betas=(0.9, 0.99)),
    ]
    for _ in range(4):
        model.zero_grad()
        for s in sequences:
            tokens = torch.tensor(s["Prompt"] + s["Reply"])
            logits = model(tokens[None]).logits[0, len(s["Prompt"]) - 1 : -1]
            torch.nn.functional.cross_entropy(logits, tokens[len(s["Prompt"]) :], reduction="sum").backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.step()
    model.save_pretrained(f"{out}/{name}")
