"""Check that TensorBoard reads from a run's event files every number in its metrics.jsonl, and nothing else."""

import json
import os
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

Series = dict[str, list[tuple[int, float]]]


def float32(value: float) -> float:
    return struct.unpack("f", struct.pack("f", value))[0]


def logged(path: Path) -> Series:
    series: Series = defaultdict(list)
    for line in path.read_text(encoding="utf-8").split("\n")[:-1]:
        row = json.loads(line)
        phase, step = row.pop("phase"), row.pop("iteration")
        row |= {f"time/{name}": value for name, value in row.pop("time").items()}
        for name, value in row.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                series[f"{phase}/{name}"].append((step, float32(value)))
    return series


def compare(run: Path) -> list[str]:
    want = logged(run / "metrics.jsonl")
    events = EventAccumulator(str(run / "tensorboard"), size_guidance={"scalars": 0}).Reload()
    tags = events.Tags()
    got = {tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in tags.pop("scalars")}
    faults = [f"unexpected {kind}: {found}" for kind, found in tags.items() if found]
    for phase in ("clone", "train", "eval"):
        if not any(tag.startswith(f"{phase}/") for tag in want):
            faults.append(f"metrics.jsonl has no numbers for the {phase} phase")
    for tag in sorted(want.keys() | got.keys()):
        if got.get(tag) != want.get(tag):
            faults.append(f"{tag}: TensorBoard has {got.get(tag)}, metrics.jsonl has {want.get(tag)}")
        elif events.SummaryMetadata(tag).plugin_data.plugin_name != "scalars":
            faults.append(f"{tag}: not marked for the scalars plugin")
    if not faults:
        print(f"TensorBoard returns all {sum(map(len, want.values()))} values of {len(want)} tags")
    return faults


def main() -> None:
    with tempfile.TemporaryDirectory(dir=os.environ["ARLARENA_WORK"]) as run:
        settings = ["clone.steps=20", "train.iterations=3", "eval.tasks=20"]
        subprocess.run([os.environ["ARLARENA"], "train", "sokoban-tiny", *settings, "--out", run], check=True)
        if faults := compare(Path(run)):
            sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
