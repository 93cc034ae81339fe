"""A stream's place, distance, width and density along it, over its likely members."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from ._arguments import Floats, floats, listed
from ._frames import Frame, directions_of, stream_frame
from ._style import COLOURS, COLUMN, for_print
from .catalogue import read_stars
from .errors import InputError
from .likelihood import Likelihood, Table
from .results import Fit

_PLACES = 61
_LABELS = {
    "across": r"$\phi_2$ (deg)",
    "distance": "distance (kpc)",
    "fwhm": "FWHM (kpc)",
    "line_density": "stars / kpc",
}
#: A picture has at most so many stars, which have at least this probability.
_MOST_STARS, _LEAST_PROBABILITY = 4000, 0.1


def stream_names(rows: Table) -> list[str]:
    """Takes the columns of `results`."""
    return list(dict.fromkeys(rows["component"][np.isfinite(rows["along"])].tolist()))


def stream_rows(subject: Likelihood, fit: Fit) -> dict[str, Table]:
    """Returns each stream's results at close places."""
    rows = subject._figures(fit, _PLACES)[0]
    return {
        name: {title: column[rows["component"] == name] for title, column in rows.items()}
        for name in stream_names(rows)
    }


def check_streams(names: Iterable[str], streams: list[str]) -> None:
    if unknown := [name for name in names if name not in streams]:
        raise InputError(
            f"{unknown[0]!r} is none of the fit's streams: {', '.join(streams) or 'none'}"
        )


def _in_frame(frame: Frame, places: Floats) -> tuple[Floats, Floats, Floats]:
    return *frame.angles(directions_of(places[:, 0], places[:, 1])), places[:, 2]


def _published_places(table: Any) -> Floats:
    """The distances are NaN if the table has none."""
    try:
        return read_stars(table)
    except InputError as first:
        try:
            from astropy.table import Table

            own = (
                Table.read(os.path.abspath(table))
                if isinstance(table, str | os.PathLike)
                else Table(table)
            )
            own.add_column(1.0, name="distance")
            return read_stars(own) * floats([1, 1, np.nan])
        except Exception:
            raise first from None


def _draw_fit(axes: Axes, along: Floats, rows: Table, title: str) -> None:
    value, error = rows[title], rows[f"{title}_error"]
    for errors in (1, 2):
        if title == "across":
            low, high = value - errors * error, value + errors * error
        else:
            # These are positive, so their bands are even in the logarithm.
            factor = np.exp(np.minimum(errors * error / (value + 1e-300), 5))
            low, high = value / factor, value * factor
        axes.fill_between(along, low, high, color=COLOURS[0], alpha=0.25, linewidth=0)
    unknown = np.isnan(error).any()
    axes.plot(along, value, ":" if unknown else "-", color=COLOURS[0], label="fit")
    if unknown:
        axes.text(
            0.98, 0.04, "unconstrained", ha="right", fontsize="small", transform=axes.transAxes
        )
    axes.set_ylabel(_LABELS[title])


def _draw_stream(
    panels: Sequence[Axes], rows: Table, stars: Floats, probabilities: Floats, published: Any
) -> PathCollection:
    frame = stream_frame(rows)
    along = frame.angles(directions_of(rows["l"], rows["b"]))[0]
    likely = np.flatnonzero(probabilities > min(_LEAST_PROBABILITY, probabilities.max() / 2))
    if len(likely) > _MOST_STARS:
        likely = np.random.default_rng(1).choice(likely, _MOST_STARS, replace=False)
    likely = likely[np.argsort(probabilities[likely])]
    longitude, *members = _in_frame(frame, stars[likely])
    seen = np.quantile(longitude, [0.001, 0.999]) if len(likely) > 1 else along[[0, -1]]
    # A straight stream has no ends, so the picture takes the part that the stars show.
    ends = along[[0, -1]] if rows["kind"][0] == "track" else seen.copy()
    ends += (0.05 * np.ptp(ends) + 1e-3) * floats([-1, 1])
    shown = (along >= seen[0]) & (along <= seen[1])
    shown[abs(along - seen.mean()).argmin()] = True
    for axes, title in zip(panels, _LABELS, strict=True):
        _draw_fit(axes, along, rows, title)
        for start, end in ((along[0], seen[0]), (seen[1], along[-1])):
            if end - start > 0.05 * np.ptp(along):
                axes.axvspan(start, end, color="0.92", linewidth=0, zorder=-1)
        axes.set_xlim(*ends)
    size = float(np.clip(2000 / (len(likely) + 1), 1, 6))
    for axes, title, own in zip(panels, _LABELS, members, strict=False):
        points = axes.scatter(
            longitude,
            own,
            size,
            probabilities[likely],
            cmap="Greys",
            vmin=-0.15,
            vmax=1,
            linewidths=0,
            rasterized=True,
            zorder=0,
        )
        span = np.concatenate(
            [rows[title][shown], np.quantile(own, [0.005, 0.995]) if len(own) else []]
        )
        margin = 0.15 * np.ptp(span) + 1e-3
        axes.set_ylim(span.min() - margin, span.max() + margin)
    for axes, title in zip(panels[2:], ("fwhm", "line_density"), strict=True):
        value, error = rows[title][shown], np.nan_to_num(rows[f"{title}_error"][shown])
        # A poorly known end must not flatten the rest.
        doubt = error / (value + 1e-300)
        known = doubt <= max(0.35, np.median(doubt))
        axes.set_ylim(0, 1.2 * np.max((value + np.minimum(2 * error, 3 * value))[known]))
    if published is not None:
        longitude, *others = _in_frame(frame, _published_places(published))
        # A track may leave at one side of the frame, and come back at the other.
        jumps = np.flatnonzero(abs(np.diff(longitude)) > 180) + 1
        for axes, own in zip(panels, others, strict=False):
            line = (np.insert(one, jumps, np.nan) for one in (longitude, own))
            axes.plot(*line, "--", color=COLOURS[3], label="published")
        panels[1].legend(ncols=2)
    panels[-1].set_xlabel(f"{frame.longitude} (deg)")
    return points


@for_print
def track(
    subject: Likelihood,
    fit: Fit,
    components: Sequence[str] | None = None,
    *,
    published: Mapping[str, Any] | None = None,
) -> Figure:
    """Shows streams' place, distance, width and density along them, over their likely members.

    The bands hold one and two errors. A track has its own frame, and a straight stream that of its
    great circle, with its middle at 0.

    Args:
        subject, fit: These are the model and its fit.
        components: They default to the tracks, or if there are none to all the streams.
        published: By a stream's name, a table or a file of places and any distances, in their order
            along it, as galstreams has them.
    """
    streams = stream_rows(subject, fit)
    tracks = [name for name, rows in streams.items() if rows["kind"][0] == "track"]
    names = listed(components or tracks or streams)
    published = published or {}
    if not names:
        raise InputError("the fit has no streams")
    check_streams([*names, *published], list(streams))
    own = subject.with_fit(fit)
    counted = own._counted_stars()[0]
    stretches = np.take([tracer.stretch for tracer in own._tracers], own._fields_of(counted))
    stars = own._places(counted) * np.column_stack(np.broadcast_arrays(1, 1, stretches))
    probabilities = dict(zip(own.component_names, own.memberships().T, strict=True))
    size = (COLUMN + 0.6 * COLUMN * (len(names) - 1), 5.6)
    figure, panels = plt.subplots(
        4, len(names), figsize=size, sharex="col", squeeze=False, height_ratios=[3, 3, 2, 2]
    )
    for column, name in zip(panels.T, names, strict=True):
        points = _draw_stream(
            column, streams[name], stars, probabilities[name], published.get(name)
        )
        column[0].set_title(name)
    bar = figure.colorbar(
        points,
        ax=panels,
        location="bottom",
        label="a star's probability of membership",
        aspect=12 * size[0],
        pad=0.01,
    )
    bar.ax.set_xlim(0, 1)
    figure.align_ylabels()
    return figure
