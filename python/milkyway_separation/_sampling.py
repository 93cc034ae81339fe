"""NUTS runs in unbounded coordinates, in which the posterior is close to a unit normal."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._arguments import Floats, floats

#: Such a function returns the log density and its gradient.
LogDensity = Callable[[Floats], tuple[float, Floats]]


def _logistic(unbounded: Floats) -> Floats:
    return floats((1 + np.tanh(unbounded / 2)) / 2)


class Whitening:
    """Maps unbounded points, near a unit normal under the posterior, to values within bounds."""

    def __init__(self, optimum: Floats, bounds: Floats, covariance: Floats, slopes: Floats) -> None:
        """A value whose variance is NaN is unconstrained, or on a bound with no error.

        `slopes` are the derivatives of the log posterior at the optimum.
        """
        self._least, self._width = bounds[:, 0], bounds[:, 1] - bounds[:, 0]
        errors = np.sqrt(np.diag(covariance))
        known = errors > 0
        # On a bound the posterior falls as exp(-|slope| x), so its scale is 1 / |slope|.
        gap = np.where(known, errors / 2, 1 / (abs(slopes) + 1e-300)) / self._width
        gap = np.minimum(gap, 0.25)
        share = np.clip((optimum - self._least) / self._width, gap, 1 - gap)
        self._middle = np.log(share / (1 - share))
        scales = np.where(known, np.minimum(errors / (self._width * share * (1 - share)), 1.5), 1)
        correlation = np.eye(len(optimum))
        block = np.ix_(known, known)
        correlation[block] = covariance[block] / np.outer(errors[known], errors[known])
        sizes, axes = np.linalg.eigh(correlation)
        # The symmetric root keeps each coordinate nearest to one value, so that the sampler's own
        # scales can make up for a value whose posterior is far from normal.
        self._stretch = scales[:, None] * (axes * np.sqrt(np.maximum(sizes, 1e-9))) @ axes.T

    def _shares(self, points: Floats) -> Floats:
        return _logistic(self._middle + points @ self._stretch.T)

    def values(self, points: Floats) -> Floats:
        """Returns the free values of a point, or of rows of points."""
        return floats(self._least + self._width * self._shares(points))

    def ranges(self, sigmas: float) -> Floats:
        """Returns rows of min and max, which reach so far along each unbounded value."""
        reach = np.outer(np.linalg.norm(self._stretch, axis=1), [-sigmas, sigmas])
        shares = _logistic(self._middle[:, None] + reach)
        return floats(self._least[:, None] + self._width[:, None] * shares)

    def pulled_back(self, density: LogDensity) -> LogDensity:
        """Returns the same distribution over the points, which includes the Jacobian."""

        def of_point(point: Floats) -> tuple[float, Floats]:
            share = self._shares(point)
            rate = share * (1 - share)
            if not np.all(rate > 0):
                return -np.inf, np.zeros_like(point)
            height, slopes = density(self._least + self._width * share)
            pull = slopes * self._width * rate + 1 - 2 * share
            return height + np.log(rate).sum(), pull @ self._stretch

        return of_point


def run_nuts(
    density: LogDensity, whitening: Whitening, names: Sequence[str], **options: Any
) -> Any:
    try:
        import nutpie
        from nutpie.compiled_pyfunc import from_pyfunc
    except ImportError as error:
        raise ImportError('sampling needs the extra "sampling": pip install nutpie') from error

    # nutpie 0.15, the last release for Python 3.10, takes a number as an array of one.
    shape = (1,) if nutpie.__version__.startswith("0.15.") else ()

    def expand(point: Floats) -> dict[str, Floats]:
        values = (np.full(shape, value) for value in whitening.values(point))
        return dict(zip(names, values, strict=True))

    size = len(names)
    model = from_pyfunc(
        size,
        lambda: whitening.pulled_back(density),
        lambda *_: expand,
        [np.dtype(float)] * size,
        [()] * size,
        list(names),
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).normal(0, 0.5, size),
    )
    # A blocking call would take Ctrl-C for a wish to have the unfinished chains.
    sampler = nutpie.sample(model, **options | {"blocking": False})
    if not options.get("blocking", True):
        return sampler
    try:
        return sampler.wait()
    except BaseException:
        sampler.cancel()
        raise
