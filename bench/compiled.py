"""torch.compile for the peers whose passes all have one shape."""

from typing import Any

import torch


def compile_layers(model: Any) -> None:
    """Compiles the decoder layer, which takes seconds where the whole model takes minutes. Generation stays eager."""
    layer = type(model.model.layers[0])
    eager = layer.forward
    compiled = torch.compile(eager, dynamic=False, fullgraph=True)

    def forward(*args: Any, **kwargs: Any) -> Any:
        return (compiled if kwargs.get("cache") is None else eager)(*args, **kwargs)

    layer.forward = forward


def forbid_compiling() -> None:
    """Ends the warm-up: compiling must never count as the peer's time."""
    torch.compiler.set_stance("fail_on_recompile")
