"""Every private name of PyTorch's that the source spells out is in guardjit/_compat/names.py."""

import ast
import functools
import inspect
import pkgutil
import re
from pathlib import Path
from types import ModuleType

from stale_support import since

from guardjit._compat import names, patching, trials

HOSTS = Path(__file__).parents[2] / "hosts"
PACKAGE = HOSTS / "torch/python/guardjit"
PRIVATE = re.compile(r"_[A-Za-z]\w*(?<!__)")
# Python's, ours, and parts of names.
NOT_PYTORCHS = {
    *(
        "_fields",
        "_getframe",
        "_inst",
        "_is_protocol",
        "_is_runtime_protocol",
        "_lru_cache_wrapper",
        "_operator",
        "_shutdown",
    ),
    *("_FollowedCall", "_View", "_guardjit_call", "_guardjit_gate", "_guards_of", "_repr_html_"),
    *("_TorchCompile", "_before", "_find_or_add", "_is_asking", "_key", "_rows"),
    *("_field_defaults", "_name_", "_replace", "_value_"),
    *("_get_", "_manager", "_sdp_enabled", "_with_kwargs"),
}


def dotted(node, imported):
    if isinstance(node, ast.Attribute):
        return (base := dotted(node.value, imported)) and f"{base}.{node.attr}"
    return imported.get(node.id) if isinstance(node, ast.Name) else None


def paths_in(tree):
    """What is imported from PyTorch, and the attributes that are taken from that."""
    imported = {"torch": "torch"}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("torch"):
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    paths = {dotted(node, imported) for node in ast.walk(tree)} - {None}
    paths = {re.sub(r"\.__\w+__.*", "", path) for path in paths}
    return {path for path in paths if "._" in path}


def words_in(tree):
    """Attributes and strings that look private, whatever they belong to."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) != "self":
            yield node.attr
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


@functools.cache
def listed_paths():
    tables = [value for name, value in vars(names).items() if name.isupper() and type(value) is str]
    tables += names._NAMES_OF_SOME.values()
    # From the source, as some trials are for other releases.
    tried = re.findall(r'"(torch\.[\w.]+)"', inspect.getsource(trials))
    listed = {path.replace("*", "") for path in names.paths(" ".join(tables))}
    return {*listed, *tried, *trials.TRIALS}


@functools.cache
def listed_words():
    hooked = {hook.name for hook in patching.hooks()}
    return hooked | {word for path in listed_paths() for word in re.findall(r"\w+", path)}


def is_listed(path):
    """Below a module's attribute, or that of a class, come attributes of ordinary objects."""
    return any(
        f"{known}.".startswith(f"{path}.") or (path.startswith(f"{known}.") and is_object(known))
        for known in listed_paths()
    )


def is_object(path):
    return path in trials.TRIALS or not isinstance(pkgutil.resolve_name(path), type | ModuleType)


def unlisted_in_python(text):
    tree = ast.parse(text)
    words = {word for word in words_in(tree) if PRIVATE.fullmatch(word) or "<locals>.c" in word}
    # A hook on a target that this release lacks is not declared.
    targets = {
        argument.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and any(given.arg == "when" for given in node.keywords)
        for argument in node.args[1:]
    }
    words -= listed_words() | listed_paths() | targets | NOT_PYTORCHS
    return words | {path for path in paths_in(tree) if not is_listed(path)}


def unlisted_in_cpp(text):
    """Every string that looks private, and every word that is passed along with a private path."""
    text = re.sub("#include.*", "", text)
    strings = re.findall(r'"([\w.<>]+)"', text)
    for statement in text.split(";"):
        if re.search(r'"torch[\w.]*\._|\bSetter \w+\("', statement):
            strings += [f"{word}._" for word in re.findall(r'"([\w.<>]+)"', statement)]
    private = [s for s in strings if re.search(r"(^|\.)_(?!_)", s) and "guardjit" not in s]
    return (
        {word for s in private for word in re.findall(r"\w\w+", s)} - listed_words() - NOT_PYTORCHS
    )


@since(13, "some hooks are not declared")
def test_the_python_source_uses_only_listed_names():
    found = {path.name: unlisted_in_python(path.read_text()) for path in PACKAGE.rglob("*.py")}
    assert {name: unlisted for name, unlisted in found.items() if unlisted} == {}


def test_the_cpp_source_uses_only_listed_names():
    files = [*HOSTS.glob("torch/src/*/*.cpp"), *HOSTS.glob("torch/src/*/*.h")]
    assert files
    assert set().union(*(unlisted_in_cpp(path.read_text()) for path in files)) == set()


def test_the_scans_see_a_new_name():
    python = (
        "from torch._dynamo import utils as u\nu.new, torch._C.other, x._field, vars(x)['_slot']"
    )
    assert unlisted_in_python(python) == {
        "torch._dynamo.utils.new",
        "torch._C.other",
        "_field",
        "_slot",
    }
    cpp = 'ModuleGlobal a("torch._guards", "new"); Setter b("set_new"); intern("_field");'
    assert unlisted_in_cpp(cpp) == {"new", "set_new", "_field"}
