"""Runs libFuzzer on each parser in turn. `./dev fuzz parsers` builds what this needs.

The corpora stay in build/fuzz/corpus, so a later run goes on from an earlier one. A finding is
saved in build/fuzz/findings; give that file to its fuzzer to see it again.
"""

import argparse
import functools
import hashlib
import json
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build" / "fuzz"


def texts(*patterns):
    return [path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def quoted(*patterns):
    """The raw strings of C++ files, and the examples of Markdown ones."""
    for text in texts(*patterns):
        for groups in re.findall(r'R"\((.*?)\)"|```text\n(.*?)```', text, re.DOTALL):
            yield "".join(groups)


def guardjit(*arguments, **options):
    command = ["guardjit", *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options).stdout


@functools.cache
def exported():
    """The JSON, the graph and the listing of each program that the verifier is tested on."""
    sys.path.append(str(ROOT / "tests" / "torch"))
    import archives

    results = []
    for export in archives.PROGRAMS.values():
        program = export()
        archive = archives.Archive(archives.saved(program))
        with tempfile.NamedTemporaryFile() as file:
            printed = guardjit("graph", archive.write(file.name))
        results.append((json.dumps(archive.model, separators=(",", ":")), printed, str(program)))
    return results


def guard_file_seeds():
    return [*texts("tests/check/*.guards"), *quoted("docs/guard-files.md")]


def ir_seeds():
    listings = guardjit("check", "--emit", "lowered", *ROOT.glob("tests/check/*.guards"))
    programs = re.split(r"^.*\.guards:.*\n", listings, flags=re.MULTILINE)
    return [*programs, *quoted("tests/guards/*", "docs/check-ir.md")]


def graph_seeds():
    prefix = "[rank0]:V0102 06:45:19.150000 8 a.py:1] [0/0] [__graph_code] "
    for _, graph, listing in exported():
        yield from (graph, listing, textwrap.indent(listing, prefix))
        yield guardjit("graph", "-", "--emit", "python", input=graph)
    yield from quoted("tests/graph/*", "docs/graphs.md")


CONTAINER_LINES = (
    lambda line: json.dumps({"log": line, "stream": "stderr"}) + "\n",
    lambda line: f"2027-01-02T10:00:00Z stderr F \x1b[36m(Worker pid=7)\x1b[0m {line}",
)


def logs_seeds():
    """Parts of the logs, as a whole one takes too long to try: each stretch of lines, what every
    compile says of one source, and that again from two ranks."""
    frame = r"Recompiling|recompile_reasons|TREE_GUARD|guards_str|latency"
    for log in texts("tests/report/logs/*.trace", "tests/report/logs/*.stderr"):
        lines = re.sub(r"\S+\.py:\d+\]", "]", log).splitlines(keepends=True)
        yield from ("".join(lines[start : start + 10]) for start in range(0, len(lines), 10))
        for around in CONTAINER_LINES:
            yield "".join(map(around, lines[:10]))
        for topic in (r"L\['x'\][,.]", "mode'|mode ==", "repeats ==", "GLOBAL_S", "0/.: |_start"):
            chosen = [each for each in lines if re.search(f"{frame}|{topic}", each)]
            yield "".join(chosen)
            yield "".join(f"[rank{i}]:{each}" for i in (0, 1) for each in chosen[: 6 + 6 * i])


def archive_seeds():
    return [model for model, *_ in exported()]


def saved_seeds():
    lines = subprocess.check_output(BUILD / "tests" / "fuzz" / "saved_seeds", text=True)
    return map(bytes.fromhex, lines.split())


# The seeds, the sources whose strings make the dictionary, and the most bytes of an input.
PARSERS = {
    "guard_file": (guard_file_seeds, ["tools/check/*"], 8_000),
    "ir": (ir_seeds, ["guards/include/guardjit/ir/ops.def", "guards/src/ir/builtins.cpp"], 4_000),
    "graph": (graph_seeds, ["runtime/graph/src/*.cpp", "tools/graph/listings.cpp"], 4_000),
    "logs": (
        logs_seeds,
        ["tools/report/*", "runtime/report/src/[ghs]*.cpp", "hosts/torch/hints/*"],
        12_000,
    ),
    "archive": (archive_seeds, ["tools/archive/*"], 50_000),
    "saved": (saved_seeds, ["runtime/store/src/record.cpp"], 4_000),
}


def fuzz(name, seconds):
    seeds, sources, most_bytes = PARSERS[name]
    corpus, findings = BUILD / "corpus" / name, BUILD / "findings"
    findings.mkdir(exist_ok=True)
    if not corpus.exists():
        made = [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds()]
        corpus.mkdir(parents=True)
        for seed in made:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)

    strings = {word for text in texts(*sources) for word in re.findall(r'"[^"\\\n]*"', text)}
    dictionary = BUILD / f"{name}.dict"
    dictionary.write_text("\n".join(sorted(each for each in strings if 2 < len(each) < 50)))

    options = {
        "max_total_time": seconds,
        "max_len": most_bytes,
        "timeout": 20,
        "dict": dictionary,
        "artifact_prefix": f"{findings}/{name}-",
        "entropic_scale_per_exec_time": 1,
    }
    command = [BUILD / "tests" / "fuzz" / f"fuzz_{name}", corpus]
    command += [f"-{option}={value}" for option, value in options.items()]
    log = BUILD / f"{name}.log"
    with log.open("w") as file:
        failed = subprocess.run(command, stderr=file).returncode != 0
    lines = log.read_text(errors="replace").splitlines()
    if failed:
        print(f"{name}: a finding", *(each for each in lines if "\t" not in each), sep="\n")
    else:
        print(f"{name}:", *(each for each in lines if "\tDONE " in each), flush=True)
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", nargs="?", type=int, default=60, help="for each parser")
    parser.add_argument("names", nargs="*", choices=PARSERS, help="all of them by default")
    arguments = parser.parse_args()
    sys.exit(max(fuzz(name, arguments.seconds) for name in arguments.names or PARSERS))
