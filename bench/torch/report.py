"""Times `guardjit report` beside tlparse, on a real trace and on that trace repeated to 1 GB."""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RESULTS = Path(__file__).parents[2] / "build" / "bench"
TLPARSE = "0.4.3"
SPEEDUP, MEGABYTES = 2, 300

PROGRAM = """
import torch, transformers
config = transformers.LlamaConfig(hidden_size=16, intermediate_size=32, num_hidden_layers=4,
                                  num_attention_heads=2, vocab_size=50, eos_token_id=None)
model = transformers.LlamaForCausalLM(config).eval()
model.forward = torch.compile(model.forward, backend="aot_eager")
for length in 5, 7:
    model.generate(torch.ones(1, length, dtype=torch.long), max_new_tokens=4, do_sample=False)
"""


def install_tlparse() -> Path:
    folder = RESULTS / f"tlparse-{TLPARSE}"
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(folder)]
        subprocess.run([*pip, f"tlparse=={TLPARSE}"], check=True)
    return folder / "bin" / "tlparse"


def record(folder: Path) -> Path:
    env = {**os.environ, "TORCH_TRACE": str(folder)}
    subprocess.run([sys.executable, "-c", PROGRAM], env=env, check=True)
    return next(folder.glob("dedicated_log*"))


def as_frame(text: str, frame: int) -> str:
    """A record of frame 0, as it would be for another frame."""
    head, _, payload = text.partition("\n")
    head = head.replace('"frame_id": 0', f'"frame_id": {frame}')
    if '"name": "recompile_reasons"' in head:
        payload = re.sub(r'(?m)^(\t"?)0/', rf"\g<1>{frame}/", payload)
        digest = hashlib.md5(re.sub(r"(?m)^\t", "", payload)[:-1].encode()).hexdigest()
        head = re.sub(r'(?<="has_payload": ")\w+', digest, head)
    return f"{head}\n{payload}"


def repeat(trace: Path, path: Path, size: float) -> int:
    """Returns the number of copies."""
    records = re.split(r"(?m)^(?=V)", trace.read_text())[1:]
    copies = 0
    with path.open("w") as file:
        while file.tell() < size:
            file.writelines(as_frame(text, copies) for text in records)
            copies += 1
    return copies


def measure(label: str, *command: str | Path) -> tuple[float, float]:
    """Prints a row, and returns the processor's seconds and the peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{label} failed")
    wall = time.perf_counter() - start
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    print(f"  {label:24}{wall:8.2f} s{seconds:8.2f} s of CPU{megabytes:8.0f} MB", flush=True)
    return seconds, megabytes


def recompiles(trace: Path) -> int:
    return int(
        json.loads(subprocess.check_output(["guardjit", "report", "--json", trace]))["recompiles"]
    )


def compare(trace: Path, tlparse: Path) -> bool:
    print(f"{trace.stat().st_size / 1e6:.0f} MB")
    out = trace.parent / "out"
    theirs, _ = measure("tlparse", tlparse, trace, "--no-browser", "-o", out)
    shutil.rmtree(out)
    ours = [
        measure("guardjit report", "guardjit", "report", trace),
        measure("guardjit report --html", "guardjit", "report", trace, "--html", f"{out}.html"),
    ]
    speedup = theirs / max(seconds for seconds, _ in ours)
    print(f"  {speedup:.1f}x with the page; the target is {SPEEDUP}x, in under {MEGABYTES} MB")
    return speedup >= SPEEDUP and all(megabytes < MEGABYTES for _, megabytes in ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    size = parser.parse_args().gigabytes * 1e9
    RESULTS.mkdir(parents=True, exist_ok=True)
    tlparse = install_tlparse()
    with tempfile.TemporaryDirectory(dir=RESULTS) as folder:
        small, large = record(Path(folder)), Path(folder) / "large.log"
        copies = repeat(small, large, size)
        passed = [compare(trace, tlparse) for trace in (small, large)]
        if recompiles(large) != copies * recompiles(small):
            sys.exit("the large trace was misread")
    sys.exit(0 if all(passed) else "a target was missed")


if __name__ == "__main__":
    main()
