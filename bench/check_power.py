#!/usr/bin/env python3
"""Fits many mock catalogues with their own model and without a stream, and counts p < 0.05.

The exit status is 1 unless that is 2 to 9% of the first, and at least 90% of the second.
"""

import argparse
import dataclasses
import math
import statistics
import sys

import milkyway_separation as mws

LEFT_OUT_SHARE = 0.05
KEPT = mws.Stream(epsilon=-1.5, mu=175, r=15, theta=1.3, phi=1.0, sigma=2.5)
LEFT_OUT = mws.Stream(
    epsilon=math.log(LEFT_OUT_SHARE / (1 - LEFT_OUT_SHARE) * (1 + math.exp(KEPT.epsilon))),
    mu=210,
    r=30,
    theta=1.9,
    phi=2.4,
    sigma=3.5,
)
TRUTH = mws.Model(
    wedge=15,
    modfit=True,
    background=mws.Background(weight=0.998, q=0.56),
    streams=[KEPT, LEFT_OUT],
    areas=[
        mws.Area(
            magnitude=mws.Range(16, 22.5, 700),
            mu=mws.Range(150, 230, 800),
            nu=mws.Range(-1.25, 1.25, 320),
        )
    ],
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mocks", type=int, default=200)
    parser.add_argument("--stars", type=int, default=50_000)
    arguments = parser.parse_args()
    models = {
        "the true model": TRUTH,
        "one stream less": dataclasses.replace(TRUTH, streams=[KEPT]),
    }
    refused: dict[str, list[bool]] = {name: [] for name in models}
    for seed in range(1, arguments.mocks + 1):
        stars = TRUTH.mock(arguments.stars, seed=seed).stars
        for name, model in models.items():
            workunit = mws.Workunit(model, stars)
            refused[name].append(workunit.check(workunit.fit(strategy="local")).p_value < 0.05)
    shares = [100 * statistics.fmean(verdicts) for verdicts in refused.values()]
    for name, share in zip(models, shares, strict=True):
        print(f"{name}: p < 0.05 in {share:.1f}%")
    return 0 if 2 <= shares[0] <= 9 and shares[1] >= 90 else 1


if __name__ == "__main__":
    sys.exit(main())
