"""A campaign's results, as the files that the program would have written."""

import filecmp
import os
import sys
from pathlib import Path

from . import batch, search, trials
from .files import CampaignError, copy
from .program import Program, Word, warnings_of
from .store import PARAMETERS, STARS, Campaign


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
    tasks = search.worth_merging(campaign, finished_tasks(campaign))
    results = [campaign.file(task, "result") for task in tasks]
    folder = campaign.folder
    if parameters and campaign.plan.is_survey:
        folder = inputs_beside(campaign, parameters)
    done = program.require(
        folder, *words, *(os.path.relpath(one, folder.resolve()) for one in results)
    )
    print(done.stdout, end="")
    for warning in warnings_of(done):
        print(warning, file=sys.stderr)


def write_trials(
    campaign: Campaign, program: Program, output: Path | None, summary: Path | None, partial: bool
) -> None:
    done = len(finished_tasks(campaign))
    # A mock with a false alarm takes longer, so the tasks that are back first have too few.
    if done < campaign.plan.tasks and not partial:
        raise CampaignError(
            f"only {done} of {campaign.plan.tasks} tasks are done; --partial sums up those"
        )
    print(trials.summarise(campaign, program, output, summary)[0], end="")
