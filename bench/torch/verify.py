"""`guardjit verify` beside a process that calls torch.export.load, on a small and a large model."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
import transformers as hf

LOAD = "import sys, torch; torch.export.load(sys.argv[1])"
TARGET = 20


def save_llama(layers: int, path: Path) -> int:
    """The layers are narrow, since wide ones would only slow PyTorch down. Returns the nodes."""
    sizes = {"vocab_size": 64, "hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    config = hf.AutoConfig.for_model("llama", num_hidden_layers=layers, use_cache=False, **sizes)
    model = hf.AutoModel.from_config(config)
    model.config.return_dict = False
    program = torch.export.export(model, (torch.ones(2, 5, dtype=torch.long),))
    torch.export.save(program, path)
    return len(program.graph.nodes)


def seconds(*command: str) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    print(f"{'layers':>6} {'nodes':>6} {'load ms':>8} {'verify ms':>9} {'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        for layers in (2, 32, 126):
            path = Path(folder, "llama.pt2")
            nodes = save_llama(layers, path)
            theirs = seconds(sys.executable, "-c", LOAD, str(path))
            ours = seconds("guardjit", "verify", str(path))
            print(
                f"{layers:6} {nodes:6} {theirs * 1e3:8.0f} {ours * 1e3:9.1f} {theirs / ours:6.0f}x",
                "ok" if theirs >= TARGET * ours else "MISS",
            )


if __name__ == "__main__":
    main()
