"""Runs a Transformers model under unmodified torch.compile, on guardjit's call path."""

import argparse
import sys
from typing import Any

import torch
import transformers

import guardjit


def print_guard_counts() -> None:
    guardjit.wait()
    stats = guardjit.stats()
    print(
        f"Guards: {stats['guards']}, of which {stats['fallback_guards']} are left to Dynamo. "
        f"Entries: {stats['entries']}, of which {stats['native_entries']} run as native code.\n"
        f"Calls: {stats['native_calls']} native, and {stats['fallback_calls']} left to Dynamo."
    )


def toy_llama() -> bool:
    config: Any = transformers.LlamaConfig.from_dict(
        {
            "num_hidden_layers": 32,
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_attention_heads": 4,
            "num_key_value_heads": 4,
            "vocab_size": 256,
        }
    )
    model = transformers.LlamaForCausalLM(config).eval()
    tokens = torch.randint(256, (1, 8))

    def logits(tokens: torch.Tensor) -> Any:
        return model(input_ids=tokens, use_cache=False).logits

    print("Compiling a 32-layer Llama...")
    compiled = torch.compile(logits, backend="eager")
    compiled(tokens)
    agrees = torch.equal(compiled(tokens), logits(tokens))
    print_guard_counts()
    print(f"Outputs equal eager: {agrees}")

    print("\nChanging one attribute of layer 17...")
    model.get_submodule("model.layers.17.input_layernorm").variance_epsilon = 0.5
    agrees_after = torch.equal(compiled(tokens), logits(tokens))
    for reason in torch._dynamo.utils.guard_failures[logits.__code__]:
        print("Recompiled because this failed:", str(reason).split("  #")[0].strip())
    print(f"Outputs equal eager: {agrees_after}")

    print("\nMeasuring the overhead of a call, with the graph's own work taken out...")
    torch._dynamo.reset()
    print(guardjit.benchmark(logits, tokens))
    return agrees and agrees_after


def pretrained(name: str) -> bool:
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name).eval()
    prompt = tokenizer("A tracing compiler checks its guards", return_tensors="pt")
    settings = {"max_new_tokens": 24, "do_sample": False, "pad_token_id": tokenizer.eos_token_id}

    expected = model.generate(**prompt, **settings)
    print(f"Compiling {name}...")
    model.forward = torch.compile(model.forward, backend="eager")
    generated = model.generate(**prompt, **settings)
    print_guard_counts()
    print(repr(tokenizer.decode(generated[0])))
    agrees = torch.equal(generated, expected)
    print(f"Tokens equal eager: {agrees}")
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--model", help="a causal language model on Hugging Face, or its folder")
    name = parser.parse_args().model
    torch.manual_seed(0)
    guardjit.enable()
    try:
        with torch.no_grad():
            return 0 if (pretrained(name) if name else toy_llama()) else 1
    except OSError as error:
        parser.error(f"cannot load {name}: {error}")


if __name__ == "__main__":
    sys.exit(main())
