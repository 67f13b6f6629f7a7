"""Builds what one rank holds: it plans the memory, loads and probes the model, and chooses a layout and a sampler."""

from typing import Any

import torch

from arlarena._worker import Refusal

from . import loading, probe
from .flat import Flat
from .machine import Machine
from .network import Network, Pass
from .paged import Paged
from .passes import Packer
from .sampling import Sampler
from .store import Store
from .vision import Vision
from .vllm_sampler import VLLM
from .weights import Replica, Sharded

GIB = 1 << 30


class Rank:
    def __init__(self, machine: Machine, args: dict[str, Any]) -> None:
        source, lora, training = loading.Source(**args["source"]), args["lora"], args["training"]
        self.machine, self.dtype = machine, machine.dtype(args["dtype"])
        self.context = loading.context_of(loading.read_config(source))
        budget = int((args["memory"] or machine.memory()) * args["share"])
        self.spare = self._plan_memory(source.parameters, training, training and not lora["rank"], budget)

        model, adapted = loading.read_model(source, self.dtype), None
        if source.adapter:
            adapted = loading.read_adapter(model, source.adapter)
            if not lora["rank"]:
                model, adapted = adapted.merge_and_unload().requires_grad_(True), None
        elif lora["rank"]:
            adapted = loading.new_adapter(model, lora["rank"], lora["alpha"], args["seed"])
        if not adapted:
            loading.freeze_all_but_language(model)
            if not training:
                model.requires_grad_(False)  # so that it gets no masters
        self.network = Network(model.to(machine.device))
        loading.check_finite(model, source)
        self.adapted = sum(p.numel() for p in model.parameters() if p.requires_grad) if adapted else 0

        self.vision = None
        if args["images"]:
            if "vision_config" not in model.config.sub_configs:
                raise Refusal(f"the task's prompts hold an image, and {source.name} is not a vision model")
            self.vision = Vision(model, source.folder, args["image_tiles"], source.trusted, room=2 * GIB)
        self.packer = Packer(machine.device, True, self.vision)
        self.found = probe.examine(self.network, self.packer, args["probe"])

        sharded = machine.ranks > 1 and training and not adapted
        self.weights = (Sharded if sharded else Replica)(self.network, machine)
        self.store = Store(source, self.network, adapted, self.weights)
        if training and not adapted and not source.adapter and self.dtype != torch.float32 and source.in_float32():
            self.store.read_masters(loading.read_model(source, torch.float32))

        # The cut sets the last bits of a gradient, so it does not follow the free memory.
        usual = 4096 if machine.device.type == "cuda" else min(max(GIB // self.found.row_bytes, 512), 4096)
        self.rows: int = args["micro_batch"] or usual
        self.sampler = self._make_vllm(source, args["probe"]) if args["sampler"] == "vllm" else self._make_sampler()

    def _make_vllm(self, source: loading.Source, probe: list[int]) -> Sampler:
        sampler = VLLM(self.network, self.machine, source, self.spare)
        sampler.check(self.packer, probe)
        self.context = min(self.context, sampler.context)
        return sampler

    def _make_sampler(self) -> Sampler:
        if self.found.no_trees:
            tokens = max(self.rows, min(8 * self.rows, self.spare // self.found.row_bytes))
            return Flat(self.network, self.packer, tokens, self.found.cached)
        room = self.spare * 2 // 3 if self.machine.device.type == "cuda" else min(self.spare // 2, 2 * GIB)
        return Paged(self.network, self.packer, self.rows, min(room // self.found.cache_bytes, 1 << 22))

    def _plan_memory(self, parameters: int, training: bool, full: bool, budget: int) -> int:
        """Returns the bytes that are left for activations and the cache."""
        size, ranks = self.dtype.itemsize, self.machine.ranks
        need = parameters * size
        if full:
            # The masters, the gradient, two moments and the reference. In float32 one rank's masters are its model.
            need += parameters * (12 + size + (4 if size == 2 or ranks > 1 else 0)) // ranks
        least = need + min(need // 8, 2 * GIB)
        if least > budget:
            cures = ["train an adapter with lora.rank=16", "share the weights with a higher engine.ranks"] * full
            if self.machine.device.type != "cuda":
                cures = cures[:1] + ["set engine.ranks=1"] * (ranks > 1)
            cures += ["set engine.dtype=bfloat16"] * (size == 4 and not full) + ["choose a smaller model"]
            raise Refusal(
                f"{'training' if training else 'running'} this model needs at least {_size(least)} on each rank, and "
                f"{self.machine.describe()} has {_size(budget)} for it (engine.memory_mb); {', or '.join(cures)}"
            )
        return budget - need

    def must_recompute(self, p: Pass) -> bool:
        """Whether the pass's activations are too many to keep. It changes no result."""
        size = p.inputs["input_ids"].numel() * self.found.row_bytes
        if self.packer.trees:
            size += len(p.inputs["plan"].keys) * self.found.copied_bytes
        return size > self.spare // 2

    def describe(self) -> dict[str, Any]:
        return {
            "type": self.network.model.config.model_type,
            "vocabulary": self.network.vocabulary,
            "context": self.context,
            "adapter": self.adapted,
            "rows": self.rows,
            "no_trees": self.found.no_trees,
            "cached": self.found.cached or isinstance(self.sampler, VLLM),
            "device": self.machine.describe(),
            "dtype": str(self.dtype).removeprefix("torch."),
            "threads": torch.get_num_threads() if self.machine.device.type == "cpu" else 0,
            "version": torch.__version__,
        }


def _size(n: int) -> str:
    return f"{n / GIB:.1f} GiB" if n >= GIB else f"{n / (1 << 20):.1f} MiB"
