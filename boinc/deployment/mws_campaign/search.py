"""A global search: fits with one seed after another, until enough of them agree on the best."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .program import Program, warnings_of
from .store import Best, Campaign, Outcome, Progress

TEMPLATES = "fit"
OUTPUT = "fit.json"
# One round of the search, which is also the least that is worth sending.
ROUND_EVALUATIONS = 2000
# With so many for each value, a search is sure to end near an optimum.
EVALUATIONS_A_VALUE = 100
# In ln L, as in the table of `fit --merge`.
SAME_OPTIMUM = 0.5
# So many lost tasks mean that something is wrong with the workunit, and further seeds would fail.
MOST_GIVEN_UP = 3


@dataclass
class Goal:
    strategy: str
    first_seed: int
    at_once: int
    #: It ends when so many tasks, of so many accounts, have found the best optimum,
    agree: int
    accounts: int
    #: or after so many tasks.
    most_tasks: int


def prepare(campaign: Campaign, program: Program, goal: Goal, task_seconds: float) -> list[str]:
    """Times a short search. Returns the program's warnings."""
    plan = campaign.plan
    goal.strategy = goal.strategy or ("grow" if plan.is_survey else "reseed")
    # A survey's values climb together, and a round of its growth takes some 200 evaluations.
    scale = 10 if plan.is_survey else 1
    words = ["fit", *plan.flags, "--strategy", goal.strategy, "--json"]
    # The last polish and the errors are exact, and so take much of a short trial.
    for trial in (ROUND_EVALUATIONS // scale, 10 * ROUND_EVALUATIONS // scale):
        limits = f"--max-evaluations {trial} --patience {trial}".split()
        seconds, done = program.timed(campaign.folder, *words, *limits)
        if seconds > min(task_seconds / 50, 5):
            break
    report = json.loads(done.stdout)
    each = seconds / max(1, report["evaluations"])
    least = max(ROUND_EVALUATIONS, EVALUATIONS_A_VALUE * len(report["vector"])) // scale
    evaluations = max(least, round(task_seconds / each))
    plan.task_seconds = evaluations * each
    plan.details |= {"goal": asdict(goal), "evaluations": evaluations}
    plan.details |= {key: report[key] for key in ("stars", "engine")}
    return warnings_of(done)


def goal_of(campaign: Campaign) -> Goal:
    return Goal(**campaign.plan.details["goal"])


def command_line(campaign: Campaign, task: int) -> list[str]:
    """No time or patience ends a stripe's task, so that all cost the same and earn the same credit.

    A survey's rounds may take no evaluations at all, so only its usual patience would end them.
    """
    goal, evaluations = goal_of(campaign), campaign.plan.details["evaluations"]
    options = (
        f"--strategy {goal.strategy} --seed {goal.first_seed + task - 1} "
        f"--max-evaluations {evaluations} --report {OUTPUT}"
    )
    options += "" if campaign.plan.is_survey else " --patience 1000000000"
    # Tasks that all tried the file's values would agree on their optimum without finding it.
    return ["fit", *campaign.plan.flags, *options.split(), *["--no-start"] * (task > 1)]


def task_inputs(campaign: Campaign, task: int) -> list[Path]:
    return []


def at_the_best(campaign: Campaign, progress: Progress) -> list[Outcome]:
    outcomes = [campaign.outcome(task) for task in progress.done]
    best = max((outcome.search_likelihood for outcome in outcomes), default=0)
    leeway = SAME_OPTIMUM / (campaign.plan.details["stars"] * math.log(10))
    # Independent searches differ at least in their last digits.
    distinct = {(one.account, *one.vector): one for one in outcomes}
    return [one for one in distinct.values() if best - one.search_likelihood < leeway]


def is_whole(campaign: Campaign, progress: Progress) -> bool:
    """One account could send one optimum again and again under new seeds."""
    goal, agreeing = goal_of(campaign), at_the_best(campaign, progress)
    # Models that grew apart seldom end alike.
    if campaign.plan.is_survey and len(progress.done) >= goal.most_tasks:
        return len({campaign.outcome(task).account for task in progress.done}) >= goal.accounts
    return len(agreeing) >= goal.agree and len({one.account for one in agreeing}) >= goal.accounts


def tasks_wanted(campaign: Campaign, progress: Progress) -> int:
    goal, tasks = goal_of(campaign), campaign.plan.tasks
    if is_whole(campaign, progress) or len(progress.given_up) >= MOST_GIVEN_UP:
        return tasks
    return max(tasks, min(goal.most_tasks, tasks + goal.at_once - len(progress.open)))


def check_form(campaign: Campaign, path: Path) -> None:
    """`validate` holds a report that claims so much work to being near an optimum."""
    report, asked = read_report(path), campaign.plan.details["evaluations"]
    # `validate` cannot check an earlier engine's errors and evidence, and the evidence ranks.
    if engine := campaign.plan.details.get("engine"):
        if report.get("engine", 0) < engine:
            raise ValueError("it claims an earlier engine than the campaign's")
        if campaign.plan.is_survey and report.get("log_evidence") is None:
            raise ValueError("it has no evidence")
    # A survey's search ends once it has nothing left to try.
    if (
        campaign.plan.is_survey
        and report["ending"] == "converged"
        and report["evaluations"] <= asked
    ):
        return
    if report["ending"] != "evaluation_limit" or not 0.8 * asked <= report["evaluations"] <= asked:
        raise ValueError(f"it did not make its {asked} evaluations")


def read_report(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def best_of(campaign: Campaign, task: int) -> Best:
    report = read_report(campaign.file(task, "result"))
    if campaign.plan.is_survey:
        # Its models differ in size, so each pays for its values. An old one has no evidence.
        evidence = report.get("log_evidence", -report["bic"] / 2)
        return Best(evidence / (report["stars"] * math.log(10)), report["vector"])
    return Best(report["search_likelihood"], report["vector"])


def describe(campaign: Campaign, progress: Progress) -> str:
    goal, agreeing = goal_of(campaign), at_the_best(campaign, progress)
    accounts = len({outcome.account for outcome in agreeing})
    return (
        f"{len(agreeing)} tasks of {accounts} accounts are within {SAME_OPTIMUM} of the best; "
        f"it takes {goal.agree} of {goal.accounts}, within {goal.most_tasks} tasks"
    )
