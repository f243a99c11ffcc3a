"""The report's figures, each from a part of the results."""

import base64
import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from nextstop.evaluation.papers.data import MAP_HALF_DEG
from nextstop.evaluation.papers.models import RANGES_DEG

BLUE, ORANGE = COLOURS = "#1f5fa8", "#c4550a"
WIDTH = 9.5
Results = Mapping[str, Mapping[str, Any]]


def drawn(plot: str, *data: Any) -> str:
    """The figure as a `data:` address."""
    style = {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": "medium",
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
        "text.parse_math": False,  # a label is text, even with $ in it
    }
    with rc_context(style), io.BytesIO() as file:  # type: ignore[arg-type]
        PLOTS[plot](*data).savefig(file, format="svg", dpi=150, metadata={"Creator": None})
        return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def by_history(results: Results) -> Figure:
    bands = next(iter(results.values()))["by_history"]
    return _dots(
        {
            f"{band} earlier visits": {
                label: of["by_history"][band] for label, of in results.items()
            }
            for band in bands
        }
    )


def by_novelty(results: Results) -> Figure:
    kinds = {"Next place is new": "new", "Next place is known": "revisit"}
    return _dots(
        {title: {label: of[kind] for label, of in results.items()} for title, kind in kinds.items()}
    )


def _dots(panels: Mapping[str, Results]) -> Figure:
    """Acc@10 with its interval: a row for each model, and a panel for each group of targets."""
    counts = {title: next(iter(results.values()))["targets"] for title, results in panels.items()}
    panels = {title: results for title, results in panels.items() if counts[title]}
    labels = list(next(iter(panels.values())))
    figure = Figure((WIDTH, 1.2 + 0.26 * len(labels)))
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, results) in zip(row, panels.items(), strict=True):
        low, high = np.transpose([of["intervals"]["acc@10"] for of in results.values()])
        axes.hlines(labels, low, high, BLUE)
        axes.plot([of["acc@10"] for of in results.values()], labels, "o", color=BLUE, ms=5)
        axes.set(title=f"{title}\n{counts[title]:,} targets", xlabel="Acc@10", xlim=(-0.03, 1.03))
        axes.grid(color="0.92")
    row[0].set_ylim(len(labels) - 0.5, -0.5)
    return figure


def sizes(results: Results) -> Figure:
    figure = Figure((WIDTH, 2.8))
    size = [of["settings"]["size"] for of in results.values()]
    for axes, n in zip(figure.subplots(1, 3), (1, 5, 10), strict=True):
        bounds = np.transpose([of["intervals"][f"recall@{n}"] for of in results.values()])
        axes.fill_between(size, *bounds, color=BLUE, alpha=0.15, lw=0)
        axes.plot(size, [of[f"recall@{n}"] for of in results.values()], "o-", color=BLUE)
        axes.set(title=f"Recall@{n}", xlabel="Embedding size", xticks=size)
    return figure


def distances(spreads: Results) -> Figure:
    figure = Figure((WIDTH, 3.2))
    each, running = figure.subplots(1, 2)
    for (name, spread), colour in zip(spreads.items(), COLOURS, strict=False):
        shares = np.array(spread["shares"])
        km = np.arange(len(shares) + 1)
        each.stairs(np.where(shares > 0, shares, np.nan), km, baseline=None, color=colour)
        running.plot(km, np.append(0, shares.cumsum()), color=colour, label=name)
    each.set(title="Share of moves in each kilometre", xlabel="km", yscale="log")
    each.yaxis.set_major_formatter("{x:g}")
    each.yaxis.set_minor_formatter("")
    running.set(title="Share of moves up to this far", xlabel="km", ylim=(0, 1.02))
    running.axvline(15, color="0.6", ls=":")
    running.legend(loc="lower right")
    return figure


def places(found: Mapping[str, Any]) -> Figure:
    figure = Figure((WIDTH, 5.5))
    axes, (lat, lon) = figure.subplots(), found["centre"]
    lons = lon + (np.array(found["lon"]) - lon + 180) % 360 - 180  # unbroken across 180°
    axes.plot(lons, found["lat"], ".", color=BLUE, ms=2, alpha=0.5, rasterized=True)
    axes.plot(lon, lat, "^", color=ORANGE, ms=9)
    for half in RANGES_DEG:
        corner = lon - half, lat - half
        axes.add_patch(Rectangle(corner, 2 * half, 2 * half, fill=False, color=ORANGE, ls="--"))
        axes.annotate(f"{half}°", corner, (3, 3), textcoords="offset points", color=ORANGE)
    axes.set(xlabel="Longitude", xlim=(lon - MAP_HALF_DEG, lon + MAP_HALF_DEG))
    axes.set(ylabel="Latitude", ylim=(lat - MAP_HALF_DEG, lat + MAP_HALF_DEG))
    axes.set_aspect(1 / max(math.cos(math.radians(lat)), 0.2))
    return figure


def spectrum(periods: Mapping[str, Any]) -> Figure:
    figure = Figure((WIDTH, 3.2))
    power, mined = figure.subplots(1, 2)
    days, found = periods["days"], periods["found"]["evidence"]
    power.vlines(np.arange(len(periods["power"])) / days, 0, periods["power"], BLUE, lw=2)
    for period in map(int, periods["planted"]):
        power.axvline(1 / period, color=ORANGE, ls=":")
    power.set_xticks([1 / 14, 1 / 7, 2 / 7, 3 / 7], ["1/14", "1/7", "2/7", "3/7"])
    power.set(title="Power spectrum", xlabel="Cycles a day", ylim=(0, None))
    for row, each in enumerate(found):
        due = range(each["offset"], days, each["period"])
        mined.plot(due, [row] * len(due), "o", color=BLUE, mfc="none")
        mined.plot(each["hits"], [row] * len(each["hits"]), "o", color=BLUE)
    mined.set_yticks(range(len(found)), [f"Every {each['period']} days" for each in found])
    mined.set(title="Mined periods (hollow: due, but missed)", xlabel="Day", ylim=(-1, len(found)))
    return figure


PLOTS = {f.__name__: f for f in (by_history, by_novelty, sizes, distances, places, spectrum)}
