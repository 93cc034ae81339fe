"""A survey is made of these parts. The keys are those of a survey file, in docs/surveys.md."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arguments import FilePath, Floats, floats
from ._plain import plain, rows_or_table
from .errors import InputError
from .footprints import Frame, Map, Mask, Shape, shape_from


@dataclass(frozen=True)
class Value:
    """A value that may have bounds, be fixed, or have a Gaussian prior of (mean, sigma)."""

    value: float
    _: KW_ONLY
    min: float | None = None
    max: float | None = None
    fixed: bool = False
    prior: Sequence[float] | None = None

    def _as_table(self) -> dict[str, Any]:
        return dict(plain(vars(self)))


@dataclass(frozen=True)
class Clumps:
    """The random field that multiplies a tracer's rate. docs/clumps.md has the formula.

    Attributes:
        amplitude: The sigma of the factor's logarithm.
        angle, depth: Its scales, in degrees and in magnitudes.
        fine: The share of its variance that has a quarter of that depth.
        fixed: A fit leaves them as they are.
    """

    amplitude: float
    angle: float
    depth: float
    _: KW_ONLY
    fine: float = 0
    fixed: bool = False

    def _as_table(self) -> dict[str, Any]:
        return dict(plain(vars(self)))


@dataclass(frozen=True)
class Tracer:
    """Stars of one luminosity. It has one of `spread`, `distance_error`, `luminosity_function` and
    `kind`.

    Attributes:
        absolute_magnitude: A `Value` puts it in the vector.
        spread: The sigma of a Gaussian, in magnitudes.
        name: Fields share a tracer of one name, and components' `ratios` use it.
        distance_error: The sigma of ln(distance). It needs no absolute magnitude.
        luminosity_function: Rows of an absolute magnitude and a share, or a table or its file.
        nominal_magnitude: The one that apparent distances assume, if that is another.
        completeness: As a field's number or rows, for a field whose own is a map or a table.
    """

    absolute_magnitude: float | Value | None = None
    spread: float | None = None
    _: KW_ONLY
    name: str | None = None
    distance_error: float | None = None
    luminosity_function: Any = None
    kind: Literal["sdss_turnoff"] | None = None
    nominal_magnitude: float | None = None
    completeness: ArrayLike | None = None

    def _as_table(self) -> dict[str, Any]:
        table = dict(plain(vars(self) | {"luminosity_function": None}))
        if self.luminosity_function is not None:
            table["luminosity_function"] = rows_or_table(
                self.luminosity_function, "the luminosity function", ["magnitude", "share"]
            )
        return table


@dataclass(frozen=True, eq=False)
class CompletenessTable:
    """A completeness by HEALPix pixel. It is 0 where no row applies.

    Attributes:
        table: A table or its file, with pixel and share. It may have bins, as magnitude_min and
            magnitude_max or as distance_min and distance_max.
    """

    table: Any
    _: KW_ONLY
    nside: int
    nested: bool
    frame: Frame

    def _as_table(self) -> dict[str, Any]:
        keys = dict(plain(vars(self) | {"table": None}))
        return keys | {"table": rows_or_table(self.table, "the completeness")}


@dataclass(frozen=True, eq=False)
class Field:
    """Stars of one tracer, and the selection that they were taken through.

    Attributes:
        stars: A file; a table, such as astropy's, with l and b or ra and dec, and with magnitude or
            distance; or rows of l, b and magnitude. None, if the survey has one table for all.
        tracer: A text is "sdss_turnoff", or the name of an earlier field's tracer.
        magnitudes, distances: One of them is the range that counts.
        footprint: A shape, or a workunit's parameter file, which gives its area and cuts.
        completeness: A number, rows of a magnitude and the share that is detected there, a map or
            a table.
        radii, heights: Ranges of the distance from the Galaxy's centre, and from its plane.
        selection: A further factor, as a function of arrays of l, b and magnitude. It gives shares
            from 0 to 1, and is called for a plan, never for an evaluation.
        columns: The titles of columns, by "l", "magnitude" and so on, where they are others; and
            those of each star's own "spread", "distance_error" or "weight".
    """

    name: str
    stars: Any = dataclasses.field(default=None, repr=False)
    _: KW_ONLY
    tracer: Tracer | str
    magnitudes: Sequence[float] | None = None
    distances: Sequence[float] | None = None
    footprint: Shape | FilePath
    completeness: ArrayLike | Map | CompletenessTable | None = None
    calibration: float | Value | None = None
    faint_limit: float | Value | Map | None = None
    faint_width: float | Value | None = None
    radii: Sequence[float] | None = None
    heights: Sequence[float] | None = None
    selection: Callable[[Floats, Floats, Floats], ArrayLike] | None = None
    columns: Mapping[str, str | int] | None = None


class Component:
    """One of the model's densities.

    Attributes:
        kind: It is a name such as "einasto" or "track", or a function `density(x, y, z, **values)`
            that exp(ln_density) multiplies. The arrays x, y and z are in Galactocentric kpc, with
            the Sun at negative x, y towards l = 90° and z towards the north Galactic pole.
        values: Each key has a number or a `Value`, or for a spline a list of those. `ratios` maps
            tracers' names to such values, and a track's `along` is a table or its file.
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


def component_table(component: Component, kind: str) -> dict[str, Any]:
    table = dict(plain(component.values | {"along": None}))
    if (along := component.values.get("along")) is not None:
        table["along"] = rows_or_table(along, f"the track of {component.name}")
    return table | {"name": component.name, "kind": kind}


def with_values(key: str, table: Any) -> Any:
    """Reverses `plain` for what stands at a key of a component, a field or a tracer."""
    if isinstance(table, list):
        return [with_values(key, item) for item in table]
    if not isinstance(table, dict) or key in ("columns", "smoothness"):
        return table
    if key == "ratios":
        return {tracer: with_values("", ratio) for tracer, ratio in table.items()}
    if key == "tracer":
        return Tracer(**{name: with_values(name, value) for name, value in table.items()})
    if "table" in table:
        return CompletenessTable(**table)
    return shape_from(table) if "map" in table else Value(**table)


def field_table(field: Field, mask_name: str) -> dict[str, Any]:
    """Returns the field as a survey file's table, which leaves out its stars and its function."""
    table = dict(plain(vars(field) | {"stars": None, "selection": None}))
    if isinstance(field.footprint, Mask):
        table["footprint"]["pixels"] = mask_name
    elif isinstance(table.get("footprint"), str):
        table["workunit"] = table.pop("footprint")
    return table


def field_values(table: dict[str, Any]) -> dict[str, Any]:
    """Returns the arguments of a field but for its footprint."""
    return {key: with_values(key, value) for key, value in table.items() if key != "footprint"}


def field_from(table: dict[str, Any], pixels: NDArray[np.uint32] | None) -> Field:
    return Field(footprint=shape_from(table["footprint"], pixels), **field_values(table))


def selected_shares(function: Callable[..., ArrayLike], points: Floats) -> Floats:
    """Calls a field's `selection` for the extension."""
    shares = floats(function(*points))
    if shares.shape != points.shape[1:] or not np.all((shares >= 0) & (shares <= 1)):
        raise InputError("a field's selection must give a share from 0 to 1 for each point")
    return shares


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
