"""A survey's stars in memory, as rows of l, b, the magnitude and the field, which is -1 for any."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._arguments import Floats, floats, unit_factor
from .coordinates import equatorial_to_galactic, magnitude_at
from .errors import InputError
from .survey_parts import Field, Tracer

_TITLES = {
    "l": ("l", "glon"),
    "b": ("b", "glat"),
    "ra": ("ra",),
    "dec": ("dec",),
    "magnitude": ("magnitude", "mag", "g0", "gmag", "dered_g"),
    "distance": ("distance", "dist"),
    "field": ("field",),
}


def _titles_of(table: Any) -> list[str] | None:
    titles = (
        table.keys() if hasattr(table, "keys") else getattr(table, "dtype", np.dtype(float)).names
    )
    return None if titles is None else list(titles)


def _chosen(
    titles: list[str], given: Mapping[str, str | int] | None, source: str
) -> dict[str, str]:
    if given:
        numbered: dict[str | int, str] = dict(enumerate(titles, start=1))
        chosen = {key: numbered.get(column, str(column)) for key, column in given.items()}
        if missing := set(chosen.values()) - set(titles):
            raise InputError(f"{source} has no column {missing.pop()!r}")
        return chosen
    lowered = {str(title).lower(): title for title in titles}
    found = {
        key: [lowered[name] for name in names if name in lowered] for key, names in _TITLES.items()
    }
    return {key: names[0] for key, names in found.items() if names}


def _field_numbers(names: Any, fields: Sequence[Field], source: str, needed: bool) -> Floats:
    distinct, places = np.unique(np.asarray(names).astype(str), return_inverse=True)
    numbers = {field.name: number for number, field in enumerate(fields)}
    if needed and (unknown := set(distinct.tolist()) - set(numbers)):
        raise InputError(f"{source}: the survey has no field {unknown.pop()!r}")
    return floats([numbers.get(name, -1) for name in distinct])[places]


def table_rows(table: Any, fields: Sequence[Field], source: str) -> Floats:
    """Of a table for those fields. With one tracer, a row that names no field has -1."""
    if (titles := _titles_of(table)) is None:
        rows = floats(table)
        if rows.ndim != 2 or rows.shape[1] != 3:
            raise InputError(f"{source} must be a table, or rows of l, b and magnitude")
        table = dict(zip(("l", "b", "magnitude"), rows.T, strict=True))
        titles = list(table)
    chosen = _chosen(titles, fields[0].columns if len(fields) == 1 else None, source)

    def column(key: str, unit: str) -> Floats:
        if key not in chosen:
            raise InputError(
                f"{source} needs l and b or ra and dec, and magnitude or distance; it has {titles}"
            )
        return floats(table[chosen[key]]) * unit_factor(table[chosen[key]], unit, chosen[key])

    if "l" in chosen and "b" in chosen:
        lon, lat = column("l", "deg"), column("b", "deg")
    else:
        lon, lat = equatorial_to_galactic(column("ra", "deg"), column("dec", "deg"))
    numbers = np.full(len(lon), -1.0)
    several_tracers = len({field.tracer for field in fields}) > 1
    if "field" in chosen:
        numbers = _field_numbers(table[chosen["field"]], fields, source, several_tracers)
    elif several_tracers:
        raise InputError(f"with several tracers, {source} needs a column `field` of names")
    if "magnitude" in chosen:
        return np.column_stack([lon, lat, floats(table[chosen["magnitude"]]), numbers])
    magnitudes = magnitude_at(column("distance", "kpc")) + brightening(fields, numbers)
    return np.column_stack([lon, lat, magnitudes, numbers])


def brightening(fields: Sequence[Field], numbers: Floats) -> Floats:
    """For stars of those fields, the absolute magnitude less a turnoff star's."""
    tracers = (field.tracer for field in fields)
    shifts = [one.absolute_magnitude - 4.2 if isinstance(one, Tracer) else 0 for one in tracers]
    return floats(np.take(shifts, numbers.astype(int)))
