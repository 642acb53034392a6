"""Native guards for torch.compile."""

from ._version_check import VERSION as __version__  # isort: skip

from ._benchmark import benchmark
from ._C import Explanation, Report
from ._compile import compile
from ._cross_check import CrossCheckError
from ._entries import dump, stats, wait
from ._explain import explain
from ._history import report
from ._takeover import disable, enable

__all__ = [
    "CrossCheckError",
    "Explanation",
    "Report",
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
