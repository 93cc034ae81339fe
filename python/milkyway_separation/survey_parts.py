"""A survey is made of these parts. The keys are those of a survey file, in docs/surveys.md."""

from __future__ import annotations

import dataclasses
import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import FilePath, Floats, floats
from .errors import InputError

#: A frame is "galactic", "equatorial", {"stripe": 82}, or {"pole": (l, b), "origin": (l, b)}.
Frame: TypeAlias = str | Mapping[str, Any]


@dataclass(frozen=True)
class Value:
    """A value that may have bounds, be fixed, or have a Gaussian prior of (mean, sigma)."""

    value: float
    _: KW_ONLY
    min: float | None = None
    max: float | None = None
    fixed: bool = False
    prior: Sequence[float] | None = None


@dataclass(frozen=True)
class Tracer:
    """Stars whose absolute magnitudes are a Gaussian with that mean and sigma."""

    absolute_magnitude: float
    spread: float


@dataclass(frozen=True)
class Boxes:
    """A footprint of boxes less cuts, each (lon_min, lon_max, lat_min, lat_max) in degrees."""

    boxes: ArrayLike
    cuts: ArrayLike = ()
    frame: Frame = "galactic"


class Mask:
    """A footprint of HEALPix pixels.

    Attributes:
        pixels: The numbers of those that are inside.
        nside, nested, frame: The resolution, the order and the frame of those numbers.
    """

    def __init__(self, healpix_map: ArrayLike, *, nested: bool = False, frame: Frame = "galactic"):
        """Takes a whole map of 0 and 1, in which NaN and healpy's UNSEEN stand for 0."""
        values = floats(healpix_map)
        self.nside = math.isqrt(values.size // 12)
        if values.shape != (12 * self.nside**2,) or self.nside == 0:
            raise InputError(f"a HEALPix map has 12 nside² values, not the shape {values.shape}")
        if not np.all((values == 1) | (values == 0) | ~(values > -1e30)):
            raise InputError("a mask has only 0 and 1; choose its pixels, as in `coverage > 0.5`")
        self.pixels: NDArray[np.uint32] = np.flatnonzero(values == 1).astype(np.uint32)
        self.nested = bool(nested)
        self.frame = frame

    @staticmethod
    def of_pixels(
        pixels: ArrayLike, nside: int, *, nested: bool, frame: Frame = "galactic"
    ) -> Mask:
        """Makes a mask from the numbers of the pixels that are inside."""
        numbers = floats(pixels).ravel()
        if not np.all((numbers % 1 == 0) & (numbers >= 0) & (numbers < 12 * nside**2)):
            raise InputError(f"with nside {nside}, pixels are whole numbers below {12 * nside**2}")
        mask = Mask(np.zeros(12), nested=nested, frame=frame)
        mask.pixels, mask.nside = numbers.astype(np.uint32), nside
        return mask


@dataclass(frozen=True, eq=False)
class Field:
    """Stars of one tracer, and the sky and magnitudes that they were taken from.

    Attributes:
        stars: A file; a table, such as astropy's, with l and b or ra and dec, and with magnitude or
            distance; or rows of l, b and magnitude. None, if the survey has one table for all.
        footprint: Boxes, a mask, or a workunit's parameter file, which gives its area and cuts.
        completeness: A number, or rows of a magnitude and the share that is detected there.
        columns: The titles of columns, by "l", "magnitude" and so on, where they are others.
    """

    name: str
    stars: Any = dataclasses.field(default=None, repr=False)
    _: KW_ONLY
    tracer: Tracer | Literal["sdss_turnoff"]
    magnitudes: Sequence[float]
    footprint: Boxes | Mask | FilePath
    completeness: ArrayLike | None = None
    calibration: float | Value | None = None
    faint_limit: float | Value | None = None
    faint_width: float | None = None
    columns: Mapping[str, str | int] | None = None


class Component:
    """One of the model's densities.

    Attributes:
        kind: It is a name such as "einasto" or "track", or a function `density(x, y, z, **values)`
            that exp(ln_density) multiplies. The arrays x, y and z are in Galactocentric kpc, with
            the Sun at negative x, y towards l = 90° and z towards the north Galactic pole.
        values: Each key has a number or a `Value`, or for a spline a list of those.
        finest: The search for a function's narrowest feature starts at this sigma, over that
            feature's distance. Lower it only for a feature that no star and no node would meet.
    """

    def __init__(
        self,
        name: str,
        kind: str | Callable[..., ArrayLike],
        /,
        *,
        finest: float = 0.15,
        **values: Any,
    ) -> None:
        if not 0 < finest < math.inf:
            raise InputError(f"finest is {finest}; it must be positive")
        self.name = name
        self.kind = kind
        self.finest = finest
        self.values = values

    def __repr__(self) -> str:
        values = "".join(f", {key}={value!r}" for key, value in self.values.items())
        return f"Component({self.name!r}, {self.kind!r}{values})"


def plain(given: Any) -> Any:
    """Returns the numbers, texts, lists and dictionaries that a survey file would hold."""
    if isinstance(given, Value | Tracer | Boxes):
        given = vars(given)
    if isinstance(given, Mapping):
        return {key: plain(value) for key, value in given.items() if value is not None}
    if getattr(given, "unit", None) is not None:
        raise InputError(f"{given} has a unit; give plain numbers, in kpc and degrees")
    if isinstance(given, np.ndarray | np.generic):
        return given.tolist()
    if isinstance(given, list | tuple | range):
        return [plain(item) for item in given]
    return os.fspath(given) if isinstance(given, os.PathLike) else given


def with_values(table: Any) -> Any:
    """Reverses `plain` for a value, or for a list of values."""
    if isinstance(table, list):
        return [with_values(item) for item in table]
    return Value(**table) if isinstance(table, dict) else table


def field_table(field: Field, mask_name: str) -> dict[str, Any]:
    """Returns the field as a survey file's table, which leaves out its stars."""
    table = vars(field) | {"stars": None}
    if isinstance(mask := field.footprint, Mask):
        table["footprint"] = vars(mask) | {"pixels": mask_name}
    elif not isinstance(mask, Boxes):
        table["workunit"] = table.pop("footprint")
    return dict(plain(table))


def field_from(table: dict[str, Any], pixels: NDArray[np.uint32] | None) -> Field:
    sky = table["footprint"]
    tracer = table["tracer"]
    parts: dict[str, Any] = {
        "tracer": Tracer(**tracer) if isinstance(tracer, dict) else tracer,
        "footprint": Boxes(**sky)
        if pixels is None
        else Mask.of_pixels(pixels, int(sky["nside"]), nested=sky["nested"], frame=sky["frame"]),
    }
    return Field(**table | parts | field_values(table))


def field_values(table: dict[str, Any]) -> dict[str, Any]:
    return {key: with_values(table.get(key)) for key in ("calibration", "faint_limit")}


def function_entry(component: Component) -> tuple[list[str], Callable[..., Floats], float]:
    """Returns the names of its values, the function as the extension calls it, and `finest`."""
    names = [name for name in component.values if name != "ln_density"]
    function = component.kind
    assert callable(function)

    def density(axes: Floats, values: list[float]) -> Floats:
        found = floats(function(*axes, **dict(zip(names, values, strict=True))))
        if found.shape != axes.shape[1:] or not np.all(np.isfinite(found) & (found >= 0)):
            raise InputError(
                f"{component.name} must give a finite density that is not negative for each point"
            )
        return found

    return names, density, component.finest
