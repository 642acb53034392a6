"""The programs whose call overhead is measured. Models have real depth and toy width."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers
from torch import nn

Call = tuple[tuple[Any, ...], dict[str, Any]]


@dataclass
class Workload:
    model: Callable[..., Any]
    calls: list[Call]
    options: dict[str, Any] = field(default_factory=dict)


WORKLOADS: dict[str, Callable[[], Workload]] = {}


def workload(make: Callable[[], Workload]) -> Callable[[], Workload]:
    WORKLOADS[make.__name__] = make
    return make


def call(*args: Any, **kwargs: Any) -> Call:
    return args, kwargs


def tokens(length: int = 8) -> torch.Tensor:
    return torch.randint(3, 64, (1, length))


def perceptron(layers: int) -> nn.Module:
    model = nn.Sequential()
    for _ in range(layers):
        model.extend([nn.Linear(8, 8), nn.ReLU()])
    return model


def toy(architecture: str, layers: int, causal: bool = True, **settings: Any) -> Any:
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2, "vocab_size": 64}
    config = transformers.AutoConfig.for_model(
        architecture, num_hidden_layers=layers, **(sizes | settings)
    )
    factory: Any = transformers.AutoModelForCausalLM if causal else transformers.AutoModel
    return factory.from_config(config).eval()


def decoder(architecture: str, layers: int, **settings: Any) -> Any:
    return toy(architecture, layers, num_key_value_heads=2, pad_token_id=0, **settings)


def first_output(model: Any) -> Workload:
    return Workload(lambda ids: model(input_ids=ids, use_cache=False)[0], [call(tokens())])


@workload
def add() -> Workload:
    return Workload(lambda a, b: a + b, [call(torch.rand(8), torch.rand(8))])


@workload
def shapes() -> Workload:
    calls = [call(torch.rand(rows, 6), torch.rand(6, 4), 3) for rows in range(8, 11)]
    return Workload(lambda a, b, rows: (a @ b)[:rows].sum(), calls, {"dynamic": True})


@workload
def mlp() -> Workload:
    model = perceptron(16)
    return Workload(lambda x: model(x), [call(torch.rand(2, 8))])


@workload
def bert12() -> Workload:
    return first_output(toy("bert", 12, causal=False))


@workload
def llama32() -> Workload:
    return first_output(decoder("llama", 32))


@workload
def decode() -> Workload:
    """One token at a time, with a KV cache that every call rebinds."""
    model = decoder("llama", 12)
    cache = model(input_ids=tokens(5)).past_key_values

    def step(ids: torch.Tensor, cache: Any) -> Any:
        return model(input_ids=ids, past_key_values=cache, use_cache=True).logits

    return Workload(step, [call(tokens(1), cache)], {"dynamic": True})


@workload
def regional() -> Workload:
    """One entry that serves 32 instances in turn."""
    x = torch.rand(2, 8)
    return Workload(lambda block, x: block(x), [call(perceptron(8), x) for _ in range(32)])


@workload
def entries64() -> Workload:
    """64 entries of one function, in turn."""
    model = perceptron(4)
    calls = [call(torch.rand(rows, 8)) for rows in range(2, 66)]
    return Workload(lambda x: model(x), calls, {"dynamic": False, "recompile_limit": 128})


@workload
def adam() -> Workload:
    """Several frames joined by graph breaks, over lists of 100 parameters."""
    parameters = [nn.Parameter(torch.rand(4)) for _ in range(100)]
    for parameter in parameters:
        parameter.grad = torch.rand(4)
    optimizer = torch.optim.Adam(parameters)
    optimizer.step()
    return Workload(lambda: optimizer.step(), [call()])


# Compiled as modules, with their keyword arguments and output classes.


@workload
def gpt2() -> Workload:
    model = toy("gpt2", 24, bos_token_id=1, eos_token_id=2)
    return Workload(model, [call(input_ids=tokens(), use_cache=False)])


@workload
def qwen3() -> Workload:
    return Workload(decoder("qwen3", 28, head_dim=8), [call(input_ids=tokens(), use_cache=False)])


@workload
def vit() -> Workload:
    model = toy("vit", 24, causal=False, image_size=16, patch_size=8)
    return Workload(model, [call(torch.rand(1, 3, 16, 16))])


@workload
def t5() -> Workload:
    model = toy("t5", 12, causal=False, num_decoder_layers=12, d_kv=8, d_ff=32)
    return Workload(model, [call(tokens(), decoder_input_ids=tokens(), use_cache=False)])


@workload
def resnet50() -> Workload:
    config = transformers.AutoConfig.for_model("resnet", embedding_size=8, hidden_sizes=[8] * 4)
    return Workload(
        transformers.AutoModel.from_config(config).eval(), [call(torch.rand(1, 3, 32, 32))]
    )


@workload
def encoder24() -> Workload:
    layer = nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    return Workload(nn.TransformerEncoder(layer, 24).eval(), [call(torch.rand(1, 8, 16))])
