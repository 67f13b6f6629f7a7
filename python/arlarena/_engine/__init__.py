"""One rank of the torch engine. Go's package internal/engine/torch drives it, and holds the tokenizer and the loss."""

import functools
import gc
import os
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from arlarena._worker import Call, Refusal, Reply

from .machine import Machine, is_out_of_memory
from .passes import Rows
from .rank import Rank
from .sampling import Job
from .vision import Span

SCORES = ("logprobs", "entropies", "values")


def _explained(doing: str, cure: str) -> Callable[[Any], Any]:
    """Words the failures that are the machine's and not ours."""

    def decorate(method: Callable[[Any, Call], Any]) -> Callable[[Any, Call], Any]:
        @functools.wraps(method)
        def guarded(self: Any, call: Call) -> Any:
            try:
                return method(self, call)
            except (OSError, SafetensorError) as error:
                raise Refusal(f"{doing}: {error}") from None
            except (RuntimeError, MemoryError) as error:
                if is_out_of_memory(error):
                    raise Refusal(f"{self.machine.describe()} ran out of memory while {doing}; {cure}") from None
                raise

        return guarded

    return decorate


_SMALLER = "free some, or set lora.rank=16 or a higher engine.ranks, or choose a smaller model"
_SHORTER = "set engine.memory_mb to less than is free, or lower engine.micro_batch or rollout.max_prompt_tokens"


class Service:
    machine: Machine
    rank: Rank

    def __init__(self) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        gc.freeze()  # The imports leave a million objects, which every full collection would walk.
        self._scores: tuple[torch.Tensor, ...] = ()  # of the last forward pass, with their graph

    def join(self, call: Call) -> int:
        self.machine = Machine(call.args)
        return os.getpid()

    @_explained("loading the model", _SMALLER)
    def open(self, call: Call) -> dict[str, Any]:
        self.rank = Rank(self.machine, call.args)
        return self.rank.describe()

    def device(self, _: Call) -> dict[str, Any]:
        return {"kind": self.machine.device.type, "peak": self.machine.peak()}

    @_explained("making a model with random weights", "free some")
    def invent(self, call: Call) -> None:
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(**call.args["config"])
        with self.machine.device:
            model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        model.save_pretrained(call.args["folder"])
        del model
        self.machine.release()

    def picture(self, call: Call) -> int:
        """Returns how many tokens stand for a picture."""
        assert self.rank.vision
        return len(self.rank.vision.picture(bytes(call.arrays["png"])).tokens)

    @_explained("changing between sampling and learning", _SMALLER)
    def enter(self, call: Call) -> None:
        """Gets ready for a phase: sampling, policy or reference (scoring), or learning."""
        self.rank.sampler.sleep()
        self.rank.weights.show(reference=call.args == "reference")
        if call.args == "sampling":
            self.rank.sampler.wake()

    @_explained("sampling", _SHORTER)
    def sample(self, call: Call) -> Reply:
        sampler, prompts, at = self.rank.sampler, call.arrays["prompts"], 0
        for job in call.args["drop"] or []:
            sampler.drop(job)
        for job in call.args["add"] or []:
            length, png = job.pop("length"), call.arrays.get(job.pop("png"))
            tokens = array("i", prompts[at : at + length].tobytes())
            sampler.add(Job(tokens=tokens, png=bytes(png) if png else None, **job))
            at += length
        d = sampler.step()
        figures = {"logprobs": array("f", d.logprobs), "entropies": array("f", d.entropies)}
        return Reply(None, {"jobs": array("q", d.jobs), "tokens": array("i", d.tokens)} | figures)

    @_explained("scoring", _SHORTER)
    def forward(self, call: Call) -> Reply:
        """Scores one micro-batch. If it is to be learnt from, `backward` comes next."""
        rank, args, a = self.rank, call.args, {name: np.asarray(x) for name, x in call.arrays.items()}
        spans = [Span(a[s.pop("png")].tobytes(), **s) for s in args["spans"] or []]
        p = rank.packer.scoring(Rows(a["tokens"], a["depth"], spans), a["end"], a["sources"], a["targets"])
        p.temperature, p.values, p.recompute = args["temperature"], args["values"], rank.must_recompute(p)
        with torch.set_grad_enabled(args["learn"]):
            scores = (rank.weights.learner if args["learn"] else rank.network)(p)
        self._scores = scores if args["learn"] else ()
        return Reply(None, {name: x.detach().cpu().numpy() for name, x in zip(SCORES, scores, strict=False)})

    @_explained("learning", _SHORTER)
    def backward(self, call: Call) -> None:
        """Adds the gradient, given the loss's derivatives. Those of the entropies are left out if they are all 0."""
        given = {name: x for name, x in zip(SCORES, self._scores, strict=False) if name in call.arrays}
        self._scores = ()
        derivatives = [torch.as_tensor(np.asarray(call.arrays[name]), device=self.machine.device) for name in given]
        torch.autograd.backward(list(given.values()), derivatives)

    @_explained("taking a step", _SMALLER)
    def step(self, call: Call) -> Reply:
        return Reply(None, {"norm": array("d", [self.rank.weights.step(call.args)])})

    @_explained("copying the reference", _SMALLER)
    def freeze(self, _: Call) -> None:
        self.rank.weights.freeze()

    @_explained("writing a checkpoint", _SMALLER)
    def save(self, call: Call) -> None:
        self.rank.store.save(Path(call.args))
        self._write_processor(Path(call.args))

    @_explained("reading a checkpoint", _SMALLER)
    def load(self, call: Call) -> bool:
        """Returns whether the checkpoint has a reference."""
        self.rank.store.load(Path(call.args))
        return bool(self.rank.weights.reference)

    @_explained("exporting the model", _SMALLER)
    def export(self, call: Call) -> None:
        folder, merge = Path(call.args["folder"]), call.args["merge"]
        self.rank.store.export(folder, merge)
        for model in [folder, folder / "merged"][: 1 + merge]:
            self._write_processor(model)

    @_explained("writing a snapshot", _SMALLER)
    def publish(self, call: Call) -> None:
        self.rank.store.publish(Path(call.args))

    @_explained("reading a snapshot", _SMALLER)
    def follow(self, call: Call) -> None:
        self.rank.store.follow(Path(call.args))

    def _write_processor(self, folder: Path) -> None:
        """As it was used, so that the saved model is shown images in the way that it was trained on."""
        if self.rank.vision and self.machine.rank == 0:
            self.rank.vision.processor.save_pretrained(folder)
