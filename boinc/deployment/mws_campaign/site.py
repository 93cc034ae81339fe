"""What the commands and BOINC's hooks do to campaigns, whatever their kind."""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

from . import batch, search
from .files import copy
from .program import Program, Word
from .server import Job, Server, job_line
from .store import (
    ATTEMPTS,
    PARAMETERS,
    STARS,
    WAITING,
    Best,
    Campaign,
    Ending,
    Outcome,
    Plan,
    Progress,
    Store,
)

# What a task of a survey may take of a host's memory: twice what the northern stripes need.
SURVEY_BYTES = 300e6
BYTES_A_STAR = 400


class Kind(Protocol):
    """What the modules `batch` and `search` have in common."""

    TEMPLATES: str
    OUTPUT: str

    def command_line(self, campaign: Campaign, task: int) -> list[str]: ...
    def task_inputs(self, campaign: Campaign, task: int) -> list[Path]: ...
    def tasks_wanted(self, campaign: Campaign, progress: Progress) -> int: ...
    def check_form(self, campaign: Campaign, path: Path) -> None: ...
    def best_of(self, campaign: Campaign, task: int) -> Best: ...
    def is_whole(self, campaign: Campaign, progress: Progress) -> bool: ...
    def describe(self, campaign: Campaign, progress: Progress) -> str: ...


def kind_of(campaign: Campaign) -> Kind:
    kinds: dict[str, Kind] = {"batch": batch, "search": search}
    return kinds[campaign.plan.kind]


@dataclass(frozen=True)
class Site:
    server: Server
    program: Program
    #: The application for bundles, which also begins the templates' names.
    bundle_app: str
    campaign_app: str

    @property
    def store(self) -> Store:
        return Store(self.server.folder / "campaigns")

    def start(
        self,
        name: str,
        plan: Plan,
        parameters: Path,
        stars: Path | None,
        prepare: Callable[[Campaign], list[str]],
    ) -> list[str]:
        """Returns the program's warnings."""
        with self.store.creating(name, plan) as draft:
            for known_as in self._take_inputs(draft, parameters, stars):
                # By content, so that a host fetches a stripe's stars once for all campaigns.
                digest = hashlib.sha256((draft.folder / known_as).read_bytes()).hexdigest()[:24]
                plan.inputs[known_as] = f"mws_{digest}_{known_as}"
            warnings = prepare(draft)
            # A campaign whose work BOINC cannot take must not be stored as running.
            longest = f"mws_{name}_{plan.stamp}_{10**18}_{10**3}"
            job_line(self._job(draft, 10**18, longest)[0])
        self.advance(name)
        return warnings

    def _take_inputs(self, draft: Campaign, parameters: Path, stars: Path | None) -> list[str]:
        """Copies them into its folder, and returns their names there."""
        plan = draft.plan
        # On the originals, so that an error names the administrator's own file.
        files: list[Word] = ["-a", parameters, *plan.star_flags]
        files += ["-s", stars] if stars else []
        report = json.loads(self.program.require(draft.folder, *files, "--json").stdout)
        if "fields" not in report["model"]:
            assert stars, "the program has found stars that were not named"
            copy(parameters, draft.folder / PARAMETERS)
            copy(stars, draft.folder / STARS)
            return [PARAMETERS, STARS]
        self.program.require(draft.folder, "pack", *files, "-o", ".")
        plan.details["survey_stars"] = report["stars"]
        plan.flags += [f"--star-points-file={STARS}"] if stars else []
        return sorted(path.name for path in draft.folder.glob("*.txt"))

    def advance(self, name: str) -> None:
        """Gives every open task a workunit. Whatever a kill cuts short, the next call does."""
        with self.store.held(name) as campaign:
            self._take_waiting(campaign)
            if campaign.plan.cancelled:
                return
            wanted = kind_of(campaign).tasks_wanted(campaign, campaign.progress())
            if wanted != campaign.plan.tasks:
                campaign.plan.tasks = wanted
                campaign.save()
            names = {
                task: campaign.workunit_name(task, attempt)
                for task, attempt in sorted(campaign.progress().open.items())
            }
            known = self.server.workunit_names(campaign.prefix) if names else set()
            if missing := {task: name for task, name in names.items() if name not in known}:
                self._submit(campaign, missing)

    def settle(
        self, campaign: Campaign, task: int, attempt: int, ending: Ending, upload: Path | None
    ) -> None:
        """A file that was lost or spoilt after its validation counts as a failed attempt."""
        if ending.account is not None and upload and not campaign.file(task, "done").exists():
            try:
                copy(upload, campaign.file(task, "result"))
                best = kind_of(campaign).best_of(campaign, task)
                campaign.mark_done(task, Outcome(**asdict(best), account=ending.account))
            except (FileNotFoundError, ValueError) as error:
                print(f"Warning: {upload} is unusable: {error}", file=sys.stderr)
        if not campaign.file(task, "done").exists():
            campaign.mark_failed(task, attempt, ending.error_mask)

    def _take_waiting(self, campaign: Campaign) -> None:
        """Takes in what came back while the campaign could not be read."""
        for path in sorted((campaign.folder / WAITING).glob("*.ending")):
            upload = path.with_suffix(".result")
            if place := self.store.place_of(path.stem):
                self.settle(campaign, *place[1:], Ending(**json.loads(path.read_text())), upload)
                path.unlink()
                upload.unlink(missing_ok=True)

    def _job(self, campaign: Campaign, task: int, name: str) -> tuple[Job, dict[str, Path]]:
        """With the task's own files, by their staged names."""
        kind = kind_of(campaign)
        own = {f"{name}{path.suffix}": path for path in kind.task_inputs(campaign, task)}
        line = " ".join(kind.command_line(campaign, task))
        return Job(name, line, [*campaign.plan.inputs.values(), *own]), own

    def _submit(self, campaign: Campaign, names: dict[int, str]) -> None:
        kind, plan = kind_of(campaign), campaign.plan
        files = {staged: campaign.folder / known_as for known_as, staged in plan.inputs.items()}
        jobs = []
        for task, name in names.items():
            job, own = self._job(campaign, task, name)
            jobs.append(job)
            files |= own
        # BOINC moves what it stages, and deletes it in the end, so it gets links.
        outbox = campaign.folder / "outbox"
        shutil.rmtree(outbox, ignore_errors=True)
        outbox.mkdir()
        for staged, path in files.items():
            os.link(path, outbox / staged)
        self.server.stage(outbox)
        shutil.rmtree(outbox)
        templates = f"{self.bundle_app}_{kind.TEMPLATES}"
        inputs = templates
        if plan.is_survey:
            memory = SURVEY_BYTES + BYTES_A_STAR * plan.details["survey_stars"]
            inputs = self.server.input_template(
                campaign.prefix[:-1], templates, list(plan.inputs), memory
            )
        self.server.submit(
            self.campaign_app, inputs, templates, jobs, plan.task_seconds, plan.deadline_seconds
        )

    def cancel(self, name: str) -> None:
        with self.store.held(name) as campaign:
            known = self.server.workunit_names(campaign.prefix)
            for task, attempt in campaign.progress().open.items():
                if (workunit := campaign.workunit_name(task, attempt)) in known:
                    self.server.cancel(workunit)
            # This comes last, so that `status` never says so while work still goes out.
            campaign.plan.cancelled = True
            campaign.save()

    def resume(self, name: str, most_tasks: int | None) -> None:
        with self.store.held(name) as campaign:
            campaign.plan.cancelled = False
            campaign.plan.attempts += ATTEMPTS
            if most_tasks and campaign.plan.kind == "search":
                campaign.plan.details["goal"]["most_tasks"] = most_tasks
            campaign.save()
        self.advance(name)
