"""The command milkyway_separation_plot: pictures and tables of the program's inputs and outputs."""

import argparse
import io
import math
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from . import __version__, _core, plot, tables
from ._files import check_not_input, read_csv
from ._output_table import output_table
from ._paper import pictures_of, tables_of
from .errors import InputError, InputWarning
from .likelihood import USUAL_RADII, Likelihood
from .model import Model
from .posterior import Posterior
from .results import Fit, Sweep
from .survey import Survey
from .workunit import Workunit

_EXAMPLE = "example: %(prog)s paper -a survey.lua --fit fit.json -o figures"
#: This is far above what differs between CPU paths and devices.
_SAME_LIKELIHOOD = 1e-7
#: These options name outputs, and these name inputs.
_OUTPUTS, _INPUTS = ("output", "summary", "chains"), ("parameters", "stars", "fit", "table")

#: These are files, each with its figure or its table.
_Outputs: TypeAlias = Iterator[tuple[Path, Any]]


def _model_options(options: argparse.Namespace, fit: Fit | None) -> dict[str, Any]:
    """A fit's flags stand unless the options have some."""
    own = {"generation": options.model, "modfit": options.modfit, "newbg": options.newbg}
    return own | (fit._flags if fit and not (options.modfit or options.newbg) else {})


def _check_outputs(options: argparse.Namespace) -> None:
    for path in filter(None, map(vars(options).get, _OUTPUTS)):
        check_not_input(path, options.inputs)


def _subject(options: argparse.Namespace) -> tuple[Workunit | Survey, Fit | None]:
    """Returns the model with its stars, and the fit if the options name one."""
    fit = Fit.load(options.fit) if options.fit else None
    if not _core.is_survey(options.parameters):
        return _workunit(options, fit), fit
    if options.columns:
        raise InputError("--columns is for a workunit; a survey's field has `columns` of its own")
    survey = Survey.load(options.parameters, options.stars)
    options.inputs += survey._inputs
    _check_outputs(options)
    return survey, fit


def _workunit(options: argparse.Namespace, fit: Fit | None) -> Workunit:
    if options.stars is None:
        raise InputError(f"{options.parameters} is a workunit, so name its stars with -s")
    return Workunit.load(
        options.parameters, options.stars, columns=options.columns, **_model_options(options, fit)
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


def _with_fit(options: argparse.Namespace) -> tuple[Likelihood, Fit]:
    subject, fit = _subject(options)
    return subject, fit or subject.fit(strategy="local")


def _map(draw: Callable[..., Figure]) -> Callable[[argparse.Namespace], Figure]:
    keys = ("distances", "frame", "tracer", "cell_size", "smoothing")
    return lambda options: draw(*_subject(options), **{key: vars(options)[key] for key in keys})


def _corner(options: argparse.Namespace) -> _Outputs:
    subject, fit = _subject(options)
    posterior = Posterior(subject, fit, fix=options.fix)
    if unknown := set(options.names or ()) - set(posterior.names):
        raise InputError(f"there is no free value {unknown.pop()!r}")
    samples = posterior.sample(options.draws, tune=min(400, max(options.draws // 2, 50)))
    yield options.output, plot.corner(samples, options.names)
    if options.summary:
        yield options.summary, tables.posterior(samples)
    if options.chains:
        draws = {name: np.asarray(samples.posterior[name]) for name in posterior.names}
        chains = np.indices(draws[posterior.names[0]].shape)[0]
        columns = {name: own.ravel() for name, own in ({"chain": chains} | draws).items()}
        yield (
            options.chains,
            output_table(columns, {row.name: row.unit for row in subject.parameters}),
        )


def _table(options: argparse.Namespace) -> Any:
    subject, fit = _with_fit(options)
    match options.kind:
        case "values":
            return tables.values(subject, fit, radii=tuple(options.radii))
        case "results":
            return subject.results(fit, radii=tuple(options.radii))
    return getattr(tables, options.kind)(subject, fit)


def _named_fits(reports: Sequence[str]) -> dict[str, Fit]:
    """Names them by their files' stems, if those differ."""
    stems = [Path(report).stem for report in reports]
    names = stems if len(set(stems)) == len(set(reports)) else reports
    return {name: Fit.load(report) for name, report in zip(names, reports, strict=True)}


def _paper(options: argparse.Namespace) -> _Outputs:
    subject, fit = _with_fit(options)
    if options.reports and not options.fit:
        raise InputError("--compare needs --fit")
    compared = _named_fits([options.fit, *options.reports]) if options.reports else {}
    for name, table in tables_of(subject, fit, tuple(options.radii), compared):
        yield options.output / name, table
    for stem, figure in pictures_of(
        subject, fit, options.distances, options.frame, dict(options.published)
    ):
        yield options.output / f"{stem}.{options.format}", figure


def _members(options: argparse.Namespace) -> Figure:
    fit = Fit.load(options.fit) if options.fit else None
    model = Model.load(options.parameters, **_model_options(options, fit))
    model = model.with_fit(fit) if fit else model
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
    add("--fit", metavar="REPORT", help="take the values from a fit's JSON")


def _add_subject_options(command: argparse.ArgumentParser) -> None:
    _add_model_options(command)
    command.add_argument("-s", "--star-points-file", dest="stars", metavar="FILE")
    command.add_argument("--columns", metavar="L,B,R", help="as titles, or numbers from 1")


def _published(text: str) -> tuple[str, str]:
    name, _, file = text.partition("=")
    if not file:
        raise argparse.ArgumentTypeError(f"'{text}' is not a stream's name, = and a file")
    return name, file


def _dpi(text: str) -> int:
    if not (text.isdecimal() and 20 <= int(text) <= 1200):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 20 to 1200")
    return int(text)


def _picture_path(text: str) -> Path:
    if Path(text).suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{text}: a picture's name ends in .png, .pdf, .svg or the like")
    return Path(text)


def _table_path(text: str) -> Path:
    tables._check_name(text)
    return Path(text)


#: Each is for the commands that name it.
_OPTIONS: dict[str, dict[str, Any]] = {
    "--distances": {
        "type": float,
        "nargs": "+",
        "action": "extend",
        "metavar": "KPC",
        "help": "the slices' edges",
    },
    "--frame": {"metavar": "NAME", "help": "galactic, equatorial or a stream's name"},
    "--tracer": {"metavar": "NAME", "help": "default: the first on the sky, and otherwise all"},
    "--cell-size": {"type": float, "metavar": "DEG", "help": "default: about 3,000 cells"},
    "--smoothing": {"type": float, "metavar": "DEG", "help": "a Gaussian's sigma"},
    "--component": {"metavar": "NAME", "help": "default: the first halo"},
    "--bins": {"type": int, "default": 20, "help": "default: %(default)s"},
    "--components": {
        "nargs": "+",
        "action": "extend",
        "metavar": "NAME",
        "help": "default: the tracks",
    },
    "--published": {
        "type": _published,
        "nargs": "+",
        "action": "extend",
        "default": [],
        "metavar": "STREAM=FILE",
        "help": "a track to show beside it, with ra, dec and distance",
    },
    "--radii": {
        "type": float,
        "nargs": 2,
        "default": USUAL_RADII,
        "metavar": "KPC",
        "help": "count a halo's stars between these; default: %(default)s",
    },
    "--fix": {
        "nargs": "+",
        "action": "extend",
        "default": [],
        "metavar": "NAME",
        "help": "hold values or components",
    },
    "--names": {
        "nargs": "+",
        "action": "extend",
        "metavar": "NAME",
        "help": "default: all the free values",
    },
    "--draws": {"type": int, "default": 2000, "help": "in each of four chains"},
    "--summary": {
        "metavar": "TABLE",
        "help": "write the medians, errors and R-hat as .ecsv or .tex",
    },
    "--chains": {"metavar": "TABLE", "help": "write all the draws as .ecsv"},
    "--compare": {
        "dest": "reports",
        "nargs": "+",
        "action": "extend",
        "default": [],
        "metavar": "REPORT",
        "help": "other fits",
    },
    "--format": {"choices": ["pdf", "png", "svg"], "default": "pdf", "help": "default: pdf"},
}
_FILE_HELP: dict[object, str] = {
    _picture_path: ".png, .pdf or .svg",
    _table_path: ".ecsv or .tex",
    Path: "a folder",
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="milkyway_separation_plot",
        description="Makes pictures and tables of milkyway_separation's inputs and outputs.",
        epilog=_EXAMPLE,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def add(
        name: str,
        summary: str,
        make: Callable[[argparse.Namespace], Any],
        own: str | None = "",
        path: Callable[[str], Path] = _picture_path,
    ) -> argparse.ArgumentParser:
        """`own` names the options that follow those of the model, or is None if it takes none."""
        command = commands.add_parser(name, help=summary, description=f"Shows {summary}.")
        command.set_defaults(make=make, path=path)
        command.add_argument("-o", "--output", metavar="PATH", required=True, help=_FILE_HELP[path])
        command.add_argument("--dpi", type=_dpi, default=200, help="default: %(default)s")
        if own is not None:
            _add_subject_options(command)
            for option in own.split():
                command.add_argument(option, **_OPTIONS[option])
        return command

    maps = "--distances --frame --tracer --cell-size --smoothing"
    add(
        "paper",
        "all of a fit's pictures and tables",
        _paper,
        "--compare --published --distances --frame --radii --format",
        Path,
    )
    add("sky", "the sky in slices of distance", _map(plot.sky), maps)
    add("clumps", "the fitted clumps on the sky", _map(plot.clumps), maps)
    add(
        "profile",
        "a halo's density and flattening against radius",
        lambda options: plot.profile(
            *_subject(options),
            component=options.component,
            tracer=options.tracer,
            bins=options.bins,
        ),
        "--component --tracer --bins",
    )
    add(
        "counts",
        "the stars and the components against magnitude",
        lambda options: plot.counts(*_subject(options), tracer=options.tracer),
        "--tracer",
    )
    add(
        "track",
        "streams' place, distance, width and density along them",
        lambda options: plot.track(
            *_with_fit(options), options.components, published=dict(options.published)
        ),
        "--components --published",
    )
    add(
        "corner",
        "the posterior, which it samples by NUTS",
        _corner,
        "--fix --names --draws --summary --chains",
    )
    add(
        "table", "a fit's values or figures as a table", _table, "--radii", _table_path
    ).add_argument("kind", choices=["values", "streams", "results", "profile", "flattening"])
    add(
        "compare",
        "the ranking of fits as a table",
        lambda options: tables.comparison(_named_fits(options.reports)),
        None,
        _table_path,
    ).add_argument("reports", metavar="REPORT", nargs="+")
    add(
        "wedge",
        "all stars and each component, in longitude and distance",
        lambda options: plot.wedge(_fitted(options)),
    )
    add("residuals", "the data against the model", lambda options: plot.residuals(_fitted(options)))
    members = add("members", "the wedge from the CSV of `members`", _members, None)
    _add_model_options(members)
    members.add_argument("table", metavar="CSV")
    add(
        "sweep", "the CSV of `sweep`", lambda options: plot.sweep(Sweep.load(options.table)), None
    ).add_argument("table", metavar="CSV")
    add(
        "progress",
        "the progress of fits, from their JSON reports",
        lambda options: plot.progress(*map(Fit.load, options.reports)),
        None,
    ).add_argument("reports", metavar="REPORT", nargs="+")
    add(
        "trials", "the summary of `trials`", lambda options: plot.trials(options.table), None
    ).add_argument("table", metavar="SUMMARY")
    return parser


def _content(made: Any, path: Path, dpi: int) -> bytes:
    if not isinstance(made, Figure):
        return tables._content(made, path)
    picture = io.BytesIO()
    try:
        made.savefig(picture, format=path.suffix[1:].lower(), dpi=dpi)
    except RuntimeError as error:
        # A format may need another program, as PGF needs LaTeX.
        raise InputError(f"{path}: {error}") from None
    plt.close(made)
    return picture.getvalue()


def _run(options: argparse.Namespace) -> None:
    """Writes nothing until all is made, so that an error leaves no mixture of old and new."""
    given = vars(options)
    options.inputs = [*filter(None, map(given.get, _INPUTS)), *given.get("reports", ())]
    options.inputs += dict(given.get("published", ())).values()
    for key in filter(given.get, _OUTPUTS):
        given[key] = (options.path if key == "output" else _table_path)(given[key])
        if not given[key].parent.is_dir():
            raise InputError(f"{given[key]}: there is no folder {given[key].parent}")
    outputs = [given[key].resolve() for key in filter(given.get, _OUTPUTS)]
    if len(set(outputs)) < len(outputs):
        raise InputError("two outputs have one name")
    _check_outputs(options)
    made = options.make(options)
    files = {
        path: _content(one, path, options.dpi)
        for path, one in (made if isinstance(made, Iterator) else [(options.output, made)])
    }
    for path in files:
        check_not_input(path, options.inputs)
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        _core.write_file(path, content)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status."""
    options = _parser().parse_args(arguments)
    matplotlib.use("agg")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)
        try:
            _run(options)
        except (InputError, OSError, ImportError) as error:
            print(f"Error: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
