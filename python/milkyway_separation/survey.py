"""One model of the Galaxy, and the fields of stars that it is fitted to."""

from __future__ import annotations

import dataclasses
import io
import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import (
    Bounds,
    FilePath,
    Floats,
    Names,
    check_pickle,
    check_threads,
    floats,
    freedoms,
)
from ._files import check_not_input, files_among, write_beside
from ._plain import plain, with_data, without_data
from ._tables import read_table, with_gaps
from .coordinates import distance_at
from .errors import InputError
from .footprints import Mask
from .likelihood import FieldTracer, Likelihood, Table
from .model import Parameter
from .results import Fit
from .survey_parts import (
    Clumps,
    Component,
    Field,
    component_table,
    field_from,
    field_table,
    field_values,
    function_entry,
    selected_shares,
    with_values,
)

_PICKLE_VERSION = 2


class Survey(Likelihood):
    """Fields of stars, and the components of one model for them all.

    The stars are read and set up when they are first needed, and surveys that come from one
    another share that work.

    Attributes:
        fields, components, sun_distance, sun_height, clumps: These are as they were given.
    """

    def __init__(
        self,
        fields: Iterable[Field],
        components: Iterable[Component],
        *,
        sun_distance: float = 8.2,
        sun_height: float = 0,
        clumps: bool | Clumps | Mapping[str, Any] | None = None,
        stars: Any = None,
        threads: int | None = None,
        cpu_path: str | None = None,
        _known: _core.KnownFiles | None = None,
    ) -> None:
        """`stars` is one table for all the fields, such as a mock, in place of their own.

        A fit finds `clumps` unless that is False. They are given for all tracers, or by tracer.
        """
        check_threads(threads)
        self.fields = tuple(fields)
        self.components = tuple(components)
        self.sun_distance = sun_distance
        self.sun_height = sun_height
        self.clumps = clumps
        self._known = _known or _core.KnownFiles()
        self._parameters = [Parameter(*row) for row in _core.survey_rows(self._description())]
        self._table = stars
        self._options = (threads, cpu_path)
        self._shared: dict[str, Any] = {}
        named = (part for one in self.fields for part in (one.stars, one.footprint))
        self._inputs = files_among(stars, *named, *self._known.paths())

    @staticmethod
    def load(
        path: FilePath,
        stars: Any = None,
        *,
        threads: int | None = None,
        cpu_path: str | None = None,
    ) -> Survey:
        """Reads the program's -a file. `stars` stands for its -s."""
        tables, masks, footprint_files = _core.read_survey(path)
        survey = Survey(
            map(field_from, tables["fields"], masks),
            _components_from(tables, ()),
            sun_distance=tables["sun_distance"],
            sun_height=tables.get("sun_height", 0),
            clumps=_clumps_from(tables),
            stars=stars,
            threads=threads,
            cpu_path=cpu_path,
        )
        survey._inputs += files_among(*footprint_files)
        return survey

    def save(self, path: FilePath) -> None:
        """Writes a survey file. Masks, and maps and tables in memory, go into files beside it."""
        check_not_input(path, self._inputs)
        if any(callable(component.kind) for component in self.components) or any(
            field.selection for field in self.fields
        ):
            raise InputError("a survey file cannot hold a function; pickle the survey instead")
        path = Path(path)
        tables, _, *rest = self._description()
        masks = {}
        for number, (field, table) in enumerate(zip(self.fields, tables["fields"], strict=True)):
            if isinstance(field.footprint, Mask):
                text = _format_rows(field.footprint.pixels, "pixel", "%d")
                name = write_beside(path, f"{field.name}-pixels", ".txt", text)
                table["footprint"]["pixels"], masks[name] = name, field.footprint.pixels
            if self._table is None and isinstance(field.stars, str | os.PathLike):
                table["stars"] = os.fspath(field.stars)
            elif (rows := self._rows_to_save(number)) is not None:
                columns = self._columns_to_save(rows[~np.isnan(rows[:, 0])], number)
                text = _format_rows(
                    np.column_stack([*columns.values()]), ",".join(columns), "%.17g"
                )
                table["stars"] = write_beside(path, f"{field.name}-stars", ".csv", text)
                table.pop("columns", None)
                if own := {key: key for key in ("spread", "weight") if key in columns}:
                    table["columns"] = own

        def write(label: str, text: str) -> str:
            return write_beside(path, label, ".txt", text.encode())

        description: Any = (tables, masks, *rest)
        _core.write_file(path, _core.format_survey(description, path.parent, write).encode())

    def _columns_to_save(self, rows: Floats, number: int) -> dict[str, Floats]:
        _, nominal, _, in_distances = self._tracers[number]
        depth = (
            {"distance": _distances(rows[:, 2], nominal)}
            if in_distances
            else {"magnitude": rows[:, 2]}
        )
        columns = {"l": rows[:, 0], "b": rows[:, 1], **depth}
        if rows.shape[1] > 4 and np.all(rows[:, 4] >= 0):
            columns["spread"] = rows[:, 4]
        if rows.shape[1] > 4 and np.any(rows[:, 5] != 1):
            columns["weight"] = rows[:, 5]
        return columns

    def _rows_to_save(self, number: int) -> Floats | None:
        if self._table is None and self.fields[number].stars is not None:
            return self._field_rows(number)
        if self._table is None and "rows" not in self._shared:
            return None
        return floats(self._given_stars[np.isin(self._given_stars[:, 3], (-1, number))])

    def _description(self) -> Any:
        functions = {f"function {one.name}": one for one in self.components if callable(one.kind)}
        tables = {
            "sun_distance": plain(self.sun_distance),
            "sun_height": plain(self.sun_height),
            "fields": [field_table(field, f"mask {field.name}") for field in self.fields],
            "components": [
                component_table(one, f"function {one.name}" if callable(one.kind) else one.kind)
                for one in self.components
            ],
        } | plain({"clumps": self.clumps})
        masks = {
            f"mask {one.name}": one.footprint.pixels
            for one in self.fields
            if isinstance(one.footprint, Mask)
        }
        densities = {name: function_entry(one) for name, one in functions.items()}
        selections = [one.selection and (selected_shares, one.selection) for one in self.fields]
        return tables, masks, densities, selections, self._known

    @property
    def _tracers(self) -> list[FieldTracer]:
        return [FieldTracer(*own) for own in _core.survey_tracers(self._description())]

    def _fields_of(self, stars: Floats) -> NDArray[np.int64]:
        return stars[:, 3].astype(np.int64)

    def _stripes(self) -> list[int | None]:
        frames = (field["footprint"]["frame"] for field in self._tables()["fields"])
        return [
            int(own["stripe"]) if isinstance(own, dict) and "stripe" in own else None
            for own in frames
        ]

    def _tables(self) -> dict[str, Any]:
        """Returns the model as the library has read it, with every default filled in."""
        return _core.survey_with(self._description(), self._vector(None), {}, [])

    def _rows_of(self, table: Any, field: int | None = None) -> Floats:
        """Returns rows of l, b, the magnitude and the field, which is -1 for any.

        If some field's stars have their own, the spread and the weight follow.
        """
        name = "the survey's table" if field is None else f"the stars of {self.fields[field].name}"
        if table is None:
            raise InputError(f"{name} are not given")
        description = self._description()
        return with_gaps(
            *read_table(
                lambda source: _core.read_survey_stars(source, description, field), table, name
            )
        )

    def _field_rows(self, number: int) -> Floats:
        rows = self._rows_of(self.fields[number].stars, number)
        rows[:, 3] = number
        return rows

    @property
    def _one_table(self) -> Any:
        """This is the table that serves all the fields, if one does."""
        first, *others = self.fields
        shared = isinstance(first.stars, str | os.PathLike) and all(
            isinstance(one.stars, str | os.PathLike)
            and (one.stars, one.columns) == (first.stars, first.columns)
            for one in others
        )
        return first.stars if self._table is None and others and shared else self._table

    @property
    def _given_stars(self) -> Floats:
        """A row that lacks a value is NaN."""
        if "rows" not in self._shared:
            self._shared["rows"] = (
                np.concatenate([self._field_rows(number) for number in range(len(self.fields))])
                if self._one_table is None
                else self._rows_of(self._one_table)
            )
        return floats(self._shared["rows"])

    @property
    def _prepared(self) -> Any:
        """This is the stars' first engine, and the places and fields of those that count."""
        if "engine" not in self._shared:
            whole = np.flatnonzero(~np.isnan(self._given_stars[:, 0])).astype(np.uint32)
            engine, kept, fields, left_out = _core.survey_engine(
                self._description(), self._given_stars[whole], *self._options
            )
            self._shared["engine"] = engine, whole[kept], fields
            if left_out:
                # At this level it is printed, bare, unless the user has set up logging.
                logging.getLogger(__package__).warning(left_out)
        return self._shared["engine"]

    def _make_engine(self) -> _core.Engine:
        first: _core.Engine = self._prepared[0]
        return first.with_model(self._description(), self._device)

    @property
    def parameters(self) -> list[Parameter]:
        """The components' values come first, and then the fields'."""
        return self._parameters

    @property
    def component_names(self) -> list[str]:
        """These are the names of `components`."""
        return [component.name for component in self.components]

    @property
    def kept(self) -> NDArray[np.uint32]:
        """These number the rows that count, among those of the fields' tables in their order."""
        return np.array(self._prepared[1])

    def with_fit(self, fit: Fit) -> Survey:
        """Returns the survey with a fit's components, clumps and values, fixed as in the fit."""
        fitted = self._with_tables(_core.fitted_survey(self._description(), fit.to_json()))
        return fitted.with_values(**fit._freedoms())

    def _fits_clumps(self) -> bool:
        return self.clumps is not False

    def with_stars(self, stars: Any) -> Survey:
        """Returns the survey with one table, such as a mock, in place of those of its fields."""
        return self._remade(self.fields, self.components, self.clumps, stars)

    def _with(self, vector: list[float], bounds: Bounds, fix: Names, free: Names) -> Survey:
        return self._with_tables(
            _core.survey_with(self._description(), vector, dict(bounds), freedoms(fix, free))
        )

    def _with_tables(self, tables: dict[str, Any]) -> Survey:
        fields = []
        for field, table in zip(self.fields, tables["fields"], strict=True):
            values = field_values(table)
            values.update(stars=field.stars, columns=field.columns)
            fields.append(Field(**values, footprint=field.footprint, selection=field.selection))
        other = self._remade(
            fields, _components_from(tables, self.components), _clumps_from(tables), self._table
        )
        other._shared = self._shared
        return other

    def _remade(
        self, fields: Iterable[Field], components: Iterable[Component], clumps: Any, stars: Any
    ) -> Survey:
        threads, cpu_path = self._options
        other = Survey(
            fields,
            components,
            sun_distance=self.sun_distance,
            sun_height=self.sun_height,
            clumps=clumps,
            stars=stars,
            threads=threads,
            cpu_path=cpu_path,
            _known=self._known,
        )
        other._inputs = tuple({*self._inputs, *other._inputs})
        other._device = self._device
        return other

    def _counted_stars(self) -> tuple[Floats, Any, int]:
        _, kept, fields = self._prepared
        given = self._given_stars
        return np.column_stack([given[kept, :3], fields]), kept, len(given)

    def _draw(self, count: int | None, seed: int) -> tuple[Floats, NDArray[np.int64]]:
        return _core.survey_mock(self._description(), count, seed, self._options[0])

    def _columns(self, stars: Floats) -> Table:
        lon, lat, magnitude, numbers = stars.T
        names = np.array([field.name for field in self.fields])
        distances = all(tracer.distances_only for tracer in self._tracers)
        depth = {"distance": self._places(stars)[:, 2]} if distances else {"magnitude": magnitude}
        return {"l": lon, "b": lat, **depth, "field": names[numbers.astype(int)]}

    def _places(self, stars: Floats) -> Floats:
        lon, lat, magnitude, numbers = stars.T
        nominals = np.take([own.nominal_magnitude for own in self._tracers], numbers.astype(int))
        return np.column_stack([lon, lat, _distances(magnitude, nominals)])

    def __repr__(self) -> str:
        return f"<Survey: {len(self.fields)} fields; {', '.join(self.component_names)}>"

    # But for the user's own functions the state has plain values, so it depends on no class here.
    def __getstate__(self) -> tuple[Any, ...]:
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
        rows = self._given_stars.astype("<f8").tobytes() if has_stars or self._shared else None
        width = self._given_stars.shape[1] if rows else 4
        selections = [field.selection for field in self.fields]
        tables = without_data(self._tables())
        return _PICKLE_VERSION, tables, masks, functions, rows, self._options, width, selections

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle("survey", state[0], _PICKLE_VERSION)
        if state[0] == 1:
            state = (*state, 4, [None] * len(state[2]))
        tables, masks, functions, rows, (threads, cpu_path), width, selections = state[1:]
        tables = with_data(tables)
        pixels = [mask and np.frombuffer(mask, "<u4") for mask in masks]
        known = [Component(name, kind, finest=finest) for name, kind, finest in functions]
        Survey.__init__(
            self,
            (
                dataclasses.replace(field_from(table, mask), selection=selection)
                for table, mask, selection in zip(tables["fields"], pixels, selections, strict=True)
            ),
            _components_from(tables, known),
            sun_distance=tables["sun_distance"],
            sun_height=tables.get("sun_height", 0),
            clumps=_clumps_from(tables),
            threads=threads,
            cpu_path=cpu_path,
        )
        if rows is not None:
            self._shared["rows"] = np.frombuffer(rows, "<f8").reshape(-1, width)


def _components_from(tables: dict[str, Any], known: Iterable[Component]) -> tuple[Component, ...]:
    """A table cannot hold a function, so those come from the `known` components."""
    functions = {one.name: one for one in known if callable(one.kind)}

    def component(name: str, kind: str, /, **table: Any) -> Component:
        values = {
            key: with_values(key, value)
            for key, value in table.items()
            if key not in ("name", "kind")
        }
        if own := functions.get(name):
            return Component(name, own.kind, finest=own.finest, **values)
        return Component(name, kind, **values)

    return tuple(component(table["name"], table["kind"], **table) for table in tables["components"])


def _clumps_from(tables: dict[str, Any]) -> bool | dict[str, Clumps] | None:
    given = tables.get("clumps")
    return given and {tracer: Clumps(**own) for tracer, own in given.items()}


def _distances(magnitudes: Floats, nominal: Any) -> Floats:
    # `distance_at` is for a turnoff star, whose absolute magnitude is 4.2.
    return floats(distance_at(magnitudes - nominal + 4.2))


def _format_rows(rows: NDArray[Any], titles: str, form: str) -> bytes:
    text = io.BytesIO()
    np.savetxt(text, rows, form, ",", header=titles, comments="")
    return text.getvalue()
