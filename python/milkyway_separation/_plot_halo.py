"""A halo's profile, and the counts against magnitude."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ._arguments import Floats, Values
from ._counts import Counts, counts_of, fields_by_tracer
from ._profile import Halo, measure_profile
from ._style import COLOURS, COLUMN, component_style, for_print, logarithmic_axis
from .errors import InputError
from .likelihood import Likelihood
from .results import Fit

_MARKS = (("o", "black"), ("s", COLOURS[3]), ("^", COLOURS[2]), ("D", COLOURS[4]))
_COUNT_BINS = 40


def _draw_band(axes: Axes, x: Floats, value: Floats, log_error: Floats) -> None:
    factor = np.exp(np.minimum(log_error, 10))
    band = axes.fill_between(x, value / factor, value * factor, color=COLOURS[0], alpha=0.25)
    band.set_linewidth(0)
    axes.plot(x, value, color=COLOURS[0], label="model")


def _span_ratios(axes: Axes, ratios: Floats, errors: Floats) -> None:
    """Scales an axis about 1 to the points, and to all but the widest of their errors."""
    good = ~(errors > max(0.2, np.nanmedian(errors)))
    ends = np.concatenate([[0.95, 1.05], ratios, (ratios - errors)[good], (ratios + errors)[good]])
    low, high = np.nanmin(ends), min(np.nanmax(ends), 5)
    axes.set(ylim=(low - 0.1 * (high - low), high + 0.1 * (high - low)), ylabel="data / model")


@for_print
def profile(
    subject: Likelihood,
    values: Values | Fit = None,
    *,
    component: str | None = None,
    tracer: str | None = None,
    bins: int = 20,
) -> Figure:
    """Shows a halo's density against its own radius, the residuals, and its flattening.

    The points are the stars, corrected for the selection and for the other components. The bands
    hold one of the fit's errors. `component` defaults to the first halo, and `tracer` to all.
    """
    halo = Halo.of(subject, values, component)
    densities, flattenings = measure_profile(subject, values, halo, tracer, bins)
    if not np.any(densities["density"]):
        raise InputError("the halo has too few stars for a profile")
    figure, (top, middle, bottom) = plt.subplots(
        3, figsize=(COLUMN, 5), height_ratios=[3, 1.2, 1.4]
    )
    middle.sharex(top)
    top.tick_params(labelbottom=False)
    radii = np.geomspace(densities["radius"].min() / 1.15, densities["radius"].max() * 1.15, 200)
    log_density, log_error = halo.log_density(radii)
    _draw_band(top, radii, np.exp(log_density), log_error)
    _draw_band(middle, radii, np.ones_like(radii), log_error)
    q, q_error = halo.flattening(radii)
    _draw_band(bottom, radii, q, q_error / q)
    names = list(dict.fromkeys(densities["tracer"]))
    for number, name in enumerate(names):
        marker, colour = _MARKS[number % len(_MARKS)]
        style = {"fmt": marker, "color": colour, "elinewidth": 0.7}
        s, density, error, model, clumpy = (
            densities[title][densities["tracer"] == name]
            for title in ("radius", "density", "density_error", "model", "clumpy")
        )
        top.errorbar(s, density, error, label=name if len(names) > 1 else "stars", **style)
        middle.errorbar(s, density / model, error / model, **style)
        if not np.allclose(clumpy, model, atol=0):
            middle.plot(s, clumpy / model, ":", color=colour)
            top.plot(
                [], ":", color=colour, label="with the clumps" + f" of {name}" * (len(names) > 1)
            )
        own = flattenings["tracer"] == name if len(flattenings["q"]) else slice(0)
        bottom.errorbar(*(flattenings[title][own] for title in ("radius", "q", "q_error")), **style)
    top.set(yscale="log", ylabel="density (stars / kpc³)")
    top.legend()
    _span_ratios(
        middle, *(densities[title] / densities["model"] for title in ("density", "density_error"))
    )
    middle.set_xlabel("ellipsoidal radius $s$ (kpc)")
    bottom.set(xlabel="Galactocentric distance $r$ (kpc)", ylabel="flattening $q$")
    for axes in (middle, bottom):
        logarithmic_axis(axes)
        axes.set_xlim(radii[0], radii[-1])
    return figure


def _draw_counts(panels: tuple[Axes, Axes, Axes], own: Counts, in_distances: bool) -> None:
    top, middle, bottom = panels
    bins = len(own.magnitudes) - 1
    ends = np.append(np.arange(0, bins, -(-bins // _COUNT_BINS)), bins)
    factors = own.clumpy / (own.smooth.sum(axis=-1) + 1e-300)
    stars, model, parts = (
        np.add.reduceat(cells.sum(axis=0), ends[:-1])
        for cells in (own.stars, own.levelled.sum(axis=-1), own.smooth * factors[..., None])
    )
    seen = model > 1e-6 * model.sum()
    stars, model, parts = stars[seen], model[seen], parts[seen]
    clumpy, widths = parts.sum(axis=1), np.diff(own.magnitudes[ends])[seen]
    edges = np.log(own.distances[ends]) if in_distances else own.magnitudes[ends]
    x = ((edges[:-1] + edges[1:]) / 2)[seen]
    x = np.exp(x) if in_distances else x
    errors = np.sqrt(own.dispersion * np.maximum(stars, 1))
    points: dict[str, Any] = {"fmt": "o", "color": "black", "elinewidth": 0.7, "markersize": 2.5}
    top.errorbar(x, stars / widths, errors / widths, label="stars", **points)
    top.plot(x, model / widths, color="0.4", label="model")
    for number, (name, part) in enumerate(zip(own.components, parts.T, strict=True)):
        if part.any():
            top.plot(x, part / widths, label=name, **component_style(number))
            middle.plot(x, part / clumpy, **component_style(number))
    bottom.axhline(1, color="0.4")
    bottom.errorbar(x, stars / model, errors / model, **points)
    if own.has_clumps:
        bottom.plot(x, clumpy / model, ":", color="black")
        top.plot(x, clumpy / widths, ":", color="black", label="with the clumps")
    most = max((stars / widths).max(), (model / widths).max())
    top.set(yscale="log", ylim=(max(most / 2000, 0.5), 2 * most + 1), ylabel="stars / mag")
    middle.set(yscale="log", ylim=(1e-3, 1.5), ylabel="share")
    _span_ratios(bottom, stars / model, errors / model)
    bottom.set_xlabel("apparent distance (kpc)" if in_distances else "magnitude")
    if in_distances:
        logarithmic_axis(bottom)


@for_print
def counts(
    subject: Likelihood, values: Values | Fit = None, *, tracer: str | None = None
) -> Figure:
    """Shows the stars against magnitude, each component's share of them, and the residuals.

    Each tracer has a column. As in `sky`, the model has no clumps but their mean level. The
    components have them, as in `results`.
    """
    fields = fields_by_tracer(subject, tracer)
    figure, panels = plt.subplots(
        3, len(fields), sharex="col", squeeze=False, height_ratios=[3, 1.3, 1.2]
    )
    legend: dict[str, Any] = {}
    for column, (name, field) in zip(panels.T, fields.items(), strict=True):
        in_distances = subject._tracers[field].distances_only
        _draw_counts(tuple(column), counts_of(subject, values, field), in_distances)
        column[0].set_title(name if len(fields) > 1 else "")
        handles, labels = column[0].get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    columns = (2 if max(map(len, legend)) > 15 else 3) * len(fields)
    figure.set_size_inches(COLUMN * len(fields), 4.2 + 0.15 * np.ceil(len(legend) / columns))
    figure.legend(
        legend.values(), legend, loc="outside upper center", ncols=columns, columnspacing=1
    )
    return figure
