"""A campaign's progress, and its results."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import batch
from .files import CampaignError
from .program import Program, Word, warnings_of
from .site import kind_of
from .store import PARAMETERS, STARS, Campaign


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
    outcomes = (campaign.outcome(task) for task in sorted(progress.done))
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
        "best": asdict(best) if best else None,
    }


def status_text(status: dict[str, Any]) -> str:
    lines = [
        "{name}: {kind}, {state}".format(**status),
        "  tasks   {done} done, {open} open, of about {task_seconds:.0f} s each".format(**status),
        "  so far  {summary}".format(**status),
    ]
    if best := status["best"]:
        lines.append(f"  best    {best['search_likelihood']:.12f}, by account {best['account']}")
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


def write_search(
    campaign: Campaign, program: Program, output: Path | None, parameters: Path | None
) -> None:
    words: list[Word] = ["fit", "--merge", "-a", PARAMETERS, *campaign.plan.flags]
    words += [] if campaign.plan.is_survey else ["-s", STARS]
    words += ["--report", output] if output else []
    words += ["--write-parameters", parameters] if parameters else []
    words += [f"tasks/{task}.result" for task in finished_tasks(campaign)]
    done = program.require(campaign.folder, *words)
    print(done.stdout, end="")
    for warning in warnings_of(done):
        print(warning, file=sys.stderr)
