"""The official ALFWorld as a peer: a greeting, then a line of JSON in answer to each line of JSON.

A question is {"game": PATH, "actions": [...]}. The answer has what the engine showed after the reset and after each
action, and the processor time of both. It runs in an environment of its own.
"""

import json
import sys
import time
from importlib.metadata import version
from typing import Any

import textworld
import textworld.gym
from alfworld.agents.environment.alfred_tw_env import AlfredDemangler, AlfredInfos


def shown(observation: str, infos: dict[str, Any]) -> dict[str, Any]:
    return {"observation": observation, "actions": infos["admissible_commands"], "success": bool(infos["won"])}


def play(game: str, actions: list[str]) -> dict[str, Any]:
    """Sets the engine up as AlfredTWEnv does for evaluation, but in this process."""
    wanted = textworld.EnvInfos(won=True, admissible_commands=True, extras=["gamefile"])
    name = textworld.gym.register_games([game], wanted, max_episode_steps=0, wrappers=[AlfredDemangler(), AlfredInfos])
    env = textworld.gym.make(name)
    began = time.process_time()
    turns = [shown(*env.reset())]
    ready = time.process_time()
    for action in actions:
        observation, _, _, infos = env.step(action)
        turns.append(shown(observation, infos))
    ended = time.process_time()
    env.close()
    return {"turns": turns, "reset_seconds": ready - began, "step_seconds": ended - ready}


def main() -> None:
    # Whatever a library prints must stay out of the answers.
    answers, sys.stdout = sys.stdout, sys.stderr
    print(json.dumps(f"alfworld {version('alfworld')} on TextWorld {version('textworld')}"), file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(play(**json.loads(line))), file=answers, flush=True)


if __name__ == "__main__":
    main()
