"""Check the OpenAI side against the official client and llama.cpp's server. Arguments name the parts to run."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

HERE = Path(__file__).parent.resolve()
ARLARENA = os.environ["ARLARENA"]
WORK = Path(os.environ["ARLARENA_WORK"])
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KEY = secrets.token_hex(16)
ENV = os.environ | {"OPENAI_API_KEY": KEY, "ARLARENA_TOKEN": KEY, "LLAMA_API_KEY": KEY}
QUIZ = f"""
model: {MODEL}
env.name: capitals
rollout: {{max_tokens: 12, temperature: 0.001}}
clone: {{episodes: 2, min_score: -1}}
eval.split: all
"""


def expect(holds: bool, fault: object) -> None:
    if not holds:
        sys.exit(f"FAILED: {fault}")


def arlarena(*args: str, cwd: Path = WORK, program: str = ARLARENA) -> str:
    return subprocess.check_output([program, *args, "threads=1"], cwd=cwd, env=ENV, text=True)


def rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n")[:-1]]


def client_python() -> str:
    return subprocess.check_output([HERE.parent / "venv", "openai", HERE / "requirements.txt"], text=True).strip()


@contextmanager
def running(command: list[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=ENV, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def client() -> None:
    """The official client gets what it expects from `serve`."""
    with running([ARLARENA, "serve", f"model={MODEL}", "threads=1", "--port", "0"], stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().strip() if server.stdout else ""
        subprocess.run([client_python(), "-uWignore::DeprecationWarning", HERE / "client.py", url], env=ENV, check=True)
    expect(server.returncode == 0, f"serve stopped with status {server.returncode}")


def agent() -> None:
    """The example learns, on held-out tickets."""
    folder = shutil.copytree(HERE.parents[1] / "examples/agent", WORK / "agent", ignore=shutil.ignore_patterns("runs"))
    subprocess.run([sys.executable, "tickets.py"], cwd=folder, check=True)
    arlarena("train", "config.yaml", f'env.command="{client_python()}" agent.py', "--out", "run", cwd=folder)
    metrics = rows(folder / "run/metrics.jsonl")
    before, after = (row["success"] for row in metrics if row["phase"] == "eval")
    expect(not any(row.get("episodes_failed") for row in metrics), "episodes were lost")
    expect(after >= before + 0.15, f"success went from {before} to {after}")
    print(f"the example's held-out success went from {before:.1%} to {after:.1%}")


@contextmanager
def llama_server() -> Iterator[str]:
    folder = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    llamacpp, gguf = HERE.parent / "llamacpp", WORK / "model.gguf"
    subprocess.run([llamacpp, "gguf", folder, gguf], check=True)
    program = Path(subprocess.check_output([llamacpp, "conda"], text=True).strip()) / "llama-server"
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --alias {MODEL} --threads 1 --parallel 1 --ctx-size 2048 --no-warmup"
    log = WORK / "llama.log"
    with log.open("w") as out, running([program, "--model", gguf, *flags.split()], stdout=out, stderr=out) as server:
        deadline = time.monotonic() + 300
        while True:
            expect(server.poll() is None and time.monotonic() < deadline, log.read_text()[-2000:])
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=10).close()
                break
            except OSError:
                time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"


def llamacpp() -> None:
    """Greedy play through llama.cpp's server is that of the native engine, which has the same weights."""
    driver = str(WORK / "driver")
    subprocess.run(["go", "build", "-o", driver, "./conformance/openai/driver"], check=True)
    (WORK / "quiz.yaml").write_text(QUIZ)

    def said(*keys: str) -> list[Any]:
        out = WORK / f"{secrets.token_hex(4)}.jsonl"
        arlarena("collect", "quiz.yaml", *keys, "--out", str(out), program=driver)
        return rows(out)

    with llama_server() as url:
        remote = ["engine.name=openai", f"engine.url={url}"]
        for appending in ("env.appending=false", "env.appending=true"):
            served, native = said(appending, *remote, "engine.appending=continue"), said(appending)
            expect(served == native, f"llama.cpp said {served}, and the native engine {native}")
            replies = [m["content"] for row in served for m in row["messages"] if m["role"] == "assistant"]
            print(f"{appending}: both engines say {replies}")
            result = json.loads(arlarena("eval", "quiz.yaml", appending, *remote, "--json", program=driver))
            expect((result["success"], result["episodes"], result["length"]) == (0.5, 2, 2), result)
        brief = ["eval.tasks=1", "env.max_turns=2", "env.draws=100", "rollout.max_tokens=8"]
        result = json.loads(arlarena("eval", "sokoban-tiny", *remote, *brief, "--json"))
        expect((result["episodes"], result["length"]) == (1, 2), result)
        print("eval through llama.cpp wins the quiz that can be won, windowed and appending, and plays Sokoban")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (client, agent, llamacpp)}
    for name in os.environ.get("ARLARENA_PARTS", "").split() or parts:
        parts[name]()
