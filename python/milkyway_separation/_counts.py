"""One tracer's observed and expected stars, in small cells of sky and bins of magnitude."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arguments import Floats, Values
from .errors import InputError
from .likelihood import Likelihood
from .results import Fit


class Counts(NamedTuple):
    """The counts are by cell and bin. A workunit's background is a halo and a disk here.

    Attributes:
        magnitudes, distances: These are the bins' edges. The distances are apparent ones.
        directions, areas: Each cell has a Galactic unit vector, and its square degrees.
        smooth: The model's counts without clumps, which have a last axis of components.
        clumpy: Their sum, times the likeliest clumps.
        dispersion: A count's variance over its mean, which the stars' weights change.
        cells_seen: The cell in each of the directions that were asked for, or -1.
    """

    components: list[str]
    magnitudes: Floats
    distances: Floats
    directions: Floats
    areas: Floats
    stars: Floats
    smooth: Floats
    clumpy: Floats
    dispersion: float
    has_clumps: bool
    cells_seen: NDArray[np.int64]

    @property
    def levelled(self) -> Floats:
        """This is `smooth` with the clumps' mean level, without which the model's is left open."""
        return self.smooth * (self.stars.sum() / self.smooth.sum() if self.has_clumps else 1)

    def shares_between(self, near: float, far: float) -> Floats:
        """Returns the share of each bin that lies between those apparent distances."""
        edges = np.log(self.distances)
        return np.diff(np.log(np.clip(self.distances, near, far))) / np.diff(edges)


def fields_by_tracer(subject: Likelihood, only: str | None = None) -> dict[str, int]:
    """Returns the number of each tracer's first field."""
    names = [tracer.name for tracer in subject._tracers]
    if only is not None and only not in names:
        raise InputError(f"there is no tracer {only!r}, but {', '.join(dict.fromkeys(names))}")
    return {name: names.index(name) for name in names if only in (None, name)}


def counts_of(
    subject: Likelihood,
    values: Values | Fit,
    field: int,
    directions: Floats | None = None,
    cell_size: float | None = None,
) -> Counts:
    """Counts the tracer of that field."""
    engine, report = subject._judged(values)
    seen = np.empty((0, 3)) if directions is None else directions
    return Counts(*engine.counts(report, field, seen, cell_size))
