"""Frames of longitude and latitude, in which pictures show the sky."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Floats, floats
from .coordinates import equatorial_to_galactic, stripe_to_galactic
from .errors import InputError
from .likelihood import Table

#: It is a footprint's frame, or the name of a stream.
FrameName: TypeAlias = str | Mapping[str, Any]


def directions_of(longitude: ArrayLike, latitude: ArrayLike) -> Floats:
    """Returns unit vectors, along a last axis."""
    lon, lat = np.radians(np.broadcast_arrays(floats(longitude), floats(latitude)))
    return floats(np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1))


class Frame(NamedTuple):
    """The rows of `axes` point to the longitudes 0 and 90, and to the pole."""

    axes: Floats
    longitude: str
    latitude: str
    #: A map of the whole sky has this longitude in its middle.
    middle: float = 0

    def angles(self, directions: Floats, near: float | None = None) -> tuple[Floats, Floats]:
        """Returns longitudes within half a turn of `near` or of `middle`, and latitudes."""
        x, y, z = np.moveaxis(directions @ self.axes.T, -1, 0)
        first = (self.middle if near is None else near) - 180
        longitude = (np.degrees(np.arctan2(y, x)) - first) % 360 + first
        return longitude, np.degrees(np.arctan2(z, np.hypot(x, y)))

    def directions(self, longitude: ArrayLike, latitude: ArrayLike) -> Floats:
        return directions_of(longitude, latitude) @ self.axes


def _axes_about(pole: Floats, origin: Floats) -> Floats:
    second = np.cross(pole, origin)
    if not np.linalg.norm(second) > 1e-6 * np.linalg.norm(pole):
        raise InputError("a frame's origin must not lie at its pole")
    axes = floats([np.cross(second, pole), second, pole])
    return floats(axes / np.linalg.norm(axes, axis=1, keepdims=True))


def fixed_frame(name: FrameName) -> Frame | None:
    """Returns nothing for a name that may be a stream's."""
    corners = ([0, 90, 0], [0, 0, 90])
    match name:
        case "galactic":
            return Frame(np.eye(3), "$l$", "$b$")
        case "equatorial":
            return Frame(directions_of(*equatorial_to_galactic(*corners)), "RA", "Dec", 180)
        case {"stripe": stripe}:
            axes = directions_of(*stripe_to_galactic(*corners, int(stripe)))
            return Frame(axes, r"$\mu$", r"$\nu$", 180)
        case {"pole": pole, "origin": origin}:
            axes = _axes_about(directions_of(*pole), directions_of(*origin))
            return Frame(axes, r"$\phi_1$", r"$\phi_2$")
        case str():
            return None
    raise InputError(f"the frame {name!r} has neither a stripe, nor a pole and an origin")


def stream_frame(rows: Table) -> Frame:
    """Returns a track's own frame, or for a straight stream that of its great circle.

    The rows are an odd number of the stream's results.
    """
    places = directions_of(rows["l"], rows["b"])
    middle = len(places) // 2
    if rows["kind"][0] != "track":
        # A stream that points straight at the Sun lies on any great circle through its middle.
        pole = np.cross(places[middle], places[middle + 1] + [0, 0, 1e-9])
        return Frame(_axes_about(pole, places[middle]), r"$\phi_1$", r"$\phi_2$")
    # This is the rotation that takes the places in the track's frame to the Galactic ones.
    left, _, right = np.linalg.svd(directions_of(rows["along"], rows["across"]).T @ places)
    first, second, _ = left @ right
    axes = floats([first, second, np.cross(first, second)])
    return Frame(axes, r"$\phi_1$", r"$\phi_2$", float(rows["along"][middle]))
