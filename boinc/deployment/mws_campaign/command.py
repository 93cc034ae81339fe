"""The command line of mws_campaign."""

import argparse
import json
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path

from . import batch, hooks, reports, search
from .files import CampaignError
from .install import install
from .program import Program
from .server import Server
from .site import Site
from .store import Campaign, Plan

LIBRARY = Path(__file__).resolve().parents[1]
ROOT = LIBRARY.parents[1]
# bin/mws_validate tells this from the status 1 of a crash.
REJECTED = 10

Options = argparse.Namespace


def start(site: Site, options: Options, prepare: Callable[[Campaign], list[str]]) -> None:
    flags = ["-f"] * options.modfit + ["-y"] * options.newbg
    flags += ["--model", options.model] if options.model else []
    flags += [f"--columns={options.columns}"] if options.columns else []
    flags += options.freedoms
    if not max(60, 10 * options.task_seconds) <= options.deadline_days * 86400 <= 365 * 86400:
        raise CampaignError("the deadline must be from a minute to a year, and ten tasks long")
    plan = Plan(options.command, flags, {}, options.deadline_days * 86400)
    for warning in site.start(options.name, plan, options.parameters, options.stars, prepare):
        print(warning, file=sys.stderr)
    print(reports.status_text(reports.status_of(site.store.read(options.name))))


def start_batch(site: Site, options: Options) -> None:
    given = site.program, options.vectors, options.vector_columns, options.task_seconds
    start(site, options, lambda draft: batch.prepare(draft, *given))


def start_search(site: Site, options: Options) -> None:
    if options.most_tasks < options.agree:
        raise CampaignError("--most-tasks is less than --agree, so the search could never end")
    goal = search.Goal(
        options.strategy,
        options.seed,
        options.at_once,
        options.agree,
        min(options.accounts, options.agree),
        options.most_tasks,
    )
    given = site.program, goal, options.task_seconds
    start(site, options, lambda draft: search.prepare(draft, *given))


def show_status(site: Site, options: Options) -> None:
    names = options.names or site.store.names()
    found = [reports.status_of(site.store.read(name)) for name in names]
    text = "\n".join(map(reports.status_text, found)) or "There are no campaigns."
    print(json.dumps(found, indent=1) if options.json else text)


def give_results(site: Site, options: Options) -> None:
    campaign = site.store.read(options.name)
    if campaign.plan.kind == "search":
        if options.vectors:
            raise CampaignError("--vectors is for a batch")
        reports.write_search(campaign, site.program, options.output, options.write_parameters)
    elif options.write_parameters or not options.output:
        raise CampaignError("a batch's results need --output, and have no --write-parameters")
    else:
        reports.write_batch(campaign, options.output, options.vectors, options.partial)


def advance_all(site: Site, options: Options) -> int:
    status = 0
    for name in site.store.names():
        try:
            site.advance(name)
        except (CampaignError, OSError) as error:
            print(f"Error: {name}: {error}", file=sys.stderr)
            status = 1
    return status


def path(text: str) -> Path:
    return Path(text).absolute()


def count(text: str) -> int:
    if not 0 < int(text) < 2**62:
        raise ValueError
    return int(text)


def duration(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError
    return float(text)


def plain_list(text: str) -> str:
    """For a task's command line, in which BOINC escapes nothing."""
    if not re.fullmatch(r"\w[\w.,-]*", text, re.ASCII):
        raise argparse.ArgumentTypeError(
            f"{text!r} cannot be sent to hosts: use only letters, digits and _ . , -"
        )
    return text


def add_workunit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    parser.set_defaults(freedoms=[])
    add("name", help="of the new campaign")
    add(
        "-a",
        dest="parameters",
        type=path,
        required=True,
        metavar="FILE",
        help="the model or survey",
    )
    add("-s", dest="stars", type=path, metavar="FILE", help="the stars, unless a survey names them")
    add("--columns", type=plain_list, metavar="L,B,R", help="as titles, or numbers from 1")
    add("-f", "--modfit", action="store_true", help="the two-sided turnoff distribution")
    add("-y", "--newbg", action="store_true", help="a broken power law as the background")
    add("--model", choices=["disk", "classic"], help="default: what the file implies")
    add("--task-seconds", type=duration, default=600, metavar="S", help="on one core (600)")
    add("--deadline-days", type=duration, default=3, metavar="DAYS", help="for a host (3)")


def add_search_options(parser: argparse.ArgumentParser) -> None:
    def freedom(option: str) -> Callable[[str], list[str]]:
        return lambda text: [option, plain_list(text)]

    add = parser.add_argument
    for option in ("--fix", "--free"):
        add(option, dest="freedoms", action="extend", type=freedom(option), metavar="NAMES")
    add("--strategy", choices=["reseed", "starts", "grow"], default="", help="reseed, or grow")
    add("--max-free", dest="freedoms", action="extend", type=freedom("--max-free"), metavar="N")
    add("--seed", type=count, default=1, metavar="N", help="of the first task (1)")
    add("--at-once", type=count, default=16, metavar="N", help="open tasks (16)")
    add("--agree", type=count, default=3, metavar="N", help="tasks that must find the best (3)")
    add("--accounts", type=count, default=2, metavar="N", help="that those must come from (2)")
    add("--most-tasks", type=count, default=1000, metavar="N", help="give up after these (1000)")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mws_campaign", description="Runs milkyway_separation on a BOINC project."
    )
    parser.set_defaults(project=ROOT)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, text: str, run: Callable[[Site, Options], int | None]
    ) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=text, description=text)
        own.set_defaults(run=run)
        return own

    own = command(
        "install",
        "put the package into a project, or bring it up to date",
        lambda site, options: install(ROOT, site, options.versions_only),
    )
    own.add_argument("project", type=path)
    own.add_argument("--versions-only", action="store_true", help="for another platform's package")

    own = command("batch", "start scoring a file of vectors", start_batch)
    add_workunit_options(own)
    own.add_argument("--vectors", type=path, required=True, metavar="FILE")
    own.add_argument("--vector-columns", metavar="LIST", help="titles, numbers from 1 or ranges")

    own = command("search", "start a global search", start_search)
    add_workunit_options(own)
    add_search_options(own)

    own = command("status", "show progress and the best fit", show_status)
    own.add_argument("names", nargs="*", metavar="name")
    own.add_argument("--json", action="store_true")

    own = command("results", "write a batch's results file, or a search's report", give_results)
    own.add_argument("name")
    own.add_argument("-o", "--output", type=path, metavar="FILE")
    own.add_argument("--vectors", type=path, metavar="FILE", help="write each row's vector there")
    own.add_argument("--partial", action="store_true", help="the rows of an unfinished batch")
    own.add_argument("--write-parameters", type=path, metavar="FILE", help="the search's best fit")

    own = command("cancel", "withdraw the open tasks", lambda site, o: site.cancel(o.name))
    own.add_argument("name")

    own = command(
        "resume",
        "go on with a cancelled or stalled campaign",
        lambda site, options: site.resume(options.name, options.most_tasks),
    )
    own.add_argument("name")
    own.add_argument("--most-tasks", type=count, metavar="N", help="a search's new limit")

    command("advance", "for BOINC: make the workunits that are missing", advance_all)
    own = command(
        "validate",
        "for BOINC: check one result, or compare two",
        lambda site, options: 0 if hooks.validate(site, options.uploads) else REJECTED,
    )
    own.add_argument("uploads", nargs="*", type=path)
    own = command(
        "assimilate",
        "for BOINC: keep a workunit's outcome",
        lambda site, options: hooks.assimilate(site, options.workunit, options.upload),
    )
    own.add_argument("workunit", type=int)
    own.add_argument("upload", nargs="?", type=path)
    return parser


def open_site(project: Path) -> Site:
    apps = json.loads((LIBRARY / "applications.json").read_text())
    return Site(Server(project), Program(LIBRARY / "milkyway_separation"), **apps)


def main(words: list[str] | None = None, site_at: Callable[[Path], Site] = open_site) -> int:
    options = make_parser().parse_args(words)
    try:
        return int(options.run(site_at(options.project), options) or 0)
    except (CampaignError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
