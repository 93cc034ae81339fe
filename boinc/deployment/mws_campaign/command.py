"""The command line of mws_campaign."""

import argparse
import json
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path

from . import batch, hooks, results, search, trials
from .files import CampaignError
from .install import install
from .page import write_page
from .program import Program
from .server import Server
from .site import Site
from .status import status_of, status_text
from .store import SECOND_COPIES, Campaign, Plan
from .workunits import sweep

LIBRARY = Path(__file__).resolve().parents[1]
ROOT = LIBRARY.parents[1]
# bin/mws_validate tells these from the status 1 of a crash.
VERDICT_STATUS = {"accepted": 0, "rejected": 10, "waiting": 11}
INJECTION_RANGES = ("stars", "distance", "width", "length")

Options = argparse.Namespace


def start(site: Site, options: Options, prepare: Callable[[Campaign], list[str]]) -> None:
    flags = ["-f"] * options.modfit + ["-y"] * options.newbg
    flags += ["--model", options.model] if options.model else []
    flags += [f"--columns={options.columns}"] if options.columns else []
    flags += options.freedoms
    if not max(60, 10 * options.task_seconds) <= options.deadline_days * 86400 <= 365 * 86400:
        raise CampaignError("the deadline must be from a minute to a year, and ten tasks long")
    plan = Plan(options.command, flags, [], options.deadline_days * 86400)
    plan.gpus, plan.second_copies = options.gpus, options.second_copies
    plan.listed, plan.purpose = not options.unlisted, options.purpose
    for warning in site.start(options.name, plan, options.parameters, options.stars, prepare):
        print(warning, file=sys.stderr)
    write_page(site)
    print(status_text(status_of(site, site.store.read(options.name))))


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
    if options.second_copies is None:
        options.second_copies = SECOND_COPIES if options.accounts > 1 else 0
    given = site.program, goal, options.task_seconds
    start(site, options, lambda draft: search.prepare(draft, *given))


def start_trials(site: Site, options: Options) -> None:
    names = ["inject", *(f"inject-{figure}" for figure in INJECTION_RANGES)]
    chosen = {name: vars(options)[name.replace("-", "_")] for name in names}
    injection = [f"--{name}={value}" for name, value in chosen.items() if value]
    given = site.program, options.fit, options.seeds, injection, options.task_seconds
    start(site, options, lambda draft: trials.prepare(draft, *given))


def for_each(names: list[str], act: Callable[[str], None]) -> int:
    """One campaign's fault does not stop the others. Returns the exit status."""
    status = 0
    for name in names:
        try:
            act(name)
        except (CampaignError, OSError) as error:
            print(f"Error: {name}: {error}", file=sys.stderr)
            status = 1
    return status


def show_status(site: Site, options: Options) -> int:
    found = []

    def add(name: str) -> None:
        with site.store.opened(name) as campaign:
            found.append(status_of(site, campaign))

    names = options.names or site.store.names()
    status = for_each(names, add)
    text = "\n".join(map(status_text, found)) if names else "There are no campaigns."
    print(json.dumps(found, indent=1) if options.json else text)
    return status


def give_results(site: Site, options: Options) -> None:
    campaign = site.store.read(options.name)
    kind = campaign.plan.kind
    for option, owner in (
        ("vectors", "batch"),
        ("write_parameters", "search"),
        ("summary", "trials"),
    ):
        if vars(options)[option] and kind != owner:
            raise CampaignError(
                f"--{option.replace('_', '-')} is for `{owner}`, and this is `{kind}`"
            )
    if kind == "search":
        results.write_search(campaign, site.program, options.output, options.write_parameters)
    elif kind == "trials":
        results.write_trials(
            campaign, site.program, options.output, options.summary, options.partial
        )
    elif not options.output:
        raise CampaignError("a batch's results need --output")
    else:
        results.write_batch(campaign, options.output, options.vectors, options.partial)


def advance_all(site: Site, options: Options) -> int:
    status = for_each(site.store.names(), site.advance)
    write_page(site)
    sweep(site.server, site.store)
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


def share(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError
    return float(text)


def seeds(text: str) -> range:
    first, _, last = text.partition("-")
    if not 0 <= int(first) <= int(last or first) < 2**53:
        raise ValueError
    return range(int(first), int(last or first) + 1)


def plain_list(text: str) -> str:
    """For a task's command line, in which BOINC escapes nothing."""
    if not re.fullmatch(r"\w[\w.,=-]*", text, re.ASCII):
        raise argparse.ArgumentTypeError(
            f"{text!r} cannot be sent to hosts: use only letters, digits and _ . , = -"
        )
    return text


def add_workunit_options(parser: argparse.ArgumentParser, gpus: bool) -> None:
    add = parser.add_argument
    parser.set_defaults(freedoms=[], second_copies=0)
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
    add("--gpus", action=argparse.BooleanOptionalAction, default=gpus, help="send it to GPUs too")
    add("--purpose", default="", metavar="TEXT", help="for the volunteers' page")
    add("--unlisted", action="store_true", help="keep it off that page")


def add_copies_option(parser: argparse.ArgumentParser, default: float | None) -> None:
    text = f"of a trusted account's tasks, which another does too ({SECOND_COPIES}); 0 trusts all"
    parser.add_argument("--second-copies", type=share, default=default, metavar="SHARE", help=text)


def add_trials_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--fit", type=path, required=True, metavar="FILE", help="the report to draw mocks from")
    add("--seeds", type=seeds, default="1-1000", metavar="A-B", help="a trial for each (1-1000)")
    add("--inject", choices=["stream", "satellite"], help="put one into each mock")
    for figure in INJECTION_RANGES:
        add(f"--inject-{figure}", type=plain_list, metavar="MIN,MAX", help="as the program's")
    add_copies_option(parser, SECOND_COPIES)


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
    add_copies_option(parser, None)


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
    add_workunit_options(own, gpus=True)
    own.add_argument("--vectors", type=path, required=True, metavar="FILE")
    own.add_argument("--vector-columns", metavar="LIST", help="titles, numbers from 1 or ranges")

    own = command("search", "start a global search", start_search)
    add_workunit_options(own, gpus=False)
    add_search_options(own)

    own = command("trials", "start searching mocks of a survey's fit", start_trials)
    add_workunit_options(own, gpus=False)
    add_trials_options(own)

    own = command("status", "show progress and the best fit", show_status)
    own.add_argument("names", nargs="*", metavar="name")
    own.add_argument("--json", action="store_true")

    own = command(
        "results", "write the rows of a batch or of trials, or a search's report", give_results
    )
    own.add_argument("name")
    own.add_argument("-o", "--output", type=path, metavar="FILE")
    own.add_argument("--vectors", type=path, metavar="FILE", help="write each row's vector there")
    own.add_argument("--partial", action="store_true", help="the rows that are done so far")
    own.add_argument("--summary", type=path, metavar="FILE", help="the trials' summary, as JSON")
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

    command("advance", "make the workunits that are missing, and write the page", advance_all)
    own = command(
        "validate",
        "for BOINC: check one result, or compare two",
        lambda site, options: VERDICT_STATUS[hooks.validate(site, options.uploads).state],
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
