"""An agent that routes support tickets. arlarena starts it, and writes an episode to each line of its input."""

import json
import sys
from typing import Any

from openai import OpenAI


def play(client: OpenAI, task: dict[str, str]) -> dict[str, Any]:
    """Ask the model for the ticket's desk. After a wrong answer it gets one more try, for half the reward."""
    messages: list[Any] = [{"role": "user", "content": task["ticket"] + "\nDesk?"}]
    for reward in (1.0, 0.5):
        reply = client.chat.completions.create(model="policy", messages=messages).choices[0].message
        if (reply.content or "").strip() == task["desk"]:
            return {"reward": reward, "success": reward == 1.0}
        messages += [reply, {"role": "user", "content": "No. Desk?"}]
    return {"reward": 0.0}


def main() -> None:
    shared = OpenAI(api_key="unused")  # making a client is slow, and copying one is not
    for line in sys.stdin:
        episode = json.loads(line)
        client = shared.with_options(base_url=episode["base_url"])
        client.post("/reward", body=play(client, episode["task"]), cast_to=object)


if __name__ == "__main__":
    main()
