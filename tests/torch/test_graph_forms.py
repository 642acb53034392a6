"""`guardjit graph` on the Python that PyTorch prints and logs, beside `print(graph)`."""

import collections
import enum
import gzip
import io
import json
import logging
import math
import re

import archives
import pytest
import torch
from test_graph_command import Awkward, Branching, output, run
from torch import fx, nn
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._logging._internal import TorchLogsFormatter
from torch.fx.experimental.proxy_tensor import make_fx


def comparable(text):
    """Python does not show where among the nodes a placeholder stands, nor every type."""
    lines = [line for line in text.splitlines() if line and not line.startswith("# ")]
    lines = [re.sub(r" : .*?\[num_users", " : [num_users", line) for line in lines]
    return sorted(lines, key=lambda line: "= placeholder[" not in line)


def graphs_of(module):
    children = [each for each in module.children() if isinstance(each, fx.GraphModule)]
    return "\n".join([str(module.graph), *map(graphs_of, children)])


def check(module):
    for text in (module.code, str(module)):
        assert comparable(output(text)) == comparable(str(module.graph))
    details = {"include_stride": True, "include_device": True, "colored": True}
    for options in ({}, details, {"expanded_def": True}):
        text = module.print_readable(print_output=False, **options)
        assert comparable(output(text)) == comparable(graphs_of(module))


def operators(x, y, *rest, **named):
    unary = -x, +x, ~x, abs(x), math.sqrt(x), x.a.b, rest[0], named["a"]
    arithmetic = 1 - x, x * -1, (-2) ** x, x / y, x // y, x % y, x @ y, x + 1j, x - math.inf
    logic = x << y, x >> y, x & y, x | y, x ^ y, x == y, x != y, x < y, x <= y, x > y, x >= y
    return unary, arithmetic, logic


def test_symbolic_trace():
    check(fx.symbolic_trace(operators))
    check(fx.symbolic_trace(Awkward()))
    layers = nn.Sequential(nn.Sequential(nn.Linear(3, 3), nn.ReLU()), nn.LayerNorm(3))
    check(fx.symbolic_trace(layers))


def test_values_that_only_python_shows_in_full():
    Pair = collections.namedtuple("Pair", "a b", module="mine")
    graph = fx.Graph()
    values = "1", "a, b", enum.Enum("Colour", "RED").RED, Pair(1, 2), torch.device("cpu")
    graph.output(graph.call_function(torch.empty, values))
    row = output(graph.python_code("self").src, "--emit", "table").splitlines()[2]
    assert "('1', 'a, b', Colour.RED, mine_Pair(1, 2), device(type='cpu'))" in row


def test_make_fx_with_pytrees_and_symbolic_sizes():
    def function(x, more):
        return {"y": x.view(-1)[: x.shape[0] // 2], "z": more["z"].sin()}

    check(make_fx(function, tracing_mode="symbolic")(torch.ones(4, 3), {"z": torch.ones(2)}))


def test_export():
    program = torch.export.export(Branching(), (torch.randn(3, 3),))
    check(program.graph_module)
    check(program.module())
    assert comparable(output(program)) == comparable(graphs_of(program.graph_module))
    headings = re.findall(r"^# (.*) \(line \d+\)$", output(program), re.M)
    assert headings[0] == "1: ExportedProgram"
    assert re.fullmatch(r"\d: false_graph_0, in 1", next(h for h in headings if "false" in h))


def test_what_is_read_runs():
    program, x = archives.PROGRAMS["odd_arguments"](), torch.randn(4, 3)
    scope, inputs = {}, program._graph_module_flat_inputs((x,), {})
    exec(output(program, "--dce", "--emit", "python"), scope)
    results = []
    for function in (scope["forward"].__get__(program), program.graph_module):
        torch.manual_seed(0)
        results.append(function(*inputs))
    torch.testing.assert_close(*results, equal_nan=True)


@pytest.fixture(scope="module")
def logged():
    """A log of Dynamo's, the forward and the backward graph, and those three as modules."""
    modules, stream = [], io.StringIO()

    def keep(module, _):
        modules.append(module)
        return make_boxed_func(module)

    def backend(module, inputs):
        modules.append(module)
        return aot_autograd(fw_compiler=keep, bw_compiler=keep)(module, inputs)

    def function(x):
        y = x * x.shape[0]
        y += 1
        y[0] = 2
        return torch.cond(y.sum() > 0, torch.sin, torch.cos, (y,))

    handler = logging.StreamHandler(stream)
    handler.setFormatter(TorchLogsFormatter())
    torch._logging.set_logs(graph_code=True, aot_graphs=True, trace_source=True)
    loggers = [
        logging.getLogger(name) for name in ("torch._dynamo", "torch._functorch._aot_autograd")
    ]
    try:
        with pytest.MonkeyPatch.context() as patch:
            for logger in loggers:
                patch.setattr(logger, "handlers", [handler])
            x = torch.randn(4, 3, requires_grad=True)
            torch.compile(function, backend=backend, dynamic=True)(x).sum().backward()
    finally:
        torch._logging.set_logs()
    return stream.getvalue(), modules


def test_dynamo_and_aot_autograd(logged):
    log, modules = logged
    for module in modules:
        check(module)
    printed = output(log)
    assert comparable(printed) == comparable("\n".join(map(graphs_of, modules)))
    [backward] = re.findall(r"^# (\d+): Backward graph", printed, re.M)
    assert output(log, "--only", backward) == f"{modules[-1].graph}\n"


def test_a_log_as_it_is_saved(logged, tmp_path):
    lines = logged[0].splitlines()
    alone = comparable(output(logged[0]))
    noisy = "".join(f"{line}\r\n    step = {i} of 9\r\n" for i, line in enumerate(lines))
    assert comparable(output("\ufeff" + noisy)) == alone
    for prefix in ("[rank{}]:", "web-{}  | "):
        both = "".join(f"{prefix.format(i)}{line}\n" for line in lines for i in (0, 1))
        assert sorted(comparable(output(both))) == sorted(alone * 2)
    records = (json.dumps({"log": f"{line}\n", "stream": "stderr"}) + "\n" for line in lines)
    (tmp_path / "log.gz").write_bytes(gzip.compress("".join(records).encode()))
    assert comparable(archives.guardjit("graph", tmp_path / "log.gz").stdout) == alone


def test_a_fault_in_a_log_has_the_logs_line_and_column(logged):
    lines = logged[0].splitlines()
    number = next(i for i, line in enumerate(lines) if "aten.sum.default(" in line)
    lines[number] = lines[number].replace("sum.default(", "sum.default(?")
    done = run("\n".join(lines))
    place = f"{number + 1}:{lines[number].index('?') + 1}"
    assert done.returncode == 2 and done.stderr.startswith(f"<stdin>:{place}: expected a value")
    assert "Backward graph" in done.stdout


CODE = "def forward(self, x):\n    neg = -x;  x = None\n    return neg\n"


def test_a_string_may_quote_a_log_or_hold_empty_lines():
    def function(x):
        torch._assert(x, "V0102 06:45:19.150000 8 a.py:1] [0/0] [__graph_code] one\n\ntwo")

    module = fx.symbolic_trace(function)
    assert output(module.code) == output(module.graph) == f"{module.graph}\n"


def test_a_traceback_that_quotes_a_forward_is_no_graph():
    traceback = '  File "net.py", line 3, in forward\n    def forward(self, x):\nTypeError\n'
    assert output(traceback + CODE + traceback) == output(CODE)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CODE * 2, ["--emit", "python"], ": choose one of its graphs with --only N\n# 1: graph"),
        (CODE * 2, ["--only", "3"], ": there is no graph 3, as it holds 2 graphs"),
        (CODE + "class Cut(torch.nn.Module):\n", [], ":4:1: expected a line 'graph():' or 'def"),
    ],
)
def test_unusable_files(text, options, message):
    done = run(text, *options)
    assert done.returncode == 2 and done.stderr.startswith(f"<stdin>{message}")
