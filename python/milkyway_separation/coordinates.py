"""Directions in degrees and distances in kpc, as numbers or arrays that broadcast.

An astropy quantity is converted from its own unit. Results are plain numbers.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Floats, floats, unit_factor


def _convert(
    convert: Callable[[Floats], Floats], first: ArrayLike, second: ArrayLike
) -> tuple[Floats, Floats]:
    angles = (floats(angle) * unit_factor(angle, "deg", "an angle") for angle in (first, second))
    pairs = np.stack(np.broadcast_arrays(*angles), axis=-1)
    first_out, second_out = np.moveaxis(convert(pairs.reshape(-1, 2)).reshape(pairs.shape), -1, 0)
    return first_out, second_out


def galactic_to_stripe(
    longitude: ArrayLike, latitude: ArrayLike, wedge: int, *, near_mu: float = 180
) -> tuple[Floats, Floats]:
    """Returns (mu, nu) of (l, b) in the stripe `wedge`, with mu within 180 degrees of `near_mu`."""
    return _convert(
        lambda pairs: _core.stripe_from_galactic(pairs, wedge, near_mu), longitude, latitude
    )


def stripe_to_galactic(mu: ArrayLike, nu: ArrayLike, wedge: int) -> tuple[Floats, Floats]:
    """Returns (l, b) of (mu, nu) in the stripe `wedge`, with l from 0 to 360."""
    return _convert(lambda pairs: _core.galactic_from_stripe(pairs, wedge), mu, nu)


def equatorial_to_galactic(ra: ArrayLike, dec: ArrayLike) -> tuple[Floats, Floats]:
    """Returns (l, b) of a right ascension and declination (J2000)."""
    return _convert(_core.galactic_from_equatorial, ra, dec)


def distance_at(magnitude: ArrayLike) -> Floats:
    """Returns the distance of a turnoff star with that apparent g magnitude."""
    return _core.distance_at(floats(magnitude).ravel()).reshape(np.shape(magnitude))[()]


def magnitude_at(distance: ArrayLike) -> Floats:
    """Returns the apparent g magnitude of a turnoff star at that distance."""
    kpc = floats(distance) * unit_factor(distance, "kpc", "a distance")
    return _core.magnitude_at(kpc.ravel()).reshape(np.shape(distance))[()]
