"""`guardjit verify` and `guardjit graph` on archives, beside torch.export.load."""

import functools
import inspect
import json
import os
import random
import re
import struct
import zipfile
from subprocess import run

import exports
import pytest
import torch
from archives import MEMBERS, PROGRAMS, Archive, guardjit, saved
from stale_support import since
from torch._export import verifier
from torch._export.serde.schema import SCHEMA_VERSION
from torch.export.pt2_archive._package import load_pt2, package_pt2

pytestmark = since(13, "these compare with what a later exporter writes and accepts")

EFFORT = int(os.environ.get("GUARDJIT_TEST_EFFORT", "1"))
MODEL = MEMBERS["model"]


@functools.cache
def functional_bytes():
    return saved(PROGRAMS["stateful"]().run_decompositions({}))


@pytest.fixture
def archive():
    return Archive(functional_bytes())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.pt2"


def violations(path):
    """The node and the rule of each."""
    result = guardjit("verify", path)
    found = re.findall(r"^[^ ]+: (?:%(\w+(?: in \w+)?): )?.* \[([a-z-]+)\]$", result.stdout, re.M)
    assert (result.returncode, result.stderr) == (1 if found else 0, ""), result.stdout
    return found


def refusal(path):
    verified, printed = guardjit("verify", path), guardjit("graph", path)
    assert (verified.returncode, verified.stdout, printed.returncode) == (2, "", 2)
    assert verified.stderr.startswith(f"{path}: ") and len(verified.stderr) < 1000
    return verified.stderr


@pytest.mark.parametrize("name", [*exports.MODELS, *PROGRAMS])
def test_real_archives_verify_and_print_as_pytorch_loads_them(name, path):
    program = PROGRAMS[name]() if name in PROGRAMS else exports.exported(name)
    # PyTorch's decomposition of attention breaks a view in GPT-2, which is only made functional.
    for form in [program, program.run_decompositions({} if name == "gpt2" else None)]:
        torch.export.save(form, path)
        assert violations(path) == []
        assert guardjit("graph", path).stdout == f"{torch.export.load(path).graph}\n"


def swap(items, i, j):
    items[i], items[j] = items[j], items[i]


def retarget(node, target):
    node["target"] = target


def in_branch(archive):
    return archive.node("cond")["inputs"][1]["arg"]["as_graph"]["graph"]["nodes"][0]


def tensor(name):
    return {"as_tensor": {"name": name}}


def complex_input(archive):
    archive.graph["inputs"].append({"as_complex": {"real": 0.0, "imag": 1.0}})
    archive.inputs.append({"constant_input": {"name": "z", "value": {"as_int": 0}}})


def first_spec(spec):
    return lambda archive: archive.inputs.__setitem__(0, spec)


ACCEPTED = None
# An edit; the rule and the node that we name; what PyTorch says.
FAULTS = [
    (lambda a: a.model.update(verifiers=["EDGE"]), "unknown-dialect", "", "EDGE"),
    (lambda a: a.node("tanh")["inputs"][0].update(arg=tensor("ghost")), "lint", "tanh", "ghost"),
    (lambda a: a.node("relu")["inputs"][0].update(arg=tensor("tanh")), "lint", "relu", "tanh"),
    (lambda a: a.node("relu")["inputs"][0].update(arg=tensor("relu")), "lint", "relu", "relu"),
    (lambda a: a.graph["nodes"].append(a.node("tanh")), "lint", "tanh", "deserialized before"),
    (lambda a: a.graph["tensor_values"].pop("relu"), "missing-value", "relu", "relu"),
    (lambda a: a.graph["tensor_values"].pop("x"), "missing-value", "x", "'x'"),
    (complex_input, "invalid-value", "z", "Invalid input type"),
    (
        lambda a: retarget(a.node("relu"), "torch.relu"),
        *("forbidden-operator", "relu", "not an allowed operator"),
    ),
    (
        lambda a: retarget(a.node("relu"), "torch.ops.aten.relu"),
        *("forbidden-operator", "relu", "not an allowed operator"),
    ),
    (
        lambda a: retarget(a.node("relu"), "torch.ops.aten.relu.nothing"),
        *("forbidden-operator", "relu", "failed to resolve"),
    ),
    (
        lambda a: retarget(a.node("relu"), "torch.ops.aten.relu_.default"),
        *("non-functional", "relu", "is not functional"),
    ),
    (
        lambda a: retarget(in_branch(a), "torch.ops.aten.sin_.default"),
        *("non-functional", "sin in true_graph_0", "is not functional"),
    ),
    (
        lambda a: a.calls[0]["signature"]["outputs"].append(tensor("ghost")),
        *("call-graph", "", "Output ghost does not exist"),
    ),
    (lambda a: a.inputs.pop(0), "input-count", "p_linear_weight", "Number of graph inputs"),
    (lambda a: a.inputs.append(a.inputs[0]), "input-count", "", "Number of graph inputs"),
    (
        lambda a: a.spec("parameter")["arg"].update(name="other"),
        *("input-name", "p_linear_weight", "does not match node name"),
    ),
    (first_spec({"novel": {}}), "input-kind", "p_linear_weight", "novel"),
    (
        lambda a: a.spec("parameter").update(parameter_name=None),
        *("input-target", "p_linear_weight", "no attribute 'name'"),
    ),
    (
        lambda a: a.weights.pop("linear.bias"),
        *("missing-parameter", "p_linear_bias", "is not in the state dict"),
    ),
    (
        lambda a: a.weights["linear.bias"].update(is_param=False),
        *("parameter-type", "p_linear_bias", "not an instance of torch.nn.Parameter"),
    ),
    (lambda a: a.weights.pop("steps"), "missing-buffer", "b_steps", "is not in the state dict"),
    (
        lambda a: a.spec("buffer").update(persistent=None),
        *("buffer-persistence", "b_steps", "persistent flag on BUFFER"),
    ),
    (
        lambda a: a.spec("buffer").update(persistent=False),
        *("buffer-persistence", "b_steps", "it should not be"),
    ),
    (lambda a: a.constants.pop("table"), "missing-constant", "c_table", "not in the constants"),
    (lambda a: a.outputs.pop(), "output-count", "output", "Number of output nodes"),
    (
        lambda a: a.graph["outputs"].__setitem__(0, tensor("relu")),
        *("output-order", "output", "neither a buffer nor a user input"),
    ),
    (lambda a: swap(a.outputs, 1, 2), "output-order", "mul", ACCEPTED),
    (
        lambda a: a.spec("buffer_mutation").update(buffer_name="ghost"),
        *("mutation-target", "add", "does not point to a buffer"),
    ),
    (
        lambda a: a.spec("user_input_mutation").update(user_input_name="ghost"),
        *("mutation-target", "mul", "does not point to a user input"),
    ),
    (
        lambda a: a.outputs.__setitem__(
            0, {"parameter_mutation": {"arg": {"name": "add"}, "parameter_name": "steps"}}
        ),
        *("mutation-target", "add", "does not point to a parameter"),
    ),
    (
        lambda a: a.graph["outputs"].__setitem__(3, tensor("relu")),
        *("user-output", "output", "not in the correct order"),
    ),
]


@pytest.mark.parametrize(("edit", "rule", "node", "theirs"), FAULTS, ids=[f[1] for f in FAULTS])
def test_one_fault_is_one_violation(archive, path, edit, rule, node, theirs):
    edit(archive)
    assert violations(archive.write(path)) == [(node, rule)]
    if theirs is ACCEPTED:
        load_pt2(path)
    else:
        with pytest.raises(Exception, match=theirs):
            load_pt2(path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda a: a.model.update(verifiers=[]),
        lambda a: a.model.update(verifiers=["", "TRAINING"]),
        lambda a: a.model["schema_version"].update(minor=1),
        lambda a: [spec["buffer"].update(persistent=True) for spec in a.inputs if "buffer" in spec],
        lambda a: swap(a.graph["outputs"], 0, 1),
        lambda a: [node.pop("name") for node in a.graph["nodes"]],
    ],
)
def test_what_pytorch_tolerates(archive, path, edit):
    edit(archive)
    assert violations(archive.write(path)) == []
    assert guardjit("graph", path).stdout == f"{torch.export.load(path).graph}\n"


def test_a_newer_minor_version_is_read_as_pytorch_reads_it(archive, path):
    assert "note" not in guardjit("verify", archive.write(path)).stdout
    archive.model["schema_version"].update(minor=99)
    for fields in (archive.model, archive.graph, archive.node("relu"), archive.spec("buffer")):
        fields["added_later"] = [{"as_x": 1}]
    assert violations(archive.write(path)) == []
    assert re.search("not checked, as schema 8.99 is newer", guardjit("verify", path).stdout)
    assert guardjit("graph", path).stdout == f"{torch.export.load(path).graph}\n"

    archive.node("relu")["inputs"][0]["arg"] = {"as_x": 1}
    assert re.search("as_x: there is no such.*schema 8.99 is newer", refusal(archive.write(path)))
    with pytest.raises(KeyError, match="as_x"):
        load_pt2(path)


def test_an_aotinductor_package_is_called_by_its_name(path):
    library = path.with_name("model.wrapper.so")
    library.write_bytes(b"compiled")
    package_pt2(str(path), aoti_files=[str(library)])
    assert "this is an AOTInductor package" in refusal(path)
    package_pt2(str(path), aoti_files=[str(library)], exported_programs=PROGRAMS["vmap"]())
    assert violations(path) == []
    assert re.search("not checked.*AOTInductor", guardjit("verify", path).stdout)


def test_every_violation_is_listed_with_its_line_where_pytorch_stops_at_one(archive, path):
    retarget(archive.node("relu"), "torch.ops.aten.relu_.default")
    retarget(archive.node("tanh"), "torch.tanh")
    archive.weights.clear()
    assert [rule for _, rule in violations(archive.write(path))] == [
        *("non-functional", "forbidden-operator"),
        *("missing-parameter", "missing-parameter", "missing-buffer"),
    ]
    assert re.search(r"archives.py:\d+ in forward: z = self", guardjit("verify", path).stdout)
    with pytest.raises(verifier.SpecViolationError) as error:
        load_pt2(path)
    assert "relu_" in str(error.value) and "tanh" not in str(error.value)


def test_every_operator_is_judged_as_pytorch_judges_it(archive, path):
    source = inspect.getsource(verifier.Verifier._check_graph_module)
    listed = re.findall(r"^ +(torch\.[\w.]+),$", source, re.M)
    allowed = [*map(eval, listed), *verifier.Verifier().allowed_builtin_ops()]
    allowed += getattr(torch._functorch.predispatch, "_functorch_predispatch_functions", ())
    assert len(allowed) > 50
    targets = {f"{f.__module__}.{f.__name__}": None for f in allowed}
    targets |= dict.fromkeys(["_operator.pos", "math.sqrt", "builtins.eval"], "forbidden-operator")
    for name in torch._C._dispatch_get_all_op_names():
        if name.startswith("aten::"):
            packet, _, overload = name.removeprefix("aten::").partition(".")
            op = getattr(getattr(torch.ops.aten, packet), overload or "default")
            targets[f"torch.ops.{op}"] = None if verifier.is_functional(op) else "non-functional"

    for i, target in enumerate(targets):
        node = {"name": f"n{i}", "target": target, "outputs": [tensor(f"n{i}")]}
        archive.graph["nodes"].append({**archive.node("relu"), **node})
        archive.graph["tensor_values"][f"n{i}"] = archive.graph["tensor_values"]["relu"]
    expected = [(f"n{i}", rule) for i, rule in enumerate(targets.values()) if rule]
    assert violations(archive.write(path)) == expected


def test_another_librarys_operator_passes_with_a_note_where_pytorch_needs_it_loaded(archive, path):
    retarget(archive.node("relu"), "torch.ops.elsewhere.relu.default")
    assert violations(archive.write(path)) == []
    assert re.search("not checked.*elsewhere.relu", guardjit("verify", path).stdout)
    with pytest.raises(Exception, match="failed to resolve"):
        load_pt2(path)


def test_weights_and_pickles_are_never_read(archive, path):
    archive.write(path)
    data = bytearray(path.read_bytes())
    with zipfile.ZipFile(path) as source:
        for member in source.infolist():
            if "/data/" in member.filename and not member.filename.endswith(".json"):
                data[member.header_offset + 30 + len(member.filename)] ^= 0xFF
    path.write_bytes(data)
    assert zipfile.ZipFile(path).testzip() and violations(path) == []


def test_other_layouts(archive, path):
    text = json.dumps(archive.model, indent=2).replace("\n", "\r\n")
    archive.members[MODEL] = text.encode("utf-8-sig")
    for root in ["", "renamed/"]:
        assert violations(archive.write(path, zipfile.ZIP_DEFLATED, root)) == []

    del archive.members[MEMBERS["weights"]]
    assert "model_weights_config.json: the archive has no such" in refusal(archive.write(path))
    archive.members["data/weights/model.pt"] = b"a pickle"
    for members in [archive.members, {"serialized_exported_program.json": archive.model}]:
        archive.members = members
        assert violations(archive.write(path, root="")) == []
        assert "they are pickled" in guardjit("verify", path).stdout

    programs = {name: PROGRAMS[name]() for name in ["modes", "vmap"]}
    package_pt2(str(path), exported_programs=programs)
    assert re.findall(r"\((\w+)\): ok", guardjit("verify", path).stdout) == [*programs]


def test_graph_lints_prunes_and_runs_an_archive(archive, path):
    archive.graph["nodes"].append({**archive.node("tanh"), "outputs": [tensor("unused")]})
    assert "%unused" in guardjit("graph", archive.write(path)).stdout
    pruned = guardjit("graph", "--dce", path).stdout
    assert "%tanh" in pruned and "%unused" not in pruned
    swap(archive.graph["nodes"], 2, 3)
    result = guardjit("graph", archive.write(path))
    assert result.returncode == 1 and "uses 'linear' before it is defined" in result.stderr

    program, x = PROGRAMS["several_results"](), torch.randn(4, 3)
    torch.export.save(program, path)
    scope = {}
    exec(guardjit("graph", "--emit", "python", path).stdout, scope)
    results = scope["forward"](None, *program.parameters(), x)
    torch.testing.assert_close(results, program.module()(x))


def test_the_worst_file_sets_the_exit_code(archive, path):
    good = archive.write(path.with_name("good.pt2"))
    archive.outputs.pop()
    assert guardjit("verify", archive.write(path), good).returncode == 1
    result = guardjit("verify", path.with_name("absent.pt2"), path, good)
    assert result.returncode == 2 and "good.pt2: ok" in result.stdout


def test_other_files_and_versions_are_refused_by_name(archive, path):
    assert "No such file" in refusal(path)
    assert "directory" in refusal(path.parent)
    for command, file in [("graph", "-"), ("verify", "/dev/stdin")]:
        piped = run(["guardjit", command, file], input=functional_bytes(), capture_output=True)
        assert piped.returncode == 2 and b"must be a regular file" in piped.stderr
    for data in [b"", b"\x80\x02 a bare pickle"]:
        path.write_bytes(data)
        result = guardjit("verify", path)
        assert result.returncode == 2 and "not a zip file" in result.stderr
    torch.save(torch.ones(1), path)
    assert "holds a pickle" in refusal(path)

    for version, word in [((SCHEMA_VERSION[0] + 1, 0), "newer"), ((7, 3), "older")]:
        archive.members[MODEL] = {"schema_version": {"major": version[0], "minor": version[1]}}
        assert f"schema {version[0]}.{version[1]} is {word}" in refusal(archive.write(path))
    del archive.members[MODEL]
    assert "no program" in refusal(archive.write(path))
    archive.members["archive_version"] = b"1"
    assert "newer" in refusal(archive.write(path))
    del archive.members["archive_format"]
    assert "no archive_format" in refusal(archive.write(path))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            lambda a: a.graph["nodes"][2].pop("target"),
            "graph.nodes[2]: the field 'target' is missing",
        ),
        (lambda a: a.graph.update(inputs=3), "graph.inputs: expected an array, found an integer"),
        (
            lambda a: a.graph["outputs"].append({"as_x": 1}),
            "graph.outputs[4].as_x: there is no such",
        ),
        (lambda a: a.graph["tensor_values"]["x"].update(dtype=99), "tensor_values.x.dtype: 99"),
        (lambda a: a.graph["inputs"].append(tensor("a;b")), "as_tensor.name: 'a;b' is not a"),
        (lambda a: retarget(a.graph["nodes"][0], "exit()"), "nodes[0].target: 'exit()' is not a"),
        (lambda a: a.members.update({MODEL: b'{"a":\n tru'}), "line 2, column 5"),
        (lambda a: a.members.update({MODEL: b'"' + b"a" * 10**6}), "missing closing quote"),
        (lambda a: a.members.update({MODEL: b"[" * 10**6}), "deeper than the limit of 200"),
    ],
)
def test_malformed_json_gets_a_located_error(archive, path, edit, message):
    edit(archive)
    error = refusal(archive.write(path))
    assert MODEL in error and message in error


def test_bombs_are_refused_whatever_size_they_state(archive, path):
    archive.members[MODEL] = b" " * (32 << 20)
    assert "unpacks to 33554432 bytes" in refusal(archive.write(path, zipfile.ZIP_DEFLATED))
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", 32 << 20), struct.pack("<I", 99)))
    assert "damaged" in refusal(path)


def test_cut_and_scrambled_archives_never_crash(tmp_path):
    rng, whole = random.Random(0), functional_bytes()
    cut = [tmp_path / f"cut{size}.pt2" for size in range(4, len(whole), len(whole) // 40)]
    for file in cut:
        file.write_bytes(whole[: int(file.stem[3:])])
    assert guardjit("verify", *cut).stderr.count("damaged or cut short") == len(cut)

    def places(value):
        keys = value if isinstance(value, dict) else range(len(value))
        for key in keys:
            yield value, key
            if isinstance(value[key], dict | list):
                yield from places(value[key])

    files = []
    for i in range(300 * EFFORT):
        archive = Archive(whole)
        found = list(places(archive.model))
        (parent, key), (other, other_key) = rng.choice(found), rng.choice(found)
        alike = [p[k] for p, k in found if k == key]
        choices = [rng.choice(alike)] * 4 + [other[other_key], None, [], {}, "", -1, 2**70]
        parent[key] = json.loads(json.dumps(rng.choice(choices)))
        files.append(archive.write(tmp_path / f"{i}.pt2"))
    result = guardjit("verify", *files)
    verdicts = re.findall(r": (ok|\d+ violations?) \(", result.stdout)
    assert result.returncode == 2 and {"ok", "1 violation"} <= set(verdicts)
    assert len(verdicts) + result.stderr.count(MODEL) == len(files)
