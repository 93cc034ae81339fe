"""These types and checks are for the arguments that go to the extension."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Floats: TypeAlias = NDArray[np.float64]
FilePath: TypeAlias = str | os.PathLike[str]
#: Values are a whole vector, or those that differ from the model's by name, or None for its own.
Values: TypeAlias = ArrayLike | Mapping[str, float] | None
Bounds: TypeAlias = Mapping[str, tuple[float | None, float | None]]
Names: TypeAlias = Iterable[str] | str


def floats(values: ArrayLike) -> Floats:
    """Returns a contiguous array, in which NaN stands for what was masked."""
    if np.ma.isMaskedArray(values):
        values = np.ma.asarray(values, dtype=np.float64).filled(np.nan)
    return np.asarray(values, dtype=np.float64, order="C")


def unit_factor(values: object, unit: str, name: str) -> float:
    """Returns the factor from the values' astropy unit, which `floats` drops, or 1 without one."""
    given = getattr(values, "unit", None)
    # Tables also spell units in ways that astropy cannot parse, such as "degrees".
    if given is None or given.physical_type in ("dimensionless", "unknown"):
        return 1
    if not given.is_equivalent(unit):
        raise InputError(f"{name} is in {given}, which cannot be converted to {unit}")
    return float(given.to(unit))


def in_kpc(distances: Iterable[Any]) -> list[float]:
    return [float(floats(one) * unit_factor(one, "kpc", "a distance")) for one in distances]


def star_rows(stars: ArrayLike) -> Floats:
    rows = floats(stars)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise InputError(f"stars are rows of l, b and r, not an array of shape {rows.shape}")
    return rows


def check_range(name: str, value: int, least: int, most: int = 2**63 - 1) -> None:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise InputError(f"{name} is {value!r}; it must be an integer from {least} to {most}")


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def freedoms(fix: Names, free: Names) -> list[tuple[str, bool]]:
    """Returns each name with whether it is to be free, in the order in which they apply."""
    return [(name, False) for name in listed(fix)] + [(name, True) for name in listed(free)]


def check_pickle(what: str, version: int, known: int) -> None:
    if not 1 <= version <= known:
        raise InputError(f"the pickled {what} has format {version}; this release reads {known}")


def check_threads(threads: int | None) -> None:
    if threads is not None:
        check_range("threads", threads, 1, 4096)
