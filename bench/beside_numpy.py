#!/usr/bin/env python3
"""Times the fit of a triaxial halo beside the same fit in NumPy and SciPy, each on one thread.

The catalogue is synthetic, with the size and shape of Pan-STARRS1's RR Lyrae sample. Both times
cover reading, fitting and errors; NumPy's leaves out Python's start and imports. The exit status
is 1 if the fits differ by more than a standard error in any value. It needs SciPy and healpy.
NumPy has gradients that were derived by hand, and an integral over HEALPix pixels.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# BLAS reads these as it loads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import healpy
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

Array = NDArray[np.float64]

STARS, NSIDE, SUN, SHARPNESS = 12_200, 128, 8.0, 20
ABSOLUTE, SPREAD, BRIGHTEST, FAINTEST = 0.6, 0.065, 14.6, 21
COMPLETE, LIMIT, WIDTH = 0.91, 20.6, 0.25
TRUTH = {"radius": 18, "inner": 2.3, "outer": 4.6, "q": 0.89, "p": 1.31, "turn": -16}
START = {"radius": 25, "inner": 2.5, "outer": 4, "q": 0.7, "p": 1, "turn": 0}
# Roughly the errors, which are the units in which BFGS converges soonest.
UNITS = np.array([0.3, 0.04, 0.04, 0.01, 0.015, 1.5])


def write_survey(path: Path, halo: dict[str, float]) -> None:
    values = ", ".join(f"{name} = {value}" for name, value in halo.items())
    path.write_text(f"""sun_distance = {SUN}
fields = {{ {{ name = "sky", stars = "stars.csv", magnitudes = {{ {BRIGHTEST}, {FAINTEST} }},
  tracer = {{ absolute_magnitude = {ABSOLUTE}, spread = {SPREAD} }}, completeness = {COMPLETE},
  faint_limit = {{ {LIMIT}, fixed = true }}, faint_width = {WIDTH},
  footprint = {{ frame = "galactic", nside = {NSIDE}, nested = true, pixels = "mask.txt" }} }} }}
components = {{ {{ name = "halo", kind = "double_power_law", {values},
  sharpness = {{ {SHARPNESS}, fixed = true }} }} }}
""")


def write_mask(path: Path) -> None:
    """The sky of |b| > 20 and Dec > -27 degrees."""
    sky = np.column_stack(healpy.pix2vec(NSIDE, np.arange(12 * NSIDE**2), nest=True))
    sin_dec = sky @ healpy.ang2vec(122.932, 27.128, lonlat=True)
    inside = (abs(sky[:, 2]) > np.sin(np.radians(20))) & (sin_dec > np.sin(np.radians(-27)))
    np.savetxt(path, np.flatnonzero(inside), fmt="%d", header="pixel", comments="")


def sample(directions: Array, moduli: Array, weights: Array) -> Array:
    """x, y, z² and the weight in kpc³, with a row for each modulus and a column for each line."""
    r = 10 ** (moduli / 5 - 2)
    x, y, z = (r * axis for axis in directions)
    return np.array([x - SUN, y, z * z, weights * r**3 * np.log(10) / 5])


def rates(halo: Array, points: Array) -> tuple[Array, Array]:
    """The weighted density summed along each line, and its derivatives by the halo's values."""
    radius, inner, outer, q, p, turn = halo
    x, y, zz, weight = points
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    major, minor = cos * x + sin * y, cos * y - sin * x
    ss = major**2 + minor**2 / p**2 + zz / q**2
    ln_t = np.log(ss / radius**2) / 2
    power = np.exp(SHARPNESS * ln_t)
    bend = np.log1p(power) / SHARPNESS
    rate = weight * np.exp((inner - outer) * bend - inner * ln_t)
    fall = rate * (outer + (inner - outer) / (1 + power))
    pull = fall / ss
    slopes = [
        fall.sum(0) / radius,
        (rate * (bend - ln_t)).sum(0),
        -(rate * bend).sum(0),
        (pull * zz).sum(0) / q**3,
        (pull * minor**2).sum(0) / p**3,
        (pull * major * minor).sum(0) * np.radians(1 / p**2 - 1),
    ]
    return rate.sum(0), np.array(slopes)


def numpy_fit(folder: Path, coarse_nside: int) -> tuple[Array, Array]:
    """The values and errors of ln_density and of those in START."""
    lon, lat, m = np.loadtxt(folder / "stars.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2)).T
    mask = np.loadtxt(folder / "mask.txt", dtype=int, skiprows=1)
    offsets, shares = np.array([[-(3**0.5), 0, 3**0.5], [1 / 6, 2 / 3, 1 / 6]])[:, :, None]
    stars = sample(healpy.ang2vec(lon, lat, lonlat=True).T, m - ABSOLUTE + SPREAD * offsets, shares)

    # The integral has a line through the centroid of the mask's part of each coarse pixel.
    parent = mask // (NSIDE // coarse_nside) ** 2
    area = np.bincount(parent) * healpy.nside2pixarea(NSIDE)
    lines = np.array([np.bincount(parent, axis) for axis in healpy.pix2vec(NSIDE, mask, nest=True)])
    lines, area = lines[:, area > 0], area[area > 0]
    directions = lines / np.linalg.norm(lines, axis=0)
    # The spread goes into the selection, so that the integral needs one density a cell.
    step, fine = 0.1, 0.01
    true = np.arange(BRIGHTEST - 3 * SPREAD, FAINTEST + 3 * SPREAD, step)[:, None]
    seen = np.arange(BRIGHTEST + fine / 2, FAINTEST, fine)
    scatter = np.exp(-(((seen - true) / SPREAD) ** 2) / 2) * fine / (SPREAD * np.sqrt(2 * np.pi))
    selection = scatter @ (COMPLETE / (1 + np.exp((seen - LIMIT) / WIDTH)))
    cells = sample(directions, true - ABSOLUTE, step * np.outer(selection, area))

    def cost(scaled: Array) -> tuple[float, Array]:
        """-ln L but for a constant, at the best ln_density, which has a closed form."""
        rate, slopes = rates(scaled * UNITS, stars)
        count, count_slopes = (part.sum(-1) for part in rates(scaled * UNITS, cells))
        gradient = len(m) * count_slopes / count - slopes @ (1 / rate)
        return len(m) * np.log(count) - np.log(rate).sum(), gradient * UNITS

    start = np.array(list(START.values())) / UNITS
    best = minimize(cost, start, jac=True, method="BFGS", options={"gtol": 0.02}).x * UNITS
    rate, slopes = rates(best, stars)
    scores = np.vstack([np.ones(len(m)), slopes / rate])
    ln_density = np.log(len(m) / rates(best, cells)[0].sum())
    return np.append(ln_density, best), np.sqrt(np.diag(np.linalg.inv(scores @ scores.T)))


def cpu_seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("flags", nargs="*", help="after --: further options of fit")
    parser.add_argument("--repeats", type=int, default=5, help="the fastest of these counts")
    parser.add_argument(
        "--nside", type=int, default=16, choices=(8, 16, 32, 64, 128), help="of NumPy's integral"
    )
    options = parser.parse_intermixed_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")
    program = str(options.program.resolve())
    fit = [program, "fit", "--local", "-a", "start.lua", "--nthreads", "1", "--report", "fit.json"]
    our_time = numpy_time = float("inf")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_mask(folder / "mask.txt")
        write_survey(folder / "truth.lua", TRUTH)
        write_survey(folder / "start.lua", START)
        cpu_seconds(
            [program, "mock", "-a", "truth.lua", "-n", str(STARS), "-o", "stars.csv"], folder
        )
        for _ in range(options.repeats):
            our_time = min(our_time, cpu_seconds([*fit, *options.flags], folder))
            began = time.process_time()
            values, errors = numpy_fit(folder, options.nside)
            numpy_time = min(numpy_time, time.process_time() - began)
        report = json.loads((folder / "fit.json").read_text())

    print(
        f"{report['stars']} synthetic stars\n{'':10}{'the program':>20}{'NumPy':>20}  errors apart"
    )
    gaps = []
    for name, value, error in zip(["ln_density", *START], values, errors, strict=True):
        index = report["names"].index(f"halo.{name}")
        ours, our_error = report["vector"][index], report["errors"][index]
        gaps.append(abs(ours - value) / min(error, our_error or error))
        print(
            f"{name:10}{ours:11.3f} +- {our_error:.3f}{value:11.3f} +- {error:.3f}{gaps[-1]:14.2f}"
        )
    print(f"{'CPU s':10}{our_time:20.3f}{numpy_time:20.3f}")
    print(f"NumPy takes {numpy_time / our_time:.1f} times as long.")
    return 0 if all(gap <= 1 for gap in gaps) else 1


if __name__ == "__main__":
    sys.exit(main())
