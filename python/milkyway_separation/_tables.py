"""Hands users' tables to the library, which chooses their columns as it does for a file."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ._arguments import FilePath, Floats, floats
from .errors import ForeignFormat, InputError

_Read = TypeVar("_Read")


class Columns:
    """A table in memory: a data frame, a mapping, records, a FITS HDU, a SkyCoord or rows."""

    def __init__(self, table: Any, name: str) -> None:
        self.name = name
        table = _plain(table)
        header = table.meta if hasattr(table, "colnames") else {}
        self.system = str(header.get("RADESYS") or header.get("RADECSYS") or "")
        self.equinox = str(header.get("EQUINOX") or "")
        found = list(_columns_of(table, name))
        self.heading = [(title, str(unit or "")) for title, unit, _ in found]
        self._values = [values for _, _, values in found]
        lengths = {len(values) for values in self._values if np.ndim(values) > 0}
        if len(lengths) > 1:
            raise InputError(f"{name}: the columns have different lengths, {sorted(lengths)}")
        self.rows = max(lengths, default=0)

    def cells(self, column: int) -> Floats | list[str]:
        """Returns numbers with NaN for the gaps, or else text that is empty there."""
        values = self._values[column]
        if np.ndim(values) != 1:
            title = self.heading[column][0]
            raise InputError(f"{self.name}: the column {title} must have one value in each row")
        if hasattr(values, "isna"):
            gaps = np.asarray(values.isna())
        else:
            gaps = np.broadcast_to(getattr(values, "mask", False), self.rows)
        plain = np.asarray(getattr(values, "unmasked", values))
        if plain.dtype.kind in "fiu":
            return floats(np.where(gaps, np.nan, plain))
        return [
            "" if gap else cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
            for gap, cell in zip(gaps.tolist(), plain.tolist(), strict=True)
        ]


Source: TypeAlias = FilePath | Columns


def _columns_of(table: Any, name: str, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yields the title, the unit and the values of each column."""
    if hasattr(table, "transform_to"):
        from astropy.coordinates import SkyCoord

        galactic = SkyCoord(table).galactic.reshape(-1).spherical
        for title, values in (("l", galactic.lon), ("b", galactic.lat)):
            yield prefix + title, values.unit, values
        if galactic.distance.unit.is_equivalent("kpc"):
            yield prefix + "distance", "kpc", galactic.distance.to("kpc")
    elif titles := _titles_of(table):
        for title in titles:
            if hasattr(table[title], "transform_to"):
                yield from _columns_of(table[title], name, f"{title}.")
            else:
                yield str(title), getattr(table[title], "unit", None), table[title]
    elif (rows := floats(table)).ndim == 2 and rows.shape[1] == 3:
        yield from (("", None, values) for values in rows.T)
    else:
        raise InputError(f"{name} must be a table, or rows of three values")


def _titles_of(table: Any) -> list[Any]:
    """Arrow's and Polars' tables would pass for bare rows, and so lose their titles."""
    if hasattr(table, "keys"):
        return list(table.keys())
    records = getattr(getattr(table, "dtype", None), "names", None)
    return list(records or getattr(table, "column_names", None) or getattr(table, "columns", ()))


def is_titled(table: Any) -> bool:
    """Whether it is more than bare rows."""
    return hasattr(table, "transform_to") or bool(_titles_of(_plain(table)))


def _plain(table: Any) -> Any:
    """Returns FITS data as an astropy table, and a pandas frame with its named index as columns."""
    if type(table).__module__.startswith("astropy.io.fits"):
        from astropy.io import fits
        from astropy.table import Table

        hdu = fits.BinTableHDU(table) if isinstance(table, np.ndarray) else table
        return Table.read(hdu, unit_parse_strict="silent")
    if hasattr(table, "reset_index") and all(table.index.names):
        return table.reset_index(drop=any(name in table for name in table.index.names))
    return table


def astropy_table(path: FilePath, foreign: ForeignFormat) -> Any:
    """Reads a file that the library has declined."""
    try:
        from astropy.table import Table
    except ImportError:
        raise InputError(f"{path}: this table needs astropy: pip install astropy") from None
    # Astropy unpacks bzip2 and xz, but then does not know CSV by its name.
    packed_csv = os.fspath(path).endswith((".csv.bz2", ".csv.xz"))
    form = foreign.args[1] or ("ascii.csv" if packed_csv else None)
    options = {"use_names_over_ids": True} if form == "votable" else {}
    try:
        # An absolute path, because astropy would take some names for an address.
        return Table.read(os.path.abspath(path), format=form, **options)
    except Exception as error:
        raise InputError(f"{path}: astropy cannot read it: {error}") from error


def read_table(read: Callable[[Source], _Read], table: Any, name: str) -> _Read:
    """Calls one of the library's readers on a file or a table of any kind."""
    if not isinstance(table, str | os.PathLike):
        return read(Columns(table, name))
    try:
        return read(table)
    except ForeignFormat as foreign:
        return read(Columns(astropy_table(table, foreign), os.fspath(table)))


def with_gaps(stars: Floats, left_out: Any) -> Floats:
    """Puts a row of NaN where a table's row was left out, so that rows keep their numbers."""
    return np.insert(stars, left_out.astype(int) - np.arange(len(left_out)), np.nan, axis=0)


def with_other_columns(
    columns: dict[str, Any], table: Any, length: int, rows: Any
) -> dict[str, Any]:
    """Adds those rows of a table's columns. A title that other values have taken gets a _."""
    table = _plain(table)
    for title in _titles_of(table):
        if len(table[title]) != length:
            raise InputError(
                f"the table has {len(table[title])} rows, but there are {length} stars"
            )
        name, column = str(title), np.asanyarray(table[title])[rows]
        while name in columns and not np.array_equal(columns[name], column):
            name += "_"
        columns[name] = column
    return columns
