#!/usr/bin/env python3
"""Draws a synthetic survey from the formulas in docs/surveys.md, with no code of the product's.

It has turnoff stars in overlapping stripes, and standard candles behind a HEALPix mask. Seed 1 is
the one in data/survey.
"""

import argparse
import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

Floats = NDArray[np.float64]

SUN = 8.2
POLE, ORIGIN, KNOTS = (94, 13), (6, -14), [200, 230, 260, 290]
TRUTH: dict[str, Any] = {
    "halo": dict(
        ln_density=2.6, radius=22, inner=2.3, outer=4, sharpness=4, q=0.7, p=0.85, turn=25
    ),
    "disk": dict(ln_density=8.6, length=3.5, height=0.8),
    "arm": dict(
        ln_density=[4.0, 3.7, 3.1, 2.4],
        across=[-9, -6, -2, 3],
        distance=[14, 18, 23, 29],
        width=[2.5, 2.8, 3.2, 3.8],
        depth=0.12,
    ),
    "cloud": dict(
        ln_density=5, l=70, b=72, distance=13, sigma=[2, 1.2, 0.8], theta=60, phi=20, roll=30
    ),
}
STRIPES, MU, TURNOFF_MAGNITUDES = range(13, 21), (140, 230), (16, 22.5)
CALIBRATIONS = {"stripe15": 0.9, "candles": 0.06}
FAINT_LIMITS = {"stripe18": 23.0, "candles": 19.5}
CANDLE, CANDLE_SPREAD, CANDLE_MAGNITUDES, CANDLE_FADING = 0.6, 0.12, (13, 20), 0.3
NSIDE = 16

TO_GALACTIC = np.array(
    [
        [-0.054875539726, -0.873437108010, -0.483834985808],
        [0.494109453312, -0.444829589425, 0.746982251810],
        [-0.867666135858, -0.198076386122, 0.455983795705],
    ]
)


def unit(longitude: Any, latitude: Any) -> Floats:
    lon, lat = np.radians(longitude), np.radians(latitude)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def angles(u: Floats) -> tuple[Floats, Floats]:
    return np.degrees(np.arctan2(u[:, 1], u[:, 0])) % 360, np.degrees(np.arcsin(u[:, 2]))


def halo(at: Floats, **v: float) -> Any:
    x, y, z = at @ unit(v["turn"], 0), at @ unit(v["turn"] + 90, 0), at[:, 2]
    t = np.sqrt(x**2 + (y / v["p"]) ** 2 + (z / v["q"]) ** 2) / v["radius"]
    bend = (1 + t ** v["sharpness"]) ** ((v["inner"] - v["outer"]) / v["sharpness"])
    return np.exp(v["ln_density"]) * t ** -v["inner"] * bend


def disk(at: Floats, ln_density: float, length: float, height: float) -> Any:
    return np.exp(
        ln_density - (np.hypot(at[:, 0], at[:, 1]) - SUN) / length - abs(at[:, 2]) / height
    )


def arm(u: Floats, r: Floats, **v: Any) -> Any:
    pole = unit(*POLE)
    quarter = np.cross(pole, unit(*ORIGIN))
    quarter /= np.linalg.norm(quarter)
    phi1, phi2 = angles(u @ np.array([np.cross(quarter, pole), quarter, pole]).T)
    middle = (KNOTS[0] + KNOTS[-1]) / 2
    phi1 = middle + (phi1 - middle + 180) % 360 - 180
    held = np.clip(phi1, KNOTS[0], KNOTS[-1])
    heights = [v["ln_density"], v["across"], np.log(v["distance"]), np.log(v["width"])]
    ln_density, across, ln_distance, ln_width = CubicSpline(KNOTS, heights, 1, "natural")(held)
    on_sky = ((phi2 - across) ** 2 + (phi1 - held) ** 2) / np.exp(2 * ln_width)
    beyond = np.log(r) - ln_distance
    return np.exp(ln_density - on_sky / 2 - (beyond / v["depth"]) ** 2 / 2 - 3 * beyond)


def cloud(u: Floats, r: Floats, **v: Any) -> Any:
    first, down, east = (
        unit(v["phi"], 90 - v["theta"]),
        unit(v["phi"], -v["theta"]),
        unit(v["phi"] + 90, 0),
    )
    second = np.cos(np.radians(v["roll"])) * down + np.sin(np.radians(v["roll"])) * east
    offset = r[:, None] * u - v["distance"] * unit(v["l"], v["b"])
    sigmas = offset @ np.array([first, second, np.cross(first, second)]).T / v["sigma"]
    return np.exp(v["ln_density"] - (sigmas**2).sum(axis=1) / 2)


def stars_per_magnitude(u: Floats, r: Floats) -> Any:
    at = r[:, None] * u - [SUN, 0, 0]
    density = halo(at, **TRUTH["halo"]) + disk(at, **TRUTH["disk"])
    return (
        np.log(10)
        / 5
        * r**3
        * (density + arm(u, r, **TRUTH["arm"]) + cloud(u, r, **TRUTH["cloud"]))
    )


def thinned(
    draw: Callable[[int], tuple[Floats, Floats]], volume: float, rng: np.random.Generator
) -> Floats:
    """`draw` gives rows that are even over that volume, and the rate at each."""
    bound = 1.5 * draw(20_000)[1].max()
    while True:
        rows, rates = draw(rng.poisson(bound * volume))
        if rates.max() <= bound:
            return rows[rng.uniform(0, bound, len(rates)) < rates]
        bound = 1.2 * rates.max()


def stripe_axes(stripe: int) -> Floats:
    """Rows toward mu = 95, mu = 185 and the stripe's pole."""
    tilt = 2.5 * stripe - 25
    return np.asarray([unit(95, 0), unit(185, tilt), unit(185, tilt + 90)] @ TO_GALACTIC.T)


def turnoff_stars(stripe: int, rng: np.random.Generator) -> Floats:
    """All of the stripe's own area, so the sky that it shares is drawn for each neighbour."""
    name, height = f"stripe{stripe}", np.sin(np.radians(1.25))
    efficiency = np.polynomial.Polynomial(
        [
            570.50378859,
            -27.2234833,
            3.625633392,
            -0.2283911259,
            6.7085766339e-3,
            -1.01910181e-4,
            7.82787167e-7,
            -2.41452056e-9,
        ]
    )

    def draw(count: int) -> tuple[Floats, Floats]:
        nu = np.degrees(np.arcsin(rng.uniform(-height, height, count)))
        u = unit(rng.uniform(*MU, count) - 95, nu) @ stripe_axes(stripe)
        g, t = rng.uniform(*TURNOFF_MAGNITUDES, count), rng.uniform(-1.8, 1.8, count)
        d = 10 ** ((g - 14.2) / 5)
        far = 0.52 / (1 + np.exp(12 - d)) + 0.76
        spread = np.exp(-((t / np.where(t > 0, far, 0.36)) ** 2) / 2) / (
            (0.36 + far) / 2 * np.sqrt(2 * np.pi)
        )
        seen = (
            efficiency(d)
            / 532
            * 0.9402
            / (1 + np.exp(1.6171 * (g - FAINT_LIMITS.get(name, 23.5877))))
        )
        rates = (
            CALIBRATIONS.get(name, 1) * seen * spread * stars_per_magnitude(u, d * 10 ** (-t / 5))
        )
        return np.column_stack([*angles(u), g]), rates

    return thinned(
        draw, np.radians(np.ptp(MU)) * 2 * height * np.ptp(TURNOFF_MAGNITUDES) * 3.6, rng
    )


def ring_pixel(u: Floats) -> NDArray[np.int64]:
    """For the northern half of the sky, by the edges of the pixels in Górski et al. (2005)."""
    quarters, z = angles(u)[0] / 90, u[:, 2]
    rising, falling = (np.floor(NSIDE * (0.5 + quarters + side * 0.75 * z)) for side in (-1, 1))
    ring = NSIDE + 1 + rising - falling
    step = (rising + falling - NSIDE + 2 - ring % 2) // 2 % (4 * NSIDE)
    belt = 2 * NSIDE * (NSIDE - 1) + (ring - 1) * 4 * NSIDE + step
    from_pole = NSIDE * np.sqrt(3 * (1 - z))
    ring = np.floor(quarters % 1 * from_pole) + np.floor((1 - quarters % 1) * from_pole) + 1
    cap = 2 * ring * (ring - 1) + np.floor(quarters * ring)
    return np.asarray(np.where(z < 2 / 3, belt, cap), np.int64)


def mask() -> NDArray[np.int64]:
    """The cap north of b = 33 or so, less one pixel in twelve."""
    pixels = np.arange(2 * NSIDE * (NSIDE - 1) + 3 * 4 * NSIDE)
    return pixels[np.random.default_rng(0).uniform(size=len(pixels)) > 1 / 12]


def candles(rng: np.random.Generator) -> Floats:
    def draw(count: int) -> tuple[Floats, Floats]:
        u = unit(rng.uniform(0, 360, count), np.degrees(np.arcsin(rng.uniform(0.4, 1, count))))
        m = rng.uniform(*CANDLE_MAGNITUDES, count)
        r = 10 ** ((m - rng.normal(CANDLE, CANDLE_SPREAD, count) - 10) / 5)
        seen = np.isin(ring_pixel(u), mask()) / (
            1 + np.exp((m - FAINT_LIMITS["candles"]) / CANDLE_FADING)
        )
        return np.column_stack([*angles(u), m]), CALIBRATIONS[
            "candles"
        ] * seen * stars_per_magnitude(u, r)

    return thinned(draw, 2 * np.pi * 0.6 * np.ptp(CANDLE_MAGNITUDES), rng)


def write_tables(
    folder: Path, seed: int, with_stripes: bool = True, with_candles: bool = True
) -> None:
    rng = np.random.default_rng(seed)
    tables = {f"stripe{stripe}": turnoff_stars(stripe, rng) for stripe in STRIPES if with_stripes}
    for name, rows in (tables | ({"candles": candles(rng)} if with_candles else {})).items():
        lines = "".join(f"{lon:.3f},{lat:.3f},{magnitude:.3f}\n" for lon, lat, magnitude in rows)
        (folder / f"{name}.csv.gz").write_bytes(
            gzip.compress(f"l,b,magnitude\n{lines}".encode(), mtime=0)
        )
    np.savetxt(folder / "mask.txt", mask(), "%d", header="pixel", comments="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    write_tables(arguments.folder, arguments.seed)
