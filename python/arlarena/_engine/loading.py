"""Reads a model, and puts an adapter on it. Only safetensors are read, and a model's own code runs only if trusted."""

import copy
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import nn
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, PreTrainedConfig
from transformers.pytorch_utils import Conv1D

from arlarena._worker import Refusal

from .network import layers_of


@dataclass
class Source:
    name: str  # of the base model, as the user gave it
    folder: str  # where it is
    adapter: str  # the folder of an adapter to start from, or ""
    trusted: bool
    parameters: int
    config: Any = None  # as it was first read, since vLLM registers config classes of its own with transformers

    def in_float32(self) -> bool:
        return sum(file.stat().st_size for file in Path(self.folder).glob("model*.safetensors")) > 3 * self.parameters


def read_config(source: Source) -> Any:
    source.config = source.config or _read_config(source)
    return copy.deepcopy(source.config)


def _read_config(source: Source) -> Any:
    stated, _ = PreTrainedConfig.get_config_dict(source.folder)
    kind, own_code = stated.get("model_type"), "auto_map" in stated
    if kind not in transformers.CONFIG_MAPPING and not (own_code and source.trusted):
        cure = "upgrade it with: pip install -U transformers"
        if own_code:
            cure = "the model brings its own code, which engine.trust_remote_code=true would run on this machine"
        raise Refusal(f"{source.name}: transformers {transformers.__version__} has no model_type {kind!r}; {cure}")
    if stated.get("quantization_config"):
        raise Refusal(f"{source.name} is quantised, and cannot be trained; name a copy with 16- or 32-bit weights")
    if own_code and source.trusted and not os.path.isdir(os.path.expanduser(source.name)):
        from huggingface_hub import snapshot_download

        snapshot_download(
            source.name.partition("@")[0], revision=os.path.basename(source.folder), allow_patterns="*.py"
        )
    try:
        return AutoConfig.from_pretrained(source.folder, trust_remote_code=source.trusted)
    except Exception as error:  # Each config class checks its fields in its own way.
        raise Refusal(f"{source.name}: config.json: {' '.join(str(error).split())}") from None


def context_of(config: Any) -> int:
    text = config.get_text_config()
    rope = getattr(text, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        # Past this, a token's rotation would depend on the longest sequence in its batch.
        return rope["original_max_position_embeddings"]
    return getattr(text, "max_position_embeddings", None) or 1 << 17


def read_model(source: Source, dtype: torch.dtype, folder: str = "") -> Any:
    """Loads the base model onto the CPU, or else the weights of another folder into its architecture."""
    config, where = read_config(source), folder or source.name
    auto = AutoModelForCausalLM
    if "vision_config" in config.sub_configs and type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        auto = AutoModelForImageTextToText
    elif config.is_encoder_decoder or type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        raise Refusal(f"{where} is a {config.model_type} model, and only decoder-only language models can be trained")
    elif type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING and not source.trusted:
        raise Refusal(f"{where} is a {config.model_type} model, which does not write text")
    model, report = auto.from_pretrained(
        folder or source.folder,
        config=config,
        dtype=dtype,
        use_safetensors=True,
        trust_remote_code=source.trusted,
        # A config.json can name kernels on the hub for these, which would be fetched and run.
        attn_implementation="eager",
        experts_implementation=None,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise Refusal(f"{where}: the weights lack tensor {min(report['missing_keys'])}, which the config calls for")
    if report["mismatched_keys"]:
        name, found, wanted = min(report["mismatched_keys"])
        raise Refusal(f"{where}: tensor {name} has shape {list(found)}, but the config calls for {list(wanted)}")
    # Other strays are harmless, such as a head for drafting tokens.
    stacks = tuple(f"{name}." for name, m in model.named_modules() if name.endswith(".layers"))
    if stray := [name for name in report["unexpected_keys"] if name.startswith(stacks)]:
        raise Refusal(f"{where}: the weights hold tensor {min(stray)}, which the model has no place for")
    # The settings of generate are not used here, and transformers refuses to save some that it loads.
    model.generation_config = transformers.GenerationConfig()
    return model


def check_finite(model: Any, source: Source) -> None:
    """A probe's output would not tell: it uses only some weights, and fused attention can turn a NaN into zeros."""
    for name, x in model.named_parameters():
        if not x.isfinite().all():
            where = source.adapter if "lora_" in name else source.name
            raise Refusal(f"{where}: tensor {name} holds a NaN or an infinity")


def freeze_all_but_language(model: Any) -> None:
    """Leaves out vision and audio towers, which not every pass would use."""
    if "text_config" in model.config.sub_configs:
        model.requires_grad_(False)
        model.get_decoder().requires_grad_(True)
        model.get_output_embeddings().requires_grad_(True)


def new_adapter(model: Any, rank: int, alpha: float, seed: int) -> Any:
    """Adapts every projection in the language model's layers. Routers and fused experts are not such modules."""
    from peft import LoraConfig, get_peft_model

    modules = {m for layer in layers_of(model) for m in layer.modules()}
    # A state-space layer's kernels read this weight, and would go round its adapter.
    modules -= {getattr(m, "out_proj", None) for m in modules if hasattr(m, "A_log") and hasattr(m, "D")}
    targets = {name: m for name, m in model.named_modules() if m in modules and type(m) in (nn.Linear, Conv1D)}
    transposed = any(isinstance(m, Conv1D) for m in targets.values())
    config = LoraConfig(
        task_type="CAUSAL_LM", r=rank, lora_alpha=alpha, target_modules=list(targets), fan_in_fan_out=transposed
    )
    torch.manual_seed(seed)
    return get_peft_model(model, config)


def read_adapter(model: Any, folder: str) -> Any:
    from peft import LoraConfig, PeftModel

    config = LoraConfig.from_pretrained(folder)
    config.megatron_config, config.inference_mode = None, False  # The first would import a module that the file names.
    try:
        adapted = PeftModel(model, config)
        report = adapted.load_adapter(folder, "default", is_trainable=True, torch_device="cpu")
    except (ValueError, RuntimeError) as error:
        raise Refusal(f"{folder} is not an adapter of its base model: {' '.join(str(error).split())[:300]}") from None
    if faults := [*report.missing_keys, *report.unexpected_keys]:
        raise Refusal(f"{folder}: adapter_config.json and the adapter's weights disagree about tensor {min(faults)}")
    return adapted
