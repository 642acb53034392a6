"""Refuses to load the extension beside another PyTorch, whose memory layouts may differ."""

import torch

from . import _build

if (torch.__version__, torch.version.git_version) != _build.TORCH:
    raise ImportError(
        f"guardjit was built for PyTorch {_build.TORCH[0]} ({_build.TORCH[1]}), but this is "
        f"{torch.__version__} ({torch.version.git_version}). Build guardjit again."
    )

VERSION: str = _build.VERSION
