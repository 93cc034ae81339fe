"""What evaluations, sweeps and fits return."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arguments import FilePath, Floats, floats
from ._files import read_csv
from .errors import InputError


@dataclass(frozen=True, eq=False)
class Result:
    """What a vector scores. For an array of vectors, each field has one more axis in front.

    Attributes:
        search_likelihood: The mean log10 probability of a star, or FAILED_LIKELIHOOD.
        integrals: By component, the background first. NaN where they could not be computed.
            For a survey, the stars that each component expects.
        likelihoods: Each component's own mean log10 probability, or in a survey its share of the
            stars.
        warning: Why the vector failed, or "".
    """

    search_likelihood: float | Floats
    integrals: Floats
    likelihoods: Floats
    warning: str | list[str]


@dataclass(frozen=True, eq=False)
class Sweep:
    """The likelihood along one parameter or over two.

    Attributes:
        axes: Each parameter's values, by its name.
        search_likelihood: With one axis for each of them, in their order.
    """

    axes: dict[str, Floats]
    search_likelihood: Floats

    @staticmethod
    def of(names: Iterable[str], ticks: list[list[float]], scores: Floats) -> Sweep:
        """From each axis's name and values, and the scores with the last axis varying fastest."""
        axes = dict(zip(names, map(floats, ticks), strict=True))
        return Sweep(axes, scores.reshape([len(axis) for axis in ticks]))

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
    """Another optimum, so far `behind` a fit in ln L. Its streams have the fit's names."""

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


def carry_on(
    progress: Callable[[Progress], bool | None] | None,
) -> Callable[[float, int, float, float], bool]:
    """A user's `progress`, as the extension calls it."""

    def ask(seconds: float, evaluations: int, best: float, fraction: float) -> bool:
        answer = progress(Progress(seconds, evaluations, best, fraction)) if progress else None
        return answer is None or bool(answer)

    return ask


class Fit:
    """A fit's report. `print` shows the program's table, and `fit["q"]` is one value.

    Attributes:
        names, vector, errors: By parameter. An error is 0 for a fixed value, and NaN for one on a
            bound, unconstrained or unmeasured.
        status: By parameter: "fitted", "fixed", "on_bound", "unconstrained" or "unmeasured".
        covariance: The inverse Hessian of -log_likelihood, with 0 and NaN as in `errors`.
        search_likelihood, log_likelihood, bic: Of `vector`.
        star_counts: By component, the sum of the stars' probabilities.
        goodness: How well it explains the stars' counts. None if that could not be checked.
        rivals: Other optima that are about as good.
        comparison: Of a fit with `streams`, a row for each number of them.
        warnings: Reasons to doubt the fit.
        ending: "converged", "time_limit", "evaluation_limit" or "stopped".
        strategy, seed, evaluations, seconds, history: How the search went.
    """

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
        self.goodness = _goodness_in(fields)
        self.rivals = [
            Rival(one["behind"], dict(zip(one["names"], one["vector"], strict=True)))
            for one in fields.get("rivals", [])
        ]
        self.comparison = [
            ComparedFit(**one | {"goodness": _goodness_in(one)})
            for one in fields.get("comparison", [])
        ]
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
        _core.write_file(path, self._json.encode())

    def to_json(self) -> str:
        """Returns the report as `save` writes it."""
        return self._json

    def __getitem__(self, name: str) -> float:
        return float(dict(zip(self.names, self.vector, strict=True))[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __repr__(self) -> str:
        return self._table

    def __reduce__(self) -> tuple[Callable[[str], Fit], tuple[str]]:
        return Fit, (self._json,)
