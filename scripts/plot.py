#!/usr/bin/env python3
"""usage: plot.py FOLDER SUMMARY.json

Draws the series that `make bench` wrote, as latency.svg and scaling.svg in the folder.
"""

import json
import pathlib
import sys
from typing import NamedTuple

import matplotlib
from matplotlib import pyplot, ticker

matplotlib.use("svg")
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ringlet", "font.size": 9})

# The [x, y] points of each series, by the series' name.
Series = dict[str, list[list[float]]]


class Panel(NamedTuple):
    """One plot of a figure. `labels` maps each series that it draws to its label in the legend."""

    title: str
    x_name: str
    y_name: str
    labels: dict[str, str | None]
    log_y: bool = False


ENGINES = {"GPU": "Ringlet, GPU", "CPU": "Ringlet, CPU", "batches": "Micro-batches"}

FIGURES = {
    "latency": [
        Panel(
            name.capitalize(),
            "requests a second",
            "p99, us",
            {f"{name}: {engine}": label for engine, label in ENGINES.items()},
            log_y=True,
        )
        for name in ("anomaly", "order book", "vector search")
    ],
    "scaling": [
        Panel("Between actors", "actors", "G messages/s", {"actors": None}),
        Panel("Device memory", "actors of 8 bytes", "MB", {"memory": None}),
        Panel(
            "From the host",
            "threads",
            "G messages/s",
            {"threads, tell": "tell", "threads, tell_many": "tell_many"},
        ),
        Panel(
            "From 8 threads",
            "bytes a message",
            "GB/s",
            {"bytes": "Fixed size", "packed bytes": "Packed"},
        ),
        Panel("Between actors of several types", "types", "G messages/s", {"types": None}),
        Panel("Compile time", "types", "s", {"compile": None}),
    ],
}


def draw(file: pathlib.Path, panels: list[Panel], series: Series) -> None:
    rows = len(panels) // 3
    figure, grid = pyplot.subplots(rows, 3, figsize=(10, 3 * rows), layout="constrained")
    for axes, (title, x_name, y_name, labels, log_y) in zip(grid.flat, panels, strict=True):
        for name, label in labels.items():
            # An engine that sustains no load has no series.
            points = series.get(name, [])
            x, y = [point[0] for point in points], [point[1] for point in points]
            axes.plot(x, y, marker="o", markersize=3, label=label)
        axes.set(title=title, xlabel=x_name, ylabel=y_name)
        if x_name != "threads":
            axes.set_xscale("log", base=4 if x_name == "types" else 10)
        axes.set_yscale("log") if log_y else axes.set_ylim(bottom=0)
        for axis in (axes.xaxis, axes.yaxis) if log_y else (axes.xaxis,):
            axis.set_major_formatter(ticker.EngFormatter(sep=""))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
        if len(labels) > 1:
            axes.legend(
                loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, fontsize=7, frameon=False
            )
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = pathlib.Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    series: Series = json.loads(pathlib.Path(sys.argv[2]).read_bytes()).get("series", {})
    for name, panels in FIGURES.items():
        missing = [panel.title for panel in panels if series.keys().isdisjoint(panel.labels)]
        if missing:
            sys.exit(f"plot.py: the summary has nothing for '{missing[0]}'; run make bench")
        draw(folder / f"{name}.svg", panels, series)


main()
