"""The peer of sokoban.go: a plain transformers loop that repeats our iteration, token for token."""

import copy
import json
import sys
import time
from collections.abc import Iterator
from typing import Any

import protocol
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

Turn = dict[str, Any]


def padded(rows: list[list[int]], side: str = "right") -> torch.Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_side=side)


class Replay(transformers.LogitsProcessor):
    """Steers generate to the recorded replies, and keeps their log-probabilities, so no old-policy pass is needed."""

    def __init__(self, replies: torch.Tensor, temperature: float) -> None:
        self.replies, self.temperature = replies, temperature
        self.logprobs: list[torch.Tensor] = []

    def __call__(self, _: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        token = self.replies[:, len(self.logprobs), None]
        self.logprobs.append((scores / self.temperature).log_softmax(-1).gather(1, token))
        return torch.full_like(scores, -torch.inf).scatter_(1, token, 0.0)


def key(turn: Turn) -> tuple[int, ...]:
    return (*turn["prompt_tokens"], -1, *turn["reply_tokens"])


class Loop:
    def __init__(self, folder: str, batch: int, settings: dict[str, Any]) -> None:
        self.batch, self.settings = batch, settings
        self.policy = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        self.reference = copy.deepcopy(self.policy).requires_grad_(False)
        self.bf16 = settings["dtype"] == "bfloat16"
        if self.bf16:  # autocast would cast frozen weights anew in every pass
            for weight in self.reference.parameters():
                weight.data = weight.data.bfloat16() if weight.dim() > 1 else weight.data
        self.optimiser = torch.optim.AdamW(
            self.policy.parameters(), lr=settings["lr"], weight_decay=settings["weight_decay"], fused=True
        )

    def precision(self) -> torch.autocast:
        """Casts each of the policy's weights once for as long as it is held."""
        return torch.autocast("cpu", torch.bfloat16, enabled=self.bf16)

    def play(self, wave: list[Turn]) -> dict[tuple[int, ...], torch.Tensor]:
        """Generates one turn of every episode in one batch, and returns the replies' log-probabilities."""
        replay = Replay(padded([t["reply_tokens"] for t in wave]), self.settings["temperature"])
        self.policy.generate(
            padded([t["prompt_tokens"] for t in wave], "left"),
            attention_mask=padded([[1] * len(t["prompt_tokens"]) for t in wave], "left"),
            max_new_tokens=replay.replies.shape[1],
            logits_processor=[replay],
            do_sample=False,  # drawing from a forced choice would only cost time
            use_cache=True,
        )
        logprobs = torch.cat(replay.logprobs, 1)
        return {key(t): row[: len(t["reply_tokens"])] for t, row in zip(wave, logprobs, strict=True)}

    def parts(self, turns: list[Turn]) -> Iterator[list[Turn]]:
        """Cuts turns into passes of like lengths, so that little is padding."""
        turns = sorted(turns, key=lambda t: len(key(t)))
        return (turns[i : i + self.batch] for i in range(0, len(turns), self.batch))

    def score(self, model: Any, turns: list[Turn]) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns the log-probabilities of the replies' tokens, end to end, and the distributions they come from."""
        # Padding on the right needs no attention mask, which leaves PyTorch its fastest attention kernel.
        ids = padded([t["prompt_tokens"] + t["reply_tokens"][:-1] for t in turns])
        scored = padded([[0] * (len(t["prompt_tokens"]) - 1) + [1] * len(t["reply_tokens"]) for t in turns]).bool()
        with self.precision():
            hidden = model.model(ids, use_cache=False).last_hidden_state[scored]
            distributions = model.lm_head(hidden / self.settings["temperature"]).float().log_softmax(-1)
        targets = torch.tensor([token for t in turns for token in t["reply_tokens"]])
        return distributions.gather(1, targets[:, None])[:, 0], distributions

    def loss(self, turns: list[Turn], old: dict[tuple[int, ...], torch.Tensor]) -> torch.Tensor:
        """Sums SAMPO's loss over the turns: a clipped sequence ratio, the k3 KL term and an entropy bonus."""
        dials, lengths = self.settings["dials"], [len(t["reply_tokens"]) for t in turns]
        with torch.no_grad():
            reference = self.score(self.reference, turns)[0]
        logprobs, distributions = self.score(self.policy, turns)
        gap = reference - logprobs
        extra = dials["kl_coef"] * (gap.expm1() - gap)
        if dials["entropy_coef"]:
            extra = extra + dials["entropy_coef"] * (distributions.exp() * distributions).sum(-1)
        total = torch.zeros(())
        for turn, new, terms in zip(turns, logprobs.split(lengths), extra.split(lengths), strict=True):
            ratio = (new - old[key(turn)]).mean().exp()
            clipped = ratio.clamp(1 - dials["eps_low"], 1 + dials["eps_high"])
            total = total - torch.min(turn["advantage"] * ratio, turn["advantage"] * clipped) + terms.mean()
        return total

    def update(self, turns: list[Turn], old: dict[tuple[int, ...], torch.Tensor]) -> float:
        for part in self.parts(turns):
            (self.loss(part, old) / len(turns)).backward()
        norm = torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.settings["grad_clip"] or torch.inf)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return float(norm)


def main() -> None:
    folder, batch, settings = protocol.arguments()
    loop = Loop(folder, int(batch), json.loads(settings))
    for iteration, question in enumerate(protocol.questions(f"transformers {transformers.__version__}")):
        old: dict[tuple[int, ...], torch.Tensor] = {}
        began = time.perf_counter()
        with loop.precision():
            for wave in question["waves"]:
                old |= loop.play(wave)
        played = time.perf_counter()
        norms = [loop.update(turns, old) for turns in question["updates"]]
        ended = time.perf_counter()
        if iteration == 0:  # both sides still had the same weights
            turns = [t for wave in question["waves"] for t in wave]
            worst = max((old[key(t)] - torch.tensor(t["logprobs"])).abs().max() for t in turns)
            if not worst < (1 if loop.bf16 else 2e-3):
                sys.exit(f"the two sides did different work: log-probabilities differ by {worst}")
        protocol.answer(rollout=played - began, update=ended - played, grad_norm=sum(norms) / len(norms))


if __name__ == "__main__":
    main()
