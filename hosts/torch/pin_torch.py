"""Has the package depend on the very PyTorch that it is built for. pyproject.toml names this."""

from collections.abc import Mapping
from importlib.metadata import version


def dynamic_metadata(_settings: Mapping[str, object], _project: object) -> dict[str, list[str]]:
    return {"dependencies": [f"torch=={version('torch')}"]}


def dynamic_wheel(_settings: Mapping[str, object]) -> dict[str, bool]:
    return {"dependencies": True}
