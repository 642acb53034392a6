"""Runs the programs that need processes of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hardships import EFFORT, HARDSHIPS

HERE = Path(__file__).parent


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-X", "faulthandler", *map(str, arguments)],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=600 * EFFORT,
    )


@pytest.fixture(scope="module")
def hardships():
    return run(HERE / "hardships.py")


@pytest.mark.parametrize("name", HARDSHIPS)
def test_hardship(hardships, name):
    assert f"{name} 0" in hardships.stdout.splitlines(), hardships.stdout + hardships.stderr


def test_two_ranks_train_to_the_losses_of_stock_and_their_logs_merge(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_TRACE", str(tmp_path))
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    result = run(
        "-m", "torch.distributed.run", "--nproc-per-node=2", *loopback, HERE / "two_ranks.py"
    )
    assert result.returncode == 0, result.stderr
    text = subprocess.check_output(["guardjit", "report", tmp_path], text=True)
    assert "rank 1 compiled differently: its recompiles of uneven number 2, not 1" in text
    assert "size[0] 4 -> 5" in text


def test_pytorchs_samples_of_modules_and_optimizers():
    result = run(HERE / "samples.py", max(1, 60 // EFFORT))
    assert result.returncode == 0, result.stdout + result.stderr
