"""Measures a halo's density and flattening in shells, by the stars over those that it expects."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._arguments import Floats, Values, check_range, floats
from ._counts import Counts, counts_of, fields_by_tracer
from .likelihood import Likelihood, Table
from .results import Fit

#: The model's curves are interpolated between these, in kpc.
_RADII = np.geomspace(0.01, 1000, 1500)
#: The jackknife leaves out each of 2 to this power parts of the sky.
_HALVINGS = 4
#: The shells leave out this share of the halo's stars at each end.
_TAILS = 1e-3
#: A shell needs so many stars for a density, and for a flattening.
_LEAST_STARS, _LEAST_SHAPED_STARS = 3, 100
_SHAPED_SHELLS = 7


class Halo(NamedTuple):
    """A component's number, its axes and the Sun's place, its p, and its curves with errors."""

    number: int
    vectors: Floats
    p: float
    curves: Floats
    errors: Floats

    @staticmethod
    def of(subject: Likelihood, values: Values | Fit, name: str | None) -> Halo:
        engine, report = subject._judged(values)
        return Halo(*engine.halo(report, name, list(_RADII)))

    def log_density(self, s: Floats) -> tuple[Floats, Floats]:
        return self._at(0, s)

    def flattening(self, r: Floats) -> tuple[Floats, Floats]:
        return self._at(1, r)

    def _at(self, curve: int, radii: Floats) -> tuple[Floats, Floats]:
        value, error = (
            floats(np.interp(np.log(radii), np.log(_RADII), rows[curve]))
            for rows in (self.curves, self.errors)
        )
        return value, error


def _sky_parts(directions: Floats, weights: Floats, halvings: int) -> NDArray[np.int64]:
    """Numbers compact parts of the sky that have equal weight, by halving the longest extent."""
    parts = np.zeros(len(weights), np.int64)
    if halvings and len(weights) > 1:
        offsets = directions - directions.mean(axis=0)
        order = np.argsort(offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1])
        middle = np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)
        for side, own in enumerate(np.split(order, [max(middle, 1)])):
            parts[own] = 2 * _sky_parts(directions[own], weights[own], halvings - 1) + side
    return parts


class _Places:
    """The cells and bins in which a halo expects stars. Each star counts by its membership."""

    def __init__(self, counts: Counts, halo: Halo, stretch: float) -> None:
        own = counts.smooth[..., halo.number]
        cells, bins = np.nonzero(own > 1e-12 * own.max())
        self.expected = own[cells, bins]
        share = self.expected / counts.smooth[cells, bins].sum(axis=-1)
        self.stars = share * counts.stars[cells, bins]
        self.clumpy = share * counts.clumpy[cells, bins]
        self._noise = counts.dispersion * share
        self._parts = _sky_parts(counts.directions, own.sum(axis=1), _HALVINGS)[cells]
        distances = stretch * np.sqrt(counts.distances[:-1] * counts.distances[1:])
        places = halo.vectors[3] + distances[bins, None] * counts.directions[cells]
        x, y, z = (places @ halo.vectors[:3].T).T
        self.r = np.linalg.norm(places, axis=1)
        polar = z / halo.flattening(self.r)[0]
        self.s = np.sqrt(x**2 + (y / halo.p) ** 2 + polar**2)
        slope = (halo.log_density(0.99 * self.s)[0] - halo.log_density(1.01 * self.s)[0]) / 0.02
        #: This is d ln density / d ln q.
        self.by_flattening = slope * (polar / self.s) ** 2

    def shells(self, radii: Floats, count: int, least_stars: float) -> list[NDArray[np.bool_]]:
        """Returns which places lie in each shell, of those that expect enough stars."""
        order = np.argsort(radii)
        within = np.cumsum(self.expected[order]) / (self.expected.sum() or 1)
        if not len(order):
            return []
        near, far = np.interp([_TAILS, 1 - _TAILS], within, radii[order])
        numbers = np.searchsorted(np.geomspace(near, far, count + 1), radii)
        shells = (numbers == number for number in range(1, count + 1))
        return [own for own in shells if self.expected[own].sum() >= least_stars]

    def middle(self, radii: Floats, shell: NDArray[np.bool_]) -> float:
        return float(np.exp(np.average(np.log(radii[shell]), weights=self.expected[shell])))

    def regress(self, shell: NDArray[np.bool_], *columns: Floats) -> tuple[float, float]:
        """Fits stars = expected exp(a + b column + ...), and returns the last factor and its error.

        That is the greater of Poisson's and a jackknife's over the sky, which feels the clumps.
        """
        stars, expected, parts = self.stars[shell], self.expected[shell], self._parts[shell]
        if not stars.any():
            return -np.inf, np.nan
        centred = [own[shell] - np.average(own[shell], weights=expected) for own in columns]
        terms = np.column_stack([np.ones(len(stars)), *centred])
        factors = np.zeros(terms.shape[1])
        factors[0] = np.log(stars.sum() / expected.sum())
        for _ in range(8):
            mean = expected * np.exp(np.minimum(terms @ factors, 50))
            curvature = terms.T * mean @ terms
            inverse = np.linalg.pinv(curvature)
            factors += np.clip(inverse @ ((stars - mean) @ terms), -1, 1)
        poisson = (inverse @ (terms.T * mean * self._noise[shell] @ terms) @ inverse)[-1, -1]
        shifts = [
            np.linalg.pinv(curvature - terms[own].T * mean[own] @ terms[own])[-1]
            @ ((stars - mean)[own] @ terms[own])
            for own in (parts == part for part in np.unique(parts))
            if not own.all()
        ]
        jackknife = np.var(shifts) * (len(shifts) - 1) if shifts else 0
        return float(factors[-1]), float(np.sqrt(max(poisson, jackknife)))


def _columns(rows: list[tuple[object, ...]], titles: str) -> Table:
    return {title: np.array([row[at] for row in rows]) for at, title in enumerate(titles.split())}


def measure_profile(
    subject: Likelihood, values: Values | Fit, halo: Halo, tracer: str | None, bins: int
) -> tuple[Table, Table]:
    """Returns the columns of the densities, and those of the flattenings."""
    check_range("bins", bins, 2, 200)
    densities: list[tuple[object, ...]] = []
    flattenings: list[tuple[object, ...]] = []
    tracers = subject._at(values)._tracers
    for name, field in fields_by_tracer(subject, tracer).items():
        places = _Places(counts_of(subject, values, field), halo, tracers[field].stretch)
        for shell in places.shells(places.s, bins, _LEAST_STARS):
            s = places.middle(places.s, shell)
            model, model_error = halo.log_density(floats(s))
            model = np.exp(model)
            excess, error = places.regress(shell)
            density = model * np.exp(excess)
            clumpy = model * places.clumpy[shell].sum() / places.expected[shell].sum()
            stars = places.stars[shell].sum()
            densities.append(
                (name, s, stars, density, density * error, model, model * model_error, clumpy)
            )
        for shell in places.shells(places.r, _SHAPED_SHELLS, _LEAST_SHAPED_STARS):
            r = places.middle(places.r, shell)
            change, error = places.regress(shell, np.log(places.s), places.by_flattening)
            # Beyond this, the density is far from linear in ln q.
            if abs(change) < 1 and 0 < error < 0.5:
                q = halo.flattening(floats(r))[0] * np.exp(change)
                flattenings.append((name, r, q, q * error))
    return (
        _columns(densities, "tracer radius stars density density_error model model_error clumpy"),
        _columns(flattenings, "tracer radius q q_error"),
    )
