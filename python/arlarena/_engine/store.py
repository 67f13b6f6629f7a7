"""Checkpoints and exports. A checkpoint is a model folder in float32 with a few more files, for any number of ranks."""

import copy
import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from arlarena._worker import Refusal

from .loading import Source, read_adapter, read_model
from .network import Network
from .weights import Tensors, Weights, assign, whole

STATE = "training.json"


class Store:
    """Every rank calls each method, and the first writes."""

    def __init__(self, source: Source, network: Network, adapted: Any, weights: Weights) -> None:
        self._source, self._network, self._adapted, self._weights = source, network, adapted, weights
        self._writes = weights.machine.rank == 0

    def _gather(self, tensors: Tensors) -> Tensors:
        wholes = ((name, whole(x)) for name, x in tensors.items())
        return {name: x.cpu().contiguous() for name, x in wholes if self._writes}

    def _own(self) -> Tensors:
        """The masters that a checkpoint does not read back from its model."""
        return {name: x for name, x in self._weights.masters.items() if self._adapted or name.startswith("critic.")}

    def _sets(self) -> dict[str, Tensors]:
        w = self._weights
        sets = {"own": self._own(), "reference": w.reference} | {f"moment{i + 1}": m for i, m in enumerate(w.moments)}
        return {f"training-{name}.safetensors": tensors for name, tensors in sets.items() if tensors}

    def save(self, folder: Path) -> None:
        self._write_policy(folder, self._gather(self._weights.masters))
        for file, tensors in self._sets().items():
            if gathered := self._gather(tensors):
                save_file(gathered, folder / file)
            del gathered
        if self._writes:
            state = {"steps": self._weights.steps, "frozen": bool(self._weights.reference)}
            (folder / STATE).write_text(json.dumps(state))

    def export(self, folder: Path, merge: bool) -> None:
        """Writes the policy as it was run, in the working precision. An adapter is small, and keeps its float32."""
        self._weights.show(reference=False)
        self._write_policy(folder, self._gather(self._weights.masters) if self._adapted else {})
        if merge and self._writes:
            # On a fresh copy, since a merge cannot be undone exactly.
            base = read_model(self._source, self._weights.dtype)
            read_adapter(base, str(folder)).merge_and_unload().save_pretrained(folder / "merged")

    def _write_policy(self, folder: Path, masters: Tensors) -> None:
        if not self._writes:
            return
        # By identity, so that tied weights stay tied.
        exact = {id(self._weights.live[name]): x for name, x in masters.items()}
        model = self._adapted or self._network.model
        state = {name: exact.get(id(x), x.detach()) for name, x in model.state_dict(keep_vars=True).items()}
        if not self._adapted:
            model.save_pretrained(folder, state_dict=state)
            return
        from peft import get_peft_model_state_dict

        tensors = get_peft_model_state_dict(model, state, save_embedding_layers=False)
        save_file(tensors, folder / "adapter_model.safetensors", {"format": "pt"})
        config = copy.deepcopy(model.peft_config["default"])
        name, pinned, revision = self._source.name.rpartition("@")
        if not pinned or Path(self._source.name).exists():
            name, revision = self._source.name, ""
        config.base_model_name_or_path, config.revision, config.inference_mode = name, revision or None, True
        config.save_pretrained(folder)

    def publish(self, file: Path) -> None:
        """Writes what is trained, for another process to `follow`."""
        self._weights.show(reference=False)
        if self._writes:
            save_file({name: x.detach().cpu().contiguous() for name, x in self._weights.live.items()}, file)

    @torch.no_grad()
    def follow(self, file: Path) -> None:
        own = dict(self._network.named_parameters())
        with safe_open(file, "pt") as published:
            for name in published.keys():  # noqa: SIM118 (it is no dict)
                own[name].copy_(published.get_tensor(name))

    def read_masters(self, model: Any) -> None:
        for name, x in model.named_parameters(prefix="model"):
            if name in self._weights.masters:
                assign(self._weights.masters[name], x.detach())
        self._weights.changed()

    def load(self, folder: Path) -> None:
        w = self._weights
        if not (folder / STATE).exists():
            raise Refusal(
                f"{folder} is not a checkpoint of the torch engine; to start from its weights, set model to it"
            )
        state = json.loads((folder / STATE).read_text())
        w.show(reference=False)
        w.restart()
        w.reference, w.steps = {}, state["steps"]
        if state["frozen"]:
            w.reference = w.like(w.dtype)
        if w.steps:
            w.moments = (w.like(), w.like())
        for file, tensors in self._sets().items():
            try:
                with safe_open(folder / file, "pt") as saved:
                    for name, x in tensors.items():
                        if (value := saved.get_tensor(name)).shape != x.shape:
                            raise Refusal(f"{folder / file}: tensor {name} is not of this model's shape")
                        assign(x, value)
            except (OSError, SafetensorError) as error:
                raise Refusal(f"{folder / file}: {error}") from None
        if not self._adapted:
            self.read_masters(read_model(self._source, torch.float32, str(folder)))
        w.changed()
