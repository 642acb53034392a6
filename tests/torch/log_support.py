"""Captures the logs of a part of this process, and runs `guardjit report` on them."""

import contextlib
import functools
import json
import logging
import subprocess

import torch
from torch._logging import _internal, structured

import guardjit


def run_report(*arguments, **options):
    command = ["guardjit", "report", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def read_report(path):
    result = run_report("--json", path)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@contextlib.contextmanager
def _copied(logger, path, trace):
    handler = logging.FileHandler(path, "w", encoding="utf-8")
    handler.setFormatter(_internal.TorchLogsFormatter(trace=trace))
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()


@contextlib.contextmanager
def logged(folder):
    """Writes folder/trace as TORCH_TRACE would, and folder/stderr as TORCH_LOGS would."""
    torch._dynamo.reset()
    structured.INTERN_TABLE.clear()
    torch._logging.set_logs(recompiles=True, guards=True, graph_code=True, graph_breaks=True)
    try:
        with (
            _copied(_internal.trace_log, folder / "trace", trace=True),
            _copied(logging.getLogger("torch._dynamo"), folder / "stderr", trace=False),
        ):
            yield
    finally:
        torch._logging.set_logs()


def reports(program, folder, backend="eager"):
    """The reports on `program(jit)`: live under guardjit, and from three logs of stock PyTorch."""
    torch._dynamo.reset()
    program(functools.partial(guardjit.compile, backend=backend))
    found = {"live": guardjit.report().to_dict()}
    with logged(folder):
        program(functools.partial(torch.compile, backend=backend))
    lines = (folder / "stderr").read_text().splitlines(keepends=True)
    (folder / "reasons").write_text("".join(line for line in lines if "[__recompiles]" in line))
    return found | {log: read_report(folder / log) for log in ("trace", "stderr", "reasons")}
