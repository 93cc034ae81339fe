"""How each account has fared against others that did the same task. All campaigns share it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from .files import locked, read_json, write_json

FORMAT = 1
# An account is trusted after so many comparisons in a row in which it was confirmed.
PROBATION = 3
# It is barred once it has been beaten in so many of its last so many.
LOSSES, REMEMBERED = 3, 30
# A loss casts doubt on so many of the results that were taken on trust before it.
REACH = 100

#: How a result has fared beside others. Rounding alone may leave an honest one outvoted.
Standing = Literal["confirmed", "outvoted", "beaten"]


@dataclass
class Record:
    #: By result, oldest first.
    comparisons: dict[str, Standing] = field(default_factory=dict)
    #: Its latest results that were taken on trust, and how many came since it was last confirmed.
    on_trust: list[str] = field(default_factory=list)
    unconfirmed: int = 0
    #: Those that are to be done again.
    doubted: list[str] = field(default_factory=list)
    barred: bool = False

    @property
    def trusted(self) -> bool:
        return list(self.comparisons.values())[-PROBATION:] == ["confirmed"] * PROBATION

    def take_on_trust(self, result: str) -> None:
        self.unconfirmed += 1
        self.on_trust = [*self.on_trust, result][-max(REACH, self.unconfirmed) :]

    def add_comparison(self, result: str, standing: Standing) -> None:
        # A host sees from a result's name when it has a further copy, and can take care with that.
        if standing == "confirmed" and not result.endswith("_0"):
            return
        self.comparisons = dict(list((self.comparisons | {result: standing}).items())[-REMEMBERED:])
        reach = {"confirmed": 0, "outvoted": self.unconfirmed, "beaten": len(self.on_trust)}
        kept = len(self.on_trust) - reach[standing]
        self.doubted += self.on_trust[kept:]
        self.on_trust, self.unconfirmed = self.on_trust[:kept], 0
        self.barred |= list(self.comparisons.values()).count("beaten") >= LOSSES


@dataclass(frozen=True)
class Accounts:
    folder: Path

    def read(self, account: int) -> Record:
        path = self.folder / f"{account}.json"
        return (
            read_json(path, FORMAT, lambda _, fields: Record(**fields))
            if path.exists()
            else Record()
        )

    @contextmanager
    def changing(self, account: int) -> Iterator[Record]:
        self.folder.mkdir(exist_ok=True)
        with locked(self.folder):
            record = self.read(account)
            yield record
            write_json(self.folder / f"{account}.json", {"format": FORMAT, **asdict(record)})
