import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.repeats = 2

    def forward(self, x, mode):
        y = x * self.repeats
        if mode == "add":
            y = y + 1
        return y * 2 if self.training else y


net = Net()
compiled = torch.compile(net, backend="eager")
compiled(torch.ones(2, 4), "add")
net.repeats = 3
net.eval()
compiled(torch.ones(3, 4), "skip")
with torch.autocast("cpu"):
    compiled(torch.ones(3, 4), "skip")
compiled(torch.ones(1, 4), "skip")
