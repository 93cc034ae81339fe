"""The command milkyway_separation_plot: pictures of the program's inputs and outputs."""

import argparse
import io
import math
import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from . import __version__, _core, plot
from ._files import check_not_input, read_csv
from .errors import InputError, InputWarning
from .model import Model
from .posterior import Posterior
from .results import Fit, Sweep
from .survey import Survey
from .workunit import Workunit

_EXAMPLE = "example: %(prog)s wedge -a stripe.txt -s stars.txt -f --fit fit.json -o wedge.png"
#: This is far above what differs between CPU paths and devices.
_SAME_LIKELIHOOD = 1e-7


def _model_options(options: argparse.Namespace) -> dict[str, Any]:
    return {"generation": options.model, "modfit": options.modfit, "newbg": options.newbg}


def _subject(options: argparse.Namespace) -> tuple[Workunit | Survey, Fit | None]:
    """Returns the model with its stars, and the fit if the options name one."""
    fit = Fit.load(options.fit) if options.fit else None
    if not _core.is_survey(options.parameters):
        return _workunit(options, fit), fit
    if options.columns:
        raise InputError("--columns is for a workunit; a survey's field has `columns` of its own")
    survey = Survey.load(options.parameters, options.stars)
    check_not_input(options.output, survey._inputs)
    return survey, fit


def _workunit(options: argparse.Namespace, fit: Fit | None) -> Workunit:
    if options.stars is None:
        raise InputError(f"{options.parameters} is a workunit, so name its stars with -s")
    flags: dict[str, Any] = fit._flags if fit and not (options.modfit or options.newbg) else {}
    return Workunit.load(
        options.parameters,
        options.stars,
        columns=options.columns,
        **_model_options(options) | flags,
    )


def _fitted(options: argparse.Namespace) -> Workunit | Survey:
    subject, fit = _subject(options)
    if fit is None:
        return subject
    try:
        subject = subject.with_fit(fit)
    except InputError:
        raise InputError(f"{options.fit} has other parameters than {options.parameters}") from None
    score = subject.search_likelihood()
    if not math.isclose(score, fit.search_likelihood, abs_tol=_SAME_LIKELIHOOD):
        message = (
            f"{options.fit} reports {fit.search_likelihood:.9f}, but its values score {score:.9f} "
            "here; are the files, -f and -y those of the fit?"
        )
        warnings.warn(message, InputWarning, stacklevel=1)
    return subject


def _track(options: argparse.Namespace) -> Figure:
    subject, fit = _subject(options)
    return plot.track(subject, fit or subject.fit(strategy="local"), options.components)


def _corner(options: argparse.Namespace) -> Figure:
    posterior = Posterior(*_subject(options))
    if unknown := set(options.names or ()) - set(posterior.names):
        raise InputError(f"there is no free value {unknown.pop()!r}")
    return plot.corner(posterior.sample(options.draws), options.names)


def _members(options: argparse.Namespace) -> Figure:
    model = Model.load(options.parameters, **_model_options(options))
    expected = ["l", "b", "r", *model.components]
    names, rows = read_csv(options.table, len(expected))
    # Another stream's share would pass for one of the table's other columns.
    if names != expected or not np.allclose(rows[:, 3:].sum(axis=1), 1, atol=1e-3):
        raise InputError(
            f"{options.table}:1: the heading for {options.parameters} is {','.join(expected)}"
        )
    return plot.members(model, rows[:, :3], rows[:, 3:])


def _add_model_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-a", "--astronomy-parameter-file", dest="parameters", metavar="FILE", required=True)
    add("--model", choices=["disk", "classic"], help="default: what the file implies")
    add("-f", "--modfit", action="store_true", help="the two-sided turnoff distribution")
    add("-y", "--newbg", action="store_true", help="a broken power law as the background")


def _add_subject_options(command: argparse.ArgumentParser) -> None:
    _add_model_options(command)
    command.add_argument("-s", "--star-points-file", dest="stars", metavar="FILE")
    command.add_argument("--columns", metavar="L,B,R", help="as titles, or numbers from 1")
    command.add_argument("--fit", metavar="REPORT", help="take the values from a fit's JSON")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="milkyway_separation_plot",
        description="Draws pictures of milkyway_separation's inputs and outputs.",
        epilog=_EXAMPLE,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="pictures", required=True, metavar="PICTURE")

    def add(
        name: str, summary: str, draw: Callable[[argparse.Namespace], Figure]
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=f"Draws {summary}.")
        command.set_defaults(draw=draw)
        command.add_argument(
            "-o", "--output", type=Path, metavar="FILE", required=True, help=".png, .pdf or .svg"
        )
        command.add_argument("--dpi", type=_dpi, default=120, help="default: %(default)s")
        return command

    _add_subject_options(
        add(
            "wedge",
            "all stars and each component, in longitude and distance",
            lambda options: plot.wedge(_fitted(options)),
        )
    )
    _add_subject_options(
        add(
            "residuals",
            "the data against the model",
            lambda options: plot.residuals(_fitted(options)),
        )
    )
    sky = add(
        "sky",
        "the sky in slices of distance",
        lambda options: plot.sky(*_subject(options), distances=options.distances),
    )
    _add_subject_options(sky)
    sky.add_argument("--distances", type=float, nargs="+", metavar="KPC", help="the slices' edges")
    track = add("track", "streams' distance, width and density along them", _track)
    _add_subject_options(track)
    track.add_argument("--components", nargs="+", metavar="NAME", help="default: the tracks")
    corner = add("corner", "the posterior, which it samples by NUTS", _corner)
    _add_subject_options(corner)
    corner.add_argument("--names", nargs="+", metavar="NAME", help="default: all the free values")
    corner.add_argument("--draws", type=int, default=2000, help="in each of four chains")
    members = add("members", "the wedge from the CSV of `members`", _members)
    _add_model_options(members)
    members.add_argument("table", metavar="CSV")
    add(
        "sweep", "the CSV of `sweep`", lambda options: plot.sweep(Sweep.load(options.table))
    ).add_argument("table", metavar="CSV")
    add(
        "progress",
        "the progress of fits, from their JSON reports",
        lambda options: plot.progress(*map(Fit.load, options.reports)),
    ).add_argument("reports", metavar="REPORT", nargs="+")
    return parser


def _dpi(text: str) -> int:
    if not (text.isdecimal() and 20 <= int(text) <= 1200):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 20 to 1200")
    return int(text)


def _write_picture(options: argparse.Namespace) -> None:
    kind = options.output.suffix[1:].lower()
    if kind not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{options.output}: a picture's name ends in .png, .pdf, .svg or the like")
    named = [vars(options).get(key) for key in ("parameters", "stars", "fit", "table")]
    check_not_input(options.output, filter(None, [*named, *vars(options).get("reports", ())]))
    picture = io.BytesIO()
    options.draw(options).savefig(picture, format=kind, dpi=options.dpi)
    _core.write_file(options.output, picture.getvalue())


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(arguments)
    matplotlib.use("agg")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)
        try:
            _write_picture(options)
        except (InputError, OSError, ImportError) as error:
            print(f"Error: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
