"""Reads the program's CSV files."""

import csv

from ._arguments import FilePath, Floats, floats
from .errors import InputError


def read_csv(path: FilePath, width: int | None = None) -> tuple[list[str], Floats]:
    """Returns the heading's names, and at least one row of numbers: the first `width`."""
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.reader(file)
        rows = []
        try:
            names = next(reader, [])
            for row in filter(any, reader):
                if len(row) != len(names):
                    raise ValueError(f"{len(row)} fields, but the heading has {len(names)}")
                rows.append([float(field) for field in row[:width]])
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}:{reader.line_num}: {error}") from None
    if not rows:
        raise InputError(f"{path}: there are no rows")
    return names[:width], floats(rows)
