"""The summary of the program's `trials`."""

import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._arguments import FilePath, Floats, floats
from ._style import COLOURS, PAGE, for_print, logarithmic_axis
from .errors import InputError

_LABELS = {"stars": "its stars", "width": "its width (deg)", "distance": "its distance (kpc)"}


def _columns(rows: list[dict[str, Any]], *titles: str) -> Floats:
    return floats([[row[title] for row in rows] for title in titles])


def _draw_shares(axes: Axes, x: Any, rows: list[dict[str, Any]], **style: Any) -> None:
    share, low, high = _columns(rows, "share", "low", "high")
    errors = np.maximum([share - low, high - share], 0)
    axes.errorbar(x, share, errors, fmt="o", color="black", elinewidth=0.7, **style)


def _draw_false_alarms(axes: Axes, summary: dict[str, Any]) -> None:
    x, share, low, high = _columns(summary["false_alarms"], "significance", "share", "low", "high")
    # Past the last step, nothing was invented.
    x[-1] = max(1.5 * x[-1], 20)
    axes.fill_between(x, low, high, step="pre", color=COLOURS[0], alpha=0.25, linewidth=0)
    axes.step(x, share, where="pre", color=COLOURS[0])
    for one in summary["components"]:
        if one["significance"] <= x[-1]:
            axes.axvline(one["significance"], color="0.4", linestyle=":")
            place = (one["significance"], high.max())
            axes.text(*place, one["name"], rotation=90, ha="right", va="top", fontsize="small")
    axes.set(
        xlabel="significance", ylabel="false-alarm probability", xlim=(0, x[-1]), ylim=(0, None)
    )


@for_print
def trials(summary: FilePath) -> Figure:
    """Draws the file of `trials --summary`: false alarms, coverage and any completeness.

    Bands and bars hold 95%.
    """
    try:
        fields = json.loads(Path(summary).read_text(encoding="utf-8-sig"))
        known = (fields["format"], fields["version"]) == ("milkyway_separation trials", 1)
    except (ValueError, KeyError, TypeError):
        known = False
    if not known:
        raise InputError(f"{summary} is not a file that this release's `trials --summary` writes")
    completeness = fields.get("completeness_by", {})
    figure = plt.figure(figsize=(PAGE, 4.4 if completeness else 2.2))
    # The panels go by the first letters of alarms, coverage, stars, width and distance.
    panels = figure.subplot_mosaic("aac;swd" if completeness else "aac")
    _draw_false_alarms(panels["a"], fields)
    panels["c"].hlines([0.6827, 0.9545], [0.7, 1.7], [1.3, 2.3], color=COLOURS[0], label="due")
    _draw_shares(panels["c"], [1, 2], [fields["within_one"], fields["within_two"]], label="trials")
    panels["c"].set(xticks=[1, 2], xlabel="errors", ylabel="share of the values within")
    panels["c"].legend(loc="upper left")
    for name, bins in completeness.items():
        axes = panels[name[0]]
        least, most = _columns(bins, "min", "max")
        middles = np.sqrt(least * most)
        _draw_shares(axes, middles, bins, xerr=abs(floats([least, most]) - middles))
        if most.max() > 3 * least.min():
            logarithmic_axis(axes)
        axes.set(xlabel=_LABELS[name], ylabel="completeness", ylim=(-0.05, 1.05))
    return figure
