"""What can be known of the engine's GPU paths on a machine that has none. gpu_test.go runs this."""

import itertools
import tempfile
import unittest
from array import array
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
import torch
from arlarena._engine import attention, loading, paged
from arlarena._engine.network import Network, Pass
from arlarena._engine.passes import Packer, Rows
from arlarena._engine.sampling import Job
from arlarena._engine.vllm_sampler import as_checkpoint
from arlarena._engine.weights import Replica
from safetensors.torch import load_file
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import AutoConfig, AutoModelForCausalLM

aten = torch.ops.aten
SHAPE = {"vocab_size": 96, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "head_dim": 16}
SHAPE |= {"num_attention_heads": 4, "num_key_value_heads": 2, "tie_word_embeddings": True}
# Between them they take every way through attention: plain, windows, capped scores.
FAMILIES: dict[str, dict[str, Any]] = {"qwen3": {}, "gemma2": {"sliding_window": 8}}
ADAMW = {"rate": 1e-3, "critic_rate": 1e-3, "beta1": 0.9, "beta2": 0.99, "epsilon": 1e-8, "weight_decay": 0.01}


def model_of(family: str, dtype: torch.dtype, device: str, **more: Any) -> Any:
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SHAPE, **FAMILIES.get(family, {}), **more)
    with torch.device(device):
        return AutoModelForCausalLM.from_config(config, dtype=dtype, attn_implementation=attention.NAME)


def tree(packer: Packer, prompt: int = 1100) -> Pass:
    """A prompt and two replies of 5. By default it is longer than a GPU's block of rows."""
    depth = np.r_[: prompt + 5, prompt : prompt + 5]
    end = np.full(len(depth), len(depth))
    end[prompt : prompt + 5] = prompt + 5
    sources = np.arange(prompt - 1, len(depth))
    p = packer.scoring(Rows(np.arange(len(depth)) % 90, depth), end, sources, sources % 90)
    p.values, p.temperature = True, 0.7
    return p


def jobs() -> Iterator[Job]:
    """Plain, greedy and narrowed, of which two share a page."""
    for i, (length, temperature, top_k, top_p) in enumerate([(20, 1, 0, 1), (23, 0, 0, 1), (3, 0.7, 5, 0.9)]):
        yield Job(i, array("i", range(length)), 4, temperature, top_k, top_p, seed=i)


class Strict(TorchDispatchMode):
    """Makes the meta device as fussy as a GPU, and counts the reads for which a GPU would have to stop."""

    def __init__(self) -> None:
        super().__init__()
        self.reads = 0

    def __torch_dispatch__(self, op: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        if any(x.is_meta for x in tensors):
            if op in (aten._local_scalar_dense.default, aten.item.default):
                self.reads += 1
                return 2.0
            if kwargs.get("device") == torch.device("cpu"):
                self.reads += 1
                return torch.zeros_like(args[0], device="cpu")
            if any(x.ndim and not x.is_meta for x in tensors):
                raise RuntimeError(f"{op} mixes the host's tensors with the device's")
        return op(*args, **kwargs)


class Devices(unittest.TestCase):
    def test_the_strict_device_sees_faults(self) -> None:
        x = torch.ones(3, device="meta")
        with Strict() as strict:
            x.sum().item(), x.tolist()
            self.assertRaises(RuntimeError, x.index_select, 0, torch.tensor([1]))
        self.assertEqual(strict.reads, 2)

    def test_a_forward_pass_stays_on_a_fake_cuda_device(self) -> None:
        for family in FAMILIES:
            with self.subTest(family), FakeTensorMode(), torch.no_grad():
                network = Network(model_of(family, torch.bfloat16, "cuda"))
                for score in network(tree(Packer(network.device, True, None))):
                    self.assertEqual((score.device.type, score.dtype, score.shape), ("cuda", torch.float32, (11,)))

    def test_an_update_reads_back_only_its_norm(self) -> None:
        for family, (adapter, recompute) in itertools.product(FAMILIES, [(False, False), (True, True)]):
            with self.subTest(family, adapter=adapter):
                model = model_of(family, torch.bfloat16, "meta")
                if adapter:
                    loading.new_adapter(model, 4, 8, seed=0)
                network = Network(model)
                weights = Replica(network, SimpleNamespace(device=network.device, add_up=lambda _: None))  # type: ignore[arg-type]
                with Strict() as strict:
                    weights.freeze()
                    p = tree(Packer(network.device, True, None))
                    p.recompute, scores = recompute, network(p)
                    torch.autograd.backward(scores, [torch.ones_like(x) for x in scores])
                    self.assertEqual(strict.reads, 0)
                    weights.step(ADAMW | {"max_norm": 1, "muon": adapter, "muon_decay": 0.1})
                self.assertEqual((strict.reads, weights.steps), (1, 1))
                kinds = {(x.device.type, x.dtype) for own in (weights.masters, *weights.moments) for x in own.values()}
                self.assertEqual(kinds, {("meta", torch.float32)})
                self.assertEqual({x.dtype for x in network.parameters()}, {torch.bfloat16})

    def test_a_step_of_the_sampler_reads_back_only_its_draws(self) -> None:
        for family in FAMILIES:
            with self.subTest(family):
                network = Network(model_of(family, torch.bfloat16, "meta"))
                sampler = paged.Paged(network, Packer(network.device, True, None), 4096, 1024)
                for job in jobs():
                    sampler.add(job)
                for _ in range(2):
                    with Strict() as strict:
                        self.assertEqual(sampler.step().jobs, [0, 1, 2])
                    self.assertEqual(strict.reads, 2)


class Values(unittest.TestCase):
    def test_the_gpu_s_attention_gives_the_cpu_s_values(self) -> None:
        for dtype, tolerance in ((torch.float32, 1e-5), (torch.bfloat16, 0.05)):
            network = Network(model_of("qwen3", dtype, "cpu"))
            packer, results = Packer(network.device, True, None), []
            for shares, rows in ((True, 128), (False, 1024)):
                with mock.patch.multiple(attention, shares_keys=lambda _, s=shares: s, block_rows=lambda *_, r=rows: r):
                    logprobs = network(tree(packer))[0]
                    (gradient,) = torch.autograd.grad(
                        logprobs.sum(), network.model.model.layers[0].self_attn.k_proj.weight
                    )
                results.append((logprobs, gradient / gradient.abs().max()))
            torch.testing.assert_close(*results, atol=tolerance, rtol=0)

    @torch.no_grad()
    def test_replies_that_read_their_prompt_together_are_those_scored_alone(self) -> None:
        for family, more in (("qwen3", {}), ("gemma2", {}), ("mistral", {"sliding_window": 40})):
            network = Network(model_of(family, torch.float32, "cpu", initializer_range=0.3, **more))
            packer, lengths = Packer(network.device, True, None), [90] * 10 + [95, 84, 150, 150, 5]
            sampler = paged.Paged(network, packer, 4096, 4096)
            started = [Job(i, array("i", np.arange(n) % 90), 9, 1, 0, 1, seed=i) for i, n in enumerate(lengths)]
            for job in started:
                sampler.add(job)
            with mock.patch.object(paged, "_families", wraps=paged._families) as spy:
                sampled = torch.tensor([sampler.step().logprobs for _ in range(9)]).T
            self.assertEqual(max(map(len, paged._families(*spy.call_args.args))), attention.FEW_ROWS)
            for job, logprobs in zip(started, sampled, strict=True):
                tokens, n = np.array(job.tokens), len(job.tokens) - 1
                p = packer.scoring(Rows(tokens[:n], np.arange(n)), np.full(n, n), np.arange(n - 9, n), tokens[-9:])
                torch.testing.assert_close(logprobs, network(p)[0], atol=1e-4, rtol=0)

    def test_vllm_is_handed_what_a_merged_export_holds(self) -> None:
        moe = {"num_experts": 3, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
        for family, more in (("qwen3", {}), ("qwen3_moe", moe)):
            with self.subTest(family), tempfile.TemporaryDirectory() as folder, torch.no_grad():
                model = model_of(family, torch.float32, "cpu", **more)
                adapted = loading.new_adapter(model, 4, 8, seed=0)
                for x in model.parameters():
                    x.normal_()
                handed = {name: x.clone() for name, x in as_checkpoint(model)}
                adapted.merge_and_unload().save_pretrained(folder)
                torch.testing.assert_close(handed, load_file(f"{folder}/model.safetensors"))


if __name__ == "__main__":
    torch.set_num_threads(1)
    unittest.main()
