"""What the commands and BOINC's hooks do to campaigns, whatever their kind."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from . import workunits
from .files import CampaignError, copy
from .kinds import kind_of
from .program import Program, Word
from .server import Server, job_line
from .store import (
    ATTEMPTS,
    PARAMETERS,
    STARS,
    WAITING,
    Campaign,
    Ending,
    Outcome,
    Plan,
    Store,
    accounts_of,
)


@dataclass(frozen=True)
class Site:
    server: Server
    program: Program
    #: The application for bundles, which also begins the templates' names.
    bundle_app: str
    campaign_app: str

    @property
    def cpu_app(self) -> str:
        """For the campaigns that would hold a GPU without gaining from it."""
        return f"{self.campaign_app}_cpu"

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
            plan.inputs = self._take_inputs(draft, parameters, stars)
            warnings = prepare(draft)
            if plan.deadline_seconds < 10 * plan.task_seconds:
                raise CampaignError(
                    f"the deadline must be ten tasks long, of {plan.task_seconds:.0f} s each"
                )
            # A campaign whose work BOINC cannot take must not be stored as running.
            longest = f"mws_{name}_{plan.stamp}_{10**18}_{10**3}"
            job_line(workunits.job_of(draft, 10**18, longest)[0])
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
        plan.details["components"] = [one["name"] for one in report["model"]["components"]]
        plan.flags += [f"--star-points-file={STARS}"] if stars else []
        return sorted(path.name for path in draft.folder.glob("*.txt"))

    def advance(self, name: str) -> None:
        """Gives every open task a workunit. Whatever a kill cuts short, the next call does."""
        with self.store.held(name) as campaign:
            self._take_waiting(campaign)
            self._withdraw_doubted(campaign)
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
                app = self.campaign_app if campaign.plan.gpus else self.cpu_app
                outputs = f"{self.bundle_app}_{kind_of(campaign).TEMPLATE}"
                workunits.submit(self.server, campaign, app, outputs, missing)

    def settle(
        self, campaign: Campaign, task: int, attempt: int, ending: Ending, upload: Path | None
    ) -> None:
        """A file that was lost or spoilt after its validation counts as a failed attempt."""
        if campaign.file(task, f"withdrawn-{attempt}").exists():
            return
        if ending.account is not None and upload and not campaign.file(task, "done").exists():
            try:
                copy(upload, campaign.file(task, "result"))
                best = kind_of(campaign).best_of(campaign, task, campaign.file(task, "result"))
                outcome = Outcome(
                    best.search_likelihood, best.vector, ending.account, ending.result
                )
                if verdict := campaign.verdict(ending.result):
                    outcome = replace(
                        outcome, proven=verdict.proven, witnesses=verdict.witnesses or []
                    )
                campaign.mark_done(task, outcome)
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

    def _withdraw_doubted(self, campaign: Campaign) -> None:
        """Opens the tasks again that rest on the word of an account that has lost trust."""
        if kind_of(campaign).QUORUM > 1:
            return
        record_of = cache(self.store.accounts.read)
        for task in campaign.progress().done:
            outcome = campaign.outcome(task)
            if outcome.result in record_of(outcome.account).doubted or all(
                record_of(account).barred for account in accounts_of([outcome])
            ):
                campaign.withdraw(task)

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
            if most_tasks and campaign.plan.kind != "search":
                raise CampaignError("--most-tasks is for a search")
            if most_tasks:
                campaign.plan.details["goal"]["most_tasks"] = most_tasks
            campaign.save()
        self.advance(name)
