"""Native guards for torch.compile."""

from typing import TYPE_CHECKING, NoReturn

from ._build import VERSION as __version__
from ._compat.collector import importing
from ._compat.support import UnsupportedError, describe_missing, find_problem

__all__ = [
    "CrossCheckError",
    "Explanation",
    "Report",
    "UnsupportedError",
    "__version__",
    "benchmark",
    "compile",
    "disable",
    "dump",
    "enable",
    "explain",
    "report",
    "stats",
    "wait",
]

_problem = find_problem()

# Beside the wrong PyTorch, not even the extension may load.
if TYPE_CHECKING or not _problem:
    try:
        with importing():
            from ._benchmark import benchmark
            from ._C import Explanation, Report
            from ._compile import compile
            from ._explain.calls import explain
            from ._explain.history import report
            from ._guards.cross_check import CrossCheckError
            from ._guards.entries import dump, stats, wait
            from ._takeover import disable, enable
    except Exception:
        from ._compat.names import missing_names

        if not (_missing := missing_names()):
            raise
        _problem = describe_missing(_missing)

if _problem:

    def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
        raise UnsupportedError(_problem)

    globals().update(dict.fromkeys({*__all__} - {"UnsupportedError", "__version__"}, _refuse))
