"""Catalogues: rows of l, b and r, from star files and from SDSS tables."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import FilePath, Floats, floats, star_rows, unit_factor
from .coordinates import distance_at, equatorial_to_galactic
from .errors import InputError, InputWarning
from .model import Model

_MAGNITUDE_COLUMNS = ("dered_g", "g0", "g")
_FITS_SUFFIXES = (".fits", ".fit", ".fts", ".fits.gz", ".fit.gz", ".fts.gz")
#: How SDSS writes a value that it lacks. Subtracting the extinction takes it lower.
_SDSS_MISSING = -9999
_CSV_GAPS = [("", "0"), ("null", "0"), ("NULL", "0")]


def read_stars(path: FilePath) -> Floats:
    """Returns the rows of l, b and r in one of the program's star files."""
    return _core.read_stars(path)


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
    stars = np.column_stack([*equatorial_to_galactic(ra, dec), distance_at(g)])
    return stars[model.covers(stars)]


def read_sdss(
    table: FilePath | Any,
    model: Model,
    *,
    ra: str = "ra",
    dec: str = "dec",
    g: str | None = None,
) -> Floats:
    """As `select_stars`, for a table. Needs astropy, which the extra "sdss" installs.

    Rows that lack a value are left out, with a warning.

    Args:
        table: A CSV or FITS file, or an astropy table.
        model: Only its `wedge` and `areas` matter.
        ra, dec, g: The columns' names, in any case. `g` defaults to the first of dered_g, g0 and g.
            It warns if that is the last, which SDSS has not corrected for extinction.
    """
    source = "the table"
    if isinstance(table, str | os.PathLike):
        source = os.fspath(table)
        table = _read_table(source)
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
    stars = select_stars(model, *columns[:, complete])
    if len(stars) == 0:
        raise InputError(
            f"{source}: none of its {len(complete)} rows lies in the area of stripe {model.wedge}"
        )
    if not g and magnitude.lower() == "g":
        message = (
            f"{source}: SDSS's column g is not corrected for extinction, which puts stars too far "
            'away; query dered_g, or pass g="g" if this one is corrected'
        )
        warnings.warn(message, InputWarning, stacklevel=2)
    return stars


def _read_table(path: str) -> Any:
    try:
        from astropy.table import Table
    except ImportError as error:
        raise ImportError("reading an SDSS table needs astropy: pip install astropy") from error
    try:
        # Open files, because astropy would take a name for an address or for the table's text.
        if path.lower().endswith(_FITS_SUFFIXES):
            with open(path, "rb") as file:
                return Table.read(file, format="fits")
        lines = Path(path).read_text(encoding="utf-8-sig", errors="replace").splitlines()
        # SkyServer's files begin with the line "#Table1".
        return Table.read(lines, format="ascii.csv", comment="#", fill_values=_CSV_GAPS)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def _column_name(table: Any, source: str, names: Sequence[str]) -> str:
    """Returns the table's spelling of the first of the names that it has."""
    known: dict[str, str] = {name.lower(): name for name in table.colnames}
    name = next((known[name.lower()] for name in names if name.lower() in known), None)
    if name is None:
        raise InputError(
            f"{source}: there is no column {' or '.join(names)}; it has {', '.join(table.colnames)}"
        )
    return name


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
            numbers.append(np.nan if cell is None else float(cell))
        except ValueError:
            raise InputError(f"{source}: row {row}: {name} is {cell!r}, not a number") from None
    return floats(numbers)
