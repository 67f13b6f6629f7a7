"""Check the native engine, and the models that it exports, against transformers and PEFT."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import expected
import torch
from huggingface_hub import snapshot_download
from transformers import AutoTokenizer
from transformers.utils import logging

PRETRAINED = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORK = Path(os.environ["ARLARENA_WORK"])

QUESTIONS = [
    ("Name three rivers in Europe.", "The Danube, the Rhine and the Loire."),
    ("Name three rivers in Europe.", "The Danube, the Volga, and «la Seine» 🌊"),
    ("Write a Python function that doubles 21.", "def double(x):\n    return 2 * x  # 42"),
]


def record_pretrained(folder: Path) -> None:
    source = snapshot_download(PRETRAINED, allow_patterns=["config.json", "*token*.json", "gen*.json", "*.safetensors"])
    folder.mkdir()
    (folder / "model").symlink_to(source)
    tokenizer = AutoTokenizer.from_pretrained(source)
    pairs = []
    for question, answer in QUESTIONS:
        chat = [{"role": "user", "content": question}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        pairs.append((prompt, [*tokenizer.encode(answer, add_special_tokens=False), tokenizer.eos_token_id]))
    expected.record(expected.load(Path(source)), pairs, 1.0, 1e-5, folder)


def engine_matches() -> bool:
    """Compare scores, gradients and ten AdamW steps, on freshly made small models and the pretrained one."""
    root = WORK / "expected"
    expected.make_small(root)
    expected.make_adapter(root)
    record_pretrained(root / "smollm2")
    test = ["go", "test", "-count=1", "-v", "./internal/engine/native", "-run", "TestAgainstTransformers"]
    return subprocess.run([*test, f"-expected={root}"], check=False).returncode == 0


def exports_match(name: str, settings: str) -> bool:
    """Train, then have the peers score what the exported weights sample in the run's next iteration."""
    run, exported = WORK / name, WORK / f"{name}-exported"
    train = [os.environ["ARLARENA"], "train", *settings.split(), "episodes.every=1", "eval.tasks=1", "--out", str(run)]
    subprocess.run([*train, "train.iterations=1"], check=True, stdout=subprocess.DEVNULL)
    (run / "model").rename(exported)
    subprocess.run([*train, "train.iterations=2", "--resume"], check=True, stdout=subprocess.DEVNULL)
    with gzip.open(run / "episodes" / "train-000002.jsonl.gz", "rt") as lines:
        turns = [turn for line in lines for turn in json.loads(line)["turns"]][:50]
    shutil.rmtree(run)
    folders = [exported, exported / "merged"] if "lora.merge" in settings else [exported]
    return all([scores_match(folder, turns) for folder in folders])


def scores_match(folder: Path, turns: list[dict[str, Any]]) -> bool:
    model, tokenizer = expected.load(folder), AutoTokenizer.from_pretrained(folder)
    worst, same_ids = 0.0, True
    for turn in turns:
        same_ids &= tokenizer.encode(turn["prompt"], add_special_tokens=False) == turn["prompt_tokens"]
        with torch.no_grad():
            logprobs, _ = expected.score(model, turn["prompt_tokens"], turn["reply_tokens"], 1.0)
        worst = max(worst, (logprobs - torch.tensor(turn["logprobs"])).abs().max().item())
    print(f"{folder.relative_to(WORK)}: {len(turns)} turns, worst error {worst:.1e}, same ids: {same_ids}")
    return bool(turns) and same_ids and worst <= 1e-4


def main() -> int:
    logging.disable_progress_bar()
    brief = (
        "sokoban method=gspo env.max_turns=1 env.draws=200 clone.steps=2 clone.warmup=0 clone.batch=2 clone.episodes=4"
        " train.groups=1 train.group_size=4 train.minibatches=2 checkpoint.every=0 rollout.max_tokens=56"
    )
    results = [
        engine_matches(),
        exports_match("tiny", "sokoban-tiny clone.steps=100 rollout.temperature=1"),
        exports_match("pretrained", brief),
        exports_match("adapter", f"{brief} lora.rank=8 lora.merge=true clone.lr=1e-3"),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
