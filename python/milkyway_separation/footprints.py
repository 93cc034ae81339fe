"""Parts of the sky. Each may be a field's footprint, and each but a mask may be a cut."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import FilePath, floats
from ._plain import plain, rows_or_table
from .errors import InputError

#: A frame is "galactic", "equatorial", {"stripe": 82}, or {"pole": (l, b), "origin": (l, b)}.
Frame: TypeAlias = str | Mapping[str, Any]
#: Each is a shape, or a box in the footprint's frame.
Cuts: TypeAlias = Sequence[Any] | NDArray[Any]

_FINEST_NSIDE = 8192


def _table(frame: Frame | None, cuts: Cuts, **keys: Any) -> dict[str, Any]:
    return keys | dict(plain({"frame": frame, "cuts": cuts if len(cuts) else None}))


@dataclass(frozen=True)
class Boxes:
    """Boxes less cuts. A box is (lon_min, lon_max, lat_min, lat_max) in degrees."""

    boxes: ArrayLike
    cuts: Cuts = ()
    frame: Frame = "galactic"

    def _as_table(self) -> dict[str, Any]:
        return _table(self.frame, self.cuts, boxes=plain(self.boxes))


@dataclass(frozen=True, eq=False)
class Circles:
    """Circles less cuts.

    Attributes:
        circles: Rows of a longitude, a latitude and a radius in degrees, in `frame`. Or a table or
            its file, with l and b or ra and dec, and radius.
    """

    circles: Any
    cuts: Cuts = ()
    frame: Frame = "galactic"

    def _as_table(self) -> dict[str, Any]:
        rows = rows_or_table(self.circles, "the circles", ["lon", "lat", "radius"])
        return _table(self.frame, self.cuts, circles=rows)


@dataclass(frozen=True, eq=False)
class Polygon:
    """The smaller side of corners that are joined by great circles, less cuts.

    Attributes:
        corners: Rows of a longitude and a latitude in `frame`, a SkyCoord, or a table or its file.
    """

    corners: Any
    cuts: Cuts = ()
    frame: Frame = "galactic"

    def _as_table(self) -> dict[str, Any]:
        rows = rows_or_table(self.corners, "the polygon", ["lon", "lat"])
        return _table(self.frame, self.cuts, polygon=rows)


def _nside_of(values: NDArray[Any]) -> int:
    nside = math.isqrt(values.size // 12)
    if values.shape != (12 * nside**2,) or nside == 0:
        raise InputError(f"a HEALPix map has 12 nside² values, not the shape {values.shape}")
    return nside


class Map:
    """A HEALPix map: of shares as a footprint, a cut or a completeness, or of a faint limit."""

    def __init__(
        self,
        values: ArrayLike | FilePath | _core.Data,
        *,
        frame: Frame | None = None,
        nested: bool | None = None,
        cuts: Cuts = (),
    ) -> None:
        """Takes a FITS map or a MOC by its file, or the values of a whole map.

        Those need a `frame`, and are in RING order unless `nested`. NaN, masked values and healpy's
        UNSEEN stand for 0.
        """
        self.frame, self.cuts = frame, cuts
        if isinstance(values, str | os.PathLike | _core.Data):
            self._keys = dict(plain({"map": values, "nested": nested}))
            return
        if frame is None:
            raise InputError('a map of values needs its frame, such as frame="equatorial"')
        given = np.ma.filled(np.ma.asarray(values, np.float32), 0)
        nside = _nside_of(given)
        if nside.bit_count() != 1 or nside > _FINEST_NSIDE:
            raise InputError(f"nside is {nside}; it must be a power of 2 up to {_FINEST_NSIDE}")
        self._keys = {
            "map": _core.whole_map(np.where(given > -1e30, given, 0), nside, bool(nested))
        }

    def _as_table(self) -> dict[str, Any]:
        return _table(self.frame, self.cuts, **self._keys)


class Mask:
    """A footprint of HEALPix pixels, less cuts.

    Attributes:
        pixels: The numbers of those that are inside.
        nside, nested, frame: The resolution, the order and the frame of those numbers.
    """

    def __init__(
        self,
        healpix_map: ArrayLike,
        *,
        nested: bool = False,
        frame: Frame = "galactic",
        cuts: Cuts = (),
    ) -> None:
        """Takes a whole map of 0 and 1, in which NaN and healpy's UNSEEN stand for 0."""
        values = floats(healpix_map)
        self.nside = _nside_of(values)
        if not np.all((values == 1) | (values == 0) | ~(values > -1e30)):
            raise InputError("a mask has only 0 and 1; for shares of pixels, use a Map")
        self.pixels: NDArray[np.uint32] = np.flatnonzero(values == 1).astype(np.uint32)
        self.nested = bool(nested)
        self.frame = frame
        self.cuts = cuts

    @staticmethod
    def of_pixels(
        pixels: ArrayLike, nside: int, *, nested: bool, frame: Frame = "galactic", cuts: Cuts = ()
    ) -> Mask:
        """Makes a mask from the numbers of the pixels that are inside."""
        numbers = floats(pixels).ravel()
        if not np.all((numbers % 1 == 0) & (numbers >= 0) & (numbers < 12 * nside**2)):
            raise InputError(f"with nside {nside}, pixels are whole numbers below {12 * nside**2}")
        mask = Mask(np.zeros(12), nested=nested, frame=frame, cuts=cuts)
        mask.pixels, mask.nside = numbers.astype(np.uint32), nside
        return mask

    def _as_table(self) -> dict[str, Any]:
        """The pixels go to the library apart from it."""
        return _table(self.frame, self.cuts, nside=plain(self.nside), nested=self.nested)


Shape: TypeAlias = Boxes | Circles | Polygon | Map | Mask


def shape_from(table: dict[str, Any], pixels: NDArray[np.uint32] | None = None) -> Shape:
    """Reverses `_as_table`, for a table that the library has written."""
    frame = table["frame"]
    cuts = tuple(shape_from(cut) if isinstance(cut, dict) else cut for cut in table.get("cuts", ()))
    if pixels is not None:
        nside, nested = int(table["nside"]), table["nested"]
        return Mask.of_pixels(pixels, nside, nested=nested, frame=frame, cuts=cuts)
    if "map" in table:
        return Map(table["map"], frame=frame, cuts=cuts)
    if "circles" in table:
        return Circles(table["circles"], cuts, frame)
    if "polygon" in table:
        return Polygon(table["polygon"], cuts, frame)
    return Boxes(table["boxes"], cuts, frame)
