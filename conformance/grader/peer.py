"""Grades the [gold, answer] pairs on standard input with Math-Verify, both sides boxed, as ARLArena calls it."""

import json
import logging
import sys

from math_verify import parse, verify

logging.disable(logging.CRITICAL)
# Its own limit of 5 s is wall time, which a busy machine would turn into wrong verdicts.
PATIENCE = 120


def grade(gold: str, answer: str) -> bool:
    parsed = [parse("\\boxed{" + side + "}", parsing_timeout=PATIENCE) for side in (gold, answer)]
    return bool(verify(*parsed, timeout_seconds=PATIENCE))


json.dump([grade(gold, answer) for gold, answer in json.load(sys.stdin)], sys.stdout)
