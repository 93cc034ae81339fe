"""Maps of the stars, the model and the clumps, in slices of distance."""

from collections.abc import Sequence
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from ._arguments import Floats, Values, floats, in_kpc
from ._counts import counts_of, fields_by_tracer
from ._frames import Frame, FrameName, directions_of, fixed_frame, stream_frame
from ._plot_stream import stream_rows
from ._sky_map import SkyMap
from ._style import COLUMN, DENSITY_MAP, PAGE, RESIDUAL_MAP, for_print
from .errors import InputError
from .likelihood import Likelihood
from .results import Fit

_MOST_SLICES = 12
#: By default the smoothing takes in so many stars of a slice, and its sigma is at least this share
#: of the map's width.
_SMOOTHED_STARS, _SMOOTHED_WIDTH = 30, 1 / 150


def _rounded(numbers: Floats) -> list[float]:
    """Returns them with two digits, or with three if they lie close together."""
    digits = 2 if np.ptp(numbers) > numbers.max() / 2 else 3
    return sorted({float(f"{number:.{digits}g}") for number in numbers})


def _frame_of(subject: Likelihood, values: Values | Fit, name: FrameName) -> Frame:
    if frame := fixed_frame(name):
        return frame
    streams = stream_rows(subject, values) if isinstance(values, Fit) else {}
    if name not in streams:
        known = ", ".join(["galactic", "equatorial", *streams])
        raise InputError(f"the frame {name!r} is none of {known}; a stream's needs a fit")
    return stream_frame(streams[str(name)])


def _residuals(stars: Floats, expected: Floats, variance: Floats) -> Floats:
    # This gives the Poisson counts that would be as noisy. Anscombe's residual of them is near a
    # normal one, also where they are small.
    worth = (expected + 1e-30) / (variance + 1e-30)
    seen, due = worth * stars, worth * expected
    return floats(1.5 * (seen ** (2 / 3) - due ** (2 / 3)) / (due + 1e-3) ** (1 / 6))


class _Slices:
    """A tracer's counts in slices of distance, smoothed over the sky."""

    def __init__(
        self,
        subject: Likelihood,
        values: Values | Fit,
        distances: Sequence[float] | None,
        tracer: str | None,
        frame: FrameName | None,
        cell_size: float | None,
        smoothing: float | None,
    ) -> None:
        name, field = next(iter(fields_by_tracer(subject, tracer).items()))
        stars = subject._counted_stars()[0]
        fields = [at for at, own in enumerate(subject._tracers) if own.name == name]
        lon, lat, apparent = subject._places(stars[np.isin(subject._fields_of(stars), fields)]).T
        if not len(apparent):
            raise InputError(f"the tracer {name} has no stars")
        if distances is None:
            thirds = np.quantile(apparent, [0, 0.35, 0.7, 1])
            distances = _rounded(
                thirds if np.ptp(thirds) > thirds[0] / 5 else thirds[[0, -1]] * [0.9, 1.1]
            )
        edges = floats(in_kpc(distances))
        if not (1 < edges.size <= _MOST_SLICES + 1 and np.all(np.diff(edges, prepend=-1e-9) > 0)):
            raise InputError(f"the slices need 2 to {_MOST_SLICES + 1} distances, ascending")
        if smoothing is not None and not 0 <= smoothing <= 90:
            raise InputError(f"the smoothing is {smoothing}; it must be from 0 to 90 degrees")
        self.titles = [f"{near:g} to {far:g} kpc" for near, far in pairwise(edges)]
        if frame is None:
            stripe, *others = {own for at, own in enumerate(subject._stripes()) if at in fields}
            frame = "galactic" if others or stripe is None else {"stripe": stripe}
        self.chart = SkyMap.of(directions_of(lon, lat), _frame_of(subject, values, frame))
        self.counts = counts_of(subject, values, field, self.chart.directions, cell_size)
        self._shares = floats([self.counts.shares_between(*pair) for pair in pairwise(edges)]).T
        if not self._shares.any():
            near, far = self.counts.distances[[0, -1]]
            raise InputError(f"the slices lie outside the stars' {near:.3g} to {far:.3g} kpc")
        if smoothing is None and cell_size is None:
            share = min(_SMOOTHED_STARS * len(self.titles) / len(apparent), 0.03)
            smoothing = max(
                np.sqrt(share * self.counts.areas.sum() / (4 * np.pi)),
                _SMOOTHED_WIDTH * self.chart.degrees,
            )
        self._sigma = np.radians(smoothing or 0)

    def sums(self, counts: Floats, power: int = 1) -> Floats:
        """Returns a row of the smoothed cells for each slice, with the weights to that power."""
        return self.smoothed(counts @ self._shares, power).T

    def smoothed(self, by_cell: Floats, power: int = 1) -> Floats:
        if self._sigma < 1e-6:
            return by_cell
        cells = self.counts.directions
        blocks = np.array_split(cells, 1 + len(cells) ** 2 // 1_000_000)
        sharpness = power / self._sigma**2
        return np.concatenate(
            [np.exp(np.maximum((own @ cells.T - 1) * sharpness, -50)) @ by_cell for own in blocks]
        )

    def pixels(self, by_cell: Floats) -> Floats:
        return np.append(by_cell, np.nan)[self.counts.cells_seen]


@for_print
def sky(
    subject: Likelihood,
    values: Values | Fit = None,
    *,
    distances: Sequence[float] | None = None,
    frame: FrameName | None = None,
    tracer: str | None = None,
    cell_size: float | None = None,
    smoothing: float | None = None,
) -> Figure:
    """Shows the sky in slices of apparent distance: the data, the model and the residuals.

    The model has no clumps but their mean level, so the residuals show all that it lacks.

    Args:
        subject, values: These are the model, and its fit or values.
        distances: These are the slices' edges in kpc. By default the stars are cut into three.
        frame: It is "galactic", "equatorial", the name of one of the fit's streams, or a mapping
            as a footprint's frame is. The default is the fields' one stripe, or else Galactic.
        tracer: The default is the first.
        cell_size: It is in degrees. By default there are about 3,000 cells.
        smoothing: It is a Gaussian's sigma in degrees. Unless `cell_size` is given, the default
            takes in 30 stars of a slice or more.
    """
    slices = _Slices(subject, values, distances, tracer, frame, cell_size, smoothing)
    counts, chart = slices.counts, slices.chart
    model = counts.levelled.sum(axis=-1)
    areas = slices.smoothed(counts.areas)
    all_stars, all_expected = slices.sums(counts.stars), slices.sums(model)
    residuals = _residuals(all_stars, all_expected, counts.dispersion * slices.sums(model, 2))
    reach = max(5, round(np.percentile(abs(residuals), 97)))
    height = 0.3 + len(slices.titles) * (0.25 + 1.85 * chart.aspect)
    figure, rows = plt.subplots(len(slices.titles), 3, figsize=(PAGE, height), squeeze=False)
    for number, (title, stars, expected, residual) in enumerate(
        zip(slices.titles, all_stars, all_expected, residuals, strict=True)
    ):
        data_axes, model_axes, residual_axes = rows[number]
        least, most = np.percentile(
            np.concatenate([stars, expected]) / np.tile(areas, 2), [1, 99.5]
        )
        scale = PowerNorm(0.5, min(least, most / 2), most or 1)
        chart.draw(data_axes, slices.pixels(stars / areas), DENSITY_MAP, scale, False)
        image = chart.draw(
            model_axes, slices.pixels(expected / areas), DENSITY_MAP, scale, number == 0
        )
        bar = model_axes.inset_axes((1.03, 0, 0.035, 1))
        figure.colorbar(
            image,
            bar,
            label="stars / deg²",
            extend="max",
            ticks=_rounded(scale.inverse(floats([0.12, 0.5, 0.88]))),
            format="%g",
        )
        image = chart.draw(
            residual_axes, slices.pixels(residual), RESIDUAL_MAP, Normalize(-reach, reach), False
        )
        bar = residual_axes.inset_axes((1.03, 0, 0.035, 1))
        figure.colorbar(
            image,
            bar,
            label="residual (σ)",
            extend="both",
            ticks=0.4 * reach // 1 * np.arange(-2, 3),
        )
        for axes, name in zip(rows[number], ("data", "model", "data − model"), strict=True):
            axes.set_title(f"{name}, {title}")
    return figure


@for_print
def clumps(
    subject: Likelihood,
    values: Values | Fit = None,
    *,
    distances: Sequence[float] | None = None,
    frame: FrameName | None = None,
    tracer: str | None = None,
    cell_size: float | None = None,
    smoothing: float | None = None,
) -> Figure:
    """Shows the factor by which the likeliest clumps multiply the model that `sky` shows.

    The arguments are those of `sky`.
    """
    slices = _Slices(subject, values, distances, tracer, frame, cell_size, smoothing)
    counts = slices.counts
    if not counts.has_clumps:
        raise InputError("the fit or the model has no clumps for this tracer")
    with np.errstate(divide="ignore", invalid="ignore"):
        octaves = np.log2(slices.sums(counts.clumpy) / slices.sums(counts.levelled.sum(axis=-1)))
    reach = float(np.percentile(np.nan_to_num(abs(octaves), posinf=0), 99.5)) or 1
    height = 0.6 + len(octaves) * (0.25 + 3.1 * slices.chart.aspect)
    figure, panels = plt.subplots(len(octaves), figsize=(COLUMN, height), squeeze=False)
    for number, (axes, title) in enumerate(zip(panels[:, 0], slices.titles, strict=True)):
        pixels = slices.pixels(octaves[number])
        image = slices.chart.draw(axes, pixels, RESIDUAL_MAP, Normalize(-reach, reach), number == 0)
        axes.set_title(title)
    bar = figure.colorbar(
        image,
        ax=panels,
        location="bottom",
        label="with clumps / without",
        extend="both",
        aspect=35,
        pad=0.02,
    )
    factors = _rounded(2 ** np.linspace(-0.85 * reach, 0.85 * reach, 5))
    bar.set_ticks(np.log2(factors).tolist(), labels=[f"{factor:g}" for factor in factors])
    return figure
