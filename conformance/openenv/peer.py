"""Check both directions against the openenv package: its client plays our ALFWorld, and we train on its server."""

import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
from openenv.core.env_server.types import EnvironmentMetadata, HealthResponse, SchemaResponse
from openenv.core.generic_client import GenericEnvClient

ARLARENA = os.environ["ARLARENA"]
WORK = Path(os.environ["ARLARENA_WORK"])
SESSIONS = 128
TOKEN = "a token for this check"

Turn = tuple[str, list[str], float, bool]


@contextmanager
def running(*command: str) -> Iterator["subprocess.Popen[str]"]:
    environment = os.environ | {"ARLARENA_TOKEN": TOKEN}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def games() -> list[str]:
    if "ARLARENA_DATA" not in os.environ:
        print("ARLARENA_DATA is not set, so the games are generated ones")
        return []
    with tarfile.open(Path(os.environ["ARLARENA_DATA"]) / "alfworld/games-valid.tar.gz") as archive:
        archive.extractall(WORK / "games", filter="data")
    return [f"env.data={WORK / 'games'}"]


async def wander(client: Any, seed: int) -> tuple[str, list[str], list[Turn]]:
    rng, result = random.Random(seed), await client.reset(seed=seed)
    task, turns = result.observation["task"], []
    actions: list[str] = []
    while True:
        turns.append((result.observation["text"], result.observation["actions"], result.reward or 0, result.done))
        if result.done:
            assert (await client.state())["step_count"] == len(actions)
            return task, actions, turns
        actions.append(rng.choice([*result.observation["actions"], "sing"]))
        result = await client.step({"action": actions[-1]})


async def play_at_once(url: str) -> list[tuple[str, list[str], list[Turn]]]:
    def connect() -> Any:
        return GenericEnvClient(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"})

    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(connect()) for _ in range(SESSIONS)]
        episodes = await asyncio.gather(*(wander(client, seed) for seed, client in enumerate(clients)))
        try:
            await (await stack.enter_async_context(connect())).reset()
        except RuntimeError as refusal:
            assert "CAPACITY_REACHED" in str(refusal), refusal
        else:
            raise AssertionError("a session beyond the limit was accepted")
    return episodes


def their_client_plays_ours() -> None:
    data = games()
    with running(ARLARENA, "serve", "alfworld", *data, "--port", "0", "--max-sessions", str(SESSIONS)) as server:
        assert server.stdout
        url = server.stdout.readline().strip()
        for path, model in {
            "health": HealthResponse,
            "metadata": EnvironmentMetadata,
            "schema": SchemaResponse,
        }.items():
            model(**httpx.get(f"{url}/{path}", headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False).json())
        episodes = asyncio.run(play_at_once(url))
    for task, actions, turns in episodes[::16]:
        command = [ARLARENA, "play", "alfworld", *data, "--task", task]
        lines = subprocess.check_output(command, input="\n".join(actions), text=True).splitlines()
        alone = [(step["observation"], step["actions"], step["reward"]) for step in map(json.loads, lines)]
        assert alone == [turn[:3] for turn in turns], f"{task} went another way over the socket"
    steps, tasks = sum(len(actions) for _, actions, _ in episodes), {task for task, _, _ in episodes}
    print(f"{SESSIONS} sessions at once played {steps} steps of {len(tasks)} games; 8 were replayed and are equal")


def we_train_on_theirs() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with running(sys.executable, "examples/openenv/corridor.py", str(port)) as server:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                httpx.get(f"{url}/health", trust_env=False)
                break
            time.sleep(0.2)
        train = [ARLARENA, "train", "examples/openenv/corridor.yaml", f"env.url={url}", "--out", str(WORK / "run")]
        subprocess.run(train, check=True, stdout=subprocess.DEVNULL)
    rows = map(json.loads, (WORK / "run/metrics.jsonl").read_text().splitlines())
    first, *_, last = (row["success"] for row in rows if row["phase"] == "eval")
    print(f"held-out success on the example server: {first:.0%} before, {last:.0%} after")
    assert last > 0.7, "that is no better than always going one way"


if __name__ == "__main__":
    we_train_on_theirs()
    their_client_plays_ours()
