"""Runs a script or a module as Python would, and then reports on its recompiles."""

import argparse
import contextlib
import os
import resource
import runpy
import sys
import threading
from pathlib import Path

from . import _with_torch
from ._core import Report
from ._overview import RecompileCounter
from ._saved import folder


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m guardjit",
        usage="%(prog)s [OPTION...] (SCRIPT | -m MODULE) [ARGUMENT...]",
        description="Runs a program under guardjit.enable().",
        epilog="Under torchrun: torchrun --nproc-per-node 2 -m guardjit [OPTION...] SCRIPT",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--cache-dir", metavar="DIR", help="save entries here, and load them in later runs")
    add("--report", metavar="FILE", type=Path, help="write a report: .html, .json, or else text")
    add("--max-recompiles", metavar="N", type=int, help="exit with 1 if there are more")
    add("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    add("script", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _parse() -> argparse.Namespace:
    """Whatever could fail after a long run fails here."""
    parser = _parser()
    options = parser.parse_args()
    # argparse ends a module's arguments at a `--`, and gives the rest to the script.
    options.command = (options.module or []) + options.script
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command:
        parser.error("name a script, or a module after -m")
    if not options.module and not os.path.exists(options.command[0]):
        parser.error(f"there is no script {options.command[0]}")
    if (options.max_recompiles or 0) < 0:
        parser.error("--max-recompiles cannot be negative")
    try:
        if options.cache_dir:
            os.environ["GUARDJIT_CACHE_DIR"] = folder.absolute(options.cache_dir)
        folder.current()
        if options.report:
            options.report = _of_this_rank(options.report.absolute())
            options.report.parent.mkdir(parents=True, exist_ok=True)
            # A run that is killed must not leave an earlier run's report in place.
            options.report.write_bytes(b"")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return options


def _of_this_rank(file: Path) -> Path:
    is_alone = os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ
    return file if is_alone else file.with_stem(f"{file.stem}.rank{int(os.environ['RANK'])}")


def _run(command: list[str], is_module: bool) -> None:
    sys.argv = command
    try:
        if is_module:
            runpy.run_module(command[0], run_name="__main__", alter_sys=True)
            return
        if not sys.flags.safe_path:
            sys.path[0] = os.path.dirname(os.path.realpath(command[0]))
        runpy.run_path(os.path.abspath(command[0]), run_name="__main__")
    except SystemExit as exit:
        if exit.code not in (0, None):
            raise
    # Python's own last step, since a thread may compile after the script has ended.
    threading._shutdown()  # type: ignore[attr-defined]


def _write(report: Report, file: Path) -> None:
    forms = {".json": report.to_json, ".html": report.to_html, ".htm": report.to_html}
    form = forms.get(file.suffix.lower(), lambda: report.to_text(full=True) + "\n")
    file.write_text(form(), encoding="utf-8")


def _childrens_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> int:
    options, process, seconds_before = _parse(), os.getpid(), _childrens_seconds()
    _with_torch.enable_on_import()
    counter, is_wanted = RecompileCounter(), options.report or options.max_recompiles is not None
    with counter if is_wanted else contextlib.nullcontext():
        try:
            _run(options.command, bool(options.module))
        finally:
            # A child of os.fork() may come this far too.
            if options.report and os.getpid() == process:
                _write(counter.report(), options.report)
    if options.max_recompiles is None:
        return 0
    if excess := counter.excess(options.max_recompiles):
        print(excess, file=sys.stderr)
        return 1
    if not counter.saw_compiles and _childrens_seconds() > seconds_before:
        print(
            "guardjit: nothing was compiled in this process, and --max-recompiles does not see its "
            "children. Run each worker under guardjit, as `torchrun -m guardjit` does",
            file=sys.stderr,
        )
        return 2
    return 0
