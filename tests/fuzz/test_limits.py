"""Input just past each stated limit, and the worst that we know below it, under a cap on memory and
CPU time. `./dev fuzz limits` builds what this needs.

Each input is long enough that work quadratic in its length would take minutes.
"""

import json
import random
import re
import resource
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MIB = 1 << 20
SECONDS, MEMORY = 20, 2048 * MIB
YES, FAILED, REFUSED = 0, 1, 2


@pytest.fixture
def run(tmp_path):
    """Gives the command a file, and demands this exit code and these words in its output."""
    file, output = tmp_path / "input", tmp_path / "output"

    def run(command, content, code, words, memory=MEMORY):
        def cap():
            resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
            resource.setrlimit(resource.RLIMIT_FSIZE, (512 * MIB, 512 * MIB))

        if isinstance(content, int):
            with file.open("wb") as zeros:
                zeros.truncate(content)
        elif isinstance(content, dict):
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for name, text in content.items():
                    archive.writestr(name, text)
        else:
            file.write_text(content)
        with output.open("w") as out:
            done = subprocess.run([*command, file], stdout=out, stderr=out, preexec_fn=cap)
        text = output.read_text(errors="replace")
        if done.returncode != code or words not in text:
            pytest.fail(f"exit {done.returncode}: {text[:300]} ... {text[-300:]}", pytrace=False)

    yield run
    file.unlink()
    output.unlink()


def cases(table):
    return pytest.mark.parametrize(("make", "code", "words"), table.values(), ids=table)


def each(pattern, count, between="\n"):
    """The pattern for each number below `count`, which stands for $, and the next for ^."""
    return between.join(pattern.replace("$", str(i)).replace("^", str(i + 1)) for i in range(count))


def nest(depth, inner, opening="[", closing="]"):
    return opening * depth + inner + closing * depth


def checked(guards, x="1", before=""):
    return f"test interpret\n{before}\n{guards}\nrun {{x: {x}}}\n"


def doubling(depth):
    """Names v0 to vN, each of which holds the one before twice."""
    return "let v0 = [1]\n" + each("let v^ = [v$, v$]", depth)


def chained(depth):
    """Each level has the one below in two comparisons."""
    return "guard shape " + nest(depth, "L.x", "0 <= (", ") <= 2")


def objects(count, attributes):
    return checked(NOT_NONE, f"[{'A(),' * count}]", f"class A({each('a$', attributes, ',')})")


PASSES = "1 of 1 as expected"
NOT_NONE = "guard not_none L.x"
GUARD_FILES = {
    "size": (lambda: checked(NOT_NONE).ljust(4 * MIB, "\n"), YES, PASSES),
    "past size": (lambda: 4 * MIB + 1, REFUSED, "at most 4 MiB"),
    "nested value": (lambda: checked(NOT_NONE, nest(99, "1")), YES, PASSES),
    "past nested value": (lambda: checked(NOT_NONE, nest(100, "1")), REFUSED, "100 levels"),
    "only brackets": (lambda: checked(NOT_NONE, "[" * 4_000_000), REFUSED, "100 levels"),
    "nested keys": (
        lambda: checked("guard not_none " + nest(99, "L.x[0]", "L.x[", "]")[4:-1], "[0]"),
        YES,
        PASSES,
    ),
    "steps": (lambda: checked(each("guard is_none L.x.a$" + ".b" * 1000, 200)), FAILED, "L.x.a0"),
    "past steps": (lambda: checked("guard is_none L.x" + ".b" * 1025), REFUSED, "1024"),
    "long steps": (
        lambda: checked("guard is_none L.x" + ("." + "b" * 4000) * 1000),
        FAILED,
        "0 of 1",
    ),
    "operators": (lambda: checked(each("guard shape $" + " + L.x" * 1000, 100)), YES, PASSES),
    "past operators": (lambda: checked("guard shape 1" + " + 1" * 1025), REFUSED, "1024"),
    "chained comparisons": (lambda: checked(each(chained(14) + " + $", 10)), YES, PASSES),
    "past chained comparisons": (lambda: checked(each(chained(14), 2000)), REFUSED, "repeat at"),
    "past terms": (lambda: checked(chained(16)), REFUSED, "262144"),
    "sources": (
        lambda: checked("guard no_aliasing " + each("L.x[$]", 1025, " "), f"[{'[],' * 1025}]"),
        YES,
        PASSES,
    ),
    "past sources": (
        lambda: checked("guard no_aliasing " + each("L.x[$]", 1026, " ")),
        REFUSED,
        "at most 1024 sources",
    ),
    "overlap": (
        lambda: checked(
            f"guard storage_overlap [] [{each('L.x[$]', 1024, ',')}]",
            f"[{'tensor(int8, [1]),' * 1024}]",
        ),
        YES,
        PASSES,
    ),
    "guards": (
        lambda: checked(each("guard equals L.x[$] $", 100_000), f"[{each('$', 100_000, ',')}]"),
        YES,
        PASSES,
    ),
    "roots": (
        lambda: checked(each("guard not_none L.a$", 100_000), "1," + each("a$: 1", 100_000, ",")),
        YES,
        PASSES,
    ),
    "globals": (
        lambda: checked(each("guard not_none G.a$", 100_000), "1," + each("G.a$: 1", 100_000, ",")),
        YES,
        PASSES,
    ),
    "runs": (lambda: checked(NOT_NONE) + "run {x: 1}\n" * 350_000, YES, "350001 of 350001"),
    "cases": (lambda: checked(f"case\n{NOT_NONE}\nrun {{x: 1}}\n" * 100_000 + "case"), YES, "of"),
    "names": (lambda: checked(NOT_NONE, "v0", each("let v$ = 1", 200_000)), YES, PASSES),
    "keys": (
        lambda: checked(
            f"guard keys_are L.x [{each('$', 250_000, ',')}]", f"{{{each('$:1', 250_000, ',')}}}"
        ),
        YES,
        PASSES,
    ),
    "attributes": (lambda: objects(4096, 1024), YES, PASSES),
    "past attributes": (lambda: objects(1, 1025), REFUSED, "at most 1024 attributes"),
    "past all attributes": (lambda: objects(4097, 1024), REFUSED, "attributes in all"),
    "shared values": (lambda: checked("guard equals L.x [1, 1]", "v98", doubling(98)), FAILED, "0"),
    "shared object": (lambda: checked("guard id_is L.x v97", "v98", doubling(98)), FAILED, "0 of"),
    "shared key": (lambda: checked("guard is_none L.x[L.x]", "v98", doubling(98)), FAILED, "0 of"),
    "long string": (
        lambda: checked(f"guard equals L.x '{'a' * 2_000_000}'", f"'{'a' * 2_000_000}'"),
        YES,
        PASSES,
    ),
    "open quotes": (lambda: "run {} => fail " + '\\"' * 2_000_000, FAILED, "0 of 1"),
}


@cases(GUARD_FILES)
def test_guard_files(run, make, code, words):
    run(["guardjit", "check"], make(), code, words)


PROGRAMS = {
    "past size": (lambda: 1024 * MIB + 1, REFUSED, "at most 1 GiB"),
    "instructions": (lambda: "require 1\n" * (1 << 24), YES, ""),
    "past instructions": (lambda: "require 1\n" * ((1 << 24) + 1), REFUSED, "at most 16777216"),
    "lists": (lambda: "list 1\n" * 65_536, YES, ""),
    "past lists": (lambda: "list 2147483647", REFUSED, "65536 words"),
    "empty lists": (lambda: "list 0\n" * 1_000_000, YES, ""),
    "names": (lambda: "%0 = add 1, 1\n" + each("%^ = add %$, %0", 1_000_000), YES, ""),
    "pool": (lambda: each("@$ = $", 1_000_000).replace("@", "$"), YES, ""),
    "long name": (lambda: f"%{'a' * 50 * MIB} = root 0", YES, ""),
    "brackets": (lambda: "call ipow" + "(" * 50 * MIB, REFUSED, "1:11: expected a 32-bit number"),
}


@cases(PROGRAMS)
def test_check_ir(run, make, code, words):
    run([ROOT / "build/release/tests/fuzz/read_ir"], make(), code, words)


def call(args, name="y", kwargs="", target="m.f"):
    head = f"%{name} : [num_users=0] = call_function[target={target}]"
    return f"{head}(args = ({args}), kwargs = {{{kwargs}}})"


def graph(body, result="x"):
    return f"graph():\n%x : [num_users=1] = placeholder[target=x]\n{body}\nreturn {result}"


def crowded_names():
    """Each second name is taken once it is made legal, and the numbers after it are too."""
    block = [f"a__{i}" for i in range(200_000, 400_000)]
    return block + [f"a{letter}_{i}" for i in range(199_999, 100_000, -1) for letter in "éè"]


GRAPHS = {
    "past size": (lambda: 1024 * MIB + 1, REFUSED, "at most 1 GiB"),
    "nesting": (lambda: graph(call(each(nest(128, "%x"), 5000, ", "))), YES, "return x"),
    "past nesting": (lambda: graph(call(nest(129, "%x") + ",")), REFUSED, "128 deep"),
    "only brackets": (lambda: graph("", "(" * 50 * MIB), REFUSED, "128 deep"),
    "brackets in a string": (lambda: graph(call("a" + nest(5 * MIB, "") + ",")), YES, "return x"),
    "nested strings": (lambda: graph(call(nest(128, "a" * MIB, "(", ")a") + ",")), YES, "return x"),
    "chain": (lambda: graph(each(call("%y$,", "y^"), 200_000).replace("%y0", "%x")), YES, "return"),
    "users": (lambda: graph(each(call("%x,", "y$", target="m.f$"), 200_000)), YES, "return x"),
    "inputs": (
        lambda: graph(each(call("", "y$"), 300_000), f"[{each('y$', 300_000, ', ')}]"),
        YES,
        "return [y0, y1",
    ),
    "keywords": (lambda: graph(call("", kwargs=each("k$: %x", 500_000, ", "))), YES, "return x"),
    "commas in a keyword": (lambda: graph(call("", kwargs="k: a" + ", a" * MIB)), YES, "return x"),
    "commas in an equation": (lambda: graph(call("a, " * MIB, target="m.einsum")), YES, "return x"),
    "lines in a string": (lambda: graph(call("a\n" * 5 * MIB + "a,")), YES, "return x"),
    "long path": (lambda: graph(call("", target="torch" + ".0" * MIB)), YES, "return x"),
    "one name": (lambda: graph(each(call("", "x"), 300_000)), FAILED, "redefines"),
    "crowded names": (
        lambda: graph("\n".join(call("", name) for name in crowded_names())),
        YES,
        "return x",
    ),
    "undefined names": (
        lambda: graph(call(each("%u$", 200_000, ", "), "y" * MIB)),
        FAILED,
        "uses 'u199999'",
    ),
}


@pytest.mark.parametrize("options", [[], ["--dce", "--emit=python"]], ids=["text", "python"])
@cases(GRAPHS)
def test_graphs(run, make, code, words, options):
    run(["guardjit", "graph", *options], make(), code, words)


def forward(body, parameters="x"):
    return f"def forward(self, {parameters}):\n{body}\nreturn x\n"


def logged(text, pid="1"):
    return re.sub("(?m)^", f"V0102 06:45:19.150000 {pid} a.py:1] [0/0] [__graph_code] ", text)


LISTINGS = {
    "nesting": (lambda: forward(f"y = f({each(nest(128, 'x'), 5000, ', ')})"), YES, "return x"),
    "past nesting": (lambda: forward(f"y = f({nest(129, 'x')})"), REFUSED, "128 deep"),
    "only brackets": (lambda: forward("y = " + "(" * 50 * MIB), REFUSED, "128 deep"),
    "chain": (lambda: forward(each("y^ = -y$;  y$ = None", 300_000), "x, y0"), YES, "return x"),
    "one line": (lambda: forward(each("y$ = x.f()", 300_000, ";  ")), YES, "return x"),
    "keywords": (lambda: forward(f"y = f({each('k$ = x', 500_000, ', ')})"), YES, "return x"),
    "renames": (
        lambda: forward(each("b$ = a$", 300_000), "x, " + each("a$", 300_000, ", ")),
        YES,
        "return x",
    ),
    "no release": (lambda: forward("y = " * 5 * MIB + "x"), REFUSED, ":2:7: expected a call"),
    "getattr": (lambda: forward("y = " + nest(MIB, "self", "getattr(", ', "0")')), YES, "return"),
    "declarations": (lambda: forward("a: int; " * MIB), REFUSED, ":2:7: expected '='"),
    "empty lines": (lambda: forward("\n" * 50 * MIB), YES, "return x"),
    "colours": (lambda: forward("y = -x" + "\033[0m" * 10 * MIB), YES, "return x"),
    "graphs": (lambda: forward("") * 100_000, YES, "# 100000: graph"),
    "processes": (lambda: each(logged(forward(""), "$"), 50_000), YES, "# 50000: graph"),
    "faults in a log": (
        lambda: logged(forward(each("y$ = -u$", 200_000))).replace("\n", "\nnoise\n"),
        FAILED,
        "uses 'u199999'",
    ),
}


@cases(LISTINGS)
def test_listings(run, make, code, words):
    run(["guardjit", "graph", "--dce"], make(), code, words)


def test_memory_runs_out_with_a_message(run):
    run(["guardjit", "graph"], graph(call("[], " * 5 * MIB)), REFUSED, "out of memory", 300 * MIB)


def saved(nodes=(), inputs=(), outputs=(), **more):
    """An archive as PyTorch 2.7 laid it out, with one member."""
    program = {
        "schema_version": {"major": 8, "minor": 0},
        "graph_module": {
            "graph": saved_graph(nodes, inputs, outputs),
            "signature": {
                "input_specs": [{"user_input": {"arg": each}} for each in inputs],
                "output_specs": [{"user_output": {"arg": each}} for each in outputs],
            },
            "module_call_graph": [{"fqn": "", "signature": {"inputs": inputs, "outputs": outputs}}],
        },
        **more,
    }
    return member(json.dumps(program))


def member(text):
    return {"serialized_exported_program.json": text}


def saved_graph(nodes=(), inputs=(), outputs=()):
    return {"nodes": nodes, "inputs": inputs, "outputs": outputs, "tensor_values": {}}


def node(*arguments, name="", outputs=()):
    inputs = [{"name": "", "arg": each} for each in arguments]
    return {"target": "m.f", "name": name, "inputs": inputs, "outputs": outputs, "metadata": {}}


def tensors(count):
    return [{"as_tensor": {"name": f"t{i}"}} for i in range(count)]


def subgraph(name, nodes=()):
    return {"as_graph": {"name": name, "graph": saved_graph(nodes)}}


def nested_graphs(depth):
    return [node(subgraph("g", nested_graphs(depth - 1)))] if depth else []


def padded(text):
    """With a member that does not compress, which raises the limit on the text."""
    return {**member(text), "padding": random.Random(0).randbytes(3 * MIB)}


ARCHIVES = {
    "inflation": (lambda: member(" " * 16 * MIB + "{}"), REFUSED, "'schema_version' is missing"),
    "past size": (lambda: padded(" " * (512 * MIB + 1)), REFUSED, "size is 536870912"),
    "past values": (lambda: padded(f"[{'0,' * ((1 << 25) - 1)}0]"), REFUSED, "33554432 values"),
    "nesting": (lambda: member(f'{{"a": {nest(199, "")}}}'), REFUSED, "'schema_version' is"),
    "past nesting": (lambda: member("[" * 10 * MIB), REFUSED, "200 levels"),
    "nested graphs": (lambda: saved(nested_graphs(27)), FAILED, "violations"),
    "graphs": (lambda: saved([node(subgraph(f"g{i}")) for i in range(100_000)]), FAILED, "viol"),
    "nodes": (lambda: saved([node(name="a")] * 300_000), FAILED, "600000 violations"),
    "inputs": (lambda: saved([], tensors(200_000), tensors(200_000)), FAILED, "200000 violations"),
    "results": (lambda: saved([node(outputs=tensors(200_000))]), FAILED, "violations"),
    "undefined names": (
        lambda: saved([node(*tensors(200_000), name="y" * MIB)]),
        FAILED,
        "uses 't199999'",
    ),
    "dialects": (lambda: saved(verifiers=[f"D{i}" for i in range(500_000)]), FAILED, "500000 v"),
    "fields": (lambda: saved(**{f"k{i}": 0 for i in range(1_000_000)}), YES, "ok"),
    "members": (lambda: {f"{i}/a": "" for i in range(200_000)}, REFUSED, "no archive_format"),
}


@cases(ARCHIVES)
def test_archives(run, make, code, words):
    run(["guardjit", "verify"], make(), code, words)


STAMP = "V0102 10:00:00.000000 7 a.py:1] "


def record(kind, body="{}", frame=0, number=0):
    return f'{STAMP}{{"{kind}": {body}, "frame_id": {frame}, "frame_compile_id": {number}}}\n'


def tree(lines, number=0):
    payload = "+- RootGuardManager\n" + lines + "\nGuard latency = 1 us"
    return record("dynamo_cpp_guards_str", number=number) + "".join(
        f"\t{line}\n" for line in payload.split("\n")
    )


def twice(lines):
    """Two compiles, in whose trees @ is 2 and then 3."""
    return tree(lines.replace("@", "2")) + tree(lines.replace("@", "3"), 1)


def source(name, depth=1):
    return f"{'| ' * depth}+- GuardManager: source={name}, accessed_by=A, type=<class 'int'>\n"


def guard(code, depth=2):
    return f"{'| ' * depth}+- GUARD: {code}  # nn/a.py:1 in f"


def tensor(sizes):
    fields = f"DispatchKeySet(CPU), torch.int8, device=None, requires_grad=False, size=[{sizes}]"
    return source("x") + guard(f"check_tensor(x, Tensor, {fields}, stride=[])")


def recompile(reasons, number=1):
    head = f"{STAMP}[0/{number}] [__recompiles] "
    lines = ["Recompiling function f in a.py:1", *(f"- {each}" for each in reasons)]
    return "".join(f"{head}{line}\n" for line in lines)


def layers(count):
    return each(source("x$") + guard("x$ == @"), count)


ONE = "1 recompile"
LOGS = {
    "line": (lambda: "x" * 16 * MIB + "\n" + twice(layers(1)), YES, "1 line of other output"),
    "past line": (lambda: "x" * (16 * MIB + 1) + "\n" + twice(layers(1)), YES, "1 oversized line"),
    "past tree": (lambda: tree(source("x" * 1000) * 33_000), YES, "1 oversized guard tree"),
    "dots": (lambda: "0." * 8 * MIB + "\n" + twice(layers(1)), YES, ONE),
    "nested record": (
        lambda: record("dynamo_start", "[" * 15 * MIB) + twice(layers(1)),
        YES,
        "1 damaged record",
    ),
    "nested settings": (
        lambda: twice("| +- GLOBAL_STATE: s against " + "[" * 15 * MIB),
        YES,
        ONE,
    ),
    "nested source": (lambda: twice(source(nest(MIB, "x", "f(", ")")) + guard("x == @")), YES, ONE),
    "nested condition": (lambda: twice("+- LAMBDA_GUARD: " + nest(MIB, "@", "(", ")")), YES, ONE),
    "long condition": (lambda: twice("+- LAMBDA_GUARD: 0" + " * @" * MIB), YES, ONE),
    "long source": (lambda: twice(source("x" + ".a" * MIB) + guard("x == @")), YES, ONE),
    "deep tree": (
        lambda: twice("\n".join(source(i, i) + guard("x == @", i + 1) for i in range(1, 3000))),
        YES,
        ONE,
    ),
    "sources": (lambda: twice(layers(100_000)), YES, ONE),
    "guards of one source": (
        lambda: twice(source("x") + each(guard("hasattr(x, 'a$@')"), 100_000)),
        YES,
        ONE,
    ),
    "guards above many sources": (
        lambda: twice(
            source("x")
            + each(guard("hasattr(x, 'a$')"), 100_000)
            + each("\n" + source("x$", 2) + guard("x$ == @", 3), 100_000, "")
        ),
        YES,
        ONE,
    ),
    "dimensions": (lambda: twice(tensor(each("@", 64, ", "))), YES, "size[0] 2 -> 3"),
    "past dimensions": (lambda: twice(tensor(each("@", 65, ", "))), YES, "does not say"),
    "far past dimensions": (
        lambda: "".join(
            f"{STAMP}[0/{number}] [__guards] {line}\n"
            for number, size in enumerate(["2", "None"])
            for line in [
                "TREE_GUARD_MANAGER:",
                *tensor(each(size, 200_000, ", ")).split("\n"),
                "Guard latency = 1 us",
            ]
        ),
        YES,
        ONE,
    ),
    "settings": (
        lambda: recompile(["0/0: GLOBAL_STATE changed: " + each("s$", 200_000, " ")]),
        YES,
        ONE,
    ),
    "reasons": (lambda: recompile(f"0/{i}: x == {i}" for i in range(500_000)), YES, ONE),
    "reasons for one entry": (
        lambda: (
            tree(layers(20_000).replace("@", "2"))
            + recompile(["0/0: x == 1"] * 4000)
            + tree(layers(20_000).replace("@", "3"), 1)
        ),
        YES,
        ONE,
    ),
    "compiles": (
        lambda: "".join(recompile([f"0/0: x == {i}"], i + 1) for i in range(50_000)),
        YES,
        "50000 recompiles",
    ),
    "past compiles": (
        lambda: each(record("dynamo_cpp_guards_str", frame="$", number=255), 100_000, ""),
        REFUSED,
        "over 96 MiB",
    ),
    "past functions": (
        lambda: each(record("dynamo_cpp_guards_str", frame="$"), 1_000_000, ""),
        REFUSED,
        "over 96 MiB",
    ),
    "past graph breaks": (
        lambda: each(
            f"{STAMP}[0/0] [__graph_breaks] Graph break in user code at a:$\n", 500_000, ""
        ),
        REFUSED,
        "over 96 MiB",
    ),
    "ranks": (
        lambda: each(
            f"[rank$]:{STAMP}[$/1] [__recompiles] Recompiling function f$ in a:1\n", 20_000, ""
        ),
        YES,
        "20000 ranks",
    ),
    "past ranks": (
        lambda: each(
            f"[rank$]:{STAMP}[0/1] [__recompiles] Recompiling function f in a:1\n", 20_001, ""
        ),
        REFUSED,
        "at most 20000 processes",
    ),
}


@cases(LOGS)
def test_logs(run, make, code, words):
    run(["guardjit", "report", "--html", "/dev/null"], make(), code, words)
