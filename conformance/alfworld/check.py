"""Play fresh random episodes with `arlarena play`, and check that the official ALFWorld shows the same at every step.

The games are official ones of both dialects from $ARLARENA_DATA, and starter games. Each run draws a new seed; set
$ALFWORLD_SEED to repeat one.
"""

import json
import os
import random
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ARCHIVES = {"games-valid.tar.gz": 6, "games-train.tar.gz": 3, "games-legacy.tar.gz": 3}
STARTERS = 6
STEPS = 60
COMPARED = ("observation", "actions", "success")

Turn = dict[str, Any]


class Talk:
    """A process that speaks first, and then answers each line of JSON with another."""

    def __init__(self, *command: str | Path) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.greeting = self.read()

    def read(self) -> Any:
        assert self.process.stdout
        line = self.process.stdout.readline()
        return json.loads(line) if line else sys.exit(f"{self.process.args!r} stopped answering")

    def ask(self, question: Any) -> Any:
        print(json.dumps(question), file=self.process.stdin, flush=True)
        return self.read()

    def close(self) -> None:
        self.process.communicate()


def official_games(work: Path, rng: random.Random) -> list[Path]:
    if not (data := os.environ.get("ARLARENA_DATA")):
        print("ARLARENA_DATA is not set, so only starter games are played")
        return []
    games = []
    for name, count in ARCHIVES.items():
        with tarfile.open(Path(data, "alfworld", name)) as archive:
            members = rng.sample([m for m in archive if m.name.endswith(".tw-pddl")], count)
            archive.extractall(work / name, members, filter="data")
        games += [work / name / m.name for m in members]
    return games


def starter_games(work: Path, rng: random.Random) -> list[Path]:
    """Returns a run of neighbours, since the task types take turns."""
    end = rng.randrange(STARTERS, 200)
    subprocess.run(["go", "run", "./conformance/alfworld/starters", work, str(end)], check=True)
    return [work / f"starter-{i}.tw-pddl" for i in range(end - STARTERS, end)]


def choose(rng: random.Random, admissible: list[str], earlier: list[str], task: str) -> str:
    """Draws a verb first, or nearly every command would be a walk, and favours what the task names."""
    if rng.random() < 0.12:
        command = rng.choice(admissible)
        return rng.choice(
            [command.upper(), command + ".", f" {command}\n", command.replace(" ", "  "), "", *earlier[-3:]]
        )
    named = set(task.rstrip(".").split()) - {"to", "with"}
    if rng.random() < 0.3 and (apt := [c for c in admissible if named & set(c.split()[1:])]):
        admissible = apt
    verbs = sorted({command.split()[0] for command in admissible})
    weights = [{"go": 6, "help": 0.3, "inventory": 0.6, "look": 1, "examine": 1, "close": 1}.get(v, 4) for v in verbs]
    verb = rng.choices(verbs, weights)[0]
    return rng.choice([command for command in admissible if command.split()[0] == verb])


def our_episode(game: Path, rng: random.Random) -> tuple[list[str], list[Turn]]:
    ours = Talk(os.environ["ARLARENA"], "play", "alfworld", f"env.data={game}", f"env.max_turns={STEPS}", "--json")
    actions: list[str] = []
    turns = [ours.greeting]
    task = ours.greeting["observation"].partition("Your task is to: ")[2]
    while not turns[-1]["done"]:
        actions.append(choose(rng, turns[-1]["actions"], actions, task))
        turns.append(ours.ask(actions[-1]))
    ours.close()
    return actions, turns


def main() -> None:
    seed = int(os.environ.get("ALFWORLD_SEED") or random.randrange(10**9))
    print(f"ALFWORLD_SEED={seed}")
    rng, work = random.Random(seed), Path(os.environ["ARLARENA_WORK"])
    install = [str(HERE.parent / "venv"), "alfworld-official", str(HERE / "requirements.txt")]
    python = subprocess.check_output(install, text=True).strip()
    os.environ["ALFWORLD_DATA"] = str(work)  # importing the package makes this folder
    official = Talk(python, HERE / "official.py")
    games = official_games(work, rng) + starter_games(work, rng)
    verbs: Counter[str] = Counter()
    wins = 0
    for game in games:
        actions, turns = our_episode(game, rng)
        theirs = official.ask({"game": str(game), "actions": actions})["turns"]
        for step, (got, want) in enumerate(zip(turns, theirs, strict=True)):
            for key in COMPARED:
                if got[key] != want[key]:
                    sys.exit(
                        f"{game.relative_to(work)} after {actions[:step]}:\nours   {got[key]!r}\ntheirs {want[key]!r}"
                    )
        for action, before in zip(actions, turns, strict=False):
            verbs[action.split()[0] if action.strip() in before["actions"] else "(rejected)"] += 1
        wins += turns[-1]["success"]
    official.close()
    print(f"{official.greeting} agrees on all {verbs.total()} steps of {len(games)} games, of which {wins} were won")
    print(", ".join(f"{verb} {count}" for verb, count in verbs.most_common()))


if __name__ == "__main__":
    main()
