"""PyTorch's side of the matrix benchmark: answers each question from matmul.go with one timed sample."""

import functools
import time
from collections.abc import Callable

import protocol
import torch


def pattern(rows: int, cols: int, seed: int) -> torch.Tensor:
    """Returns the same values as its namesake in matmul.go."""
    i = torch.arange(rows * cols, dtype=torch.int32)
    return ((i % 1009 * (i % 1013) + seed) % 1021 / 1021 - 0.5).view(rows, cols)


@functools.lru_cache(maxsize=1)
def prepare(product: str, rows: int, inputs: int, outputs: int) -> tuple[Callable[[], torch.Tensor], float]:
    """Returns the product, warmed up, and the sum of its squares."""
    x, dy, w = pattern(rows, inputs, 1), pattern(rows, outputs, 2), pattern(outputs, inputs, 3)
    function, a, b = {
        "forward": (torch.nn.functional.linear, x, w),
        "input gradient": (torch.matmul, dy, w),
        "weight gradient": (torch.matmul, dy.T, x),
    }[product]
    result = function(a, b)
    # The result's memory is reused, as ours is, so neither side pays for page faults.
    return functools.partial(function, a, b, out=result), result.double().square().sum().item()


def main() -> None:
    protocol.arguments()
    for question in protocol.questions(f"PyTorch {torch.__version__}"):
        run, squares = prepare(question["product"], question["rows"], question["in"], question["out"])
        start, calls = time.perf_counter(), 0
        while time.perf_counter() - start < question["seconds"]:
            run()
            calls += 1
        protocol.answer(seconds=(time.perf_counter() - start) / calls, squares=squares)


if __name__ == "__main__":
    main()
