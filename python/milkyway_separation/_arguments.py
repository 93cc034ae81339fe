"""Types and checks for what goes to the extension."""

import os
from collections.abc import Mapping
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


def star_rows(stars: ArrayLike) -> Floats:
    rows = floats(stars)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise InputError(f"stars are rows of l, b and r, not an array of shape {rows.shape}")
    return rows


def check_range(name: str, value: int, least: int, most: int = 2**63 - 1) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} is {value}; it must be from {least} to {most}")
