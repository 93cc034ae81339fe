"""All the pictures and tables that apply to one fit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from . import plot, tables
from ._counts import fields_by_tracer
from ._frames import FrameName
from ._plot_stream import check_streams, stream_names
from .likelihood import Likelihood, Table
from .results import Fit


def _halos(rows: Table) -> dict[str, str]:
    """Returns the ends of the halos' file names. One that has next to no stars is left out."""
    seen = rows["stars_seen"] > 20
    names = rows["component"][np.isfinite(rows["stars_between"]) & seen].tolist()
    return {name: f"-{name}" * (len(names) > 1) for name in names}


def pictures_of(
    subject: Likelihood,
    fit: Fit,
    distances: Sequence[float] | None,
    frame: FrameName | None,
    published: Mapping[str, Any],
) -> Iterator[tuple[str, Figure]]:
    """Yields each with its file's stem."""
    rows = subject._figures(fit, None)[0]
    streams = stream_names(rows)
    check_streams(published, streams)
    tracers = fields_by_tracer(subject)
    for tracer in tracers:
        end = f"-{tracer}" * (len(tracers) > 1)
        options: dict[str, Any] = {"distances": distances, "frame": frame, "tracer": tracer}
        yield f"sky{end}", plot.sky(subject, fit, **options)
        if fit.clumps.keys() & {tracer, ""}:
            yield f"clumps{end}", plot.clumps(subject, fit, **options)
        yield f"counts{end}", plot.counts(subject, fit, tracer=tracer)
    for name, end in _halos(rows).items():
        yield f"profile{end}", plot.profile(subject, fit, component=name)
    for name in streams:
        yield f"track-{name}", plot.track(subject, fit, [name], published=published)


def tables_of(
    subject: Likelihood, fit: Fit, radii: tuple[float, float], compared: Mapping[str, Fit]
) -> Iterator[tuple[str, Any]]:
    """Yields each with its file's name."""
    if len(compared) > 1:
        ranking = tables.comparison(compared)
        yield from ((f"comparison.{kind}", ranking) for kind in ("ecsv", "tex"))
    yield "values.ecsv", tables.values(subject, fit, radii=radii)
    yield "values.tex", tables.values(subject, fit, radii=radii, knots=False)
    yield "results.ecsv", subject.results(fit, radii=radii)
    if len(streams := tables.streams(subject, fit)):
        yield "streams.tex", streams
    for name, end in _halos(subject._figures(fit, None)[0]).items():
        yield f"profile{end}.ecsv", tables.profile(subject, fit, component=name)
        yield f"flattening{end}.ecsv", tables.flattening(subject, fit, component=name)
