"""The chart in the README."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

from guardjit._benchmark import Timings

_STYLES = {
    "stock": ("torch.compile", "#555555", "o"),
    "stock, tuned": ("torch.compile, fastest opt-in flags", "#aaaaaa", "o"),
    "enable": ("guardjit.enable()", "#56b4e9", "s"),
    "compile": ("guardjit.compile", "#0060a0", "D"),
}


def draw(results: dict[str, Timings], path: Path) -> None:
    figure = Figure(figsize=(8, 1.4 + 0.27 * len(results)), layout="constrained")
    axes = figure.subplots()
    for engine, (label, colour, marker) in _STYLES.items():
        times = {name: row[engine].call_warm for name, row in results.items() if engine in row}
        if times:
            axes.scatter(
                list(times.values()), list(times), c=colour, marker=marker, label=label, zorder=2
            )
    for name, row in results.items():
        if "stock" in row and "compile" in row:
            fast, slow = row["compile"].call_warm, row["stock"].call_warm
            axes.hlines(name, fast, slow, colors="#dddddd", zorder=1)
            axes.annotate(
                f"{slow / fast:.0f}x",
                (fast, name),
                (-8, -3),
                textcoords="offset points",
                ha="right",
            )
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.set_xlabel("Overhead of a warm call in microseconds (less is better)")
    axes.margins(x=0.1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=9, handletextpad=0)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "guardjit"}):
        figure.savefig(path, metadata={"Date": None})
