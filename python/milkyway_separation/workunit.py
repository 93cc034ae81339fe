"""A model of one SDSS stripe, and its stars."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import (
    Bounds,
    FilePath,
    Floats,
    Names,
    check_pickle,
    check_threads,
    floats,
    star_rows,
)
from ._files import files_among
from .catalogue import Columns, read_stars
from .errors import InputWarning
from .likelihood import FieldTracer, Likelihood, Table
from .model import Generation, Model, Parameter
from .results import Fit

_PICKLE_VERSION = 1
_TITLES = ("l", "b", "r")


class Workunit(Likelihood):
    """A `Model` and its stars, which score as they do in the original program."""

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
            model: Its values stand where a method is given none.
            stars: These are rows of l, b and r, which are copied, or what `read_stars` takes.
            threads: By default there is one for each core. Results do not depend on it.
            cpu_path: It is a name such as "sse2" or "scalar". The default is the fastest.
        """
        self._set_up(model, stars, (threads, cpu_path), "the catalogue")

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
        workunit._set_up(model, read_stars(stars, columns=columns), (threads, cpu_path), str(stars))
        workunit._inputs = files_among(parameters, stars)
        return workunit

    def _set_up(
        self,
        model: Model,
        stars: ArrayLike,
        options: tuple[int | None, str | None],
        source: str = "",
    ) -> None:
        """Stars that have a `source` are new to the user, who is warned if they do not fit."""
        check_threads(options[0])
        self._model = model
        self._inputs = files_among(stars)
        is_array = (
            isinstance(stars, list | tuple | np.ndarray) and not np.asarray(stars).dtype.names
        )
        self._stars = star_rows(stars).copy() if is_array else read_stars(stars)
        self._stars.flags.writeable = False
        self._options = options
        self._shared, misfits = _core.workunit_engine(
            model.to_dict(), self._stars, source, *options
        )
        for message in misfits if source else ():
            warnings.warn(message, InputWarning, stacklevel=3)

    @property
    def model(self) -> Model:
        """This is the model that the workunit was made with."""
        return self._model

    @property
    def stars(self) -> Floats:
        """These are read-only rows of l, b and r."""
        return self._stars

    @property
    def parameters(self) -> list[Parameter]:
        """These are the model's."""
        return self._model.parameters

    @property
    def component_names(self) -> list[str]:
        """These are "background", "stream1" and so on."""
        return self._model.components

    def with_fit(self, fit: Fit) -> Workunit:
        """Returns the workunit with a fit's values, and its number of streams."""
        return self._with_model(self._model.with_fit(fit))

    def with_stars(self, stars: Any) -> Workunit:
        """Returns the workunit with other stars, given as the constructor takes them."""
        other = Workunit.__new__(Workunit)
        other._set_up(self._model, stars, self._options, "the catalogue")
        other._inputs += self._inputs
        other._device = self._device
        return other

    def _with(self, vector: list[float], bounds: Bounds, fix: Names, free: Names) -> Workunit:
        model = self._model.with_values(vector)
        if bounds or fix or free:
            model = model.with_search(bounds=bounds, fix=fix, free=free)
        return self._with_model(model)

    def _with_model(self, model: Model) -> Workunit:
        """The model may differ only in its values, its bounds and its number of streams."""
        other = Workunit.__new__(Workunit)
        if len(model.streams) == len(self._model.streams):
            other._model, other._stars = model, self._stars
            other._options, other._shared = self._options, self._shared
        else:
            other._set_up(model, self._stars, self._options)
        other._inputs, other._device = self._inputs, self._device
        return other

    @cached_property
    def _own_values(self) -> dict[str, float]:
        # A model whose bounds are unusable has no table, but can still be scored.
        return dict(zip(self._model.names, self._model.vector, strict=True))

    def _make_engine(self) -> _core.Engine:
        return self._shared.with_model(self._model.to_dict(), self._device)

    def _fit_start(self) -> Floats:
        return floats(_core.fit_start(self._model.to_dict()))

    def _counted_stars(self) -> tuple[Floats, Any, int]:
        return self._stars, slice(None), len(self._stars)

    def _draw(self, count: int | None, seed: int) -> tuple[Floats, NDArray[np.int64]]:
        return self._model.mock(len(self._stars) if count is None else count, seed=seed)

    def _columns(self, stars: Floats) -> Table:
        return dict(zip(_TITLES, stars.T, strict=True))

    def _places(self, stars: Floats) -> Floats:
        return stars

    @property
    def _tracers(self) -> list[FieldTracer]:
        return [FieldTracer("turnoff", 4.2, 4.2, distances_only=False)]

    def _fields_of(self, stars: Floats) -> NDArray[np.int64]:
        return np.zeros(len(stars), np.int64)

    def _stripes(self) -> list[int | None]:
        return [self._model.wedge]

    def __repr__(self) -> str:
        model = self._model
        return (
            f"<Workunit: stripe {model.wedge}, {model.generation} model, "
            f"{len(model.streams)} streams, {len(self._stars)} stars>"
        )

    # The state has only plain values, so a pickle depends on no version of NumPy or of this code.
    def __getstate__(self) -> tuple[Any, ...]:
        stars = self._stars.astype("<f8").tobytes()
        return _PICKLE_VERSION, self._model.to_dict(), stars, *self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle("workunit", state[0], _PICKLE_VERSION)
        model, stars, threads, cpu_path = state[1:]
        rows = np.frombuffer(stars, "<f8").reshape(-1, 3)
        self._set_up(Model.from_dict(model), rows, (threads, cpu_path))
