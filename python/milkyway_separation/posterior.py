"""Samplers and optimisers want a likelihood of the free values alone, within their bounds."""

import re
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from string import digits
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Bounds, Floats, Names, Values, check_range, floats, listed
from ._core import EXACT_TOLERANCE, Engine
from ._sampling import LogDensity, Whitening, run_nuts
from .errors import InputError, InputWarning
from .likelihood import Likelihood
from .model import Parameter
from .results import Fit

#: In sampling, a workunit's lattice may err by so much in ln L. Its differences err far less.
_SAMPLING_ERROR = 2
#: A survey's chains share one plan. It is made for so many draws from the fit's normal posterior,
#: so widened, and serves within so many of its sigmas.
_PLANNED_DRAWS, _PLANNED_WIDTH, _PLANNED_SIGMAS = 16, 1.5, 10
_STRENGTH = re.compile(r"\.(ln_density\d*|ratio_.*)$")
#: Among so many of the final draws, that plan's errors in ln L may have so much scatter.
_CHECKED_DRAWS, _CHECKED_SCATTER = 8, 0.3
#: A halo's bounds must leave this factor to spare, for its mirror image to lie within them.
_MIRRORED_REACH = 1.5


def _distinct_range(subject: Likelihood, row: Parameter) -> float:
    """The width of the bounds, or for a halo's turn a width that holds every shape once.

    Chains that wandered among the copies of a shape would never agree. Half a turn gives the same
    shape with the opposite tilt. If the halo `_mirrors`, a quarter gives it with 1 / p.
    """
    if not (row.wraps and row.name == f"{row.component}.turn"):
        return row.max - row.min
    tilt = next((own for own in subject.parameters if own.name == f"{row.component}.tilt"), None)
    if tilt:
        return 180 if tilt.wraps or tilt.min == -tilt.max else 360
    return 90 if _mirrors(subject, row.component) else 180


def _mirrors(subject: Likelihood, component: str) -> bool:
    """Whether a halo's values are free to follow when p becomes 1 / p, which rescales them."""
    rescaled = ("p", "q", "q_outer", "radius", "breaks", "ln_density")
    rows = [
        (at, row)
        for at, row in enumerate(subject.parameters)
        if row.name.removeprefix(f"{component}.").rstrip(digits) in rescaled
    ]
    p = next((row for _, row in rows if row.name.endswith(".p")), None)
    if p is None or not all(row.free for _, row in rows):
        return False
    # A prior has a slope at one bound or the other.
    ends = np.tile(subject.vector, (2, 1))
    places = [at for at, _ in rows]
    ends[:, places] = np.transpose([(row.min, row.max) for _, row in rows])
    if subject.log_prior_and_gradient(ends)[1][:, places].any():
        return False
    reach = _MIRRORED_REACH * max(p.value, 1 / p.value)
    return all(
        row.name.endswith(".ln_density") or row.min * reach <= row.value <= row.max / reach
        for _, row in rows
    )


class Posterior:
    """The logarithm of the likelihood times the priors, as a function of the free values.

    The priors are flat within a fit's bounds, unless a survey gives others. `sample` runs NUTS on
    it. emcee takes the object, and `scipy.optimize.minimize` takes its `cost`. It can be pickled.

    A survey's clumps are integrated out. Unless the start is a fit or the survey has
    `clumps=False`, the first call makes a local fit to find them.

    Attributes:
        names: The names of the free values.
        indices: The places of the free values in a whole vector.
        start: The free values of the start, moved into the bounds.
        bounds: Rows of min and max. A workunit's axis that may point anywhere has half a turn in
            each of theta and phi, around the start, which holds every direction once. Likewise, a
            halo's free turn has the narrowest of 90, 180 and 360 degrees that holds every shape.
    """

    def __init__(
        self,
        subject: Likelihood,
        start: Values | Fit = None,
        *,
        bounds: Bounds | None = None,
        fix: Names = (),
        free: Names = (),
    ) -> None:
        """The arguments are those of `fit`. A `Fit` as the start brings what it held fixed."""
        options: dict[str, Any] = {
            "bounds": bounds and dict(bounds),
            "fix": listed(fix),
            "free": listed(free),
        }
        self._fit = start if isinstance(start, Fit) else None
        begun = subject._at(start)
        if self._fit:
            begun = begun.with_values(**self._fit._freedoms())
        self._made_from = (subject, self._fit or begun.vector.tolist(), options)
        self._begun = begun.with_values(**options)
        self._vector = self._begun._fit_start()
        rows = self._begun.parameters
        least, most, wraps = floats([(row.min, row.max, row.wraps) for row in rows]).T
        self.indices = np.flatnonzero(least < most)
        self.names = [rows[index].name for index in self.indices]
        self.start: Floats = self._vector[self.indices]
        reach = floats([_distinct_range(self._begun, row) for row in rows]) / 2
        about = np.column_stack([self._vector - reach, self._vector + reach])
        bounds_of_all = np.where(wraps[:, None], about, np.column_stack([least, most]))
        self.bounds: Floats = bounds_of_all[self.indices]

    @cached_property
    def _optimum(self) -> Fit:
        return self._fit or self._begun.fit(strategy="local")

    @property
    def _finds_clumps(self) -> bool:
        return not self._fit and self._begun._fits_clumps()

    @cached_property
    def _subject(self) -> Likelihood:
        return self._begun.with_fit(self._optimum) if self._finds_clumps else self._begun

    def vector(self, free_values: ArrayLike) -> Floats:
        """Returns the whole vector for these free values, or one for each row of them."""
        values = floats(free_values)
        if values.shape[-1:] != self.start.shape:
            raise InputError(
                f"there are {len(self.start)} free values, but the array has shape {values.shape}"
            )
        vectors = np.tile(self._vector, (*values.shape[:-1], 1))
        vectors[..., self.indices] = values
        return vectors

    def __call__(self, free_values: ArrayLike) -> float | Floats:
        """Returns the log posterior, or -inf outside the bounds. It takes rows too, for emcee."""
        vectors = self.vector(free_values)
        values = vectors[..., self.indices]
        inside = np.all((values >= self.bounds[:, 0]) & (values <= self.bounds[:, 1]), axis=-1)
        scores = np.full(inside.shape, -np.inf)
        scores[inside] = self._subject.log_likelihood(vectors[inside])
        scored = np.isfinite(scores)
        scores[scored] += self._subject.log_prior_and_gradient(vectors[scored])[0]
        return scores[()]

    def _with_gradient(
        self,
        free_values: ArrayLike,
        tolerance: float = EXACT_TOLERANCE,
        engine: Engine | None = None,
    ) -> tuple[Any, Floats]:
        rows, asked = self._subject._rows(self.vector(free_values))
        scores, derivatives = (engine or self._subject._engine).gradients(rows, tolerance, True)
        return scores[asked], derivatives[asked][..., self.indices]

    def cost(self, free_values: ArrayLike) -> tuple[float | Floats, Floats]:
        """Returns the negative log posterior and its gradient, for a minimiser with `jac=True`."""
        score, gradient = self._with_gradient(free_values)
        return -score, -gradient

    @cached_property
    def _whitening(self) -> Whitening:
        fit = self._optimum
        optimum = self.start if self._fit else fit.vector[self.indices]
        covariance = fit.covariance[np.ix_(self.indices, self.indices)]
        return Whitening(optimum, self.bounds, covariance, self._with_gradient(optimum)[1])

    def walkers(self, count: int, *, seed: int = 1) -> Floats:
        """Returns starts for emcee: rows that scatter about the optimum, inside the bounds.

        Unless the start is a `Fit`, this and `sample` first make a local one.
        """
        check_range("count", count, 1)
        points = np.random.default_rng(seed).normal(size=(count, len(self.names)))
        return self._whitening.values(points)

    def sample(
        self, draws: int = 2000, *, tune: int = 400, chains: int = 4, seed: int = 1, **options: Any
    ) -> Any:
        """Runs nutpie's NUTS from the optimum, and returns ArviZ data.

        `draws` and `tune` are for each chain. The other options go to `nutpie.sample`, which shows
        its progress in a terminal or a notebook. Ctrl-C raises KeyboardInterrupt. This needs the
        extra "sampling".
        """
        check_range("draws", draws, 1)
        tolerance = min(1e-4, _SAMPLING_ERROR / self._subject._engine.log_scale())
        density = partial(self._with_gradient, tolerance=tolerance, engine=self._sampling_engine())
        data = run_nuts(
            density,
            self._whitening,
            self.names,
            **{"draws": draws, "tune": tune, "chains": chains, "seed": seed} | options,
        )
        if options.get("blocking", True):
            self._check_plan(data, density)
            for index, name in zip(self.indices, self.names, strict=True):
                data.posterior[name].attrs["units"] = self._begun.parameters[index].unit
        return data

    def _sampling_engine(self) -> Engine:
        points = np.random.default_rng(1).normal(size=(_PLANNED_DRAWS // 2, len(self.names)))
        likely = self._whitening.values(_PLANNED_WIDTH * np.concatenate([points, -points]))
        ranges = np.column_stack([self._vector, self._vector])
        ranges[self.indices] = self._whitening.ranges(_PLANNED_SIGMAS)
        # A faint component's strength wanders furthest, and needs no other nodes for that.
        ranges[[bool(_STRENGTH.search(name)) for name in self._begun.names]] = (-np.inf, np.inf)
        return self._subject._engine.for_sampling(self.vector(likely), ranges)

    def _check_plan(self, data: Any, density: LogDensity) -> None:
        draws = np.column_stack([np.ravel(data.posterior[name]) for name in self.names])
        checked = draws[:: max(1, len(draws) // _CHECKED_DRAWS)]
        scatter = np.std(floats([density(draw)[0] for draw in checked]) - self(checked))
        if not scatter <= _CHECKED_SCATTER:
            warnings.warn(
                f"the chains went so far from the fit that their ln L errs by {scatter:.1f}; hold "
                "the values that the stars hardly measure, or sample from a better fit",
                InputWarning,
                stacklevel=3,
            )

    # A pickle goes through the constructor, so that it depends on little that is private.
    def __reduce__(
        self,
    ) -> tuple[Callable[..., "Posterior"], tuple[Any, ...], dict[str, Fit] | None]:
        subject, start, options = self._made_from
        # A worker that gets the pickle for each call must not fit the clumps each time.
        state = {"_optimum": self._optimum} if self._finds_clumps else None
        return partial(Posterior, **options), (subject, start), state
