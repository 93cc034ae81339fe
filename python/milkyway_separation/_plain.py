"""Turns a survey's parts into what its file would hold, and that into what a pickle can."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._arguments import floats
from ._tables import Columns, is_titled
from .errors import InputError


def plain(given: Any) -> Any:
    """Returns numbers, texts, lists and dictionaries, and the library's maps and tables."""
    if hasattr(given, "_as_table"):
        return given._as_table()
    if isinstance(given, Mapping):
        return {key: plain(value) for key, value in given.items() if value is not None}
    if getattr(given, "unit", None) is not None:
        raise InputError(f"{given} has a unit; give plain numbers, in kpc and degrees")
    if isinstance(given, np.ndarray | np.generic):
        return given.tolist()
    if isinstance(given, list | tuple | range):
        return [plain(item) for item in given]
    return os.fspath(given) if isinstance(given, os.PathLike) else given


def rows_or_table(given: Any, name: str, titles: list[str] | None = None) -> Any:
    """Takes a file, a table, or else rows that have those titles."""
    if isinstance(given, str | os.PathLike | _core.Data):
        return plain(given)
    if is_titled(given) or titles is None:
        return Columns(given, name)
    rows = floats(plain(given) if hasattr(given, "unit") else given)
    if rows.ndim != 2 or rows.shape[1] != len(titles):
        raise InputError(f"{name} must be a table, or rows of {', '.join(titles)}")
    return _core.rows_data(titles, rows)


def _with_leaves(table: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(table, dict):
        return {key: _with_leaves(value, convert) for key, value in table.items()}
    if isinstance(table, list):
        return [_with_leaves(item, convert) for item in table]
    return convert(table)


def without_data(tables: Any) -> Any:
    """Each map and table becomes a tuple with bytes, which no other value is."""

    def convert(value: Any) -> Any:
        if not isinstance(value, _core.Data):
            return value
        first, second = value.arrays()
        if isinstance(first, list):
            return "rows", first, second.astype("<f8").tobytes()
        return "map", first.astype("<u8").tobytes(), second.astype("<f4").tobytes()

    return _with_leaves(tables, convert)


def with_data(tables: Any) -> Any:
    """Reverses `without_data`."""

    def convert(value: Any) -> Any:
        if not isinstance(value, tuple):
            return value
        kind, first, second = value
        if kind == "rows":
            return _core.rows_data(first, np.frombuffer(second, "<f8").reshape(-1, len(first)))
        return _core.map_of_cells(np.frombuffer(first, "<u8"), np.frombuffer(second, "<f4"))

    return _with_leaves(tables, convert)
