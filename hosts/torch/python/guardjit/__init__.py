"""Native guards for torch.compile."""

from ._version_check import VERSION as __version__  # isort: skip

from ._benchmark import benchmark
from ._compile import compile
from ._cross_check import CrossCheckError
from ._entries import dump, stats, wait
from ._takeover import disable, enable

__all__ = [
    "CrossCheckError",
    "__version__",
    "benchmark",
    "compile",
    "disable",
    "dump",
    "enable",
    "stats",
    "wait",
]
