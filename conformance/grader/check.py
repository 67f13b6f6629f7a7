"""The grader must agree with the Math-Verify package on 98% of the recorded pairs, and confuse no gold answers."""

import gzip
import itertools
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
DRIVER = Path(os.environ["ARLARENA_WORK"]) / "driver"
Pair = tuple[str, str]


def install() -> Path:
    """Math-Verify pins its own SymPy and ANTLR, so it gets an environment of its own."""
    command = [HERE.parent / "venv", "math-verify", HERE / "requirements.txt"]
    return Path(subprocess.check_output([str(word) for word in command], text=True).strip())


def grade(command: list[Path], pairs: list[Pair]) -> tuple[list[bool], float]:
    """Returns the verdicts and the processor time that they took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=json.dumps(pairs).encode(), stdout=subprocess.PIPE, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return json.loads(done.stdout), after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def agreement(name: str, pairs: list[Pair], peer: list[Path]) -> float:
    (ours, our_time), (theirs, their_time) = grade([DRIVER], pairs), grade(peer, pairs)
    differing = [(pair, we) for pair, we, they in zip(pairs, ours, theirs, strict=True) if we != they]
    for (gold, answer), we in differing:
        print(f"  only {'we accept' if we else 'Math-Verify accepts'}: gold {gold}  answer {answer}")
    share = 1 - len(differing) / len(pairs)
    print(f"{name}: {len(pairs) - len(differing)} of {len(pairs)} agree ({share:.2%});", end=" ")
    print(f"{our_time:.2f} s of processor time against {their_time:.1f} s")
    return share


def main() -> int:
    subprocess.run(["go", "build", "-o", DRIVER, "./conformance/grader/driver"], check=True)
    peer = [install(), HERE / "peer.py"]
    if not os.environ.get("ARLARENA_DATA"):
        print("ARLARENA_DATA is not set, so the recorded pairs are skipped; comparing plain forms only")
        forms = ["\\frac{1}{2}", "0.5", "\\sqrt{8}", "2\\sqrt{2}", "(x+1)^2", "x^2+2x+1", "[0,1)", "1,2,3", "3,2,1"]
        return int(agreement("plain forms", list(itertools.product(forms, forms)), peer) < 1)
    data = Path(os.environ["ARLARENA_DATA"]) / "math"
    rows = [json.loads(line) for line in (data / "answer_pairs.jsonl").read_text().splitlines()]
    recorded = agreement("recorded pairs", [(row["gold"], row["prediction"]) for row in rows], peer)

    # False accepts: every MATH-500 answer against every other. The package judges the few that we accept.
    with gzip.open(data / "math500.jsonl.gz") as lines:
        golds = sorted({json.loads(line)["answer"] for line in lines})
    crossed = list(itertools.permutations(golds, 2))
    accepted = list(itertools.compress(crossed, grade([DRIVER], crossed)[0]))
    print(f"different MATH-500 answers: we accept {len(accepted)} of {len(crossed)} pairs")
    confirmed = agreement("those pairs", accepted, peer)
    return int(recorded < 0.98 or confirmed < 1)


if __name__ == "__main__":
    sys.exit(main())
