"""Record what transformers, PEFT and PyTorch compute for a model, for the native engine's tests to compare with.

Run as a script, it remakes the small random checkpoints in internal/engine/native/testdata.
"""

import json
import os
import random
import shutil
from pathlib import Path
from typing import Any

import torch
from peft import AutoPeftModelForCausalLM, LoraConfig, get_peft_model
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

ADAMW = {"Beta1": 0.9, "Beta2": 0.99, "Epsilon": 1e-8, "WeightDecay": 0.1, "MaxNorm": 1.0}
STEPS = 10

# Between them: tied and untied heads, every bias, all three precisions, shards, widths off the vector size, and a
# padding token that is in the prompts.
SMALL: dict[str, tuple[torch.dtype, str, dict[str, Any]]] = {
    "qwen3": (torch.float32, "1GB", {"hidden_size": 24, "head_dim": 16, "tie_word_embeddings": True}),
    "qwen2": (torch.bfloat16, "1GB", {"hidden_size": 24, "tie_word_embeddings": False, "pad_token_id": 68}),
    "llama": (
        torch.float16,
        "20KB",
        {
            "hidden_size": 32,
            "attention_bias": True,
            "mlp_bias": True,
            "tie_word_embeddings": True,
            "rope_parameters": {
                "rope_type": "llama3",
                "rope_theta": 500.0,
                "factor": 8.0,
                "low_freq_factor": 1.0,
                "high_freq_factor": 4.0,
                "original_max_position_embeddings": 64,
            },
        },
    ),
}

Pair = tuple[list[int], list[int]]


def score(model: Any, prompt: list[int], reply: list[int], temperature: float) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the log-probability and entropy of each reply token, from a plain unshared forward pass."""
    logits = model(torch.tensor([prompt + reply[:-1]]), logits_to_keep=len(reply), use_cache=False).logits[0]
    logprobs = torch.log_softmax(logits.double() / temperature, dim=-1)
    return logprobs[range(len(reply)), reply], -(logprobs.exp() * logprobs).sum(-1)


def load(folder: Path) -> Any:
    """Load a model, or an adapter on its base, in float32."""
    settings = {"dtype": torch.float32, "attn_implementation": "eager"}
    if (folder / "adapter_config.json").exists():
        return AutoPeftModelForCausalLM.from_pretrained(folder, is_trainable=True, **settings)
    model, loading = AutoModelForCausalLM.from_pretrained(folder, output_loading_info=True, **settings)
    if any(loading.values()):
        raise ValueError(f"{folder} did not load whole: {loading}")
    return model


def record(model: Any, pairs: list[Pair], temperature: float, rate: float, out: Path) -> None:
    """Write the scores, the gradient of a random linear loss on them, and the result of ten AdamW steps."""
    # PEFT saves its tensors without the adapter's name.
    trained = {name.replace(".default", ""): p for name, p in model.named_parameters() if p.requires_grad}
    rng = random.Random(0)
    cases: list[dict[str, Any]] = [
        {
            "Prompt": prompt,
            "Reply": reply,
            "DLogprobs": [round(rng.uniform(-1, 0.3), 3) for _ in reply],
            "DEntropies": [round(rng.uniform(-0.2, 0.2), 3) for _ in reply],
        }
        for prompt, reply in pairs
    ]
    optimiser = torch.optim.AdamW(
        trained.values(),
        lr=rate,
        betas=(ADAMW["Beta1"], ADAMW["Beta2"]),
        eps=ADAMW["Epsilon"],
        weight_decay=ADAMW["WeightDecay"],
        fused=True,
    )
    out.mkdir(parents=True, exist_ok=True)
    losses, norms = [], []
    for step in range(STEPS):
        total = 0.0
        for case in cases:
            logprobs, entropies = score(model, case["Prompt"], case["Reply"], temperature)
            loss = logprobs @ torch.tensor(case["DLogprobs"], dtype=torch.float64)
            loss += entropies @ torch.tensor(case["DEntropies"], dtype=torch.float64)
            loss.backward()
            total += loss.item()
            if step == 0:
                case["Logprobs"], case["Entropies"] = logprobs.tolist(), entropies.tolist()
        if step == 0:
            save_file({name: p.grad for name, p in trained.items()}, out / "gradient.safetensors")
        losses.append(total)
        norms.append(torch.nn.utils.clip_grad_norm_(trained.values(), ADAMW["MaxNorm"]).item())
        optimiser.step()
        optimiser.zero_grad()
    save_file({name: p.detach() for name, p in trained.items()}, out / "trained.safetensors")
    adamw = {"Rate": rate, **ADAMW}
    summary = {"Temperature": temperature, "AdamW": adamw, "Cases": cases, "Losses": losses, "Norms": norms}
    (out / "expected.json").write_text(json.dumps(summary) + "\n")


def byte_tokenizer() -> PreTrainedTokenizerFast:
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({char: i for i, char in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<|end|>")


def branching_pairs(vocab: int) -> list[Pair]:
    """Return sequences that share prompts, parts of prompts and parts of replies, or nothing."""
    rng = random.Random(1)

    def tokens(n: int) -> list[int]:
        return [rng.randrange(vocab) for _ in range(n)]

    prompt, reply = tokens(70), tokens(9)
    return [
        (prompt, reply),
        (prompt, reply[:4] + tokens(6)),
        (prompt[:33] + tokens(50), tokens(17)),
        (prompt + reply + tokens(3), tokens(1)),
        (tokens(1), tokens(5)),
    ]


def make_small(root: Path) -> None:
    """Make a random checkpoint of each architecture in root/NAME/model, with its expected values in root/NAME."""
    tokenizer = byte_tokenizer()
    for name, (dtype, shard_size, settings) in SMALL.items():
        torch.manual_seed(0)
        config = AutoConfig.for_model(
            name,
            vocab_size=len(tokenizer) + 2,
            intermediate_size=44,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            max_position_embeddings=256,
            bos_token_id=None,
            eos_token_id=tokenizer.eos_token_id,
            **settings,
        )
        model = AutoModelForCausalLM.from_config(config)
        with torch.no_grad():
            # The default start has unit norms and zero biases, which would hide mistakes in both.
            for key, parameter in model.named_parameters():
                parameter.normal_(1.0 if "norm" in key else 0.0, 0.2)
        folder = root / name
        shutil.rmtree(folder, ignore_errors=True)
        model.to(dtype).save_pretrained(folder / "model", max_shard_size=shard_size)
        tokenizer.save_pretrained(folder / "model")
        record(load(folder / "model"), branching_pairs(config.vocab_size), 0.7, 1e-3, folder)


def make_adapter(root: Path) -> None:
    """Make a random PEFT adapter of root/qwen3 that leaves some projections out, with its expected values."""
    torch.manual_seed(0)
    targets = ["q_proj", "v_proj", "gate_proj", "up_proj", "down_proj"]
    config = LoraConfig(r=3, lora_alpha=2, use_rslora=True, init_lora_weights=False, target_modules=targets)
    model = get_peft_model(load(root / "qwen3" / "model"), config)
    folder = root / "lora"
    shutil.rmtree(folder, ignore_errors=True)
    model.save_pretrained(folder / "model")
    (folder / "model" / "README.md").unlink()
    record(model, branching_pairs(model.config.vocab_size), 0.7, 1e-3, folder)


if __name__ == "__main__":
    # The adapter names its base by the path that the tests will use.
    os.chdir(Path(__file__).parents[2] / "internal" / "engine" / "native")
    make_small(Path("testdata"))
    make_adapter(Path("testdata"))
