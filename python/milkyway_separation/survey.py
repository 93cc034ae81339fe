"""One model of the Galaxy, and the fields of stars that it is fitted to."""

from __future__ import annotations

import copy
import dataclasses
import io
import math
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import FilePath, Floats, Values, check_range, check_threads, floats, stream_counts
from ._survey_stars import brightening, table_rows
from ._tables import with_other_columns
from .coordinates import distance_at
from .errors import InputError
from .judging import Estimate, Judged
from .model import Bounds, Parameter
from .results import Fit, Progress, Result, Sweep, carry_on
from .survey_parts import (
    Component,
    Field,
    Mask,
    field_from,
    field_table,
    field_values,
    function_entry,
    plain,
    with_values,
)

_PICKLE_VERSION = 1


class Survey(Judged):
    """Fields and components. It never changes; the `with_` methods give another.

    `values` are as a `Workunit`'s. The stars are read and set up when they are first needed, and
    surveys that come from one another share that. Computing releases the GIL, and Ctrl-C stops it.

    Attributes:
        fields, components, sun_distance: As they were given.
        parameters: One row for each of a vector's values.
    """

    def __init__(
        self,
        fields: Iterable[Field],
        components: Iterable[Component],
        *,
        sun_distance: float = 8.2,
        stars: Any = None,
        threads: int | None = None,
        cpu_path: str | None = None,
    ) -> None:
        """`stars` is one table for all the fields, such as a mock, in place of their own."""
        check_threads(threads)
        self.fields = tuple(fields)
        self.components = tuple(components)
        self.sun_distance = sun_distance
        self.parameters = [Parameter(*row) for row in _core.survey_rows(self._description())]
        self._table = stars
        self._options = (threads, cpu_path)
        self._shared: dict[str, Any] = {}

    @staticmethod
    def load(
        path: FilePath,
        stars: Any = None,
        *,
        threads: int | None = None,
        cpu_path: str | None = None,
    ) -> Survey:
        """Reads the program's -a file. `stars` is as its -s."""
        tables, masks = _core.read_survey(path)
        return Survey(
            map(field_from, tables["fields"], masks),
            _components_from(tables, ()),
            sun_distance=tables["sun_distance"],
            stars=stars,
            threads=threads,
            cpu_path=cpu_path,
        )

    def save(self, path: FilePath) -> None:
        """Writes a survey file. Masks, and fields' tables that are in memory, go beside it."""
        if any(callable(component.kind) for component in self.components):
            raise InputError("a survey file cannot hold a function; pickle the survey instead")
        path = Path(path)
        tables = self._description()[0]
        masks = {}
        for number, (field, table) in enumerate(zip(self.fields, tables["fields"], strict=True)):
            if isinstance(field.footprint, Mask):
                name = table["footprint"]["pixels"] = (
                    f"{path.with_suffix('')}-{field.name}-pixels.txt"
                )
                masks[name] = field.footprint.pixels
                _write_rows(name, field.footprint.pixels, "pixel", "%d")
            if self._table is None and isinstance(field.stars, str | os.PathLike):
                table["stars"] = os.fspath(field.stars)
            elif (rows := self._rows_to_save(number)) is not None:
                table["stars"] = f"{path.with_suffix('')}-{field.name}-stars.csv"
                table.pop("columns", None)
                _write_rows(table["stars"], rows[:, :3], "l,b,magnitude", "%.17g")
        _core.write_file(path, _core.format_survey((tables, masks, {}), path.parent).encode())

    def _rows_to_save(self, number: int) -> Floats | None:
        if self._table is None and self.fields[number].stars is not None:
            return self._field_rows(number)
        if self._table is None and "rows" not in self._shared:
            return None
        return floats(self._rows[np.isin(self._rows[:, 3], (-1, number))])

    def _description(self, fields: Iterable[Field] | None = None) -> Any:
        fields = self.fields if fields is None else tuple(fields)
        functions = {f"function {one.name}": one for one in self.components if callable(one.kind)}
        tables = {
            "sun_distance": plain(self.sun_distance),
            "fields": [field_table(field, f"mask {field.name}") for field in fields],
            "components": [
                plain(one.values)
                | {
                    "name": one.name,
                    "kind": f"function {one.name}" if callable(one.kind) else one.kind,
                }
                for one in self.components
            ],
        }
        masks = {
            f"mask {one.name}": one.footprint.pixels
            for one in fields
            if isinstance(one.footprint, Mask)
        }
        return tables, masks, {name: function_entry(one) for name, one in functions.items()}

    def _rows_of(self, table: Any, fields: tuple[Field, ...], source: str) -> Floats:
        if table is None:
            raise InputError(f"{source} are not given")
        if isinstance(table, str | os.PathLike):
            return _core.read_survey_table(self._description(fields), table)
        return table_rows(table, fields, source)

    def _field_rows(self, number: int) -> Floats:
        field = self.fields[number]
        rows = self._rows_of(field.stars, (field,), f"the stars of {field.name}")
        rows[:, 3] = number
        return rows

    @property
    def _rows(self) -> Floats:
        if "rows" not in self._shared:
            self._shared["rows"] = (
                np.concatenate([self._field_rows(number) for number in range(len(self.fields))])
                if self._table is None
                else self._rows_of(self._table, self.fields, "the survey's table")
            )
        return floats(self._shared["rows"])

    @cached_property
    def _engine(self) -> _core.SurveyEngine:
        if "engine" not in self._shared:
            self._shared["engine"] = _core.survey_engine(
                self._description(), self._rows, *self._options
            )
        engine: _core.SurveyEngine = self._shared["engine"]
        return engine.with_model(self._description())

    @cached_property
    def _log_scale(self) -> float:
        return len(self.kept) * math.log(10)

    @property
    def names(self) -> list[str]:
        """Of a vector's values, such as "halo.q"."""
        return [row.name for row in self.parameters]

    @property
    def vector(self) -> Floats:
        """The survey's own values."""
        return floats([row.value for row in self.parameters])

    @property
    def kept(self) -> NDArray[np.uint32]:
        """The rows that count, among those of the fields' tables, one table after another."""
        return self._engine.kept()

    def _vectors(self, values: Values) -> Floats:
        if values is None or isinstance(values, Mapping):
            own = dict(zip(self.names, self.vector, strict=True))
            if unknown := set(values or ()) - set(own):
                raise InputError(f"there is no parameter {unknown.pop()!r}; see `names`")
            return floats(list((own | dict(values or {})).values()))
        vectors = floats(values)
        if vectors.ndim not in (1, 2):
            raise InputError(f"this takes a vector or rows of them, not the shape {vectors.shape}")
        return vectors

    def _vector(self, values: Values) -> list[float]:
        if (vector := self._vectors(values)).ndim != 1:
            raise InputError("this takes one vector, not rows of them")
        return list(vector)

    def _with_tables(self, tables: dict[str, Any]) -> Survey:
        other = copy.copy(self)
        vars(other).pop("_engine", None)
        other.components = _components_from(tables, self.components)
        other.fields = tuple(
            dataclasses.replace(field, **field_values(table))
            for field, table in zip(self.fields, tables["fields"], strict=True)
        )
        other.parameters = [Parameter(*row) for row in _core.survey_rows(other._description())]
        return other

    def with_values(
        self,
        values: Values = None,
        *,
        fix: Iterable[str] | str = (),
        free: Iterable[str] | str = (),
    ) -> Survey:
        """With other values. `fix`, and after it `free`, take names as the program's --fix does."""
        freedoms = [
            (name, is_free)
            for names, is_free in ((fix, False), (free, True))
            for name in ([names] if isinstance(names, str) else names)
        ]
        return self._with_tables(
            _core.survey_with(self._description(), self._vector(values), freedoms)
        )

    def with_fit(self, fit: Fit) -> Survey:
        """With a fit's values, fixed as they were in it, and the components that it added."""
        fitted = self._with_tables(_core.fitted_survey(self._description(), fit.to_json()))
        held = {name for name, how in zip(fit.names, fit.status, strict=True) if how == "fixed"}
        return fitted.with_values(fix=held, free=set(fit.names) - held)

    def with_stars(self, stars: Any) -> Survey:
        """With one table for all the fields, such as a mock, in place of their own."""
        threads, cpu_path = self._options
        return Survey(
            self.fields,
            self.components,
            sun_distance=self.sun_distance,
            stars=stars,
            threads=threads,
            cpu_path=cpu_path,
        )

    def evaluate(
        self, values: Values = None, *, quadrature: Literal["fast", "full"] = "fast"
    ) -> Result:
        """Returns all that the program prints. "full" visits every star."""
        vectors = self._vectors(values)
        asked = 0 if vectors.ndim == 1 else slice(None)
        totals, expected, shares, warnings = self._engine.evaluate(
            np.atleast_2d(vectors), quadrature
        )
        return Result(totals[asked], expected[asked], shares[asked], warnings[asked])

    def log_likelihood(
        self, values: Values = None, *, quadrature: Literal["fast", "full"] = "fast"
    ) -> float | Floats:
        """Returns ln L without the priors, or -inf for a vector that cannot be scored."""
        totals = self.evaluate(values, quadrature=quadrature).search_likelihood
        return np.where(totals == _core.FAILED_LIKELIHOOD, -np.inf, totals * self._log_scale)[()]

    def log_likelihood_and_gradient(self, values: Values = None) -> tuple[float, Floats]:
        """Returns ln L and its derivatives by each value; -inf and 0 for a failure."""
        total, derivatives = self._engine.gradient(self._vector(values))
        failed = total == _core.FAILED_LIKELIHOOD
        return -math.inf if failed else total * self._log_scale, derivatives * self._log_scale

    def log_prior_and_gradient(self, values: Values = None) -> tuple[float, Floats]:
        """The same for the values' priors and the splines', without the bounds. Its peak is 0."""
        return self._engine.prior(self._vector(values))

    def members(self, values: Values | Fit = None, table: Any = None) -> dict[str, NDArray[Any]]:
        """Returns columns for the `kept` stars: l, b, magnitude, field, and each probability.

        The columns of `table` follow. It has all the rows of the fields' tables, as `kept` counts.
        """
        own = self.with_fit(values) if isinstance(values, Fit) else self.with_values(values)
        probabilities, fields = own._engine.memberships(own._own_vector())
        names = (component.name for component in own.components)
        columns = self._columns(self._rows[self.kept], fields)
        columns |= dict(zip(names, probabilities.T, strict=True))
        return with_other_columns(columns, table, len(self._rows), self.kept)

    def _columns(self, rows: Floats, fields: NDArray[Any]) -> dict[str, NDArray[Any]]:
        names = np.array([field.name for field in self.fields])
        return {"l": rows[:, 0], "b": rows[:, 1], "magnitude": rows[:, 2], "field": names[fields]}

    def mock(self, count: int | None = None, *, seed: int = 1) -> dict[str, NDArray[Any]]:
        """Draws columns of l, b, magnitude, field and component; by default as many as expected."""
        check_range("count", count or 0, 0)
        check_range("seed", seed, 0)
        rows, components = _core.survey_mock(self._description(), count, seed, self._options[0])
        names = np.array([component.name for component in self.components])
        return self._columns(rows, rows[:, 3].astype(int)) | {"component": names[components]}

    def sweep(self, axes: Mapping[str, tuple[float, float, int]], values: Values = None) -> Sweep:
        """Scans one or two parameters, given as {name: (min, max, points)}, and holds the rest."""
        for name, (_, _, points) in axes.items():
            check_range(f"the number of points of {name}", points, 2)
        return Sweep.of(
            axes, *self._engine.sweep(self._vector(values), [(name, *axes[name]) for name in axes])
        )

    def fit(
        self,
        start: Values = None,
        *,
        strategy: Literal["grow", "local"] = "grow",
        streams: int | tuple[int, int] | None = None,
        fix: Iterable[str] | str = (),
        free: Iterable[str] | str = (),
        max_free: int | None = None,
        seed: int = 1,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        patience: int | None = None,
        progress: Callable[[Progress], bool | None] | None = None,
    ) -> Fit:
        """As `Workunit.fit`. "grow" adds components, up to `max_free` free values."""
        options: dict[str, object] = {
            "strategy": strategy,
            "seed": seed,
            "time_limit": time_limit,
            "max_evaluations": max_evaluations,
            "patience": patience,
            "max_free": max_free,
            "streams": stream_counts(streams),
        }
        return Fit(
            self.with_values(start, fix=fix, free=free)._engine.fit(options, carry_on(progress))
        )

    def _with_search(
        self, bounds: Bounds | None, fix: Iterable[str], free: Iterable[str]
    ) -> Survey:
        if bounds:
            raise InputError("a survey's bounds are those of its values; see `Value`")
        return self.with_values(fix=fix, free=free)

    def _own_vector(self) -> list[float]:
        return [row.value for row in self.parameters]

    def _estimate(self, values: Values | Fit) -> Estimate:
        if isinstance(values, Fit):
            return Estimate(*_core.survey_estimate(self._engine, values.to_json()))
        free = sum(row.free for row in self.parameters)
        return Estimate(self.with_values(values)._engine, [], free)

    def _places(self) -> Floats:
        lon, lat, magnitude, numbers = self._rows[self.kept].T
        return np.column_stack(
            [lon, lat, distance_at(magnitude - brightening(self.fields, numbers))]
        )

    def __repr__(self) -> str:
        names = ", ".join(component.name for component in self.components)
        return f"<Survey: {len(self.fields)} fields; {names}>"

    def __copy__(self) -> Survey:
        other = Survey.__new__(Survey)
        vars(other).update(vars(self))
        return other

    # Plain values, but for the user's own functions, so that a pickle depends on no class here.
    def __getstate__(self) -> tuple[Any, ...]:
        tables = _core.survey_with(self._description(), self._vector(None), [])
        masks = [
            one.footprint.pixels.astype("<u4").tobytes()
            if isinstance(one.footprint, Mask)
            else None
            for one in self.fields
        ]
        functions = [
            (one.name, one.kind, one.finest) for one in self.components if callable(one.kind)
        ]
        has_stars = self._table is not None or any(field.stars is not None for field in self.fields)
        rows = self._rows.astype("<f8").tobytes() if has_stars or self._shared else None
        return _PICKLE_VERSION, tables, masks, functions, rows, self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise InputError(
                f"the pickled survey has format {state[0]}; this release reads {_PICKLE_VERSION}"
            )
        tables, masks, functions, rows, (threads, cpu_path) = state[1:]
        pixels = [mask and np.frombuffer(mask, "<u4") for mask in masks]
        known = [Component(name, kind, finest=finest) for name, kind, finest in functions]
        Survey.__init__(
            self,
            map(field_from, tables["fields"], pixels),
            _components_from(tables, known),
            sun_distance=tables["sun_distance"],
            threads=threads,
            cpu_path=cpu_path,
        )
        if rows is not None:
            self._shared["rows"] = np.frombuffer(rows, "<f8").reshape(-1, 4)


def _components_from(tables: dict[str, Any], known: Iterable[Component]) -> tuple[Component, ...]:
    """`known` has the functions."""
    functions = {one.name: one for one in known if callable(one.kind)}

    def component(name: str, kind: str, /, **table: Any) -> Component:
        values = {
            key: with_values(value) for key, value in table.items() if key not in ("name", "kind")
        }
        if own := functions.get(name):
            return Component(name, own.kind, finest=own.finest, **values)
        return Component(name, kind, **values)

    return tuple(component(table["name"], table["kind"], **table) for table in tables["components"])


def _write_rows(path: str, rows: NDArray[Any], titles: str, form: str) -> None:
    text = io.BytesIO()
    np.savetxt(text, rows, form, ",", header=titles, comments="")
    _core.write_file(path, text.getvalue())
