"""Transformers architectures at toy size, and what we run on each."""

from collections.abc import Callable
from typing import Any

import torch
import transformers as hf

# Configurations keep what they do not know, so one set of sizes serves most of them.
TEXT = {
    "vocab_size": 64,
    "hidden_size": 16,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
GROUPED = {"num_key_value_heads": 2}
NARROW = {**GROUPED, "head_dim": 8}
TWO_SIDED = {
    **dict.fromkeys(["encoder_layers", "decoder_layers"], 1),
    **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], 2),
    **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], 32),
    "num_hidden_layers": 1,
    "decoder_start_token_id": 1,
}
T5 = {"d_kv": 8, "d_ff": 32, "num_hidden_layers": 1, "num_layers": 1, "decoder_start_token_id": 0}
IMAGE = {"image_size": 8, "patch_size": 4}
STAGES = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1], "num_stages": 2}

DECODERS: dict[str, dict[str, Any]] = {
    "llama": GROUPED,
    "mistral": GROUPED,
    "mixtral": {**GROUPED, "num_local_experts": 2},
    "qwen2": GROUPED,
    "qwen3": NARROW,
    "gemma": NARROW,
    "gemma2": NARROW,
    "gemma3_text": NARROW,
    "phi": GROUPED,
    "phi3": GROUPED,
    "olmo": GROUPED,
    "olmo2": GROUPED,
    "granite": GROUPED,
    "cohere": GROUPED,
    "starcoder2": GROUPED,
    "stablelm": GROUPED,
    "gpt2": {},
    "gptj": {"rotary_dim": 4},
    "gpt_neox": {},
    "gpt_bigcode": {},
    "opt": {"ffn_dim": 32, "word_embed_proj_dim": 16},
    "bloom": {},
    "falcon": {},
    "mpt": {},
    "biogpt": {},
}
TRANSLATORS: dict[str, dict[str, Any]] = {
    "t5": T5,
    "bart": TWO_SIDED,
    "marian": TWO_SIDED,
    "pegasus": TWO_SIDED,
}
ENCODERS: dict[str, dict[str, Any]] = {
    "bert": {},
    "roberta": {},
    "albert": {"embedding_size": 8},
    "electra": {"embedding_size": 8},
    "distilbert": {"hidden_dim": 32},
    "deberta-v2": {},
    "mpnet": {},
    "ernie": {},
    "roformer": {},
}
VISION: dict[str, dict[str, Any]] = {
    "vit": IMAGE,
    "deit": IMAGE,
    "beit": IMAGE,
    "dinov2": IMAGE,
    "resnet": {**STAGES, "layer_type": "basic"},
    "convnext": {**STAGES, "patch_size": 2},
}
ALL = {**DECODERS, **TRANSLATORS, **ENCODERS, **VISION}


def build(name: str, **options: Any) -> Any:
    auto = (
        hf.AutoModelForCausalLM
        if name in DECODERS
        else hf.AutoModelForSeq2SeqLM
        if name in TRANSLATORS
        else hf.AutoModel
    )
    torch.manual_seed(0)
    return auto.from_config(hf.AutoConfig.for_model(name, **{**TEXT, **ALL[name]}), **options)


def inputs(name: str) -> dict[str, torch.Tensor]:
    if name in VISION:
        return {"pixel_values": torch.randn(2, 3, 8, 8)}
    tokens = torch.randint(3, 64, (2, 5))
    decoder = {"decoder_input_ids": tokens.flip(1)} if name in TRANSLATORS else {}
    return {"input_ids": tokens, "attention_mask": torch.ones_like(tokens), **decoder}


def exercise(name: str, compile: Callable[[Any], Any]) -> list[Any]:
    """Inference, training, generation and inner results, each several times. Gives every result."""
    model = build(name)
    model.forward = compile(model.forward)
    results = []

    model.eval()
    with torch.no_grad():
        results += [model(**inputs(name))[0] for _ in range(3)]

    model.train()
    for _ in range(2):
        model.zero_grad()
        model(**inputs(name))[0].square().mean().backward()
        results += [p.grad for p in model.parameters() if p.grad is not None]

    if name in DECODERS or name in TRANSLATORS:
        model.eval()
        for _ in range(2):
            prompt = {k: v for k, v in inputs(name).items() if not k.startswith("decoder")}
            results.append(model.generate(**prompt, min_new_tokens=4, max_new_tokens=4))

    # Only this kind of attention shows its weights. Transformers collects them through hooks.
    model = build(name, attn_implementation="eager").eval()
    compiled = compile(model)
    wanted = ("hidden_states",) + ("attentions",) * (name not in ("resnet", "convnext"))
    with torch.no_grad():
        for _ in range(3):
            outputs = compiled(**inputs(name), **{f"output_{kind}": True for kind in wanted})
            inner = [value for key, value in outputs.items() if key.endswith(wanted)]
            assert len(inner) >= len(wanted)
            results += inner
    return results
