"""Catalogues: rows of l, b and r, from star files and from SDSS tables."""

import contextlib
import os
import re
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import FilePath, Floats, star_rows
from ._tables import astropy_table, read_table
from .coordinates import distance_at, equatorial_to_galactic
from .errors import ForeignFormat, InputError
from .model import Model

#: The columns of l, b and r, each as a title or a number from 1, or all as one text with commas.
Columns: TypeAlias = str | Sequence[str | int] | None


def column_words(columns: Columns) -> list[str]:
    """As the program's --columns has them."""
    if isinstance(columns, str):
        columns = columns.split(",")
    return [] if columns is None else [str(column).strip() for column in columns]


def read_stars(path: FilePath | Any, *, columns: Columns = None) -> Floats:
    """Returns the rows of l, b and r of a table. Rows that lack a value are left out.

    Args:
        path: Any file that the program or astropy reads, a table in memory, or a SkyCoord.
        columns: The program's --columns, for titles that leave a doubt: those of l, b and r, each
            as a title or as a number from 1.
    """
    words = column_words(columns)
    return read_table(lambda source: _core.read_stars(source, words), path, "the table")[0]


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
    """As `select_stars`, for a table. Rows that lack a value are left out, with a warning.

    Args:
        table: Any file that the program or astropy reads, or a table in memory.
        model: Only its `wedge` and `areas` matter.
        ra, dec, g: The columns' titles, where they leave a doubt. SDSS has not corrected its plain
            g for extinction, so that is taken only if it is named.
        keep_columns: Also return the stars' rows as an astropy table, for `Workunit.members`.
    """
    given = {} if (ra, dec) == ("ra", "dec") else {"ra": ra, "dec": dec}
    given |= {"magnitude": g} if g else {}
    stars, left_out = read_table(
        lambda source: _core.read_turnoff_stars(source, given), table, "the table"
    )
    inside = model.covers(stars)
    rows = np.delete(np.arange(len(stars) + len(left_out)), left_out.astype(int))
    if not inside.any():
        source = os.fspath(table) if isinstance(table, str | os.PathLike) else "the table"
        raise InputError(
            f"{source}: none of its {len(stars)} rows lies in the area of stripe {model.wedge}"
        )
    return (stars[inside], _whole(table, given)[rows[inside]]) if keep_columns else stars[inside]


def _whole(table: Any, given: dict[str, str]) -> Any:
    """Returns an astropy table with the rows that the library has read."""
    from astropy.table import MaskedColumn, Table

    if not isinstance(table, str | os.PathLike):
        return Table.from_pandas(table) if hasattr(table, "isna") else Table(table)
    try:
        columns = _core.read_cells(table, given)
    except ForeignFormat as foreign:
        return astropy_table(table, foreign)
    whole = Table()
    for title, unit, cells in columns:
        values = np.array([(cell or b"0").decode(errors="replace") for cell in cells])
        # An id such as 007 stays text, and so does one with more digits than a float holds.
        padded = any(re.match(r"\s*0\d+\s*$", value) for value in values)
        whole_numbers = all(value.strip().lstrip("+-").isdigit() for value in values)
        for kind in () if padded else (np.int64, np.uint64) if whole_numbers else (np.float64,):
            with contextlib.suppress(ValueError, OverflowError):
                values = values.astype(kind)
                break
        gaps = [cell is None for cell in cells]
        column = MaskedColumn(values, mask=gaps, unit=unit.decode(errors="replace") or None)
        name = title.decode(errors="replace") or None
        whole.add_column(column if any(gaps) else column.filled(), name=name, rename_duplicate=True)
    return whole
