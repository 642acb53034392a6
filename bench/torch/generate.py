"""Times greedy text generation from end to end, with pretrained weights and Inductor."""

import argparse
import statistics
import time
from typing import Any

import torch
import transformers
from isolation import in_own_process

import guardjit

TOKENS = 64
ENGINES = ("eager", "stock", "enable", "compile")


def measure(name: str, engine: str) -> tuple[float, list[int]]:
    """The median milliseconds per token, and the tokens."""
    torch.set_num_threads(1)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name).eval()
    prompt = tokenizer("A tracing compiler checks its guards", return_tensors="pt")
    if engine == "enable":
        guardjit.enable()
    if engine != "eager":
        compiler: Any = guardjit.compile if engine == "compile" else torch.compile
        model.forward = compiler(model.forward, dynamic=True)

    def generate() -> list[int]:
        length = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
        output = model.generate(**prompt, **length, do_sample=False, pad_token_id=0)
        return [int(token) for token in output[0]]

    tokens = generate()
    guardjit.wait()
    times = []
    for _ in range(9):
        start = time.perf_counter()
        generate()
        times.append((time.perf_counter() - start) / TOKENS * 1e3)
    return statistics.median(times), tokens


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench generate", description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    name = parser.parse_args().model
    expected = None
    for engine in ENGINES:
        milliseconds, tokens = in_own_process(measure, name, engine)
        expected = expected or tokens
        print(f"{engine:8} {milliseconds:7.2f} ms per token, same tokens: {tokens == expected}")


if __name__ == "__main__":
    main()
