"""Hands users' tables to the library, which chooses their columns as it does for a file."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ._arguments import FilePath, Floats, floats
from .errors import ForeignFormat, InputError

_Read = TypeVar("_Read")


class Columns:
    """A table in memory: astropy's, pandas', a mapping, FITS records, a SkyCoord or bare rows."""

    def __init__(self, table: Any, name: str) -> None:
        self.name = name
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
        galactic = table.transform_to("galactic").reshape(-1).spherical
        for title, values in (("l", galactic.lon), ("b", galactic.lat)):
            yield prefix + title, values.unit, values
        if galactic.distance.unit.is_equivalent("kpc"):
            yield prefix + "distance", "kpc", galactic.distance.to("kpc")
    elif hasattr(table, "formats"):
        for column in table.columns:
            yield column.name, column.unit, table[column.name]
    elif titles := list(table.keys()) if hasattr(table, "keys") else _record_titles(table):
        for title in titles:
            if hasattr(table[title], "transform_to"):
                yield from _columns_of(table[title], name, f"{title}.")
            else:
                yield str(title), getattr(table[title], "unit", None), table[title]
    elif (rows := floats(table)).ndim == 2 and rows.shape[1] == 3:
        yield from (("", None, values) for values in rows.T)
    else:
        raise InputError(f"{name} must be a table, or rows of three values")


def _record_titles(table: Any) -> list[str]:
    return list(getattr(getattr(table, "dtype", None), "names", None) or ())


def astropy_table(path: FilePath, foreign: ForeignFormat) -> Any:
    """Reads a file that the library has declined."""
    try:
        from astropy.table import Table
    except ImportError:
        raise InputError(f"{path}: this table needs astropy: pip install astropy") from None
    form = foreign.args[1] or None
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
    for title in () if table is None else table.keys():
        if len(table[title]) != length:
            raise InputError(
                f"the table has {len(table[title])} rows, but there are {length} stars"
            )
        name, column = str(title), np.asanyarray(table[title])[rows]
        while name in columns and not np.array_equal(columns[name], column):
            name += "_"
        columns[name] = column
    return columns
