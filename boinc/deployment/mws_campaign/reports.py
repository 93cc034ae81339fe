"""A campaign's progress, and its results."""

import filecmp
import math
import os
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import batch
from .files import CampaignError, copy
from .program import Program, Word, warnings_of
from .site import kind_of
from .store import PARAMETERS, STARS, Best, Campaign


def named_score(campaign: Campaign, best: Best) -> dict[str, float]:
    """A survey's search keeps its evidence in the place of search_likelihood, and on that scale."""
    if campaign.plan.kind == "search" and campaign.plan.is_survey:
        scale = campaign.plan.details["stars"] * math.log(10)
        return {"log_evidence": best.search_likelihood * scale}
    return {}


def status_of(campaign: Campaign) -> dict[str, Any]:
    kind, plan, progress = kind_of(campaign), campaign.plan, campaign.progress()
    if kind.is_whole(campaign, progress):
        state = "finishing" if progress.open and not plan.cancelled else "finished"
    elif plan.cancelled:
        state = "cancelled"
    elif progress.open or kind.tasks_wanted(campaign, progress) > plan.tasks:
        state = "running"
    else:
        state = "stalled"
    outcomes = [campaign.outcome(task) for task in sorted(progress.done)]
    best = max(outcomes, key=lambda outcome: outcome.search_likelihood, default=None)
    return {
        "name": campaign.folder.name,
        "kind": plan.kind,
        "state": state,
        "tasks": plan.tasks,
        "done": len(progress.done),
        "open": 0 if plan.cancelled else len(progress.open),
        "given_up": sorted(progress.given_up),
        "task_seconds": plan.task_seconds,
        "summary": kind.describe(campaign, progress),
        "best": asdict(best) | named_score(campaign, best) if best else None,
        "accounts": dict(Counter(str(outcome.account) for outcome in outcomes).most_common()),
    }


def status_text(status: dict[str, Any]) -> str:
    lines = [
        "{name}: {kind}, {state}".format(**status),
        "  tasks   {done} done, {open} open, of about {task_seconds:.0f} s each".format(**status),
        "  so far  {summary}".format(**status),
    ]
    if best := status["best"]:
        score = (
            f"ln(evidence) {best['log_evidence']:.2f}"
            if "log_evidence" in best
            else f"search_likelihood {best['search_likelihood']:.12f}"
        )
        shares = [f"{tasks} by account {account}" for account, tasks in status["accounts"].items()]
        lines.append("  done    " + ", ".join(shares[:5]) + ", ..." * (len(shares) > 5))
        lines.append(f"  best    {score}, by account {best['account']}")
        lines.append("  at      " + " ".join(f"{value:.6g}" for value in best["vector"]))
    if lost := status["given_up"]:
        lines.append(f"  failed  {len(lost)} tasks, the first being {lost[0]}; `resume` retries")
    return "\n".join(lines)


def finished_tasks(campaign: Campaign) -> list[int]:
    if tasks := sorted(campaign.progress().done):
        return tasks
    raise CampaignError(f"no task of {campaign.folder.name} is done yet")


def write_batch(campaign: Campaign, output: Path, vectors: Path | None, partial: bool) -> None:
    tasks = finished_tasks(campaign)
    if len(tasks) < campaign.plan.tasks and not (partial and vectors):
        raise CampaignError(
            f"only {len(tasks)} of {campaign.plan.tasks} tasks are done; "
            "--partial with --vectors gives their rows and the vectors that they belong to"
        )
    batch.write_results(campaign, tasks, output)
    if vectors:
        batch.write_vectors(campaign, tasks, vectors)


def inputs_beside(campaign: Campaign, parameters: Path) -> Path:
    """A survey's file names its tables, which must outlast the campaign's folder."""
    folder = parameters.with_name(f"{parameters.stem}-inputs")
    folder.mkdir(exist_ok=True)
    for name in campaign.plan.inputs:
        if not (folder / name).exists():
            copy(campaign.folder / name, folder / name)
        elif not filecmp.cmp(campaign.folder / name, folder / name, shallow=False):
            raise CampaignError(f"{folder / name} is another survey's; choose another name")
    return folder


def write_search(
    campaign: Campaign, program: Program, output: Path | None, parameters: Path | None
) -> None:
    words: list[Word] = ["fit", "--merge", "-a", PARAMETERS, *campaign.plan.flags]
    words += [] if campaign.plan.is_survey else ["-s", STARS]
    words += ["--report", output] if output else []
    words += ["--write-parameters", parameters] if parameters else []
    results = [campaign.file(task, "result") for task in finished_tasks(campaign)]
    folder = campaign.folder
    if parameters and campaign.plan.is_survey:
        folder = inputs_beside(campaign, parameters)
    done = program.require(
        folder, *words, *(os.path.relpath(one, folder.resolve()) for one in results)
    )
    print(done.stdout, end="")
    for warning in warnings_of(done):
        print(warning, file=sys.stderr)
