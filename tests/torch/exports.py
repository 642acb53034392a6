"""Ten real architectures under torch.export. Exporting is slow, so each is done once a session."""

import functools

import architectures
import torch
from torch.export import Dim, ExportedProgram

MODELS = [
    "llama",
    "gpt2",
    "gpt_neox",
    "opt",
    "t5",
    "bert",
    "distilbert",
    "vit",
    "resnet",
    "convnext",
]
DYNAMIC = {"llama", "bert", "resnet"}


class FirstOutput(torch.nn.Module):
    """Takes tensors by position and returns one, with no cache."""

    def __init__(self, name: str, keywords: list[str]) -> None:
        super().__init__()
        self.model = architectures.build(name).eval()
        self.model.config.use_cache = False
        self.keywords = keywords

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.keywords, tensors, strict=True)))[0]


@functools.cache
def example(name: str) -> tuple[torch.nn.Module, tuple[torch.Tensor, ...]]:
    """The model and its arguments. Do not change either."""
    inputs = architectures.inputs(name)
    return FirstOutput(name, list(inputs)), tuple(inputs.values())


@functools.cache
def exported(name: str) -> ExportedProgram:
    """In the training dialect; those in DYNAMIC take any batch size. Do not change it."""
    model, tensors = example(name)
    shapes = (tuple({0: Dim.DYNAMIC} for _ in tensors),) if name in DYNAMIC else None
    return torch.export.export(model, tensors, dynamic_shapes=shapes)
