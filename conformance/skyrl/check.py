"""Check the tinker engine against a real SkyRL server on the CPU.

ARLARENA_PARTS may name some of the parts, separated by spaces.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import runs
import updates
from server import Server


def go_test(server: Server, pattern: str, *flags: str) -> bool:
    test = ["go", "test", "-count=1", "-v", "-timeout=1h", "./internal/engine/tinker", "-run", pattern]
    peer = [f"-server={server.url}", f"-model={server.model}"]
    return subprocess.run([*test, *peer, *flags], check=False).returncode == 0


def suite(server: Server, _: Path) -> bool:
    return go_test(server, "TestRealSuite")


def faults(server: Server, _: Path) -> bool:
    return go_test(server, "TestRealLostReplies|TestRealOverflow")


def methods(server: Server, work: Path) -> bool:
    folder = work / "updates"
    return go_test(server, "TestRealUpdates", f"-updates={folder}") and updates.compare(server.model, folder)


PARTS = {part.__name__: part for part in (suite, faults, methods, runs.learns, runs.resumes, runs.processes)}


def main() -> int:
    work, names = Path(os.environ["ARLARENA_WORK"]), os.environ.get("ARLARENA_PARTS", "").split() or list(PARTS)
    if unknown := [name for name in names if name not in PARTS]:
        print(f"ARLARENA_PARTS names {unknown}; the parts are {list(PARTS)}", file=sys.stderr)
        return 2
    failed = 0
    with Server(runs.make_model(work), work / "server") as server:
        for name in names:
            began = time.monotonic()
            passed = PARTS[name](server, work)
            failed += not passed
            print(f"{'ok  ' if passed else 'FAIL'} {name} ({time.monotonic() - began:.0f} s)")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
