"""Run the real SkyRL server on the CPU, on loopback only.

As a program, it serves a model until it is interrupted: server.py MODEL_FOLDER STATE_FOLDER [PORT]
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
PATIENCE = 900  # seconds; a start takes under one minute on an idle machine


def free_port() -> int:
    with socket.socket() as s:
        s.bind((HOST, 0))
        return s.getsockname()[1]


class Server:
    """One server, whose database and checkpoints outlive a kill."""

    def __init__(self, model: Path, state: Path, processes: int = 1, port: int = 0) -> None:
        self.model, self.state, self.processes = model.resolve(), state.resolve(), processes
        self.port = port or free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.running: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "Server":
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        home = Path(subprocess.check_output([Path(__file__).with_name("install.sh")], text=True).strip())
        self.state.mkdir(parents=True, exist_ok=True)
        env = os.environ | {
            "PATH": f"{home / 'uv/bin'}{os.pathsep}{os.environ['PATH']}",
            "VIRTUAL_ENV": str(home / "venv"),
            "JAX_PLATFORMS": "cpu",
            "HF_HUB_OFFLINE": "1",
        }
        config: dict[str, Any] = {
            "max_lora_adapters": 6,
            "max_lora_rank": 8,
            "train_micro_batch_size": 8,
            "sample_max_num_sequences": 32,
        }
        if self.processes == 1:
            env |= {"JAX_COMPILATION_CACHE_DIR": str(home / "compiled")}
        else:
            coordinator = f"{HOST}:{free_port()}"
            env |= {"JAX_COORDINATOR_BIND_ADDRESS": coordinator}  # or it listens on every interface
            config |= {
                "coordinator_address": coordinator,
                "num_processes": self.processes,
                "fully_sharded_data_parallel_size": self.processes,
            }
            for rank in range(1, self.processes):
                worker = ["--coordinator-address", coordinator, "--num-processes", str(self.processes)]
                self.spawn(["skyrl.backends.jax", *worker, "--process-id", str(rank)], env)
        flags = {
            "--host": HOST,
            "--port": self.port,
            "--base-model": self.model,
            "--backend": "jax",
            "--backend-config": json.dumps(config),
            "--database-url": f"sqlite:///{self.state / 'tinker.db'}",
            "--checkpoints-base": self.state / "checkpoints",
            "--session-timeout-sec": -1,
        }
        self.spawn(["skyrl.tinker.api", *(str(part) for flag in flags.items() for part in flag)], env)
        self.wait()

    def spawn(self, module: list[str], env: dict[str, str]) -> None:
        # The server starts its engine with the flags of the `uv run` that is its parent.
        command = ["uv", "run", "--no-project", "-m", *module]
        with (self.state / "server.log").open("ab") as log:
            process = subprocess.Popen(command, env=env, cwd=self.state, stdout=log, stderr=log, start_new_session=True)
        self.running.append(process)

    def wait(self) -> None:
        """Wait for the API. The engine behind it takes longer, and calls queue until it is up."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline and all(process.poll() is None for process in self.running):
            with contextlib.suppress(OSError), direct.open(f"{self.url}/api/v1/healthz", timeout=10):
                return
            time.sleep(1)
        raise RuntimeError("the server did not start:\n" + (self.state / "server.log").read_text()[-4000:])

    def kill(self) -> None:
        for process in self.running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.running.clear()


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server = Server(Path(sys.argv[1]), Path(sys.argv[2]), port=int(sys.argv[3]) if sys.argv[3:] else 0)
    with contextlib.suppress(KeyboardInterrupt), server:
        print(f"serving {server.model} at {server.url}", flush=True)
        server.running[-1].wait()
