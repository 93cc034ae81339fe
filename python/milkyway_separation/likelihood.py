"""The methods that a workunit and a survey share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Bounds, Floats, Names, Values, check_range, floats, in_kpc, listed
from ._core import EXACT_TOLERANCE, FAILED_LIKELIHOOD
from ._output_table import output_table
from ._progress import progress_line
from ._tables import with_other_columns
from .errors import InputError
from .model import Parameter
from .results import Check, Fit, Progress, Result, Sweep

Quadrature: TypeAlias = Literal["fast", "full"]
Strategy: TypeAlias = Literal["reseed", "starts", "evolution", "grow", "local"]
Table: TypeAlias = dict[str, NDArray[Any]]

_Self = TypeVar("_Self", bound="Likelihood")

#: By default a halo's stars are counted between these distances from the Galaxy's centre.
USUAL_RADII: tuple[float, float] = _core.Engine.USUAL_RADII


class FieldTracer(NamedTuple):
    """A field's tracer. Its apparent distances take the nominal absolute magnitude."""

    name: str
    nominal_magnitude: float
    absolute_magnitude: float
    distances_only: bool

    @property
    def stretch(self) -> float:
        """This is the likeliest distance over the apparent one."""
        return float(10 ** ((self.nominal_magnitude - self.absolute_magnitude) / 5))


def list_devices() -> str:
    """Returns the OpenCL platforms and devices, as the program's --list-devices shows them."""
    return _core.list_devices()


class Likelihood(ABC):
    """A model with its stars, which is a `Workunit` or a `Survey`. It never changes.

    Where a method takes `values`, they are a vector in the order of `names`, or a mapping from
    names to the values that differ from the model's, or None for the model's own. The methods that
    score also take an array with one vector a row.

    `quadrature="full"` visits every cell of a workunit's grid, or every star of a survey.
    `tolerance` is the error to aim for in search_likelihood, not in ln L. One that allows 0.1 in
    ln L lets a survey use single precision.

    Computing releases the GIL, and Ctrl-C stops it. Threads may share the object, and it can be
    pickled.
    """

    #: These are the files that the stars and the sky came from, which no output may replace.
    _inputs: tuple[Path, ...] = ()
    _device: _core.Device | None = None

    @property
    @abstractmethod
    def parameters(self) -> list[Parameter]:
        """This table has a row for each of a vector's values, and `pandas.DataFrame` takes it."""

    @property
    @abstractmethod
    def component_names(self) -> list[str]:
        """These name the columns of `memberships` and of a `Result`."""

    @abstractmethod
    def with_fit(self: _Self, fit: Fit) -> _Self:
        """Returns the model with a fit's values, and with the components that the fit chose."""

    @abstractmethod
    def with_stars(self: _Self, stars: Any) -> _Self:
        """Returns the model with other stars, such as those of `mock`."""

    @abstractmethod
    def _with(self: _Self, vector: list[float], bounds: Bounds, fix: Names, free: Names) -> _Self:
        """Does the work of `with_values`."""

    @abstractmethod
    def _make_engine(self) -> _core.Engine: ...

    @abstractmethod
    def _counted_stars(self) -> tuple[Floats, Any, int]:
        """Returns the stars that count, their index among those given, and how many were given."""

    @abstractmethod
    def _draw(self, count: int | None, seed: int) -> tuple[Floats, NDArray[np.int64]]:
        """Returns a mock's stars, and the number of each one's component."""

    @abstractmethod
    def _columns(self, stars: Floats) -> Table: ...

    @abstractmethod
    def _places(self, stars: Floats) -> Floats:
        """Returns rows of l, b and the apparent distance."""

    @property
    @abstractmethod
    def _tracers(self) -> list[FieldTracer]:
        """These are by field."""

    @abstractmethod
    def _fields_of(self, stars: Floats) -> NDArray[np.int64]: ...

    @abstractmethod
    def _stripes(self) -> list[int | None]:
        """Returns the SDSS stripe of each field whose sky is given in the frame of one."""

    @cached_property
    def _engine(self) -> _core.Engine:
        return self._make_engine()

    @cached_property
    def _own_values(self) -> dict[str, float]:
        return {row.name: row.value for row in self.parameters}

    @cached_property
    def _own_row(self) -> Floats:
        return self.vector[None]

    @property
    def names(self) -> list[str]:
        """These name a vector's values, as "stream1.mu" or "halo.q" does."""
        return list(self._own_values)

    @property
    def vector(self) -> Floats:
        """This holds the model's own values, in the order of `names`."""
        return floats(list(self._own_values.values()))

    @property
    def cpu_path(self) -> str:
        """This names the instruction set in use."""
        return self._engine.cpu_path()

    @property
    def device(self) -> str | None:
        """This names the OpenCL device that `on_device` opened."""
        return self._device.name() if self._device else None

    def on_device(
        self: _Self, device: int | None = None, platform: int | None = None, *, force: bool = False
    ) -> _Self:
        """Returns the model on an OpenCL device, after checking that against the CPU.

        The device takes values, a search, and gradients that have a `tolerance`, as a sampler's
        do. For a survey it works in single precision, and leaves to the CPU all that needs doubles:
        a Python density, the full quadrature, and a fit's choice of clumps. Models that come from
        this one keep it, but a pickle, a `copy` or a forked process computes on the CPU. It raises
        DeviceError if none will do.

        Args:
            device: With `platform`, these are the numbers of `list_devices`. The default is the
                best one.
            force: The device also takes single gradients that are too small to gain from it.
        """
        for name, number in (("device", device), ("platform", platform)):
            check_range(name, number or 0, 0, 1000)
        other = self.with_values()
        other._device = self._engine.open_device(platform, device, bool(force))
        return other

    def _rows(self, values: Values) -> tuple[Floats, int | slice]:
        """Returns one vector a row, and the index that gives results the caller's shape."""
        if values is None:
            return self._own_row, 0
        if isinstance(values, Mapping):
            if unknown := values.keys() - self._own_values.keys():
                raise InputError(f"there is no parameter {unknown.pop()!r}; see `names`")
            values = list({**self._own_values, **values}.values())
        vectors = floats(values)
        if vectors.ndim not in (1, 2):
            raise InputError(f"this takes a vector or rows of them, not the shape {vectors.shape}")
        return (vectors[None], 0) if vectors.ndim == 1 else (vectors, slice(None))

    def _vector(self, values: Values) -> list[float]:
        rows, asked = self._rows(values)
        if asked != 0:
            raise InputError(f"this takes one vector, not an array of shape {rows.shape}")
        return list(rows[0])

    def _at(self: _Self, values: Values | Fit) -> _Self:
        if isinstance(values, Fit):
            return self.with_fit(values)
        return self if values is None else self.with_values(values)

    def _judged(self, values: Values | Fit) -> tuple[_core.Engine, str | None]:
        """Returns the engine that judges the values, and the report that it needs for a fit."""
        if isinstance(values, Fit):
            return self._engine, values.to_json()
        return self._at(values)._engine, None

    def with_values(
        self: _Self,
        values: Values = None,
        *,
        bounds: Bounds | None = None,
        fix: Names = (),
        free: Names = (),
    ) -> _Self:
        """Returns the model with other values, or with other limits for a fit. It shares the stars.

        Args:
            values: These become the model's own.
            bounds: This gives the least and the greatest value by name. None is the usual bound.
            fix: A fit holds these. A name is that of a value or of a component, or "all".
            free: A fit varies these. It applies after `fix`.
        """
        return self._with(self._vector(values), bounds or {}, listed(fix), listed(free))

    def evaluate(self, values: Values = None, *, quadrature: Quadrature = "fast") -> Result:
        """Returns all that the program prints."""
        rows, asked = self._rows(values)
        fields = self._engine.evaluate(rows, quadrature)
        return Result(**{name: field[asked] for name, field in fields.items()})

    def search_likelihood(
        self,
        values: Values = None,
        *,
        quadrature: Quadrature = "fast",
        tolerance: float = EXACT_TOLERANCE,
    ) -> float | Floats:
        """Returns ln L / (stars ln 10), or FAILED_LIKELIHOOD for a vector that cannot be scored."""
        rows, asked = self._rows(values)
        return self._engine.search_likelihoods(rows, quadrature, tolerance)[asked]

    def log_likelihood(
        self,
        values: Values = None,
        *,
        quadrature: Quadrature = "fast",
        tolerance: float = EXACT_TOLERANCE,
    ) -> float | Floats:
        """Returns ln L without the priors, or -inf for a vector that cannot be scored."""
        rows, asked = self._rows(values)
        scores = self._engine.search_likelihoods(rows, quadrature, tolerance)
        scores[scores == FAILED_LIKELIHOOD] = -np.inf
        return self._engine.log_scale() * scores[asked]

    def log_likelihood_and_gradient(
        self, values: Values = None, *, tolerance: float = EXACT_TOLERANCE
    ) -> tuple[float | Floats, Floats]:
        """Returns ln L and its derivatives by each value, which are -inf and 0 for a failure."""
        rows, asked = self._rows(values)
        scores, derivatives = self._engine.gradients(rows, tolerance, False)
        return scores[asked], derivatives[asked]

    def log_prior_and_gradient(self, values: Values = None) -> tuple[float | Floats, Floats]:
        """Returns the logarithm of the values' and the splines' priors, and its derivatives.

        It is 0 at its peak, and takes no account of the bounds. A workunit has no priors.
        """
        rows, asked = self._rows(values)
        scores, derivatives = self._engine.priors(rows)
        return scores[asked], derivatives[asked]

    def memberships(self, values: Values = None) -> Floats:
        """Returns probabilities, with a row for each star that counts and a column a component."""
        return self._engine.memberships(self._vector(values))

    def members(self, values: Values | Fit = None, table: Any = None) -> Table:
        """Returns the columns of the stars that count, and a column of probabilities a component.

        A workunit's stars have l, b and r, and a survey's have l, b, magnitude and field. The
        columns of `table` follow. It has a row for each star that was given.
        """
        own = self._at(values)
        stars, kept, given = own._counted_stars()
        shares = dict(zip(own.component_names, own.memberships().T, strict=True))
        return with_other_columns(own._columns(stars) | shares, table, given, kept)

    def mock(self, count: int | None = None, *, seed: int = 1) -> Table:
        """Draws stars from the model, and returns their columns and each one's `component`.

        By default it draws as many as a workunit has, or as a survey expects.
        """
        check_range("count", count or 0, 0)
        check_range("seed", seed, 0)
        stars, components = self._draw(count, seed)
        return self._columns(stars) | {"component": np.array(self.component_names)[components]}

    def sweep(
        self,
        axes: Mapping[str, tuple[float, float, int]],
        values: Values = None,
        *,
        tolerance: float = EXACT_TOLERANCE,
    ) -> Sweep:
        """Scans one or two parameters, given as {name: (min, max, points)}, and holds the rest."""
        for name, (_, _, points) in axes.items():
            check_range(f"the number of points of {name}", points, 2)
        scans = [(name, *axes[name]) for name in axes]
        ticks, scores = self._engine.sweep(self._vector(values), scans, tolerance)
        shape = [len(axis) for axis in ticks]
        return Sweep(dict(zip(axes, map(floats, ticks), strict=True)), scores.reshape(shape))

    def fit(
        self,
        start: Values = None,
        *,
        strategy: Strategy | None = None,
        streams: int | tuple[int, int] | None = None,
        bounds: Bounds | None = None,
        fix: Names = (),
        free: Names = (),
        max_free: int | None = None,
        seed: int = 1,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        patience: int | None = None,
        progress: Callable[[Progress], bool | None] | None = None,
    ) -> Fit:
        """Finds the best vector and its errors, as the program's `fit` does.

        Args:
            start: These replace the model's values, also those that are fixed.
            strategy: "local" only polishes the start. By default a workunit takes "reseed", and a
                survey takes "grow", which adds components.
            streams: This is how many to fit, or the least and the most. The report is of the
                number with the highest evidence, and `with_fit` takes it.
            bounds, fix, free: These change the model's limits, as in `with_values`.
            max_free: A survey grows to no more free values.
            seed: It decides the random numbers.
            time_limit: It is in seconds, and covers the errors too.
            max_evaluations: Under this limit the result is reproducible.
            patience: The search ends after this many rounds without a gain.
            progress: It is called up to ten times a second. By returning False it ends the search
                with a report on the best vector so far. By default a terminal or a notebook shows
                a bar.
        """

        def carry_on(seconds: float, evaluations: int, best: float, fraction: float) -> bool:
            answer = (progress or show)(Progress(seconds, evaluations, best, fraction))
            return answer is None or bool(answer)

        options: dict[str, object] = {
            "strategy": strategy,
            "streams": (streams, streams) if isinstance(streams, int | np.integer) else streams,
            "max_free": max_free,
            "seed": seed,
            "time_limit": time_limit,
            "max_evaluations": max_evaluations,
            "patience": patience,
        }
        begun = self.with_values(start, bounds=bounds, fix=fix, free=free)
        with progress_line() as show:
            fit = Fit(begun._engine.fit(options, carry_on))
        fit._inputs = self._inputs
        return fit

    def _fits_clumps(self) -> bool:
        """Returns whether a fit would find clumps that the model does not have."""
        return False

    def _fit_start(self) -> Floats:
        """Returns the vector from which a fit starts, which lies within the bounds."""
        return self.vector

    def check(
        self,
        values: Values | Fit = None,
        *,
        cell_size: float | None = None,
        bin_width: float = 0.5,
        fitted: int | None = None,
    ) -> Check:
        """Compares the stars with the model's expected counts, as the program's `check` does.

        Args:
            values: These are a fit, or values for the model.
            cell_size: It is in degrees. By default it is 2.5, or more where the stars are few.
            bin_width: It is in magnitudes.
            fitted: So many values were fitted to these stars. By default they are the free ones.
        """
        check_range("fitted", fitted or 0, 0)
        engine, report = self._judged(values)
        *test, fields, titles, cells = engine.check(report, cell_size, bin_width, fitted)
        columns = {"field": np.array(fields), **dict(zip(titles, cells.T, strict=True))}
        return Check(test[0], int(test[1]), test[2], columns)

    def _figures(
        self, fit: Fit, places: int | None, radii: tuple[float, float] = USUAL_RADII
    ) -> tuple[Table, dict[str, str]]:
        """Returns the columns of `results`, and their units."""
        if not isinstance(fit, Fit):
            raise InputError("results need a Fit, for its covariance")
        if places is not None:
            check_range("places", places, 2, 1000)
        headings, rows = self._engine.figures(fit.to_json(), places or 0, *in_kpc(radii))
        names, kinds, along, values, errors = zip(*rows, strict=True)
        columns = {"component": np.array(names), "kind": np.array(kinds), "along": floats(along)}
        units = {"along": "deg"}
        for at, (name, unit) in enumerate(headings):
            for title, numbers in ((name, values), (f"{name}_error", errors)):
                columns[title] = floats(numbers)[:, at]
                units[title] = unit
        return columns, units

    def results(
        self, fit: Fit, *, places: int | None = None, radii: tuple[float, float] = USUAL_RADII
    ) -> Any:
        """Returns the program's `results` as an astropy table with units. Gaps are masked.

        `places` asks for so many rows along each stream. A halo's stars are counted between
        `radii`. This needs the extra "sdss".
        """
        return output_table(*self._figures(fit, places, radii), self._inputs)
