"""Asks why a call would recompile, and then what the run has cost."""

import torch
from torch import Tensor, nn

import guardjit


class Block(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        y = super().forward(x)
        return y.relu() if self.training else y


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Block(8, 8) for _ in range(32))

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x)
        return x


model = Net()
compiled = guardjit.compile(model, backend="eager")
compiled(torch.ones(2, 8))

model.eval()
print(guardjit.explain(compiled, torch.ones(5, 8)))

compiled(torch.ones(5, 8))
print(f"\n{guardjit.report()}")
