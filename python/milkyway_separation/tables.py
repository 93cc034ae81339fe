"""A paper's tables, as astropy tables that `write` saves as ECSV or LaTeX.

They need the extra "sdss". `Likelihood.results` gives one more.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arguments import FilePath, Values, floats, in_kpc
from ._files import check_not_input
from ._latex import tabular
from ._output_table import output_table
from ._profile import Halo, measure_profile
from .errors import InputError
from .likelihood import USUAL_RADII, Likelihood, Table
from .results import Fit, compare

__all__ = ["comparison", "flattening", "posterior", "profile", "streams", "values", "write"]

_NOTES = {"fitted": "", "on_bound": "on a bound"}
#: A component has these of its results, unless it has such a value of its own.
_DERIVED = {
    "l": "l",
    "b": "b",
    "distance": "distance",
    "fwhm": "FWHM",
    "middle_axis": "middle axis / long axis",
    "short_axis": "short axis / long axis",
    "stars_seen": "stars seen",
}
_PROFILE = {"inner_slope": "inner slope", "outer_slope": "outer slope", "break_radius": "break"}

#: These are a quantity, its value, error and unit, and perhaps a note and a limit.
_Row = tuple[Any, ...]


def _derived_rows(
    first: Mapping[str, Any], units: Mapping[str, str], own: set[str], radii: tuple[float, float]
) -> Iterator[_Row]:
    """`first` is a component's first row of results, and `own` has its values' names."""
    labels = {"stars_seen": "stars seen"} if first["kind"] == "track" else _DERIVED
    if np.isfinite(first["stars_between"]):
        # A workunit's halo has no values of its own.
        labels = ({} if own else _PROFILE) | labels
        labels["stars_between"] = "stars from {:g} to {:g} kpc".format(*in_kpc(radii))
        for label, value, title in (
            ("long axis azimuth", first["phi"], "phi"),
            ("long axis elevation", 90 - first["theta"], "theta"),
        ):
            yield label, value, first[f"{title}_error"], "deg"
    for title, label in labels.items():
        if title not in own:
            yield label, first[title], first[f"{title}_error"], units[title]


def values(
    subject: Likelihood, fit: Fit, *, radii: tuple[float, float] = USUAL_RADII, knots: bool = True
) -> Any:
    """Lists each component's values, derived figures and significance, and then the clumps.

    A halo's stars are counted over the whole sky, between `radii` in kpc from the Galaxy's centre.
    `limit` is the 95% limit of a value on a bound. Without `knots`, the tracks' splines are left to
    `streams`.
    """
    figures, units = subject._figures(fit, None, radii)
    fitted = subject.with_fit(fit)
    rows: dict[str, list[_Row]] = {name: [] for name in figures["component"].tolist()}
    if fitted.component_names[0] not in rows:
        rows = {fitted.component_names[0]: [], **rows}
    tracks = set(figures["component"][figures["kind"] == "track"])
    for at, row in enumerate(fitted.parameters):
        name, status = row.name.removeprefix(f"{row.component}."), fit.status[at]
        is_knot = row.component in tracks and name[-1].isdigit() and not name.startswith("ratio")
        if knots or not is_knot:
            own = (name, fit.vector[at], fit.errors[at], row.unit, _NOTES.get(status, status))
            rows.setdefault(row.component, []).append((*own, fit.limits[at]))
    for at in np.flatnonzero(np.isfinite(figures["stars_seen"])).tolist():
        first = {title: column[at] for title, column in figures.items()}
        listed = rows[first["component"]]
        derived = _derived_rows(first, units, {row[0] for row in listed}, radii)
        listed += [(*row, "unconstrained" if np.isnan(row[2]) else "derived") for row in derived]
    for name, significance in zip(fitted.component_names, fit.significance, strict=True):
        rows[name].append(("significance", significance, np.nan, "", "in ln(evidence)"))
    for tracer, clumps in fit.clumps.items():
        rows[f"clumps of {tracer}" if tracer else "clumps"] = [
            (key, getattr(clumps, key), np.nan, unit, "")
            for key, unit in (("amplitude", ""), ("angle", "deg"), ("depth", "mag"), ("fine", ""))
        ]
    flat = [(name, *row, np.nan)[:7] for name in rows for row in rows[name] if np.isfinite(row[1])]
    titles = ("component", "quantity", "value", "error", "unit", "note", "limit")
    return output_table(
        dict(zip(titles, map(np.array, zip(*flat, strict=True)), strict=True)), {}, subject._inputs
    )


def streams(subject: Likelihood, fit: Fit, *, places: int | None = None) -> Any:
    """Lists each stream's place, width and density at its middle, its knots or so many places."""
    figures, units = subject._figures(fit, places)
    measured = ("across", "distance", "fwhm", "line_density")
    titles = ["component", "along", "ra", "dec"]
    titles += [own for title in measured for own in (title, f"{title}_error")]
    along = np.isfinite(figures["along"])
    table = output_table({title: figures[title][along] for title in titles}, units, subject._inputs)
    table["along"].format = table["ra"].format = table["dec"].format = ".2f"
    return table


def comparison(fits: Mapping[Any, Fit] | Iterable[Fit]) -> Any:
    """Ranks fits of the same stars, as `compare` does."""
    table = output_table(compare(fits), {})
    for title in ("log_likelihood", "bic", "log_evidence", "behind"):
        table[title].format = ".1f"
    return table


def _shells(
    subject: Likelihood, values: Values | Fit, component: str | None, bins: int
) -> tuple[Table, Table]:
    return measure_profile(subject, values, Halo.of(subject, values, component), None, bins)


def profile(
    subject: Likelihood,
    values: Values | Fit = None,
    *,
    component: str | None = None,
    bins: int = 20,
) -> Any:
    """Lists the densities of `plot.profile`. `clumpy` is the model with its likeliest clumps."""
    columns = _shells(subject, values, component, bins)[0]
    units = {title: "1/kpc3" for title in columns if title not in ("tracer", "stars")}
    return output_table(columns, units | {"radius": "kpc"}, subject._inputs)


def flattening(
    subject: Likelihood, values: Values | Fit = None, *, component: str | None = None
) -> Any:
    """Lists the flattenings of `plot.profile`."""
    return output_table(
        _shells(subject, values, component, 2)[1], {"radius": "kpc"}, subject._inputs
    )


def posterior(samples: Any) -> Any:
    """Sums up the data of `Posterior.sample`. This needs the extra "sampling".

    `value` is the median. `minus` and `plus` reach to the 16th and the 84th percentile, and
    `error` is their mean.
    """
    import arviz

    names = list(samples.posterior.data_vars)
    draws = floats([np.ravel(samples.posterior[name]) for name in names])
    low, middle, high = np.percentile(draws, [15.87, 50, 84.13], axis=1)
    checks = arviz.summary(samples, kind="diagnostics", round_to="none").loc[names]
    columns = {
        "name": np.array(names),
        "value": middle,
        "error": (high - low) / 2,
        "minus": middle - low,
        "plus": high - middle,
        "unit": np.array([samples.posterior[name].attrs.get("units", "") for name in names]),
        "effective_draws": floats(checks["ess_bulk"]),
        "r_hat": floats(checks["r_hat"]),
    }
    table = output_table(columns, {})
    table["effective_draws"].format, table["r_hat"].format = ".0f", ".3f"
    return table


def _check_name(path: FilePath) -> None:
    if Path(path).suffix.lower() not in (".ecsv", ".tex"):
        raise InputError(f"{path}: a table's name ends in .ecsv or .tex")


def _content(table: Any, path: FilePath) -> bytes:
    _check_name(path)
    if Path(path).suffix.lower() == ".tex":
        return tabular(table).encode()
    text = io.StringIO()
    table.write(text, format="ascii.ecsv")
    return text.getvalue().encode()


def write(table: Any, path: FilePath) -> None:
    """Saves an astropy table as ECSV, or for a name that ends in .tex as a LaTeX tabular.

    In LaTeX, a column such as `distance_error` joins its value, and all text stays text. An older
    file is replaced, unless it is an input of the model that the table came from.
    """
    check_not_input(path, getattr(table, "_inputs", ()))
    _core.write_file(path, _content(table, path))
