"""The likelihood as samplers and optimisers want it: of the free values alone, within bounds."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Floats, Values, floats
from .errors import InputError
from .model import Bounds, SearchRange
from .workunit import Workunit


class Posterior:
    """ln L under a prior that is flat within a fit's bounds, as a function of the free values.

    Pass the object to emcee, or its `cost` to `scipy.optimize.minimize`. It can be pickled.

    Attributes:
        names: Of the free values.
        indices: Where those stand in a whole vector.
        start: The free values of the start, moved into the bounds.
        bounds: Rows of min and max. An axis that may point anywhere has half a turn in each of
            theta and phi, around the start, which holds every direction once.
    """

    def __init__(
        self,
        workunit: Workunit,
        start: Values = None,
        *,
        bounds: Bounds | None = None,
        fix: Iterable[str] | str = (),
        free: Iterable[str] | str = (),
    ) -> None:
        """The arguments are those of `Workunit.fit`."""
        model = workunit.model.with_values(start).with_search(bounds=bounds, fix=fix, free=free)
        least, most, wraps = floats([(row.min, row.max, row.wraps) for row in model.parameters]).T
        self._workunit = workunit
        self._model = model
        self._vector = floats(_core.fit_start(model.to_dict()))
        self.indices = np.flatnonzero(least < most)
        self.names = [model.names[index] for index in self.indices]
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
        """Returns ln L, or -inf outside the bounds. Takes rows too, for emcee's `vectorize`."""
        vectors = self.vector(free_values)
        values = vectors[..., self.indices]
        inside = np.all((values >= self.bounds[:, 0]) & (values <= self.bounds[:, 1]), axis=-1)
        scores = np.full(inside.shape, -np.inf)
        scores[inside] = self._workunit.log_likelihood(vectors[inside])
        return scores[()]

    def cost(self, free_values: ArrayLike) -> tuple[float | Floats, Floats]:
        """Returns -ln L and its gradient, for a minimiser with `jac=True` and `bounds`."""
        score, gradient = self._workunit.log_likelihood_and_gradient(self.vector(free_values))
        return -score, -gradient[..., self.indices]

    # Through the constructor, so that a pickle depends on no private attribute.
    def __reduce__(self) -> tuple[Callable[..., "Posterior"], tuple[Workunit, list[float]]]:
        # Default bounds depend on the start as it was given, not as it was moved.
        search = {name: self._model.search.get(name, SearchRange()) for name in self._model.names}
        bounds = {name: (limits.min, limits.max) for name, limits in search.items()}
        free = [name for name, limits in search.items() if limits.free]
        make = partial(Posterior, bounds=bounds, fix="all", free=free)
        return make, (self._workunit, self._model.vector.tolist())
