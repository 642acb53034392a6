"""Records program.py's logs under the PyTorch that runs this, without the bulk and local paths."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import torch

HERE = Path(__file__).resolve().parent


def neutral(text):
    text = re.sub(r"""[^\s"']*site-packages""", "/env/site-packages", text)
    text = text.replace(sys.prefix, "/env")
    return re.sub(r"""[^\s"']*program\.py""", "/app/program.py", text)


def trimmed(trace):
    records = re.split(r"(?m)^(?=V)", trace)[1:]
    events = [record for record in records if '{"chromium_event"' in record]
    for record in records:
        if '_metrics": {' in record:
            start = record.index("{")
            envelope = json.loads(record[start:])
            kind, fields = next(iter(envelope.items()))
            envelope[kind] = {k: v for k, v in fields.items() if len(str(v)) < 200 and v}
            record = record[:start] + json.dumps(envelope) + "\n"
        elif '{"dynamo_guards"' in record:
            record = record.partition("\n")[0] + "\n"
        if record not in events[2:]:
            yield record


with tempfile.TemporaryDirectory() as folder:
    env = {**os.environ, "TORCH_TRACE": folder, "TORCH_LOGS": "recompiles,guards"}
    command = [sys.executable, HERE / "program.py"]
    log = subprocess.run(command, env=env, check=True, text=True, capture_output=True).stderr
    # Releases before 2.3 write none.
    traces = [path.read_text() for path in Path(folder).glob("dedicated_log*")]

release = ".".join(torch.__version__.split(".")[:2])
for trace in traces:
    (HERE / f"{release}.trace").write_text(neutral("".join(trimmed(trace))))
(HERE / f"{release}.stderr").write_text(neutral("".join(re.findall(r"(?m)^[V[].*\n", log))))
