"""Evaluations, sweeps, fits and checks return these."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import FilePath, Floats, floats
from ._files import check_not_input, read_csv
from .errors import InputError
from .survey_parts import Clumps


@dataclass(frozen=True, eq=False)
class Result:
    """A vector's score. For an array of vectors, each field has one more axis in front.

    The arrays have an entry for each component, which is NaN where it could not be computed. A
    workunit has the first two and a survey the last two; the others are None.

    Attributes:
        search_likelihood: It is ln L / (stars ln 10), or FAILED_LIKELIHOOD.
        integrals: Each normalises its component.
        likelihoods: Each is the mean over the stars of log10 of the component's own probability.
        warning: It says why the vector failed, or is "".
        expected_stars: Each is the number of stars that the component expects.
        shares: Each is the mean over the stars of the probability of belonging to the component.
    """

    search_likelihood: float | Floats
    integrals: Floats | None = None
    likelihoods: Floats | None = None
    warning: str | list[str] = ""
    expected_stars: Floats | None = None
    shares: Floats | None = None


@dataclass(frozen=True, eq=False)
class Sweep:
    """The likelihood along one parameter or over two.

    Attributes:
        axes: Each parameter's values, by its name.
        search_likelihood: An array with one axis for each parameter, in their order.
    """

    axes: dict[str, Floats]
    search_likelihood: Floats

    @staticmethod
    def load(path: FilePath) -> Sweep:
        """Reads the CSV of the program's `sweep`."""
        (*names, last), rows = read_csv(path)
        if last != "search_likelihood" or len(names) not in (1, 2):
            raise InputError(f"{path}:1: a sweep has one or two parameters and search_likelihood")
        # The last axis varies fastest. Either may run downwards.
        values = [floats(list(dict.fromkeys(column))) for column in rows.T[:-1]]
        shape = [len(axis) for axis in values]
        if np.prod(shape) != len(rows) or not np.array_equal(
            rows.T[:-1], [axis.ravel() for axis in np.meshgrid(*values, indexing="ij")]
        ):
            raise InputError(f"{path}: the rows are not a whole grid in the order of `sweep`")
        return Sweep(dict(zip(names, values, strict=True)), rows[:, -1].reshape(shape))


@dataclass(frozen=True, eq=False)
class Check:
    """The stars' counts in cells, against those that a model expects.

    Attributes:
        chi_square, degrees_of_freedom, p_value: The outcome of Pearson's test.
        cells: The columns of the program's `check -o`. Pandas and astropy take them as they are.
    """

    chi_square: float
    degrees_of_freedom: int
    p_value: float
    cells: dict[str, NDArray[Any]] = field(repr=False)

    def worst(self, count: int = 8) -> dict[str, NDArray[Any]]:
        """Returns the columns of the cells with the largest residuals."""
        order = np.argsort(-abs(self.cells["residual"]))[:count]
        return {title: column[order] for title, column in self.cells.items()}


class Milestone(NamedTuple):
    """A moment at which a fit's best likelihood rose."""

    seconds: float
    evaluations: int
    search_likelihood: float


class Progress(NamedTuple):
    """A running fit's state. `fraction` is a guess at the share of the work that is done."""

    seconds: float
    evaluations: int
    search_likelihood: float
    fraction: float


class Goodness(NamedTuple):
    """Pearson's test of a fit, as `check` makes it."""

    chi_square: float
    cells: int
    degrees_of_freedom: int
    p_value: float


class Rival(NamedTuple):
    """Another optimum, whose ln L is lower by `behind`. Its streams have the fit's names."""

    behind: float
    values: dict[str, float]


class ComparedFit(NamedTuple):
    """One of the fits with different numbers of streams."""

    streams: int
    log_likelihood: float
    bic: float
    goodness: Goodness | None
    ending: str


def _goodness_in(fields: dict[str, Any]) -> Goodness | None:
    if not (own := fields.get("goodness")):
        return None
    return Goodness(**own | {"p_value": float(floats(own["p_value"]))})


class Fit:
    """A fit's report. `print` shows the program's table, and `fit["q"]` is one value.

    Attributes:
        names, vector, errors: These have an entry for each parameter. An error is 0 for a fixed
            value, and NaN for one that is unconstrained or unmeasured.
        limits: Each is the one-sided 95% limit of a value that is on a bound, and otherwise NaN.
        status: Each parameter is "fitted", "fixed", "on_bound", "unconstrained" or "unmeasured".
        covariance: It is the inverse Hessian of -log_likelihood, with 0 and NaN as in `errors`.
        search_likelihood, log_likelihood, bic: These are the scores of `vector`.
        log_evidence: It ranks fits of the same stars; see `compare`. An old report has None.
        clumps: These are by tracer, for those that have any. A workunit's are under "".
        significance: By component, it is the log evidence that a survey loses without that stream.
        star_counts: Each is the sum of the stars' probabilities of belonging to a component.
        goodness: It says how well the fit explains the stars' counts, or is None if unknown.
        rivals: These are other optima that are about as good.
        comparison: A fit with `streams` has a row here for each number of them.
        evidence_by_streams: It has the log evidence of each of those.
        warnings: These are reasons to doubt the fit.
        ending: It is "converged", "time_limit", "evaluation_limit" or "stopped".
        strategy, seed, evaluations, seconds, history: These tell how the search went.
    """

    #: These are the files of the model that made the fit, which `save` must not replace.
    _inputs: tuple[Path, ...] = ()

    def __init__(self, report: str, source: str = "the report") -> None:
        """Takes the JSON of the program's `fit`. Errors name it as `source`."""
        self._json, self._table = _core.parse_report(report, source)
        fields = json.loads(self._json)
        self.names: list[str] = fields["names"]
        self.vector = floats(fields["vector"])
        self.errors = floats(fields["errors"])
        self.status: list[str] = fields["status"]
        self.covariance = floats(fields["covariance"])
        self.search_likelihood: float = fields["search_likelihood"]
        self.log_likelihood: float = fields["log_likelihood"]
        self.bic: float = fields["bic"]
        self.star_counts = floats(fields["star_counts"])
        self.limits = floats(fields.get("limits", [None] * len(self.names)))
        self.log_evidence: float | None = fields.get("log_evidence")
        self.significance = floats(fields.get("significance", [None] * len(self.star_counts)))
        clumps = (
            {"": fields["clumps"]}
            if "clumps" in fields
            else fields.get("survey", {}).get("clumps", {})
        )
        self.clumps = {tracer: Clumps(**own) for tracer, own in clumps.items() if own["amplitude"]}
        self.goodness = _goodness_in(fields)
        self.rivals = [
            Rival(one["behind"], dict(zip(one["names"], one["vector"], strict=True)))
            for one in fields.get("rivals", [])
        ]
        compared = fields.get("comparison", [])
        self.evidence_by_streams: dict[int, float | None] = {
            one["streams"]: one.pop("log_evidence", None) for one in compared
        }
        self.comparison = [ComparedFit(**one | {"goodness": _goodness_in(one)}) for one in compared]
        self._flags: dict[str, bool] = {
            key: fields[key] for key in ("modfit", "newbg") if key in fields
        }
        self.warnings: list[str] = fields["warnings"]
        self.ending: str = fields["ending"]
        self.strategy: str = fields["strategy"]
        self.seed: int = fields["seed"]
        self.evaluations: int = fields["evaluations"]
        self.seconds: float = fields["seconds"]
        self.history = [
            Milestone(*(step[key] for key in Milestone._fields)) for step in fields["history"]
        ]

    @staticmethod
    def load(path: FilePath) -> Fit:
        """Reads a report that `save`, or the program's `fit --report`, wrote."""
        return Fit(Path(path).read_text(encoding="utf-8-sig", errors="replace"), str(path))

    def save(self, path: FilePath) -> None:
        """Writes the report as JSON, which the program's `fit --merge` reads too."""
        check_not_input(path, self._inputs)
        _core.write_file(path, self._json.encode())

    def to_json(self) -> str:
        """Returns the report as `save` writes it."""
        return self._json

    def _freedoms(self) -> dict[str, Any]:
        """Returns the `fix` and `free` that hold just the values that this fit held."""
        held = [name for name, how in zip(self.names, self.status, strict=True) if how == "fixed"]
        return {"fix": held, "free": set(self.names) - set(held)}

    def __getitem__(self, name: str) -> float:
        return float(dict(zip(self.names, self.vector, strict=True))[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __repr__(self) -> str:
        return self._table

    def __reduce__(self) -> tuple[Callable[[str], Fit], tuple[str]]:
        return Fit, (self._json,)


def compare(fits: Mapping[Any, Fit] | Iterable[Fit]) -> dict[str, NDArray[Any]]:
    """Ranks fits of the same stars by their evidence, as the program's `compare` does.

    It returns columns with the best fit first. `source` is a fit's key, or its place in a list.
    """
    named = fits.items() if isinstance(fits, Mapping) else enumerate(fits)
    reports = [(str(name), fit.to_json()) for name, fit in named]
    rows = json.loads(_core.compare_reports(reports))["fits"]
    columns = {title: np.array([row[title] for row in rows]) for title in rows[0]}
    return columns | {"log_evidence": floats([row["log_evidence"] for row in rows])}
