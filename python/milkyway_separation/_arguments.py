"""Types and checks for what goes to the extension."""

import os
from collections.abc import Mapping
from numbers import Integral
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Floats: TypeAlias = NDArray[np.float64]
FilePath: TypeAlias = str | os.PathLike[str]
#: A whole vector, or the values that differ from the model's by name, or None for the model's.
Values: TypeAlias = ArrayLike | Mapping[str, float] | None


def floats(values: ArrayLike) -> Floats:
    """As a contiguous array, in which NaN stands for what was masked."""
    if np.ma.isMaskedArray(values):
        values = np.ma.asarray(values, dtype=np.float64).filled(np.nan)
    return np.asarray(values, dtype=np.float64, order="C")


def unit_factor(values: object, unit: str, name: str) -> float:
    """What converts the values from their astropy unit, which `floats` drops; 1 without one."""
    given = getattr(values, "unit", None)
    # Tables also spell units in ways that astropy cannot parse, such as "degrees".
    if given is None or given.physical_type in ("dimensionless", "unknown"):
        return 1
    if not given.is_equivalent(unit):
        raise InputError(f"{name} is in {given}, which cannot be converted to {unit}")
    return float(given.to(unit))


def star_rows(stars: ArrayLike) -> Floats:
    rows = floats(stars)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise InputError(f"stars are rows of l, b and r, not an array of shape {rows.shape}")
    return rows


def check_range(name: str, value: int, least: int, most: int = 2**63 - 1) -> None:
    if not (isinstance(value, Integral) and least <= value <= most):
        raise InputError(f"{name} is {value!r}; it must be an integer from {least} to {most}")


def stream_counts(streams: int | tuple[int, int] | None) -> tuple[int, int] | None:
    return (streams, streams) if isinstance(streams, int) else streams


def check_threads(threads: int | None) -> None:
    if threads is not None:
        check_range("threads", threads, 1, 4096)
