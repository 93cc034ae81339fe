"""What the modules `batch`, `search` and `trials` have in common."""

from pathlib import Path
from typing import Protocol

from . import batch, search, trials
from .accounts import Standing
from .program import Program
from .store import Best, Campaign, Progress


class Kind(Protocol):
    #: Of the output template's name.
    TEMPLATE: str
    #: With 2, BOINC sends every task twice, and the program compares the results.
    QUORUM: int
    PURPOSE: str

    def command_line(self, campaign: Campaign, task: int) -> list[str]: ...
    def task_inputs(self, campaign: Campaign, task: int) -> list[Path]: ...
    def output_bytes(self, campaign: Campaign) -> float: ...
    def tasks_wanted(self, campaign: Campaign, progress: Progress) -> int: ...
    def tasks_left(self, campaign: Campaign, progress: Progress) -> int: ...
    def is_whole(self, campaign: Campaign, progress: Progress) -> bool: ...
    def best_of(self, campaign: Campaign, task: int, result: Path) -> Best: ...
    def describe(self, campaign: Campaign, progress: Progress) -> str: ...

    def check_form(self, campaign: Campaign, task: int, result: Path) -> None:
        """Raises ValueError. It comes first, so the file may hold anything."""

    def needs_proof(self, campaign: Campaign, task: int, result: Path, beats: bool) -> bool:
        """Whether `validate` should check it against its workunit. It `beats` another's, or not."""

    def standings(
        self, campaign: Campaign, task: int, results: list[Path]
    ) -> list[Standing] | None:
        """Of several accounts' results for one task. None asks for a further one."""

    def findings(self, campaign: Campaign, program: Program) -> list[tuple[str, str]]:
        """For volunteers, as labels and figures."""


def kind_of(campaign: Campaign) -> Kind:
    kinds: dict[str, Kind] = {"batch": batch, "search": search, "trials": trials}
    return kinds[campaign.plan.kind]
