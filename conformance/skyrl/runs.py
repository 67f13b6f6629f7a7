"""Run `arlarena train` through the real server."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from server import Server
from updates import distance, flat

# The served model has cloned only 6x6 levels, so 5x5 ones leave it something to learn in a few iterations.
TASK = """sokoban-tiny threads=1 env.size=5x5 env.max_turns=3 env.draws=5000 lora.rank=8 rollout.temperature=1 guard=off
    methods.all.max_rounds=1 train.lr=1.5e-3 train.warmup=4 train.minibatches=2 eval.every=0"""
LEARNING = "clone.steps=0 train.iterations=8 train.groups=24"
BRIEF = """clone.steps=2 clone.episodes=8 clone.batch=8 clone.warmup=0 clone.lr=1e-4 train.iterations=2 train.groups=4
    train.decay=0 train.epsilon=1e-3 eval.tasks=4 checkpoint.every=1 engine.retries=3"""


def arlarena(*args: str | Path) -> str:
    return subprocess.check_output([os.environ["ARLARENA"], *args], text=True)


def command(server: Server, out: Path, keys: str) -> list[str]:
    engine = [f"model={server.model}", "engine.name=tinker", f"engine.url={server.url}"]
    return [os.environ["ARLARENA"], "train", *TASK.split(), *engine, *keys.split(), "--out", str(out)]


def train(server: Server, out: Path, keys: str) -> Path:
    subprocess.run(command(server, out, keys), check=True, stdout=subprocess.DEVNULL)
    return out


def metrics(run: Path, phase: str) -> list[dict[str, Any]]:
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if line["phase"] == phase]


def make_model(work: Path) -> Path:
    arlarena("train", "sokoban-tiny", "threads=1", "train.iterations=0", "eval.tasks=1", "--out", work / "clone")
    return work / "clone" / "model"


def learns(server: Server, work: Path) -> bool:
    """Held-out success rises, and the export scores the same on the server and on the native engine."""
    run = train(server, work / "learns", LEARNING)
    before, after = (line["success"] for line in metrics(run, "eval"))
    gap = max(line["sampler_gap"] for line in metrics(run, "train"))
    served = json.loads(arlarena("eval", run, "--json"))["success"]
    here = [*TASK.split(), f"model={run / 'model'}"]
    native = json.loads(arlarena("eval", *here, "--json"))["success"]
    print(f"held-out success {before:.1%} -> {after:.1%}; the export: {served:.1%} served, {native:.1%} native")
    print(f"largest sampler_gap {gap:.1e}")
    return after >= before + 0.1 and served == native == after


def unbroken(server: Server, work: Path) -> Path:
    return work / "unbroken" if (work / "unbroken").exists() else train(server, work / "unbroken", BRIEF)


def same_change(what: str, run: Path, other: Path, iteration: int) -> bool:
    """Compare what RL has done to two runs' adapters."""

    def change(folder: Path) -> Any:
        first, last = (flat(folder / "checkpoints" / f"{i:06}" / "engine") for i in (0, iteration))
        return last - first

    error = distance(change(run), change(other))
    print(f"{what}: the adapter's change differs by {error:.1e}, relative")
    return error < 1e-3


def resumes(server: Server, work: Path) -> bool:
    """The server is killed in iteration 2. Resumed, the run ends as an unbroken one does."""
    whole, run = unbroken(server, work), work / "killed"
    with subprocess.Popen(command(server, run, BRIEF), stderr=subprocess.PIPE, text=True) as process:
        while not (run / "checkpoints" / "000001").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        server.kill()
        message = process.communicate()[1].splitlines()[-1]
    print(f"exit {process.returncode}: {message}")
    stopped = process.returncode == 1 and "--resume" in message and len(metrics(run, "train")) == 1
    server.start()
    train(server, run, BRIEF + " --resume")
    return same_change("killed and resumed", run, whole, 2) and stopped


def processes(server: Server, work: Path) -> bool:
    """An iteration on a server of two processes, and one with that server holding only the reference."""
    whole, keys = unbroken(server, work), BRIEF + " train.iterations=1 engine.unload=false"
    with Server(server.model, work / "pair", processes=2) as pair:
        spread = train(pair, work / "spread", keys)
        apart = train(server, work / "apart", f"{keys} engine.ref_url={pair.url}")
    want, got = (metrics(run, "train")[0]["kl_ref"] for run in (whole, apart))
    print(f"kl_ref {want:.4e} with one server, {got:.4e} with engine.ref_url")
    same = [same_change("two processes", spread, whole, 1), same_change("engine.ref_url", apart, whole, 1)]
    return all(same) and abs(got - want) < 0.01 * want
