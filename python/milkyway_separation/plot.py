"""These functions draw stars, models, sweeps and fits. Each returns a new pyplot figure."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter
from numpy.typing import ArrayLike

from ._arguments import Floats, Values, check_range, floats, star_rows
from ._core import FAILED_LIKELIHOOD, unit_of
from ._plot_halo import counts, profile
from ._plot_sky import clumps, sky
from ._plot_stream import track
from ._plot_trials import trials
from ._style import (
    COLOURS,
    COLUMN,
    DASHES,
    DENSITY_MAP,
    PAGE,
    RESIDUAL_MAP,
    component_style,
    for_print,
)
from ._wedge import Wedge
from .errors import InputError
from .likelihood import Likelihood
from .model import Model
from .results import Fit, Sweep
from .survey import Survey
from .workunit import Workunit

__all__ = [
    "clumps",
    "corner",
    "counts",
    "members",
    "profile",
    "progress",
    "residuals",
    "sky",
    "sweep",
    "track",
    "trials",
    "wedge",
]

_LIKELIHOOD_LABEL = "search_likelihood (mean log$_{10}$ probability of a star)"
_DENSITY_LABEL = "stars / kpc²"
_PANEL_INCHES = 4.0
_PROFILE_BINS = 35


def wedge(subject: Workunit | Survey, values: Values | Fit = None) -> Figure:
    """Shows all stars in longitude and distance, and then each component's share of them.

    The longitude is mu where the sky is one SDSS stripe, and otherwise Galactic l.
    """
    own = subject._at(values)
    stars = _places(own)
    fan = _wedge_of(own, stars, stars_a_cell=10)
    return _draw_shares(fan, stars, own.component_names, own.memberships())


def members(model: Model, stars: ArrayLike, memberships: ArrayLike) -> Figure:
    """Draws a workunit's `wedge` from probabilities that `memberships` or the program gave."""
    rows, shares = star_rows(stars), floats(memberships)
    if shares.shape != (len(rows), len(model.components)):
        raise InputError(
            f"the probabilities have shape {shares.shape}, but there are {len(rows)} stars and "
            f"the model has {len(model.components)} components"
        )
    fan = Wedge.of_model(model, _cells_for(len(rows), stars_a_cell=10))
    return _draw_shares(fan, rows, model.components, shares)


def _draw_shares(fan: Wedge, rows: Floats, names: Sequence[str], shares: Floats) -> Figure:
    panels = [("all", np.ones(len(rows))), *zip(names, shares.T, strict=True)]
    columns = 2 if len(panels) in (2, 4) else 3
    lines = math.ceil(len(panels) / columns)
    size = (columns * _PANEL_INCHES, lines * _panel_height(fan))
    figure = plt.figure(figsize=size, layout="constrained")
    for number, (name, weights) in enumerate(panels, start=1):
        axes = figure.add_subplot(lines, columns, number)
        density = fan.count(rows, weights) / fan.cell_area
        image = fan.draw(axes, density, DENSITY_MAP, _density_scale(density))
        _finish_panel(axes, f"{name}: {weights.sum():,.0f} stars", image, _DENSITY_LABEL)
    return figure


def residuals(subject: Workunit | Survey, values: Values | Fit = None, *, seed: int = 1) -> Figure:
    """Sets the data against the model: in the wedge, along its longitude, and along distance.

    The model's counts are those of a mock catalogue, drawn with `seed`, that has 20 times the
    data's stars (at least 100,000, at most 2,000,000). Residuals allow for its noise too.
    """
    own = subject._at(values)
    stars = _places(own)
    check_range("seed", seed, 0)
    smooth, expected = _smooth_model(own, len(stars))
    rows, components = smooth._draw(min(max(20 * len(stars), 100_000), 2_000_000), seed)
    mock = own._places(rows)
    weight = expected / len(mock)
    fan = _wedge_of(own, stars, stars_a_cell=25)
    height = _panel_height(fan)
    figure = plt.figure(figsize=(3 * _PANEL_INCHES, height + 4.2), layout="constrained")
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=[height, 4.2])[:, 0]

    _compare_wedges(upper.subplots(1, 3), fan, fan.count(stars), fan.count(mock), weight)
    around, along_distance = lower.subplots(2, 2, sharex="col", height_ratios=[3, 1.2]).T
    for pair, label, limits, data, drawn in (
        (around, fan.label, fan.longitude_range, fan.longitudes(stars), fan.longitudes(mock)),
        (along_distance, "distance (kpc)", fan.distance_range, stars[:, 2], mock[:, 2]),
    ):
        edges = np.linspace(*limits, _PROFILE_BINS + 1)
        by_component = {
            name: floats(np.histogram(drawn[components == number], edges)[0])
            for number, name in enumerate(own.component_names)
        }
        _compare_profiles(pair, edges, floats(np.histogram(data, edges)[0]), by_component, weight)
        pair[1].set(xlabel=label, xlim=limits)
    lower.legend(*around[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


@for_print
def corner(samples: Any, names: Sequence[str] | None = None, **options: Any) -> Figure:
    """Draws the data of `Posterior.sample` by the library corner, which gets the options.

    The contours hold 68% and 95% of the draws.
    """
    from corner import corner as draw

    names = list(names or samples.posterior.data_vars)
    draws = np.column_stack([np.ravel(samples.posterior[name]) for name in names])
    units = [samples.posterior[name].attrs.get("units") for name in names]
    side = max(COLUMN, min(PAGE, 1.1 * len(names)), 0.75 * len(names))
    usual = {
        "labels": [
            name.replace(".", "\n") + (f"\n({unit})" if unit else "")
            for name, unit in zip(names, units, strict=True)
        ],
        "color": COLOURS[0],
        "quiet": True,
        "levels": (0.68, 0.95),
        "smooth": 1,
        "plot_datapoints": False,
        "plot_density": False,
        "fill_contours": True,
        "max_n_ticks": 3,
    }
    if "fig" not in options:
        usual["fig"] = plt.figure(figsize=(side, side), layout="none")
    figure: Figure = draw(draws, **usual | options)
    if "fig" in options:
        return figure
    margin = 0.95 / side
    figure.subplots_adjust(left=margin, bottom=margin, right=0.99, top=0.99)
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            # A label at a panel's very edge would run into its neighbour's.
            low, high = axis.get_view_interval()
            ticks = floats(axis.get_ticklocs())
            axis.set_ticks(ticks[abs(ticks - (low + high) / 2) < 0.42 * (high - low)])
        offset = -0.45 / (axes.get_position().width * side)
        axes.xaxis.set_label_coords(0.5, offset)
        axes.yaxis.set_label_coords(offset, 0.5)
    return figure


def sweep(scan: Sweep) -> Figure:
    """Shows a sweep as a curve or a map, and marks its best point. Failed points stay empty."""
    scores = np.ma.masked_equal(scan.search_likelihood, FAILED_LIKELIHOOD)
    if scores.count() == 0:
        raise InputError("no point of the sweep could be scored")
    names, ticks = list(scan.axes), list(scan.axes.values())
    index = np.unravel_index(scores.argmax(), scores.shape)
    best = [axis[at] for axis, at in zip(ticks, index, strict=True)]
    figure, axes = plt.subplots(layout="constrained")
    if len(names) == 1:
        axes.plot(ticks[0], scores, ".-", color=COLOURS[0])
        axes.set_ylabel(_LIKELIHOOD_LABEL)
        point = (best[0], scores.max())
    else:
        mesh = axes.pcolormesh(*ticks, scores.T, cmap=DENSITY_MAP)
        axes.contour(*ticks, scores.T, 10, colors="white", linewidths=0.5, linestyles="solid")
        figure.colorbar(mesh, label=_LIKELIHOOD_LABEL, format=ScalarFormatter(useOffset=False))
        axes.set_ylabel(_with_unit(names[1]))
        point = (best[0], best[1])
    where = ", ".join(f"{name} = {value:.4g}" for name, value in zip(names, best, strict=True))
    axes.plot(*point, "*", color="black", markersize=11, label=f"best: {where}")
    axes.set_xlabel(_with_unit(names[0]))
    axes.ticklabel_format(useOffset=False)
    axes.legend()
    return figure


def progress(*fits: Fit) -> Figure:
    """Shows how far each fit's best vector was behind the best of all, by evaluations and time."""
    if not fits:
        raise InputError("there is no fit to show")
    best = max(fit.log_likelihood for fit in fits)
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, layout="constrained")
    for number, fit in enumerate(fits):
        end = (fit.seconds, fit.evaluations, fit.search_likelihood)
        seconds, evaluations, scores = floats([*fit.history, end]).T
        behind = best - scores / fit.search_likelihood * fit.log_likelihood
        for axes, spent in zip(panels, (evaluations, seconds), strict=True):
            axes.step(
                spent,
                behind,
                where="post",
                marker=".",
                color=COLOURS[number % len(COLOURS)],
                linestyle=("-", *DASHES)[number % len(DASHES)],
                label=f"{fit.strategy}, seed {fit.seed}",
            )
    panels[0].set_yscale("symlog", linthresh=1)
    panels[0].set_ylim(bottom=-0.1)
    panels[0].set(xlabel="evaluations", ylabel="ln L behind the best fit")
    panels[1].set_xlabel("time (s)")
    panels[1].legend()
    return figure


def _places(subject: Likelihood) -> Floats:
    return subject._places(subject._counted_stars()[0])


def _wedge_of(subject: Workunit | Survey, stars: Floats, stars_a_cell: int) -> Wedge:
    cells = _cells_for(len(stars), stars_a_cell)
    if isinstance(subject, Workunit):
        return Wedge.of_model(subject.model, cells)
    return Wedge.of_survey(subject, stars, cells)


def _smooth_model(subject: Workunit | Survey, stars: int) -> tuple[Workunit | Survey, float]:
    """Returns the model without clumps, which a mock would draw at random, and its stars."""
    if isinstance(subject, Survey):
        # The broadest clumps raise or lower the whole field, so they leave its count free.
        if subject.clumps not in (None, True, False):
            return subject._remade(subject.fields, subject.components, False, subject._table), stars
        return subject, float(np.asarray(subject.evaluate().expected_stars).sum())
    # A workunit's model has no count of its own, and has stars only where it has volume.
    if not (count := int(np.sum(subject.model.covers(subject.stars)))):
        raise InputError("no star lies in the model's area")
    return subject, count


def _with_unit(name: str) -> str:
    unit = unit_of(name)
    return f"{name} ({unit})" if unit else name


def _cells_for(stars: int, stars_a_cell: int) -> int:
    return min(max(stars // stars_a_cell, 50), 10_000)


def _panel_height(fan: Wedge) -> float:
    return 0.35 + 0.8 * _PANEL_INCHES * min(fan.aspect, 1.5)


def _density_scale(density: Floats) -> Normalize:
    """Lets the few fullest cells saturate."""
    filled = density[density > 0]
    return Normalize(0, np.percentile(filled, 99) if filled.size else 1)


def _finish_panel(axes: Axes, title: str, image: ScalarMappable, label: str) -> None:
    axes.set_title(title, fontsize="medium")
    bar = axes.inset_axes((1.0, 0.1, 0.03, 0.8))
    axes.figure.colorbar(image, bar, label=label, extend="max" if image.norm.vmin == 0 else "both")


def _deviation(observed: Floats, drawn: Floats, weight: float) -> Floats:
    """Returns the signed root of the binomial deviance, which is near normal for small counts too.

    The model expects `weight` stars for each one drawn.
    """
    share = weight / (1 + weight)
    deviance = np.zeros_like(observed)
    for count, expected in ((observed, share), (drawn, 1 - share)):
        seen = count > 0
        deviance[seen] += count[seen] * np.log(count[seen] / (expected * (observed + drawn)[seen]))
    return floats(np.sign(observed - weight * drawn) * np.sqrt(2 * np.maximum(deviance, 0)))


def _compare_wedges(
    panels: Sequence[Axes], fan: Wedge, observed: Floats, drawn: Floats, weight: float
) -> None:
    scale = _density_scale(observed / fan.cell_area)
    for axes, title, stars in zip(
        panels[:2], ("data", "model"), (observed, weight * drawn), strict=True
    ):
        image = fan.draw(axes, stars / fan.cell_area, DENSITY_MAP, scale)
        _finish_panel(axes, title, image, _DENSITY_LABEL)
    deviations = _deviation(observed, drawn, weight)
    image = fan.draw(panels[2], deviations, RESIDUAL_MAP, Normalize(-5, 5))
    _finish_panel(panels[2], "data − model", image, "residual (σ)")


def _compare_profiles(
    pair: Sequence[Axes], edges: Floats, observed: Floats, drawn: dict[str, Floats], weight: float
) -> None:
    above, below = pair
    middles = (edges[:-1] + edges[1:]) / 2
    total = np.sum(list(drawn.values()), axis=0)
    above.errorbar(middles, observed, np.sqrt(observed), fmt=".", color="black", label="data")
    above.plot(middles, weight * total, color="dimgray", label="model")
    for number, (name, part) in enumerate(drawn.items()):
        above.plot(middles, weight * part, label=name, **component_style(number))
    above.set(ylabel="stars in a bin", ylim=(0, None))
    below.axhspan(-2, 2, color="0.9")
    below.axhline(0, color="dimgray", linewidth=0.8)
    below.plot(middles, _deviation(observed, total, weight), ".", color="black")
    below.set_ylabel("residual (σ)")
