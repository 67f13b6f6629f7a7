"""TRL's side of iteration.go and torch.go: GRPOTrainer takes one step for each list of prompts."""

import json
import sys
import tempfile
import time
import zlib
from typing import Any

import protocol
import torch
import trl
from compiled import compile_layers, forbid_compiling
from datasets import Dataset
from transformers import PrinterCallback, TrainerCallback
from trl import GRPOConfig, GRPOTrainer
from trl.trainer import utils

STEPS = 1000  # more than will be asked for


def now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


class PacedTrainer(GRPOTrainer):
    """Takes its prompts from the question, and notes when the rollout ends. The dataset only numbers the groups."""

    prompts: list[list[int]]
    played: float

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> Any:
        texts = [self.processing_class.decode(prompt) for prompt in self.prompts]
        if self.model.is_activation_checkpointing:
            sys.exit("TRL has switched gradient checkpointing on")
        batch = super()._generate_and_score_completions([{"prompt": texts[row["group"]]} for row in inputs])
        if batch["prompt_ids"].tolist() != [self.prompts[row["group"]] for row in inputs]:
            sys.exit("TRL's prompts are not ours")
        if batch["completion_mask"].sum() != len(inputs) * self.args.max_completion_length:
            sys.exit("one of TRL's replies is short")
        return batch

    def warm_up(self, prompt_tokens: int) -> None:
        """Compiles the policy's pass and the reference's."""
        compile_layers(self.model)
        reply = self.args.max_completion_length
        ids = torch.ones(self.args.per_device_train_batch_size, prompt_tokens + reply, dtype=torch.long)
        ids = ids.to(self.args.device)
        with torch.no_grad():
            self._get_per_token_logps_and_entropies(self.ref_model, ids, ids, reply)
        with self.accelerator.autocast():  # as train() will wrap the model
            logprobs = self._get_per_token_logps_and_entropies(self.model.train(), ids, ids, reply)[0]
        logprobs.sum().backward()
        self.model.zero_grad()
        forbid_compiling()

    def _generate(self, prompts: list[str]) -> Any:
        result = super()._generate(prompts)
        self.played = now()
        return result


class Pacer(TrainerCallback):
    def __init__(self, trainer: PacedTrainer) -> None:
        self.trainer, self.questions = trainer, protocol.questions(f"TRL {trl.__version__}")

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self.trainer.prompts = next(self.questions, []) or sys.exit()
        self.began = now()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.ended = now()

    def on_log(self, *_: Any, logs: dict[str, float], **__: Any) -> None:
        played, args = self.trainer.played, self.trainer.args
        device = {"kind": args.device.type, "dtype": "bfloat16" if args.bf16 else "float32"}
        device["peak"] = torch.cuda.max_memory_reserved() if args.device.type == "cuda" else 0
        times = {"rollout": played - self.began, "update": self.ended - played}
        protocol.answer(**times, grad_norm=logs["grad_norm"], device=device)


def reward(completions: list[str], **_: Any) -> list[float]:
    return [zlib.crc32(reply.encode()) / 2**32 for reply in completions]


def main() -> None:
    folder, batch, text = protocol.arguments()
    settings = json.loads(text)
    episodes = settings["groups"] * settings["group_size"]
    if episodes % int(batch):
        sys.exit(f"--peer-batch must divide the {episodes} episodes")
    # Off the GPU, TRL computes logits for the prompt's tokens too and throws them away. This makes it score the reply
    # alone, as it does on a GPU, and changes nothing else: the choice of kernel is made in another module.
    utils._use_triton = lambda _: True
    gpu = settings["device"] == "cuda" or settings["device"] == "auto" and torch.cuda.is_available()
    bf16 = settings["dtype"] == "bfloat16"
    if settings["dtype"] == "auto":
        bf16 = gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    sampling: dict[str, Any] = {"generation_kwargs": {"min_new_tokens": settings["max_tokens"], "use_cache": True}}
    if settings["vllm"]:
        sampling = {
            "use_vllm": True,
            "vllm_mode": "colocate",
            "vllm_enable_sleep_mode": True,
            "vllm_max_model_length": settings["max_prompt_tokens"] + settings["max_tokens"],
            "generation_kwargs": {"ignore_eos": True},
        }
    with tempfile.TemporaryDirectory() as output:
        config = GRPOConfig(
            output_dir=output,
            use_cpu=not gpu,
            bf16=bf16,  # over float32 weights, so that small steps add up as ours do
            model_init_kwargs={"dtype": torch.float32},
            activation_checkpointing=False,
            optim="adamw_torch_fused",
            per_device_train_batch_size=int(batch),
            gradient_accumulation_steps=episodes // int(batch),
            num_generations=settings["group_size"],
            max_completion_length=settings["max_tokens"],
            temperature=settings["temperature"],
            beta=settings["dials"]["kl_coef"],
            learning_rate=settings["lr"],
            lr_scheduler_type="constant",
            weight_decay=settings["weight_decay"],
            max_grad_norm=settings["grad_clip"],
            max_steps=STEPS,
            shuffle_dataset=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            **sampling,
        )
        groups = Dataset.from_list([{"prompt": "", "group": g} for g in range(settings["groups"])] * STEPS)
        trainer = PacedTrainer(model=folder, reward_funcs=reward, args=config, train_dataset=groups)
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(Pacer(trainer))
        trainer.warm_up(settings["max_prompt_tokens"])
        trainer.train()


if __name__ == "__main__":
    main()
