"""Catalogues: rows of l, b and r, from star files and from SDSS tables."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import FilePath, Floats, floats, star_rows, unit_factor
from ._tables import as_table
from .coordinates import distance_at, equatorial_to_galactic
from .errors import InputError, InputWarning
from .model import Model

#: The columns of l, b and r, each as a title or a number from 1, or all as one text with commas.
Columns: TypeAlias = str | Sequence[str | int] | None

_MAGNITUDE_COLUMNS = ("dered_g", "g0", "g")
#: How SDSS writes a value that it lacks. Subtracting the extinction takes it lower.
_SDSS_MISSING = -9999


def column_words(columns: Columns) -> list[str]:
    """As the program's --columns has them."""
    if isinstance(columns, str):
        columns = columns.split(",")
    return [] if columns is None else [str(column).strip() for column in columns]


def read_stars(path: FilePath, *, columns: Columns = None) -> Floats:
    """Returns the rows of l, b and r in one of the program's star files.

    Args:
        path: The file, which may be gzipped.
        columns: The program's --columns, for titles that leave a doubt: those of l, b and r, each
            as a title or as a number from 1.
    """
    return _core.read_stars(path, column_words(columns))


def write_stars(path: FilePath, stars: ArrayLike) -> None:
    """Writes rows of l, b and r as a star file, with every digit."""
    _core.write_file(path, _core.format_stars(star_rows(stars)).encode())


def select_stars(model: Model, ra: ArrayLike, dec: ArrayLike, g: ArrayLike) -> Floats:
    """Returns l, b and r of the stars in the model's stripe and area, and outside its cuts.

    Args:
        model: Only its `wedge` and `areas` matter.
        ra, dec: In degrees (J2000).
        g: The magnitude, corrected for extinction. Every star is taken for a turnoff star.
    """
    stars = _turnoff_stars(ra, dec, g)
    return stars[model.covers(stars)]


def _turnoff_stars(ra: ArrayLike, dec: ArrayLike, g: ArrayLike) -> Floats:
    return np.column_stack([*equatorial_to_galactic(ra, dec), distance_at(g)])


@overload
def read_sdss(
    table: FilePath | Any,
    model: Model,
    *,
    ra: str = ...,
    dec: str = ...,
    g: str | None = ...,
    keep_columns: Literal[False] = ...,
) -> Floats: ...
@overload
def read_sdss(
    table: FilePath | Any,
    model: Model,
    *,
    ra: str = ...,
    dec: str = ...,
    g: str | None = ...,
    keep_columns: Literal[True],
) -> tuple[Floats, Any]: ...
def read_sdss(
    table: FilePath | Any,
    model: Model,
    *,
    ra: str = "ra",
    dec: str = "dec",
    g: str | None = None,
    keep_columns: bool = False,
) -> Floats | tuple[Floats, Any]:
    """As `select_stars`, for a table. Needs astropy, which the extra "sdss" installs.

    Rows that lack a value are left out, with a warning.

    Args:
        table: A CSV, ECSV or FITS file, which may be gzipped, or an astropy table or a DataFrame.
        model: Only its `wedge` and `areas` matter.
        ra, dec, g: The columns' names, in any case. `g` defaults to the first of dered_g, g0 and g.
            It warns if that is the last, which SDSS has not corrected for extinction.
        keep_columns: Also return the stars' rows of the table, for `Workunit.members`.
    """
    source = os.fspath(table) if isinstance(table, str | os.PathLike) else "the table"
    table = as_table(table, source, ra)
    ra, dec, magnitude = (
        _column_name(table, source, names)
        for names in ([ra], [dec], [g] if g else _MAGNITUDE_COLUMNS)
    )
    columns = np.stack([_numbers(table, source, name) for name in (ra, dec, magnitude)])
    complete = np.all(np.isfinite(columns) & (columns > _SDSS_MISSING), axis=0)
    for index, name in enumerate((ra, dec)):
        columns[index] *= unit_factor(table[name], "deg", f"{source}: the column {name}")
    for row in np.flatnonzero(complete & (np.abs(columns[1]) > 90))[:1]:
        raise InputError(
            f"{source}: row {row + 1}: {dec} is {columns[1, row]}; it must be from -90 to 90"
        )
    if not complete.all():
        message = f"{source}: {np.sum(~complete)} of {len(complete)} rows lack a value; left out"
        warnings.warn(message, InputWarning, stacklevel=2)
    stars = _turnoff_stars(*columns[:, complete])
    inside = model.covers(stars)
    if not inside.any():
        raise InputError(
            f"{source}: none of its {len(complete)} rows lies in the area of stripe {model.wedge}"
        )
    if not g and magnitude.lower() == "g":
        message = (
            f"{source}: SDSS's column g is not corrected for extinction, which puts stars too far "
            'away; query dered_g, or pass g="g" if this one is corrected'
        )
        warnings.warn(message, InputWarning, stacklevel=2)
    return (stars[inside], table[complete][inside]) if keep_columns else stars[inside]


def _column_name(table: Any, source: str, names: Sequence[str]) -> str:
    """Returns the table's spelling of the first of the names that it has."""
    known: dict[str, str] = {name.lower(): name for name in table.colnames}
    name = next((name for name in names if name.lower() in known), None)
    if name is None:
        raise InputError(
            f"{source}: there is no column {' or '.join(names)}; it has {', '.join(table.colnames)}"
        )
    # G may be Gaia's, beside SDSS's g.
    return name if name in table.colnames else known[name.lower()]


def _numbers(table: Any, source: str, name: str) -> Floats:
    """Returns a column, with NaN for its gaps."""
    column = table[name]
    if column.ndim != 1:
        raise InputError(f"{source}: the column {name} has several values in each row")
    cells = np.ma.asanyarray(column.value)
    if cells.dtype.kind in "fiu":
        return floats(cells)
    numbers = []
    for row, cell in enumerate(cells.tolist(), start=1):
        try:
            numbers.append(np.nan if cell is None else float(str(cell).replace(",", ".")))
        except ValueError:
            raise InputError(f"{source}: row {row}: {name} is {cell!r}, not a number") from None
    return floats(numbers)
