"""A campaign's folder. It holds all that is known of the campaign; docs/campaigns.md lists it."""

import json
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from .accounts import Accounts
from .files import CampaignError, blaming, copy, locked, read_json, sync, write, write_json

FORMAT = 2
# It goes into workunits' names, which BOINC hands to a shell.
NAME = r"[A-Za-z0-9][A-Za-z0-9-]{0,39}"
PARAMETERS = "astronomy_parameters.txt"
STARS = "stars.txt"
VECTORS = "vectors.txt"
WAITING = "waiting"
ATTEMPTS = 3
SECOND_COPIES = 0.1


@dataclass
class Plan:
    kind: str
    #: The options that choose the model and the stars' columns, the same for every task.
    flags: list[str]
    #: The files of the campaign's folder that every task needs.
    inputs: list[str]
    deadline_seconds: float
    task_seconds: float = 0
    tasks: int = 0
    #: Of the kind's own choosing.
    details: dict[str, Any] = field(default_factory=dict)
    #: How many workunits a task may use up.
    attempts: int = ATTEMPTS
    cancelled: bool = False
    #: Keeps apart the workunits of two campaigns that had one name.
    stamp: str = field(default_factory=lambda: secrets.token_hex(4))
    gpus: bool = False
    #: The share of a trusted account's tasks that another account does too. With 0, none are.
    second_copies: float = SECOND_COPIES
    #: Whether the volunteers' page has it, and what that says it is for.
    listed: bool = False
    purpose: str = ""

    @property
    def is_survey(self) -> bool:
        return "survey_stars" in self.details

    @property
    def star_flags(self) -> list[str]:
        return [
            flag for flag in self.flags if flag.startswith(("--columns=", "--star-points-file="))
        ]


def stored_plan(version: int, fields: dict[str, Any]) -> Plan:
    plan = Plan(**fields)
    if version == 1:
        plan.inputs = list(plan.inputs)
        plan.gpus = plan.kind == "batch"
        plan.second_copies *= plan.details.get("goal", {}).get("accounts") != 1
    return plan


@dataclass(frozen=True)
class Best:
    search_likelihood: float
    vector: list[float]


@dataclass(frozen=True)
class Outcome(Best):
    account: int
    #: Its name in BOINC.
    result: str = ""
    #: Whether the server has worked out the figures itself.
    proven: bool = True
    #: The other accounts that did the task, and agreed.
    witnesses: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Verdict:
    """On one result. A sound one has passed the checks that need no other."""

    state: Literal["sound", "waiting", "accepted", "rejected"]
    reason: str
    proven: bool = False
    #: If it came out on top in a comparison, the other accounts that did.
    witnesses: list[int] | None = None


@dataclass(frozen=True)
class Ending:
    """How a workunit ended. It has an account if a result was accepted."""

    account: int | None
    error_mask: int
    result: str = ""


@dataclass(frozen=True)
class Progress:
    done: set[int]
    #: The attempt that each open task is at, from 1.
    open: dict[int, int]
    given_up: set[int]
    #: How many outcomes were set aside because their accounts lost the project's trust.
    withdrawn: int


class Campaign:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder = folder
        self.plan = plan

    def save(self) -> None:
        write_json(self.folder / "campaign.json", {"format": FORMAT, **asdict(self.plan)})

    def file(self, task: int, suffix: str) -> Path:
        return self.folder / "tasks" / f"{task}.{suffix}"

    @property
    def prefix(self) -> str:
        return f"mws_{self.folder.name}_{self.plan.stamp}_"

    def workunit_name(self, task: int, attempt: int) -> str:
        return f"{self.prefix}{task}_{attempt}"

    def progress(self) -> Progress:
        done: set[int] = set()
        failures: Counter[int] = Counter()
        withdrawals: Counter[int] = Counter()
        for path in (self.folder / "tasks").glob("[0-9]*"):
            if path.suffix == ".done":
                done.add(int(path.stem))
            elif path.suffix.startswith(".failed"):
                failures[int(path.stem)] += 1
            elif path.suffix.startswith(".withdrawn"):
                withdrawals[int(path.stem)] += 1
        left = set(range(1, self.plan.tasks + 1)) - done
        given_up = {task for task in left if failures[task] >= self.plan.attempts}
        attempts = {task: failures[task] + withdrawals[task] + 1 for task in left - given_up}
        return Progress(done, attempts, given_up, withdrawals.total())

    def outcome(self, task: int) -> Outcome:
        return Outcome(**json.loads(self.file(task, "done").read_text()))

    def outcomes(self, progress: Progress) -> list[Outcome]:
        return [self.outcome(task) for task in sorted(progress.done)]

    def mark_done(self, task: int, outcome: Outcome) -> None:
        write_json(self.file(task, "done"), asdict(outcome))

    def mark_failed(self, task: int, attempt: int, error_mask: int) -> None:
        write(self.file(task, f"failed-{attempt}"), f"error_mask {error_mask}\n".encode())

    def withdraw(self, task: int) -> None:
        """Opens a task that was done."""
        earlier = [*(self.folder / "tasks").glob(f"{task}.*-*")]
        self.file(task, "done").rename(self.file(task, f"withdrawn-{len(earlier) + 1}"))
        sync(self.folder / "tasks")

    def verdict(self, result: str) -> Verdict | None:
        path = self.folder / "verdicts" / result
        return Verdict(**json.loads(path.read_text())) if path.is_file() else None

    def keep_verdict(self, result: str, verdict: Verdict) -> None:
        (self.folder / "verdicts").mkdir(exist_ok=True)
        write_json(self.folder / "verdicts" / result, asdict(verdict))


def accounts_of(outcomes: list[Outcome]) -> set[int]:
    return {account for one in outcomes for account in (one.account, *one.witnesses)}


class Store:
    """The folder of all campaigns."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.accounts = Accounts(folder / "_accounts")

    def names(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("[!.]*/campaign.json"))

    def read(self, name: str) -> Campaign:
        if name not in self.names():
            known = ", ".join(self.names()) or "none"
            raise CampaignError(f"there is no campaign '{name}'; the project has {known}")
        folder = self.folder / name
        return Campaign(folder, read_json(folder / "campaign.json", FORMAT, stored_plan))

    def has(self, name: str, stamp: str) -> bool:
        """A damaged campaign is taken to be the one."""
        try:
            return self.read(name).plan.stamp == stamp
        except CampaignError:
            return (self.folder / name).exists()

    @contextmanager
    def opened(self, name: str) -> Iterator[Campaign]:
        """Damage to any of its files becomes a CampaignError."""
        with blaming(self.folder / name):
            yield self.read(name)

    @contextmanager
    def held(self, name: str) -> Iterator[Campaign]:
        """For changing it, which the assimilator, a periodic task and a person may all do."""
        with locked(self.read(name).folder), self.opened(name) as campaign:
            yield campaign

    @contextmanager
    def creating(self, name: str, plan: Plan) -> Iterator[Campaign]:
        """The campaign appears whole or not at all."""
        if not re.fullmatch(NAME, name):
            raise CampaignError(f"'{name}' is no name: use up to 40 letters, digits and hyphens")
        self.folder.mkdir(exist_ok=True)
        with locked(self.folder):
            if (self.folder / name).exists():
                raise CampaignError(f"there is a campaign '{name}' already")
            draft = Campaign(self.folder / ".draft", plan)
            shutil.rmtree(draft.folder, ignore_errors=True)
            (draft.folder / "tasks").mkdir(parents=True)
            try:
                yield draft
                draft.save()
                draft.folder.rename(self.folder / name)
                sync(self.folder)
            finally:
                shutil.rmtree(draft.folder, ignore_errors=True)

    def place_of(self, workunit: str) -> tuple[str, int, int] | None:
        """The campaign, the task and the attempt, unless the workunit is no campaign's."""
        found = re.fullmatch(rf"mws_({NAME})_[0-9a-f]+_(\d+)_(\d+)", workunit)
        if found and found[1] in self.names() and workunit.startswith(self.read(found[1]).prefix):
            return found[1], int(found[2]), int(found[3])
        return None

    def keep_waiting(self, workunit: str, ending: Ending, upload: Path | None) -> None:
        """For the workunit of a campaign that cannot be read."""
        folder = self.folder / workunit.split("_")[1] / WAITING
        folder.mkdir(exist_ok=True)
        if upload and upload.exists():
            copy(upload, folder / f"{workunit}.result")
        write_json(folder / f"{workunit}.ending", asdict(ending))
