"""What a workunit and a survey share once they are fitted: the check and the results."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import Floats, Values, check_range, floats
from .errors import InputError
from .results import Fit


@dataclass(frozen=True, eq=False)
class Check:
    """The stars' counts in cells, against those that a model expects.

    Attributes:
        chi_square, degrees_of_freedom, p_value: Of Pearson's test.
        cells: Columns, as in the program's `check -o`. Pandas and astropy take them as they are.
    """

    chi_square: float
    degrees_of_freedom: int
    p_value: float
    cells: dict[str, NDArray[Any]] = field(repr=False)

    def worst(self, count: int = 8) -> dict[str, NDArray[Any]]:
        """Returns the columns of the cells with the largest residuals."""
        order = np.argsort(-abs(self.cells["residual"]))[:count]
        return {title: column[order] for title, column in self.cells.items()}


class Estimate(NamedTuple):
    """A model in a survey's terms. Only that of a fit has a covariance."""

    engine: _core.SurveyEngine
    covariance: list[list[float]]
    fitted: int


class Judged(ABC):
    """The methods of `Workunit` and `Survey` that take a `Fit` of them."""

    @abstractmethod
    def _estimate(self, values: Values | Fit) -> Estimate: ...

    @abstractmethod
    def _places(self) -> Floats:
        """Of the stars that count: l, b and the apparent distance."""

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
            values: A fit, or values for the model.
            cell_size: In degrees. By default 2.5, or more where the stars are few.
            bin_width: In magnitudes.
            fitted: How many values were fitted to these stars. By default, the free ones.
        """
        check_range("fitted", fitted or 0, 0)
        engine, _, free = self._estimate(values)
        *test, fields, titles, cells = _core.check(
            engine, cell_size, bin_width, free if fitted is None else fitted
        )
        columns = {"field": np.array(fields), **dict(zip(titles, cells.T, strict=True))}
        return Check(test[0], int(test[1]), test[2], columns)

    def _figures(self, fit: Fit, places: int | None) -> tuple[dict[str, Any], dict[str, str]]:
        """Columns, and their units."""
        if not isinstance(fit, Fit):
            raise InputError("results need a Fit, for its covariance")
        if places is not None:
            check_range("places", places, 2, 1000)
        engine, covariance, _ = self._estimate(fit)
        headings, rows = _core.figures(engine, covariance, places or 0)
        names, kinds, along, values, errors = zip(*rows, strict=True)
        columns = {"component": np.array(names), "kind": np.array(kinds), "along": floats(along)}
        units = {"along": "deg"}
        for at, (name, unit) in enumerate(headings):
            for title, numbers in ((name, values), (f"{name}_error", errors)):
                columns[title] = floats(numbers)[:, at]
                units[title] = unit
        return columns, units

    def results(self, fit: Fit, *, places: int | None = None) -> Any:
        """Returns the program's `results` as an astropy table with units. Gaps are masked.

        `places` asks for so many rows along each stream. This needs the extra "sdss".
        """
        from astropy.table import MaskedColumn, Table

        columns, units = self._figures(fit, places)
        return Table(
            [
                MaskedColumn(column, name, np.isnan(column), unit=units[name] or None, format=".6g")
                if name in units
                else MaskedColumn(column, name)
                for name, column in columns.items()
            ]
        )
