"""Native guards for torch.compile."""

from typing import TYPE_CHECKING, NoReturn

from ._build import VERSION as __version__
from ._compat.support import UnsupportedError, find_problem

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

if TYPE_CHECKING or not _problem:
    from ._benchmark import benchmark
    from ._C import Explanation, Report
    from ._compile import compile
    from ._explain.calls import explain
    from ._explain.history import report
    from ._guards.cross_check import CrossCheckError
    from ._guards.entries import dump, stats, wait
    from ._takeover import disable, enable
else:
    # Not even the extension may load.
    def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
        raise UnsupportedError(_problem)

    globals().update({name: _refuse for name in __all__ if name not in globals()})
