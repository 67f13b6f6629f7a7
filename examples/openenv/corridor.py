"""An OpenEnv environment: walk along a corridor to the flag. Start it, then: arlarena train corridor.yaml"""

import random
import sys
from typing import Any

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

CELLS = 14


class Move(Action):
    move: str  # L or R


class View(Observation):
    text: str
    success: bool


class Corridor(Environment[Move, View, State]):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed: int | None = None, episode_id: str | None = None, **_: Any) -> View:
        # The seed must decide the task, so that the episodes of a group share it.
        rng = random.Random(seed)
        self.me = rng.randrange(3, CELLS - 3)
        self.flag = self.me + rng.choice([-3, -2, -1, 1, 2, 3])
        self.steps = 0
        return self.view(0)

    def step(self, action: Move, timeout_s: float | None = None, **_: Any) -> View:
        self.steps += 1
        if action.move not in ("L", "R"):
            return self.view(-1)
        self.me = min(CELLS - 1, max(0, self.me + (1 if action.move == "R" else -1)))
        return self.view(5 if self.me == self.flag else 0)

    def view(self, reward: float) -> View:
        text = "".join("@" if i == self.me else "F" if i == self.flag else "." for i in range(CELLS))
        return View(text=text, success=self.me == self.flag, reward=reward, done=self.me == self.flag)

    @property
    def state(self) -> State:
        return State(step_count=self.steps)


if __name__ == "__main__":
    app = create_fastapi_app(Corridor, Move, View, max_concurrent_envs=128)
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]) if sys.argv[1:] else 8000, log_level="warning")
