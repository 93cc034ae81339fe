"""A model and its stars, set up once to score any number of vectors."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import (
    FilePath,
    Floats,
    Values,
    check_range,
    check_threads,
    floats,
    star_rows,
    stream_counts,
)
from ._tables import with_other_columns
from .catalogue import Columns, read_stars
from .errors import InputError
from .judging import Estimate, Judged
from .model import Bounds, Generation, Model
from .results import Fit, Progress, Result, Sweep, carry_on

_PICKLE_VERSION = 1

# The error of rounding.
_EXACT = 1e-13


class Workunit(Judged):
    """A model and a catalogue.

    Where a method takes `values`, they are a vector in the order of `model.names`, or a mapping
    from names to the values that differ from the model's, or None for the model's own. The scoring
    methods also take an array with one vector a row.

    Computing releases the GIL, and Ctrl-C stops it. Threads may share a workunit, and it can be
    pickled.
    """

    def __init__(
        self,
        model: Model,
        stars: ArrayLike,
        *,
        threads: int | None = None,
        cpu_path: str | None = None,
    ) -> None:
        """Sets a workunit up.

        Args:
            model: The model, with the values that stand where none are given.
            stars: Rows of l, b and r. They are copied.
            threads: By default, one for each core. Results do not depend on it.
            cpu_path: Such as "sse2" or "scalar". By default, the fastest.
        """
        self._set_up(model, stars, threads, cpu_path)
        _core.warn_if_outside_area("the catalogue", self._stars, model.to_dict())
        self._engine.warn_of_misfit()

    @staticmethod
    def load(
        parameters: FilePath,
        stars: FilePath,
        *,
        generation: Generation | None = None,
        modfit: bool = False,
        newbg: bool = False,
        arguments: Iterable[float | str] = (),
        columns: Columns = None,
        threads: int | None = None,
        cpu_path: str | None = None,
    ) -> Workunit:
        """Reads the program's -a and -s files.

        See `Model.load`, `read_stars` and `Workunit` for the options.
        """
        model = Model.load(
            parameters, generation=generation, modfit=modfit, newbg=newbg, arguments=arguments
        )
        workunit = Workunit.__new__(Workunit)
        workunit._set_up(model, read_stars(stars, columns=columns), threads, cpu_path)
        _core.warn_if_outside_area(str(stars), workunit.stars, model.to_dict())
        workunit._engine.warn_of_misfit()
        return workunit

    def _set_up(
        self, model: Model, stars: ArrayLike, threads: int | None, cpu_path: str | None
    ) -> None:
        check_threads(threads)
        self._model = model
        self._vector = model.vector
        self._stars = star_rows(stars).copy()
        self._stars.flags.writeable = False
        self._options = (threads, cpu_path)
        self._engine = _core.engine(model.to_dict(), self._stars, threads, cpu_path)
        self._log_scale = len(self._stars) * math.log(10)

    @property
    def model(self) -> Model:
        """The model that the workunit was made with."""
        return self._model

    @property
    def stars(self) -> Floats:
        """Read-only rows of l, b and r."""
        return self._stars

    @property
    def cpu_path(self) -> str:
        """The instruction set in use."""
        return self._engine.cpu_path()

    def _rows(self, values: Values) -> tuple[Floats, int | slice]:
        """Returns one vector a row, and the index that gives results the caller's shape."""
        if values is None:
            vectors = self._vector
        elif isinstance(values, Mapping):
            vectors = self._model.with_values(values).vector
        else:
            vectors = floats(values)
        if vectors.ndim == 1:
            return vectors[None], 0
        if vectors.ndim != 2:
            raise InputError(f"this takes a vector or rows of them, not the shape {vectors.shape}")
        return vectors, slice(None)

    def evaluate(
        self, values: Values = None, *, quadrature: Literal["fast", "full"] = "fast"
    ) -> Result:
        """Returns all that the program prints. "full" visits every cell of the grid."""
        rows, asked = self._rows(values)
        totals, integrals, likelihoods, warnings = self._engine.evaluate(rows, quadrature)
        return Result(totals[asked], integrals[asked], likelihoods[asked], warnings[asked])

    def search_likelihood(
        self, values: Values = None, *, tolerance: float = _EXACT
    ) -> float | Floats:
        """Returns the mean log10 probability of a star, or FAILED_LIKELIHOOD.

        Here and below, `tolerance` is the error to aim for in this figure, not in ln L.
        """
        rows, asked = self._rows(values)
        return self._engine.search_likelihoods(rows, tolerance)[asked]

    def log_likelihood(self, values: Values = None, *, tolerance: float = _EXACT) -> float | Floats:
        """Returns ln L of the whole catalogue, or -inf for a vector that cannot be scored."""
        rows, asked = self._rows(values)
        return self._natural(self._engine.search_likelihoods(rows, tolerance))[asked]

    def log_likelihood_and_gradient(
        self, values: Values = None, *, tolerance: float = _EXACT
    ) -> tuple[float | Floats, Floats]:
        """Returns ln L and its analytic derivatives by each value; -inf and 0 for a failure."""
        rows, asked = self._rows(values)
        totals, derivatives = self._engine.gradients(rows, tolerance)
        return self._natural(totals)[asked], self._log_scale * derivatives[asked]

    def _natural(self, search_likelihoods: Floats) -> Floats:
        search_likelihoods[search_likelihoods == _core.FAILED_LIKELIHOOD] = -np.inf
        return self._log_scale * search_likelihoods

    def memberships(self, values: Values = None) -> Floats:
        """Returns each star's probabilities: a row a star, in the order of `model.components`."""
        return self._engine.memberships(self._model.with_values(values).vector.tolist())

    def members(self, values: Values | Fit = None, table: Any = None) -> dict[str, NDArray[Any]]:
        """Returns columns: l, b, r, each probability, and those of a table with a row a star."""
        own = self.with_fit(values) if isinstance(values, Fit) else self.with_values(values)
        titles = ["l", "b", "r", *own.model.components]
        columns = dict(zip(titles, [*own.stars.T, *own.memberships().T], strict=True))
        return with_other_columns(columns, table, len(self._stars), slice(None))

    def sweep(
        self,
        axes: Mapping[str, tuple[float, float, int]],
        values: Values = None,
        *,
        tolerance: float = _EXACT,
    ) -> Sweep:
        """Scans one or two parameters, given as {name: (min, max, points)}, and holds the rest."""
        for name, (_, _, points) in axes.items():
            check_range(f"the number of points of {name}", points, 2)
        vector = self._model.with_values(values).vector.tolist()
        ticks, scores = _core.sweep(
            self._engine, vector, [(name, *axes[name]) for name in axes], tolerance
        )
        return Sweep.of(axes, ticks, scores)

    def fit(
        self,
        start: Values = None,
        *,
        strategy: Literal["reseed", "starts", "evolution", "local"] = "reseed",
        streams: int | tuple[int, int] | None = None,
        bounds: Bounds | None = None,
        fix: Iterable[str] | str = (),
        free: Iterable[str] | str = (),
        seed: int = 1,
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        patience: int | None = None,
        progress: Callable[[Progress], bool | None] | None = None,
    ) -> Fit:
        """Finds the best vector and its errors, as the program's `fit` does.

        Args:
            start: In place of the model's values. Fixed parameters keep theirs from it.
            strategy: "local" only polishes the start; the others search globally.
            streams: How many to fit, or the least and the most. It reports the lowest BIC, which
                `with_fit` takes.
            bounds, fix, free: Changes to the model's limits. See `Model.with_search`.
            seed: Of the random numbers.
            time_limit: In seconds. It covers the errors too.
            max_evaluations: A limit under which the result is reproducible.
            patience: The search ends after this many rounds without a gain.
            progress: Called up to ten times a second. By returning False it ends the search
                with a report on the best vector so far.
        """

        model = self._model.with_values(start).with_search(bounds=bounds, fix=fix, free=free)
        options: dict[str, object] = {
            "strategy": strategy,
            "seed": seed,
            "time_limit": time_limit,
            "max_evaluations": max_evaluations,
            "patience": patience,
            "streams": stream_counts(streams),
        }
        return Fit(
            _core.fit(self._engine, self._stars, model.to_dict(), options, carry_on(progress))
        )

    def with_values(self, values: Values) -> Workunit:
        """Returns the workunit with other values as its model's own."""
        return self._with_model(self._model.with_values(values))

    def with_fit(self, fit: Fit) -> Workunit:
        """Returns the workunit with a fit's values, and its number of streams."""
        return self._with_model(self._model.with_fit(fit))

    def _with_search(
        self, bounds: Bounds | None, fix: Iterable[str], free: Iterable[str]
    ) -> Workunit:
        return self._with_model(self._model.with_search(bounds=bounds, fix=fix, free=free))

    def _with_model(self, model: Model) -> Workunit:
        """For a model that differs only in its values, its bounds and its number of streams."""
        other = Workunit.__new__(Workunit)
        if len(model.streams) == len(self._model.streams):
            vars(other).update(vars(self), _model=model, _vector=model.vector)
        else:
            other._set_up(model, self._stars, *self._options)
        return other

    def _own_vector(self) -> list[float]:
        return list(map(float, self._vector))

    def _estimate(self, values: Values | Fit) -> Estimate:
        if isinstance(values, Fit):
            return Estimate(*_core.workunit_estimate(self._engine, self._stars, values.to_json()))
        model = self._model.with_values(values)
        engine = _core.workunit_as_survey(self._engine, self._stars, model.vector.tolist())
        return Estimate(engine, [], 1 + sum(row.free for row in model.parameters))

    def _places(self) -> Floats:
        return self._stars

    def __repr__(self) -> str:
        model = self._model
        return (
            f"<Workunit: stripe {model.wedge}, {model.generation} model, "
            f"{len(model.streams)} streams, {len(self._stars)} stars>"
        )

    # Plain values only, so that a pickle depends on no version of NumPy or of the classes here.
    def __getstate__(self) -> tuple[Any, ...]:
        stars = self._stars.astype("<f8").tobytes()
        return _PICKLE_VERSION, self._model.to_dict(), stars, *self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != _PICKLE_VERSION:
            raise InputError(
                f"the pickled workunit has format {state[0]}; this release reads {_PICKLE_VERSION}"
            )
        model, stars, *options = state[1:]
        self._set_up(Model.from_dict(model), np.frombuffer(stars, "<f8").reshape(-1, 3), *options)
