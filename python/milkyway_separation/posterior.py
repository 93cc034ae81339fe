"""The likelihood as samplers and optimisers want it: of the free values alone, within bounds."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Floats, Values, check_range, floats
from ._sampling import Whitening, run_nuts
from .errors import InputError
from .model import Bounds
from .results import Fit
from .survey import Survey
from .workunit import Workunit

#: In ln L, what the lattice may err by in a workunit's sampling. Its differences err far less.
_SAMPLING_ERROR = 2


def _listed(names: Iterable[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Posterior:
    """ln L with the priors, which are flat within a fit's bounds unless a survey gives others.

    It is a function of the free values. `sample` runs NUTS on it. Or pass the object to emcee, or
    its `cost` to `scipy.optimize.minimize`. It can be pickled.

    Attributes:
        names: Of the free values.
        indices: Where those stand in a whole vector.
        start: The free values of the start, moved into the bounds.
        bounds: Rows of min and max. A workunit's axis that may point anywhere has half a turn in
            each of theta and phi, around the start, which holds every direction once.
    """

    def __init__(
        self,
        workunit: Workunit | Survey,
        start: Values | Fit = None,
        *,
        bounds: Bounds | None = None,
        fix: Iterable[str] | str = (),
        free: Iterable[str] | str = (),
    ) -> None:
        """The arguments are those of `fit`. A `Fit` as the start brings what it held fixed."""
        fix, free = _listed(fix), _listed(free)
        self._fit = start if isinstance(start, Fit) else None
        options: dict[str, Any] = {"bounds": bounds and dict(bounds), "fix": fix, "free": free}
        if isinstance(start, Fit):
            held = [n for n, how in zip(start.names, start.status, strict=True) if how == "fixed"]
            begun = workunit.with_fit(start)._with_search(None, held, set(start.names) - set(held))
        else:
            begun = workunit.with_values(start)
        self._made_from = (workunit, self._fit or begun._own_vector(), options)
        self._subject = begun._with_search(bounds, fix, free)
        if isinstance(self._subject, Survey):
            rows, self._vector = self._subject.parameters, self._subject.vector
        else:
            rows = self._subject.model.parameters
            self._vector = floats(_core.fit_start(self._subject.model.to_dict()))
        least, most, wraps = floats([(row.min, row.max, row.wraps) for row in rows]).T
        self.indices = np.flatnonzero(least < most)
        self.names = [rows[index].name for index in self.indices]
        self.start: Floats = self._vector[self.indices]
        shift = np.where(wraps, self._vector - (least + most) / 2, 0)
        self.bounds: Floats = np.column_stack([least + shift, most + shift])[self.indices]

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
        """Returns it, or -inf outside the bounds. Takes rows too, for emcee's `vectorize`."""
        vectors = self.vector(free_values)
        values = vectors[..., self.indices]
        inside = np.all((values >= self.bounds[:, 0]) & (values <= self.bounds[:, 1]), axis=-1)
        scores = np.full(inside.shape, -np.inf)
        scores[inside] = self._subject.log_likelihood(vectors[inside])
        if isinstance(subject := self._subject, Survey):
            scored = np.isfinite(scores)
            scores[scored] += [subject.log_prior_and_gradient(one)[0] for one in vectors[scored]]
        return scores[()]

    def _with_gradient(self, free_values: ArrayLike, **accuracy: float) -> tuple[Any, Floats]:
        subject, vector = self._subject, self.vector(free_values)
        if isinstance(subject, Workunit):
            score, gradient = subject.log_likelihood_and_gradient(vector, **accuracy)
            return score, gradient[..., self.indices]
        score, gradient = subject.log_likelihood_and_gradient(vector)
        prior, pull = subject.log_prior_and_gradient(vector) if score > -math.inf else (0, gradient)
        return score + prior, (gradient + pull)[self.indices]

    def cost(self, free_values: ArrayLike) -> tuple[float | Floats, Floats]:
        """Returns its negative, with a gradient, for a minimiser with `jac=True` and `bounds`."""
        score, gradient = self._with_gradient(free_values)
        return -score, -gradient

    @cached_property
    def _whitening(self) -> Whitening:
        fit = self._fit or self._subject.fit(strategy="local")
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
        """Runs nutpie's NUTS from the optimum, and returns ArviZ data. Needs the extra "sampling".

        `draws` and `tune` are for each chain. The other options go to `nutpie.sample`.
        """
        check_range("draws", draws, 1)
        accuracy = {}
        if isinstance(self._subject, Workunit):
            accuracy["tolerance"] = min(1e-4, _SAMPLING_ERROR / self._subject._log_scale)
        return run_nuts(
            partial(self._with_gradient, **accuracy),
            self._whitening,
            self.names,
            **{"draws": draws, "tune": tune, "chains": chains, "seed": seed, "progress_bar": False}
            | options,
        )

    # Through the constructor, so that a pickle depends on no private attribute.
    def __reduce__(self) -> tuple[Callable[..., "Posterior"], tuple[Any, ...]]:
        subject, start, options = self._made_from
        return partial(Posterior, **options), (subject, start)
