"""Reads the program's CSV files, and writes files."""

import csv
import os
from pathlib import Path

from ._arguments import FilePath, Floats, floats
from .errors import InputError


def read_csv(path: FilePath) -> tuple[list[str], Floats]:
    """Returns the heading's names, and at least one row of numbers."""
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        reader = csv.reader(file)
        rows = []
        try:
            names = next(reader, [])
            for row in filter(any, reader):
                if len(row) != len(names):
                    raise ValueError(f"{len(row)} fields, but the heading has {len(names)}")
                rows.append([float(field) for field in row])
        except (ValueError, csv.Error) as error:
            raise InputError(f"{path}:{reader.line_num}: {error}") from None
    if not rows:
        raise InputError(f"{path}: there are no rows")
    return names, floats(rows)


def write_file(path: FilePath, content: bytes) -> None:
    """Replaces a file only once all of the new one is written."""
    target = Path(path)
    if target.exists() and not target.is_file():
        target.write_bytes(content)
        return
    target = target.resolve()
    draft = target.with_name(f"{target.name}.{os.getpid()}.partial")
    try:
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
