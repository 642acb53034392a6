"""Prints, as a CMake list, a tag and a folder of headers for each PyTorch to build for.

That is the PyTorch which is installed, unless we do not support it. If none is installed, it is
every supported release, whose headers are taken from its wheel.
"""

import argparse
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

RELEASES = runpy.run_path(str(Path(__file__).parent / "python/guardjit/_compat/releases.py"))


def installed_headers(package: Path) -> Path:
    # Conda keeps them in the environment's prefix.
    for folder in (package / "include", package.parents[3] / "include"):
        if (folder / "c10/core/TensorImpl.h").exists():
            return folder
    sys.exit(f"The PyTorch in {package} has no headers.")


def fetched_headers(release: str, store: Path) -> Path:
    if not (folder := store / release).exists():
        store.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=store) as work:
            pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
            subprocess.run([*pip, "-d", work, f"torch=={release}.*"], stdout=sys.stderr, check=True)
            with zipfile.ZipFile(next(Path(work).glob("*.whl"))) as wheel:
                headers = [name for name in wheel.namelist() if name.startswith("torch/include/")]
                wheel.extractall(work, headers)
            shutil.move(Path(work, "torch/include"), folder)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="where fetched headers are kept")
    store = parser.parse_args().store
    found = {}
    if not (build := RELEASES["installed"]()):
        found = {release: fetched_headers(release, store) for release in RELEASES["RELEASES"]}
    elif ".".join(build.version.split(".")[:2]) in RELEASES["RELEASES"]:
        found = {build.tag: installed_headers(RELEASES["torch_folder"]())}
    print(";".join(f"{tag};{folder}" for tag, folder in found.items()))


if __name__ == "__main__":
    main()
