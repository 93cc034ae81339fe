"""Trials: whole searches of mock skies, with a range of seeds for each task."""

import csv
import json
import math
import re
import tempfile
from itertools import combinations
from pathlib import Path
from typing import Any

from .accounts import Standing
from .files import CampaignError, copy, write
from .program import Program, Word, warnings_of
from .store import Best, Campaign, Progress

TEMPLATE = "batch"
QUORUM = 1
PURPOSE = (
    "Searches simulated skies, to learn how often a search sees a stream that is not there, and "
    "how often it misses one that is."
)
OUTPUT = "results.dat"
FIT = "fit_of_the_trials.json"
TIMED_TRIALS = 2
# Rounding turns one search in several another way, so two hosts need a few to compare.
FEWEST_IN_A_TASK = 5
MOST_ROW_BYTES = 600
MOST_TRIALS = 1_000_000
# Of a task's searches, the shares that may begin otherwise on two hosts, and end otherwise.
OTHER_BEGINNINGS, OTHER_ENDS = 0.25, 0.6
# With so many results of which no two found just the same, the nearest two are taken.
MOST_COPIES = 4
# The seed alone decides these.
DRAWN = ("stars", "injected_stars", "l", "b", "distance", "width", "length")
FIGURE = r"-?\d{1,17}(?:\.\d{1,25})?(?:e[-+]\d\d)?"
FIGURES = re.compile(rf"{FIGURE}(?:,{FIGURE})*", re.ASCII)

Row = dict[str, float]


def prepare(
    campaign: Campaign,
    program: Program,
    fit: Path,
    seeds: range,
    injection: list[str],
    task_seconds: float,
) -> list[str]:
    """Times the first trials, and cuts the seeds into tasks. Returns the program's warnings."""
    plan, folder = campaign.plan, campaign.folder
    if not plan.is_survey:
        raise CampaignError("trials take a survey, and this is a workunit")
    if len(seeds) > MOST_TRIALS:
        raise CampaignError(f"a campaign has at most {MOST_TRIALS} trials")
    plan.flags += injection
    timed = seeds[:TIMED_TRIALS]
    words = [*plan.flags, f"--seeds={timed[0]}-{timed[-1]}", "-o", "sample"]
    seconds, done = program.timed(folder, "trials", "--fit", fit, *words)
    titles, row, *_ = (folder / "sample").read_text().splitlines()
    (folder / "sample").unlink()
    copy(fit, folder / FIT)
    plan.inputs.append(FIT)
    each = seconds / len(timed)
    plan.tasks = max(1, len(seeds) // max(FEWEST_IN_A_TASK, round(task_seconds / each)))
    plan.task_seconds = each * len(seeds) / plan.tasks
    plan.details |= {"first_seed": seeds[0], "trials": len(seeds), "titles": titles}
    plan.details["values"] = len(json.loads(fit.read_bytes())["vector"])
    # Every row begins with the format's version and two digests.
    plan.details["row_start"] = ",".join(row.split(",")[:3])
    return warnings_of(done)


def seeds_of(campaign: Campaign, task: int) -> range:
    first, count = campaign.plan.details["first_seed"], campaign.plan.details["trials"]
    return range(*(first + count * part // campaign.plan.tasks for part in (task - 1, task)))


def command_line(campaign: Campaign, task: int) -> list[str]:
    seeds = seeds_of(campaign, task)
    own = ["--fit", FIT, f"--seeds={seeds[0]}-{seeds[-1]}", "-o", OUTPUT]
    return ["trials", *campaign.plan.flags, *own]


def task_inputs(campaign: Campaign, task: int) -> list[Path]:
    return []


def output_bytes(campaign: Campaign) -> float:
    return MOST_ROW_BYTES * (len(seeds_of(campaign, 1)) + 2)


def tasks_wanted(campaign: Campaign, progress: Progress) -> int:
    return campaign.plan.tasks


def tasks_left(campaign: Campaign, progress: Progress) -> int:
    return len(progress.open)


def is_whole(campaign: Campaign, progress: Progress) -> bool:
    return len(progress.done) == campaign.plan.tasks


def rows_of(result: Path) -> list[Row]:
    rows = csv.DictReader(result.read_text(encoding="ascii").splitlines())
    return [{title: float(cell) for title, cell in row.items()} for row in rows]


def is_possible(row: Row, most_values: int) -> bool:
    """Also so that no one row can outweigh the others, or make the summary refuse the file."""
    counts = [row[title] for title in ("invented", "values", "within_one", "within_two", "found")]
    return (
        all((-90 if title == "b" else 0) <= figure <= 2**54 for title, figure in row.items())
        and all(count.is_integer() for count in counts)
        and row["within_one"] <= row["within_two"] <= row["values"] <= most_values
        and row["found"] <= 1
    )


def check_form(campaign: Campaign, task: int, result: Path) -> None:
    details, seeds = campaign.plan.details, seeds_of(campaign, task)
    if result.stat().st_size > output_bytes(campaign):
        raise ValueError("it is too long")
    lines = result.read_text(encoding="ascii").splitlines()
    if lines[:1] != [details["titles"]] or len(lines) != 1 + len(seeds):
        raise ValueError(f"it lacks the program's titles, or a row for each of {len(seeds)} seeds")
    for seed, line in zip(seeds, lines[1:], strict=True):
        if not (
            line.startswith(f"{details['row_start']},{seed},")
            and FIGURES.fullmatch(line)
            and line.count(",") == lines[0].count(",")
        ):
            raise ValueError(f"the row of seed {seed} is not as the program writes it")
    if not all(is_possible(row, details["values"]) for row in rows_of(result)):
        raise ValueError("it has impossible figures")


def needs_proof(campaign: Campaign, task: int, result: Path, beats: bool) -> bool:
    """The server cannot afford a trial."""
    return False


def best_of(campaign: Campaign, task: int, result: Path) -> Best:
    return Best(0, [])


def begin_alike(one: Row, other: Row) -> bool:
    return math.isclose(one["trace"], other["trace"], rel_tol=0.02)


def end_alike(one: Row, other: Row) -> bool:
    return abs(one["tried"] - other["tried"]) <= 1 and find_the_same(one, other)


def find_the_same(one: Row, other: Row) -> bool:
    return (
        (one["invented"], one["found"]) == (other["invented"], other["found"])
        and all(math.isclose(one[title], other[title], rel_tol=1e-6) for title in DRAWN)
        and all(
            math.isclose(one[title], other[title], rel_tol=0.1, abs_tol=0.5)
            for title in ("invented_significance", "found_significance")
        )
    )


def differences(first: list[Row], second: list[Row]) -> float:
    """The trials in which they found other things; infinite if rounding cannot explain them."""
    pairs = list(zip(first, second, strict=True))
    # A host that skipped the search would be right wherever that had nothing to try.
    searched = sum(one["tried"] + other["tried"] > 0 for one, other in pairs)
    for alike, share in ((begin_alike, OTHER_BEGINNINGS), (end_alike, OTHER_ENDS)):
        if sum(not alike(*pair) for pair in pairs) > max(share * searched, searched > 1):
            return math.inf
    leeway = 5 + 0.03 * sum(row["values"] for row in first)
    for title in ("values", "within_one", "within_two"):
        if abs(sum(one[title] - other[title] for one, other in pairs)) > leeway:
            return math.inf
    return sum(not find_the_same(*pair) for pair in pairs)


def standings(campaign: Campaign, task: int, results: list[Path]) -> list[Standing] | None:
    """With no proof to be had, it takes two accounts that agree to judge any."""
    rows = [rows_of(result) for result in results]
    pair = min(combinations(rows, 2), key=lambda two: differences(*two))
    least = differences(*pair)
    if least == math.inf or (least > 0 and len(rows) < MOST_COPIES):
        return None
    gaps = [min(differences(one, own) for one in pair) for own in rows]
    return ["beaten" if gap == math.inf else "outvoted" if gap else "confirmed" for gap in gaps]


def describe(campaign: Campaign, progress: Progress) -> str:
    done = sum(len(seeds_of(campaign, task)) for task in progress.done)
    return f"{done} of {campaign.plan.details['trials']} trials are done"


def summarise(
    campaign: Campaign, program: Program, rows: Path | None = None, summary: Path | None = None
) -> tuple[str, Any]:
    """Writes those files, and returns the summary as a table and as JSON."""
    lines = [campaign.plan.details["titles"]]
    for task in sorted(campaign.progress().done):
        lines += campaign.file(task, "result").read_text().splitlines()[1:]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows, summary = rows or folder / "rows.csv", summary or folder / "summary.json"
        write(rows, "".join(f"{line}\n" for line in lines).encode())
        words: list[Word] = ["--fit", campaign.folder / FIT, "--summary", summary, rows]
        return program.require(folder, "trials", *words).stdout, json.loads(summary.read_text())


def findings(campaign: Campaign, program: Program) -> list[tuple[str, str]]:
    summary = summarise(campaign, program)[1]
    shares = [("Skies in which the search saw what was not there", summary["false_alarms"][0])]
    shares += [(f"The same, as clearly as {one['name']}", one) for one in summary["components"]]
    if "completeness" in summary:
        shares.append(("Hidden objects that the search found", summary["completeness"]))
    shares.append(("Values within one error of the truth, ideally 68%", summary["within_one"]))
    text = "{share:.1%} (very likely between {low:.1%} and {high:.1%})"
    return [(label, text.format(**share)) for label, share in shares]
