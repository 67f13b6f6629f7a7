"""The peers' end of peer.go: a greeting, then a line of JSON in answer to each line of JSON."""

import ctypes
import json
import platform
import sys
from collections.abc import Iterator
from typing import Any

import torch

# Whatever a library prints must stay out of the answers.
_answers, sys.stdout = sys.stdout, sys.stderr


def _keep_freed_memory() -> None:
    """Lets PyTorch reuse its buffers, as we do ours, so neither side pays for page faults."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, libc = -1, -4, ctypes.CDLL(None)
        libc.mallopt(trim_threshold, -1)
        libc.mallopt(mmap_max, 0)


def arguments() -> list[str]:
    """Readies the process, with the thread count of the first argument, and returns the others."""
    _keep_freed_memory()
    torch.set_num_threads(int(sys.argv[1]))
    return sys.argv[2:]


def questions(name: str) -> Iterator[Any]:
    print(json.dumps(name), file=_answers, flush=True)
    for line in sys.stdin:
        yield json.loads(line)


def answer(**fields: Any) -> None:
    print(json.dumps(fields), file=_answers, flush=True)
