"""Hands results to the user as an astropy table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._arguments import FilePath


def output_table(
    columns: Mapping[str, Any], units: Mapping[str, str], inputs: tuple[FilePath, ...] = ()
) -> Any:
    """NaN is masked. The inputs are the files that writing the table must not replace."""
    try:
        from astropy.table import MaskedColumn, Table
    except ImportError as error:
        raise ImportError('tables need the extra "sdss": pip install astropy') from error

    table = Table(
        [
            MaskedColumn(column, name, np.isnan(column), unit=units.get(name) or None, format=".6g")
            if column.dtype.kind == "f"
            else MaskedColumn(column, name)
            for name, column in columns.items()
        ]
    )
    table._inputs = inputs
    return table
