"""Reads the program's CSV files, and writes files without losing others."""

import csv
import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from . import _core
from ._arguments import FilePath, Floats, floats
from .errors import InputError


def read_csv(path: FilePath, width: int | None = None) -> tuple[list[str], Floats]:
    """Returns the first `width` columns' titles and rows, of which there is at least one."""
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


def files_among(*sources: object) -> tuple[Path, ...]:
    """Returns the paths among them, as they hold also after a change of folder."""
    return tuple(Path(one).absolute() for one in sources if isinstance(one, str | os.PathLike))


def check_not_input(path: FilePath, inputs: Iterable[FilePath]) -> None:
    """Raises InputError if writing there would replace one of the inputs, under any name."""
    for one in inputs:
        if os.path.exists(path) and os.path.exists(one) and os.path.samefile(path, one):
            raise InputError(f"{path} is the input {one}, so the output cannot go there")


def write_beside(model: Path, label: str, suffix: str, content: bytes) -> str:
    """Writes a table for the model's file to name, and returns its path.

    A file that has the name and other content may be some model's only copy of its stars, so the
    new one then gets a number.
    """
    numbers = ("" if number == 1 else f"-{number}" for number in count(1))
    paths = (Path(f"{model.with_suffix('')}-{label}{number}{suffix}") for number in numbers)
    path = next(path for path in paths if not path.exists() or path.read_bytes() == content)
    if not path.exists():
        _core.write_file(path, content)
    return str(path)
