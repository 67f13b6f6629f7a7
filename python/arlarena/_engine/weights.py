"""What training changes: the policy in float32, its gradient, AdamW's moments, and the reference.

The network always holds a whole model in the working precision, for sampling and scoring. Twenty steps at a rate of
1e-6 would move only 2% of bfloat16 weights, so steps are taken on float32 masters. Every rank calls each method at the
same time.
"""

import copy
import math
from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributed.tensor import DTensor
from torch.optim.adamw import adamw

from . import muon
from .machine import Machine
from .network import Network, layers_of

Tensors = dict[str, Tensor]


def local(x: Tensor) -> Tensor:
    return x.to_local() if isinstance(x, DTensor) else x


def whole(x: Tensor) -> Tensor:
    return x.full_tensor() if isinstance(x, DTensor) else x


def assign(x: Tensor, value: Tensor) -> None:
    """Sets this rank's part of x from a whole tensor."""
    if isinstance(x, DTensor):
        size = -(-len(value) // x.device_mesh.size())
        value = value[x.device_mesh.get_local_rank() * size :][:size]
    local(x).copy_(value)


class Weights(ABC):
    masters: Tensors
    learner: nn.Module  # the module that gradients are taken through

    def __init__(self, network: Network, machine: Machine) -> None:
        self.machine, self.dtype = machine, network.model.dtype
        self.live = {name: p for name, p in network.named_parameters() if p.requires_grad}
        matrices = muon.matrices_of(network.model)
        self._matrices = {name for name, p in self.live.items() if id(p) in matrices}
        self.reference: Tensors = {}
        self.moments: tuple[Tensors, ...] = ()
        self.steps = 0

    @abstractmethod
    def show(self, reference: bool) -> None:
        """Makes the network hold the policy or the reference."""

    @abstractmethod
    def changed(self) -> None:
        """The masters or the reference have been written to."""

    @abstractmethod
    def _take_gradient(self) -> list[Tensor | None]:
        """Returns this rank's part of the gradient, in the order of the masters, and clears it."""

    @abstractmethod
    def _add_up(self, gradient: list[Tensor]) -> float:
        """Completes the gradient with what the other ranks have, and returns its norm."""

    def like(self, dtype: torch.dtype = torch.float32) -> Tensors:
        return {name: torch.zeros_like(x, dtype=dtype) for name, x in self.masters.items()}

    def restart(self) -> None:
        self._take_gradient()
        self.moments, self.steps = (), 0

    def freeze(self) -> None:
        self.restart()
        self.reference = {}  # first, so that there are never two
        self.reference = {name: x.to(self.dtype, copy=True) for name, x in self.masters.items()}
        self.changed()

    @torch.no_grad()
    def step(self, o: dict[str, float]) -> float:
        masters = [local(x) for x in self.masters.values()]
        gradient = [
            torch.zeros_like(x) if g is None else g for x, g in zip(masters, self._take_gradient(), strict=True)
        ]
        norm = self._add_up(gradient)
        if not math.isfinite(norm):
            return norm
        if 0 < o["max_norm"] < norm + 1e-6:
            torch._foreach_mul_(gradient, o["max_norm"] / (norm + 1e-6))
        self.moments = self.moments or (self.like(), self.like())
        columns = [masters, gradient, *([local(x) for x in moment.values()] for moment in self.moments)]
        matrices = self._matrices if o["muon"] else set()
        # At a rate of 0, AdamW only brings the moments up to date.
        rates = [
            0.0 if n in matrices else o["critic_rate" if n.startswith("critic.") else "rate"] for n in self.masters
        ]
        for rate in dict.fromkeys(rates):
            own = [i for i, x in enumerate(masters) if rates[i] == rate and x.numel()]
            counts = [torch.full((), float(self.steps), device=self.machine.device) for _ in own]
            settings = {
                "beta1": o["beta1"],
                "beta2": o["beta2"],
                "eps": o["epsilon"],
                "weight_decay": o["weight_decay"],
            }
            tensors = ([column[i] for i in own] for column in columns)
            adamw(*tensors, [], counts, fused=True, amsgrad=False, maximize=False, lr=rate, **settings)
        for (name, x), g in zip(self.masters.items(), gradient, strict=True):
            if name in matrices:
                step = self.moments[0][name].clone()
                local(step).lerp_(g, 1 - o["beta1"])  # Nesterov's
                assign(step, muon.direction(whole(step), self.dtype))
                local(x).mul_(1 - o["rate"] * o["muon_decay"]).sub_(local(step), alpha=o["rate"])
        self.steps += 1
        self.changed()
        return norm


def _squares(tensors: list[Tensor]) -> Tensor:
    return torch.stack([torch.dot(x.flatten(), x.flatten()) for x in tensors]).sum()


class Replica(Weights):
    """Every rank has all of it: for one device, and for an adapter on several."""

    def __init__(self, network: Network, machine: Machine) -> None:
        super().__init__(network, machine)
        self.learner, self.masters = network, {}
        self._policy: Tensors = {}  # in the working precision; the masters themselves if that is float32
        self._gradient: Tensors = {}
        for name, p in self.live.items():
            self.masters[name] = p.detach().float()
            # PEFT makes adapters in float32, which would slow every projection.
            p.data = self._policy[name] = p.detach().to(self.dtype)
            p.register_post_accumulate_grad_hook(partial(self._collect, name))

    def _collect(self, name: str, p: nn.Parameter) -> None:
        if name in self._gradient:
            self._gradient[name].add_(p.grad)
        else:
            self._gradient[name] = p.grad.float()
        p.grad = None

    def show(self, reference: bool) -> None:
        for name, p in self.live.items():
            p.data = (self.reference if reference else self._policy)[name]

    def changed(self) -> None:
        if self.dtype != torch.float32:
            torch._foreach_copy_(list(self._policy.values()), list(self.masters.values()))
        self.show(reference=False)

    def _take_gradient(self) -> list[Tensor | None]:
        return [self._gradient.pop(name, None) for name in self.masters]

    def _add_up(self, gradient: list[Tensor]) -> float:
        for g in gradient:
            self.machine.add_up(g)
        return _squares(gradient).sqrt().item()


class Sharded(Weights):
    """FSDP2: each rank has a share. Only gradients go through it, so ranks need not keep in step as they score."""

    def __init__(self, network: Network, machine: Machine) -> None:
        from torch.distributed.device_mesh import init_device_mesh
        from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

        super().__init__(network, machine)
        # The twin starts on the network's own storage, and is widened and cut up one layer at a time.
        twins = {id(p): nn.Parameter(p.detach(), p.requires_grad) for p in network.parameters()}
        self.learner = copy.deepcopy(network, dict(twins))
        frozen = {p for p in twins.values() if not p.requires_grad}
        mesh = init_device_mesh(machine.device.type, (machine.ranks,))
        precision = MixedPrecisionPolicy(self.dtype, reduce_dtype=torch.float32, cast_forward_inputs=False)
        unit: Any
        for unit in [*layers_of(self.learner.model), self.learner]:
            for p in unit.parameters():
                if p.requires_grad and not isinstance(p, DTensor):
                    p.data = p.data.float()
            fully_shard(unit, mesh=mesh, mp_policy=precision, ignored_params=frozen)
            # The loss is a sum over sequences, whichever rank has them. Gloo needs both calls.
            unit.set_gradient_divide_factor(1.0)
            unit.set_force_sum_reduction_for_comms(True)
        self._shards = {name: p for name, p in self.learner.named_parameters() if p.requires_grad}
        self.masters = {name: p.detach() for name, p in self._shards.items()}
        self._shown: bool | None = False

    @torch.no_grad()
    def show(self, reference: bool) -> None:
        if self._shown != reference:
            for name, p in self.live.items():
                p.copy_(whole((self.reference if reference else self.masters)[name].to(p.dtype)))
            self._shown = reference

    def changed(self) -> None:
        self._shown = None

    def _take_gradient(self) -> list[Tensor | None]:
        gradient = [None if p.grad is None else local(p.grad) for p in self._shards.values()]
        self.learner.zero_grad()
        return gradient

    def _add_up(self, gradient: list[Tensor]) -> float:
        squares = _squares(gradient)
        self.machine.add_up(squares)
        return squares.sqrt().item()
