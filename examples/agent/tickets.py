"""Write the example's tasks, tickets.jsonl, and one demonstration for each desk, demos.jsonl."""

import itertools
import json
from collections.abc import Iterable
from pathlib import Path

DESKS = {
    "billing": ["invoice", "refund", "receipt"],
    "shipping": ["parcel", "courier", "delivery"],
    "accounts": ["password", "login", "profile"],
    "repairs": ["screen", "battery", "keyboard"],
}
GREETINGS = ["Hello", "Hi", "Good morning", "Dear team"]
PROBLEMS = ["my {} is wrong", "help with my {}", "I have a {} problem", "what about the {}", "the {} worries me"]
ENDINGS = ["thanks", "please hurry", "call me"]


def write(path: str, rows: Iterable[object]) -> None:
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def main() -> None:
    subjects = [(desk, subject) for desk, names in DESKS.items() for subject in names]
    # Every fourth wording is held out, for all subjects.
    tickets = [
        {"ticket": f"{hello}, {problem.format(subject)}, {bye}.", "desk": desk, "split": "train" if n % 4 else "test"}
        for n, (hello, problem, bye) in enumerate(itertools.product(GREETINGS, PROBLEMS, ENDINGS))
        for desk, subject in subjects
    ]
    write("tickets.jsonl", tickets)
    shown = {ticket["desk"]: ticket["ticket"] for ticket in tickets if ticket["split"] == "train"}
    write("demos.jsonl", ({"prompt": ticket + "\nDesk?", "completion": desk} for desk, ticket in shown.items()))


if __name__ == "__main__":
    main()
