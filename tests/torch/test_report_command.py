"""`guardjit report` on the logs of real runs."""

import contextlib
import gc
import gzip
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers
from log_support import logged, read_report, run_report

import guardjit
from guardjit._compat.support import TORCH

LOGS = Path(__file__).parents[1] / "report" / "logs"
TRACE = LOGS / "2.16.trace"
X = torch.ones(4)


def eager(function, **options):
    return torch.compile(function, backend="eager", **options)


def causes(report):
    return [cause["text"] for cause in report["causes"]]


def hints(report):
    return {cause["source"]: cause["hint"] for cause in report["causes"] if cause["hint"]}


def summary(path):
    text = run_report(path).stdout
    assert len(text.splitlines()) <= 30
    return text


@pytest.fixture
def traced(tmp_path):
    """Runs a program, and returns the report on its trace."""

    def run(program, *arguments):
        with logged(tmp_path):
            program(*arguments)
        return read_report(tmp_path / "trace")

    return run


def llama(layers):
    config = transformers.LlamaConfig(
        hidden_size=8,
        intermediate_size=8,
        num_hidden_layers=layers,
        num_attention_heads=2,
        vocab_size=16,
        eos_token_id=None,
    )
    return transformers.LlamaForCausalLM(config).eval()


def test_four_changes_in_one_call(tmp_path):
    env = {**os.environ, "TORCH_TRACE": str(tmp_path), "TORCH_LOGS": "recompiles_verbose,guards"}
    command = [sys.executable, LOGS / "program.py"]
    log = subprocess.run(command, env=env, check=True, text=True, capture_output=True).stderr
    from_trace = run_report(tmp_path).stdout
    for text in from_trace, run_report(input=log).stdout, run_report("-", input=log).stdout:
        assert "x: size[0] 2 -> 3" in text
        assert "mode: 'add' -> 'skip'" in text
        assert "self.repeats: 2 -> 3" in text
        assert "self.training: True -> False" in text
        assert "Skipped" not in text
    assert "program.py:21 in <module>" in from_trace


class Box:
    pass


def box(**attributes):
    result = Box()
    vars(result).update(attributes)
    return result


def total(items):
    return sum(items.values() if isinstance(items, dict) else items) * X


# Before 2.13, a guard on identity shows the object, and not only its type.
OTHER_FUNCTION = "a: another function"
if TORCH < (2, 13):
    OTHER_FUNCTION = (
        "a: <built-in method sin of type object> -> <built-in method cos of type object>"
    )
CHANGES = [
    (torch.neg, X, X.double(), ["a: dtype float32 -> float64"]),
    (torch.neg, X, X[None], ["a: rank 1 -> 2"]),
    (torch.neg, X, X.to("meta"), ["a: device cpu -> meta"]),
    (torch.neg, torch.ones(2, 2), torch.ones(2, 2).t(), ["a: stride [2, 1] -> [1, 2]"]),
    (torch.neg, X, torch.nn.Parameter(X), ["a: type Tensor -> Parameter"]),
    (
        torch.neg,
        X,
        X.half().requires_grad_(),
        ["a: dtype float32 -> float16", "a: requires_grad False -> True"],
    ),
    (lambda a: X if a is None else X * a, None, 2, ["a: None -> 2"]),
    (lambda a: X * a, 5, 6, ["a: 5 -> 6"]),
    (lambda a: X * len(a), "it's  # a", 'b"', ["a: \"it's  # a\" -> 'b\"'"]),
    (lambda a: X.to(a), torch.int8, torch.int16, ["a: torch.int8 -> torch.int16"]),
    (total, [X], [X.double(), X], ["a: length 1 -> 2"]),
    (total, {"p": X}, {"q": X}, ["list(a)[0]: 'p' -> 'q'"]),
    (lambda a: X * ("k" in a), {}, {"k": 1}, ["a['k']: absent -> present"]),
    (lambda a: X * getattr(a, "k", 1), box(), box(k=2), ["a.k: absent -> present"]),
    (lambda a: X * getattr(a, "k", 1), box(k=2), box(), ["a.k: present -> absent"]),
    (lambda a: a(X), torch.sin, torch.cos, [OTHER_FUNCTION]),
    (total, [X, X + 1], [X, X], ["a[0]: an object of its own -> the same object as a[1]"]),
]


@pytest.mark.parametrize("strict", [False, True])
def test_each_kind_of_change_is_recovered(tmp_path, strict):
    """The first argument changes too, so PyTorch's one logged reason is no help."""
    if strict:
        guardjit.enable()
    for body, before, after, expected in CHANGES:
        with logged(tmp_path):
            compiled = eager(lambda first, a, body=body: (first + 1, body(a)))
            compiled(torch.ones(2), before)
            compiled(torch.ones(3), after)
        report = read_report(tmp_path / "trace")
        assert sorted(causes(report)) == sorted(["first: size[0] 2 -> 3", *expected])


def test_a_guard_that_only_guardjit_checks(traced):
    def program():
        layers = torch.nn.ModuleList([torch.nn.ReLU()])
        compiled = eager(lambda x: layers[0](x))
        compiled(X)
        layers[0].register_forward_hook(lambda *_: None)
        compiled(X)

    guardjit.enable()
    assert causes(traced(program)) == ["layers[0]._forward_hooks: length 0 -> 1"]


def test_llama_layer_by_layer(traced, tmp_path):
    model, ids = llama(12), torch.ones(1, 3, dtype=torch.long)
    for layer in model.model.layers:
        layer.compile(backend="eager")
    with torch.no_grad():
        report = traced(model, ids)
    assert hints(report) == {"self.self_attn.layer_idx": "int_per_instance"}
    for name in "trace", "stderr":
        text = summary(tmp_path / name)
        assert "1. self.self_attn.layer_idx: 0 -> 1 -> 2 -> ... -> 7 " in text
        assert "hit the recompile limit" in text
    assert report["functions"][0]["compiles"][1]["explanation"]["call_site"]["file"] == __file__


def test_generate_loop(traced, tmp_path):
    model = llama(1)
    model.forward = eager(model.forward)
    ids = torch.ones(1, 5, dtype=torch.long)
    report = traced(lambda: model.generate(ids, max_new_tokens=4, do_sample=False))
    assert report["recompiles"] == 2
    assert "kwargs['input_ids']: size[1] 5 -> 1" in causes(report)
    assert "kwargs['past_key_values'].layers[0].keys: size[2] 5 -> 6" in causes(report)
    assert "kwargs['input_ids']" not in hints(report)
    assert f"called from {__file__}" in summary(tmp_path / "trace")


def test_modes(traced, tmp_path):
    def program():
        compiled, x = eager(torch.nn.Linear(4, 4)), X.clone()
        for mode in contextlib.nullcontext, torch.no_grad, torch.inference_mode:
            with mode():
                compiled(x)
        for dtype in torch.bfloat16, torch.float16:
            with torch.autocast("cpu", dtype):
                compiled(x)

    expected = {
        "grad_mode: True -> False",
        "inference_mode: False -> True",
        "autocast(cpu).enabled: False -> True",
        "autocast(cpu).dtype: bfloat16 -> float16",
    }
    assert set(causes(traced(program))) == expected
    assert set(causes(read_report(tmp_path / "stderr"))) == expected
    assert "4 recompiles" in summary(tmp_path / "trace")


def test_hint_to_mark_a_dimension(traced):
    def program(follow, function=lambda x: x + 1):
        compiled = eager(function)
        for size in 2, 3, 4:
            x = torch.ones(5, size)
            if follow:
                torch._dynamo.mark_dynamic(x, 1)
            compiled(x)

    assert traced(program, False)["causes"][0]["fix"].endswith("mark_dynamic(x, 1)")
    assert traced(program, True)["recompiles"] == 0
    unrolled = traced(program, False, lambda x: sum(x[0, i] for i in range(x.size(1))))
    assert (causes(unrolled), hints(unrolled)) == (["x: size[1] 2 -> 3 -> 4"], {})


def test_hint_to_make_the_learning_rate_a_tensor(traced, tmp_path):
    def program(lr):
        weight = torch.nn.Parameter(X.clone())
        weight.grad = X.clone()
        optimizer = torch.optim.Adam([weight], lr=lr)
        scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
        step = eager(lambda: optimizer.step())
        for _ in range(3):
            step()
            scheduler.step()

    report = traced(program, 0.5)
    assert hints(report) == {"self.param_groups[0]['lr']": "float_to_tensor"}
    assert "1. self.param_groups[0]['lr']: 0.5 -> 0.25" in summary(tmp_path / "trace")
    assert traced(program, torch.tensor(0.5))["recompiles"] == 0


class Block(torch.nn.Module):
    def __init__(self, depth):
        super().__init__()
        self.depth, self.weight = depth, torch.nn.Parameter(X.clone())

    def forward(self, x):
        return x * self.weight + self.depth


def test_hint_about_an_int_per_instance(traced):
    def separately(wrap):
        for block in [Block(wrap(depth)) for depth in range(3)]:
            eager(block)(X)

    def counter():
        block = Block(0)
        for block.depth in range(3):
            eager(block)(X)

    assert hints(traced(separately, int)) == {"self.depth": "int_per_instance"}
    assert traced(separately, torch.tensor)["recompiles"] == 0
    assert traced(eager(torch.nn.Sequential(*map(Block, range(3)))), X)["recompiles"] == 0
    counted = traced(counter)
    assert (causes(counted), hints(counted)) == (["self.depth: 0 -> 1 -> 2"], {})


def test_hint_about_a_new_function(traced):
    def program(functions):
        compiled = eager(lambda x, function: function(x))
        for function in functions:
            compiled(X, function)
            gc.collect()

    made_anew = (eval("lambda x: x + 1") for _ in range(4))
    assert hints(traced(program, made_anew)) == {"function": "new_function"}
    assert traced(program, [eval("lambda x: x + 1")] * 4)["recompiles"] == 0
    first, second = lambda x: x + 1, lambda x: x + 2
    # An older log shows only the name and the line of a function.
    if TORCH < (2, 13):
        second = lambda x: x + 2
    assert hints(traced(program, [first, second, lambda x: x + 3])) == {}


def test_a_failed_compile_is_no_entry(traced):
    def program():
        with pytest.raises(torch._dynamo.exc.Unsupported):
            eager(lambda x: print(x), fullgraph=True)(X)

    (function,) = traced(program)["functions"]
    assert (function["entries"], function["compiles"][0]["outcome"]) == (0, "failed")


def test_the_limit_under_fullgraph(traced):
    def program():
        compiled = eager(lambda x: x + 1, fullgraph=True)
        compiled(X)
        with pytest.raises(torch._dynamo.exc.FailOnRecompileLimitHit):
            compiled(X.double())

    with torch._dynamo.config.patch(recompile_limit=1):
        report = traced(program)
    assert report["functions"][0]["hit_limit"]
    assert causes(report) == ["x: dtype float32 -> float64"]


def test_a_folder_of_ranks_and_other_files(tmp_path):
    lines = TRACE.read_text().splitlines(keepends=True)
    third = next(i for i, line in enumerate(lines) if '"frame_compile_id": 2' in line)
    for rank, kept in enumerate([lines[:third], lines, lines[:third]]):
        (tmp_path / f"dedicated_log_torch_trace_rank_{rank}_a_b.log").write_text("".join(kept))
    (tmp_path / "notes.txt").write_text("Recompiling is slow\n")
    torch.save(X, tmp_path / "weights.pt")
    text = summary(tmp_path)
    assert "rank 1 compiled differently: its recompiles of forward number 3, not 1" in text
    assert "on ranks 0, 2" in text
    assert "Skipped 2 unrelated files" in text


def test_exit_codes(tmp_path):
    assert run_report(TRACE, "--max-recompiles", 3).returncode == 0
    assert run_report(TRACE, "--max-recompiles", 2).returncode == 1
    assert run_report(TRACE, "--max-recompiles", -1).returncode == 2
    copy = shutil.copy(TRACE, tmp_path)
    (tmp_path / "empty").mkdir()
    for arguments, message in [
        ([LOGS / "program.py"], "no PyTorch records"),
        ([tmp_path / "empty"], "no PyTorch records"),
        (["/dev/zero"], "not UTF-8 text"),
        ([TRACE, tmp_path / "absent"], "absent: cannot read it"),
        ([TRACE, "--html", tmp_path / "absent" / "page"], "page: cannot write it"),
        ([copy, "--html", copy], "would overwrite"),
    ]:
        result = run_report(*arguments)
        assert (result.returncode, message in result.stderr) == (2, True), arguments


def test_colour_and_progress_only_on_a_terminal(tmp_path):
    large = tmp_path / "large"
    large.write_text(TRACE.read_text() + ("other " * 200 + "\n") * 15_000)
    piped = run_report(large)
    assert ("\x1b" in piped.stdout, piped.stderr) == (False, "")

    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen(["guardjit", "report", large], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert b"Reading: 16 MiB of 17" in shown
    assert b"\x1b[1m3 recompiles" in shown


def test_gzip(tmp_path):
    packed = gzip.compress(TRACE.read_bytes())
    path = tmp_path / "trace.gz"
    path.write_bytes(packed)
    assert run_report(tmp_path).stdout == run_report(TRACE).stdout
    with path.open() as file:
        assert run_report(stdin=file).stdout == run_report(TRACE).stdout
    for content, message in [
        (packed[:-100], "trace.gz: cannot unpack it: unexpected end of file"),
        (gzip.compress(b"x" * (1 << 20)) * 1000, "trace.gz: it unpacks to over 500 times"),
    ]:
        path.write_bytes(content)
        result = run_report(path)
        assert (result.returncode, result.stdout, message in result.stderr) == (2, "", True)


def test_records_that_are_not_understood_pass_no_gate():
    trace = TRACE.read_text()
    first_compile = trace[: trace.rindex("\n", 0, trace.index('"frame_compile_id": 1')) + 1]
    unknown = "DEBUG:torch._dynamo.guards.__recompiles:Recompiling function f in a.py:1\n"
    damaged = trace[: trace.index("{")] + '{"dynamo_start": {\n'
    assert run_report("--max-recompiles", 0, input=first_compile).returncode == 0
    for before, record in ("", unknown), (first_compile, unknown), (first_compile, damaged):
        result = run_report("--max-recompiles", 0, input=before + record)
        assert (result.returncode, result.stdout) == (2, "")
        assert result.stderr.startswith(f"standard input:{before.count('\n') + 1}: this record")
    result = run_report("--max-recompiles", 9, input=trace + unknown)
    assert (result.returncode, result.stdout.startswith("3 recompiles")) == (2, True)
