"""The releases of PyTorch that we support, and which of its builds share a binary layout.

The build uses this module too, so it imports neither PyTorch nor the rest of the package.
"""

import functools
import importlib.util
import re
import runpy
from pathlib import Path
from typing import NamedTuple

RELEASES = ("2.11", "2.12", "2.13", "2.14", "2.15", "2.16")


class Build(NamedTuple):
    version: str
    commit: str

    @property
    def tag(self) -> str:
        """A release keeps its layout for every device. Between releases, any commit may move it."""
        if final := re.fullmatch(r"(\d+\.\d+)\.\d+(\.post\d+)?(\+.*)?", self.version):
            return final[1]
        return f"{self.version.partition('+')[0]}-{self.commit[:12]}"


def torch_folder() -> Path | None:
    spec = importlib.util.find_spec("torch")
    return Path(spec.origin).parent if spec and spec.origin else None


@functools.cache
def installed() -> Build | None:
    if not (folder := torch_folder()):
        return None
    facts = runpy.run_path(str(folder / "version.py"))
    return Build(facts["__version__"], facts["git_version"])
