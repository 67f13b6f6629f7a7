"""Write a model of Qwen3-0.6B's shape with random weights: qwen3.py TOKENIZER FOLDER"""

import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, Qwen3Config

if __name__ == "__main__":
    tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
    config = Qwen3Config(
        vocab_size=151936,
        hidden_size=1024,
        intermediate_size=3072,
        num_hidden_layers=28,
        num_attention_heads=16,
        num_key_value_heads=8,
        head_dim=128,
        max_position_embeddings=40960,
        tie_word_embeddings=True,
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(sys.argv[2])
    tokenizer.save_pretrained(sys.argv[2])
