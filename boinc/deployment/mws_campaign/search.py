"""A global search: fits with one seed after another, until enough of them agree on the best."""

import json
import math
import secrets
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from .accounts import Standing
from .program import Program, warnings_of
from .store import Best, Campaign, Outcome, Progress, accounts_of

TEMPLATE = "fit"
QUORUM = 1
PURPOSE = "Searches for the model of the Galaxy's halo and its streams that fits the stars best."
OUTPUT = "fit.json"
# One round of the search, which is also the least that is worth sending.
ROUND_EVALUATIONS = 2000
# With so many for each value, a search is sure to end near an optimum.
EVALUATIONS_A_VALUE = 100
# The same for a survey, whose values climb together.
SURVEY_EVALUATIONS = 200
# In ln L, as in the table of `fit --merge`.
SAME_OPTIMUM = 0.5
# So many lost tasks mean that something is wrong with the workunit, and further seeds would fail.
MOST_GIVEN_UP = 3
# The share of the tasks' time that the server spends on proving reports that decide nothing.
SPOT_CHECKS = 0.0025
# The program's default for --max-free, and the bytes of an entry of a report's covariance.
USUAL_FREE_VALUES = 200
ENTRY_BYTES = 30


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
    """Times a search. Returns the program's warnings."""
    plan = campaign.plan
    goal.strategy = goal.strategy or ("grow" if plan.is_survey else "reseed")
    words = ["fit", *plan.flags, "--strategy", goal.strategy, "--json"]
    if plan.is_survey:
        # It ends when nothing is left to try, and only a whole one shows when that is.
        limits = [f"--time-limit {max(task_seconds, 30)}"]
    else:
        # The last polish and the errors are exact, and so take much of a short one.
        counts = ROUND_EVALUATIONS, 10 * ROUND_EVALUATIONS
        limits = [f"--max-evaluations {count} --patience {count}" for count in counts]
    for limit in limits:
        seconds, done = program.timed(campaign.folder, *words, *limit.split())
        if seconds > min(task_seconds / 50, 5):
            break
    report = json.loads(done.stdout)
    each = seconds / max(1, report["evaluations"])
    least = max(ROUND_EVALUATIONS, EVALUATIONS_A_VALUE * len(report["vector"]))
    evaluations = max(SURVEY_EVALUATIONS if plan.is_survey else least, round(task_seconds / each))
    plan.task_seconds = evaluations * each
    if plan.is_survey and report["ending"] == "converged":
        plan.task_seconds = min(plan.task_seconds, seconds)
    plan.details |= {"goal": asdict(goal), "evaluations": evaluations}
    plan.details |= {"values": len(report["vector"])}
    plan.details |= {key: report[key] for key in ("stars", "engine")}
    return warnings_of(done)


def goal_of(campaign: Campaign) -> Goal:
    return Goal(**campaign.plan.details["goal"])


def seed_of(campaign: Campaign, task: int) -> int:
    return goal_of(campaign).first_seed + task - 1


def log_scale(campaign: Campaign) -> float:
    """From search_likelihood to ln L."""
    return float(campaign.plan.details["stars"] * math.log(10))


def command_line(campaign: Campaign, task: int) -> list[str]:
    """No time or patience ends a stripe's task, so that all cost the same and earn the same credit.

    A survey's rounds may take no evaluations at all, so only its usual patience would end them.
    """
    options = (
        f"--strategy {goal_of(campaign).strategy} --seed {seed_of(campaign, task)} "
        f"--max-evaluations {campaign.plan.details['evaluations']} --report {OUTPUT}"
    )
    options += "" if campaign.plan.is_survey else " --patience 1000000000"
    # Tasks that all tried the file's values would agree on their optimum without finding it.
    return ["fit", *campaign.plan.flags, *options.split(), *["--no-start"] * (task > 1)]


def task_inputs(campaign: Campaign, task: int) -> list[Path]:
    return []


def output_bytes(campaign: Campaign) -> float:
    asked = [int(size) for word, size in pairwise(campaign.plan.flags) if word == "--max-free"]
    values = max([USUAL_FREE_VALUES, *asked]) + campaign.plan.details.get("values", 0)
    return float(ENTRY_BYTES * values**2)


def at_the_best(campaign: Campaign, progress: Progress) -> list[Outcome]:
    """The best comes first."""
    proven = [outcome for outcome in campaign.outcomes(progress) if outcome.proven]
    # Independent searches differ at least in their last digits.
    distinct = {(one.account, *one.vector): one for one in proven}.values()
    ranked = sorted(distinct, key=lambda one: -one.search_likelihood)
    leeway = SAME_OPTIMUM / log_scale(campaign)
    return [one for one in ranked if ranked[0].search_likelihood - one.search_likelihood < leeway]


def is_enough(goal: Goal, agreeing: list[Outcome]) -> bool:
    """One account could send one optimum again and again under new seeds."""
    return len(agreeing) >= goal.agree and len({one.account for one in agreeing}) >= goal.accounts


def is_whole(campaign: Campaign, progress: Progress) -> bool:
    goal = goal_of(campaign)
    # Models that grew apart seldom end alike.
    if campaign.plan.is_survey and len(progress.done) >= goal.most_tasks:
        return len(accounts_of(campaign.outcomes(progress))) >= goal.accounts
    return is_enough(goal, at_the_best(campaign, progress))


def tasks_wanted(campaign: Campaign, progress: Progress) -> int:
    goal, tasks = goal_of(campaign), campaign.plan.tasks
    if is_whole(campaign, progress) or len(progress.given_up) >= MOST_GIVEN_UP:
        return tasks
    return max(tasks, min(goal.most_tasks, tasks + goal.at_once - len(progress.open)))


def tasks_left(campaign: Campaign, progress: Progress) -> int:
    unmade = max(0, goal_of(campaign).most_tasks - campaign.plan.tasks)
    return len(progress.open) + (0 if is_whole(campaign, progress) else unmade)


def read_report(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def best_of(campaign: Campaign, task: int, result: Path) -> Best:
    return claim_in(campaign, read_report(result))


def claim_in(campaign: Campaign, report: Any) -> Best:
    if campaign.plan.is_survey:
        # Its models differ in size, so each pays for its values. An old one has no evidence.
        evidence = report.get("log_evidence", -report["bic"] / 2)
        return Best(evidence / log_scale(campaign), report["vector"])
    return Best(report["search_likelihood"], report["vector"])


def check_form(campaign: Campaign, task: int, result: Path) -> None:
    try:
        report = read_report(result)
        check_claims(campaign, task, report)
        best = claim_in(campaign, report)
        if not all(map(math.isfinite, [best.search_likelihood, *best.vector])):
            raise ValueError("its figures are not finite")
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"it is no fit's report: {error!r}") from error


def check_claims(campaign: Campaign, task: int, report: Any) -> None:
    """`validate` holds a report that claims so much work to being near an optimum."""
    plan = campaign.plan
    if report["seed"] != seed_of(campaign, task):
        raise ValueError("it is of another seed")
    # `validate` cannot check an earlier engine's errors and evidence, and the evidence ranks.
    if engine := plan.details.get("engine"):
        if report.get("engine", 0) < engine:
            raise ValueError("it claims an earlier engine than the campaign's")
        if plan.is_survey and report.get("log_evidence") is None:
            raise ValueError("it has no evidence")
    asked, made = plan.details["evaluations"], report["evaluations"]
    spent = report["ending"] == "evaluation_limit" and made >= 0.8 * asked
    # A survey's search ends once it has nothing left to try.
    if made > asked or not (spent or (plan.is_survey and report["ending"] == "converged")):
        raise ValueError(f"it did not make its {asked} evaluations")


def needs_proof(campaign: Campaign, task: int, result: Path, beats: bool) -> bool:
    """A survey's proof takes a good part of a task, and most reports decide nothing."""
    if beats or not (agreeing := at_the_best(campaign, campaign.progress())):
        return True
    claim = best_of(campaign, task, result).search_likelihood
    lead = (claim - agreeing[0].search_likelihood) * log_scale(campaign)
    if lead > (SAME_OPTIMUM if is_enough(goal_of(campaign), agreeing) else -SAME_OPTIMUM):
        return True
    proof_seconds = campaign.plan.details.get("proof_seconds", 0)
    chance = secrets.SystemRandom().random()
    return bool(chance * proof_seconds < SPOT_CHECKS * campaign.plan.task_seconds)


def standings(campaign: Campaign, task: int, results: list[Path]) -> list[Standing] | None:
    # Rounding leads honest searches apart: among a million stars, by over 200.
    margin = (15 + campaign.plan.details["stars"] / 4000) / log_scale(campaign)
    claims = [best_of(campaign, task, one).search_likelihood for one in results]
    return ["beaten" if claim < max(claims) - margin else "confirmed" for claim in claims]


def worth_merging(campaign: Campaign, done: list[int]) -> list[int]:
    """The proven tasks, and then any that claim more, as they may once a leader is withdrawn."""
    outcomes = {task: campaign.outcome(task) for task in done}
    proven = [task for task, outcome in outcomes.items() if outcome.proven]
    best = max((outcomes[task].search_likelihood for task in proven), default=-math.inf)
    return proven + [task for task, one in outcomes.items() if one.search_likelihood > best]


def describe(campaign: Campaign, progress: Progress) -> str:
    goal, agreeing = goal_of(campaign), at_the_best(campaign, progress)
    accounts = len({outcome.account for outcome in agreeing})
    return (
        f"{len(agreeing)} tasks of {accounts} accounts are within {SAME_OPTIMUM} of the best; "
        f"it takes {goal.agree} of {goal.accounts}, within {goal.most_tasks} tasks"
    )


def findings(campaign: Campaign, program: Program) -> list[tuple[str, str]]:
    """They leave out the best vector, which a host could send back as its own."""
    outcomes = {task: campaign.outcome(task) for task in campaign.progress().done}
    proven = [task for task, outcome in outcomes.items() if outcome.proven]
    if not proven:
        return []
    best = max(proven, key=lambda task: outcomes[task].search_likelihood)
    report = read_report(campaign.file(best, "result"))
    counts = report["star_counts"]
    if campaign.plan.is_survey:
        # A host can name what it has added as it likes.
        given = campaign.plan.details.get("components", [])
        names = [
            one["name"] if one["name"] in given else f"new {one['kind']}"
            for one in report["survey"]["components"]
        ]
    else:
        names = ["background", *(f"stream {number}" for number in range(1, len(counts)))]
    return [
        (f"The best model's {name}", f"{count:,.0f} stars")
        for name, count in zip(names, counts, strict=True)
    ]
