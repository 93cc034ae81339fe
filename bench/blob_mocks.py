"""Draws standard candles in a lumpy halo, with NumPy and no code of the product's.

The lumps are round Gaussian blobs, so they are not the random field that a fit assumes. Their
centres are even in direction and in distance modulus, and every star is then kept in proportion to
the smooth halo. The mean over the mocks is therefore exactly that halo.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

TRUTH = {"ln_density": -1.5, "slope": 3.5, "q": 0.7}
SUN, CANDLE, SPREAD, MAGNITUDES, LOWEST_LATITUDE = 8.2, 0.6, 0.1, (15, 19), 40
# They reach past the magnitudes, for the stars that scatter in.
MODULI = (13.4, 19.4)
E_FOLD = np.log(10) / 5
# It exceeds every rate in the field.
MOST_PER_STERADIAN_AND_MAGNITUDE = 1700

SURVEY_FILE = f"""sun_distance = {SUN}
fields = {{ {{ stars = "candles.csv", tracer = {{ {CANDLE}, {SPREAD} }},
  magnitudes = {{ {MAGNITUDES[0]}, {MAGNITUDES[1]} }},
  footprint = {{ boxes = {{ {{ 0, 360, {LOWEST_LATITUDE}, 90 }} }} }} }} }}
components = {{ {{ name = "halo", kind = "power_law",
  {", ".join(f"{key} = {value}" for key, value in TRUTH.items())} }} }}
"""


class Blobs(NamedTuple):
    """That number of them in the field hold that share of its stars. Sigma is in degrees."""

    share: float = 0
    sigma: float = 5
    number: float = 40


def halo_rate(toward: Floats, modulus: Floats) -> Any:
    """Returns the stars per steradian and magnitude."""
    r = 10 ** (modulus / 5 - 2)
    x, y, z = (r[:, None] * toward - [SUN, 0, 0]).T
    s = np.sqrt(x**2 + y**2 + (z / TRUTH["q"]) ** 2)
    return E_FOLD * r**3 * np.exp(TRUTH["ln_density"]) * (s / 20) ** -TRUTH["slope"]


def normalised(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def candles(seed: int, blobs: Blobs) -> Floats:
    """Returns rows of l, b and magnitude."""
    rng = np.random.default_rng(seed)
    volume = 4 * np.pi * np.ptp(MODULI)
    field_volume = 2 * np.pi * (1 - np.sin(np.radians(LOWEST_LATITUDE))) * np.ptp(MAGNITUDES)

    def even_places(per_volume: float) -> tuple[Floats, Floats]:
        count = rng.poisson(per_volume * volume)
        return normalised(rng.normal(size=(count, 3))), rng.uniform(*MODULI, count)

    toward, modulus = even_places((1 - blobs.share) * MOST_PER_STERADIAN_AND_MAGNITUDE)
    centres, centre_moduli = even_places(blobs.number / field_volume)
    members = blobs.share * MOST_PER_STERADIAN_AND_MAGNITUDE * field_volume / blobs.number
    own = np.repeat(np.arange(len(centres)), rng.poisson(members, len(centres)))
    offsets = rng.normal(0, np.radians(blobs.sigma), (len(own), 4))
    toward = np.concatenate([toward, normalised(centres[own] + offsets[:, :3])])
    modulus = np.concatenate([modulus, centre_moduli[own] + offsets[:, 3] / E_FOLD])

    lon = np.degrees(np.arctan2(toward[:, 1], toward[:, 0])) % 360
    lat = np.degrees(np.arcsin(toward[:, 2]))
    magnitude = modulus + rng.normal(CANDLE, SPREAD, len(modulus))
    inside = (lat > LOWEST_LATITUDE) & (magnitude > MAGNITUDES[0]) & (magnitude < MAGNITUDES[1])
    chance = halo_rate(toward[inside], modulus[inside]) / MOST_PER_STERADIAN_AND_MAGNITUDE
    assert chance.max() < 1
    rows = np.column_stack([lon, lat, magnitude])[inside]
    return np.asarray(rows[rng.uniform(size=len(rows)) < chance])
