#!/usr/bin/env python3
"""Samples a mock catalogue's posterior with emcee, and sets its widths beside a fit's errors.

Run it with a Python that has the package and emcee.
"""

import argparse
from typing import NamedTuple

import emcee
import numpy as np
from numpy.typing import NDArray

import milkyway_separation as mws

# The stream crosses the stripe steeply, so the stars determine it and the posterior is near normal.
MODEL = mws.Model(
    wedge=15,
    convolve=30,
    background=mws.Background(weight=0.998, q=0.6),
    streams=[mws.Stream(epsilon=0, mu=190, r=20, theta=1.5, phi=2.4, sigma=2)],
    areas=[
        mws.Area(
            magnitude=mws.Range(18, 22.5, 50),
            mu=mws.Range(160, 220, 40),
            nu=mws.Range(-1.25, 1.25, 4),
        )
    ],
).with_search(fix=["h", "stream1.phi"])  # With phi free, the posterior is far from normal.
WALKERS = 24
#: The walkers start this many errors apart, so that the chain has to find the widths itself.
START_SPREAD = 0.1


class Comparison(NamedTuple):
    names: list[str]
    fitted: NDArray[np.float64]
    errors: NDArray[np.float64]
    means: NDArray[np.float64]
    widths: NDArray[np.float64]


def compare(stars: int, steps: int, seed: int, threads: int | None = None) -> Comparison:
    """The first quarter of the steps is discarded."""
    workunit = mws.Workunit(MODEL, MODEL.mock(stars, seed=seed).stars, threads=threads)
    fit = workunit.fit(strategy="local")
    posterior = mws.Posterior(workunit, fit.vector)
    errors = fit.errors[posterior.indices]

    random = np.random.RandomState(seed)
    walkers = posterior.start + START_SPREAD * errors * random.randn(WALKERS, len(errors))
    sampler = emcee.EnsembleSampler(
        WALKERS, len(errors), posterior, vectorize=True, moves=emcee.moves.DEMove()
    )
    sampler.run_mcmc(emcee.State(walkers, random_state=random.get_state()), steps)
    chain = sampler.get_chain(discard=steps // 4, flat=True)
    return Comparison(posterior.names, posterior.start, errors, chain.mean(0), chain.std(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stars", type=int, default=10_000)
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    print(f"{'':16}{'fit':>11}{'error':>11}{'mean':>11}{'width':>11}{'width/error':>13}")
    for name, *figures in zip(*compare(options.stars, options.steps, options.seed), strict=True):
        ratio = figures[3] / figures[1]
        print(f"{name:16}{''.join(f'{figure:11.4f}' for figure in figures)}{ratio:13.2f}")


if __name__ == "__main__":
    main()
