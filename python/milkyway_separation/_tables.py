"""Users' tables. Astropy is told their format, because a wrong guess of its own loses rows."""

import io
import os
import re
import warnings
import zlib
from typing import Any

import numpy as np

from .errors import InputError, InputWarning

_GAPS = [(gap, "0") for gap in ("", "null", "NULL", "NA", "N/A", "n/a")]
#: Such as #N/A and #DIV/0!. At the start of a row, one would pass for a comment.
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")


def as_table(table: Any, source: str, title: str) -> Any:
    """Returns an astropy table for a file or a table of any kind, one of whose titles is given."""
    try:
        from astropy.table import Table
        from astropy.utils.data import get_readable_fileobj
    except ImportError as error:
        raise ImportError("reading an SDSS table needs astropy: pip install astropy") from error
    try:
        if isinstance(table, Table):
            return table
        if not isinstance(table, str | os.PathLike):
            return Table.from_pandas(table) if hasattr(table, "iloc") else Table(table)
        # An open file, because astropy would take a name for an address or for the table's text.
        with open(table, "rb") as file, get_readable_fileobj(file, encoding="binary") as plain:
            content = plain.read()
        if content.startswith(b"SIMPLE  ="):
            return Table.read(io.BytesIO(content), format="fits")
        text = content.decode("utf-8-sig", errors="replace")
        if text.startswith("# %ECSV"):
            return Table.read(text.splitlines(), format="ascii.ecsv")
        lines = _titles_and_rows(text, title)
        delimiter = next((mark for mark in "\t;,|" if mark in lines[0]), " ")
        # Unlike ascii.csv, these refuse a short row, whose cells may have shifted.
        form = "ascii.tab" if delimiter == "\t" else "ascii.basic"
        read = Table.read(lines, format=form, delimiter=delimiter, guess=False, fill_values=_GAPS)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise InputError(f"{source}: {error}") from error
    if lost := len(lines) - 1 - len(read):
        message = f"{source}: {lost} of {len(lines) - 1} lines lie inside quotes, and are no rows"
        if sum(line.count('"') for line in lines) % 2:
            raise InputError(f"{message}; a quote is not closed")
        warnings.warn(message, InputWarning, stacklevel=3)
    return read


def _titles_and_rows(text: str, title: str) -> list[str]:
    """The titles are the first line to hold `title`, or failing that the last such comment."""
    lines = re.split(r"[\r\n]+", _SPREADSHEET_ERROR.sub("null", text))
    rows = [at for at, line in enumerate(lines) if line.strip(" \t,;")[:1] not in ("", "#")]
    if not rows:
        raise ValueError("there are no rows")
    holds_title = re.compile(rf"(?<!\w){re.escape(title)}(?!\w)", re.IGNORECASE).search
    places = [*rows, *reversed(range(rows[0]))]
    first = next((at for at in places if holds_title(lines[at])), rows[0])
    return [lines[first].lstrip("# "), *(lines[at] for at in rows if at > first)]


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
