"""Native guards for torch.compile, and for any JIT that is driven from Python.

PyTorch is imported only when `enable`, `disable`, `compile` or `benchmark` is first used.
"""

from typing import TYPE_CHECKING

from . import _with_torch, guards
from ._build import VERSION as __version__
from ._cache.code_cache import CodeCache
from ._cache.context import TracingContext
from ._cache.guards_set import Guard, GuardsSet
from ._cache.sources import ShapeExpr, Source
from ._core import Explanation, Report
from ._errors import CrossCheckError, TraceError, UnsupportedError
from ._overview import dump, explain, report, stats, wait

__all__ = [
    "CodeCache",
    "CrossCheckError",
    "Explanation",
    "Guard",
    "GuardsSet",
    "Report",
    "ShapeExpr",
    "Source",
    "TraceError",
    "TracingContext",
    "UnsupportedError",
    "__version__",
    "benchmark",
    "compile",
    "disable",
    "dump",
    "enable",
    "explain",
    "guards",
    "report",
    "stats",
    "wait",
]

if TYPE_CHECKING:
    from ._benchmark import benchmark
    from ._compile import compile
    from ._takeover import disable, enable
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'guardjit' has no attribute {name!r}")
        found = globals()[name] = _with_torch.find(name)
        return found

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
