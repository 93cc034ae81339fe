"""How each account has fared against others that did the same task. All campaigns share it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .files import locked, read_json, write_json

FORMAT = 1
# An account is trusted after so many comparisons in a row in which it was not beaten.
PROBATION = 3
# It is barred once it has lost so many of its last so many.
LOSSES, REMEMBERED = 3, 10


@dataclass
class Record:
    #: By result, oldest first, whether it was beaten.
    comparisons: dict[str, bool] = field(default_factory=dict)
    #: The results that were taken on trust since it last agreed with another account,
    on_trust: list[str] = field(default_factory=list)
    #: and such results that a loss has followed.
    doubted: list[str] = field(default_factory=list)
    barred: bool = False

    @property
    def trusted(self) -> bool:
        latest = list(self.comparisons.values())[-PROBATION:]
        return len(latest) == PROBATION and not any(latest)

    def add_comparison(self, result: str, beaten: bool) -> None:
        self.comparisons = dict(list((self.comparisons | {result: beaten}).items())[-REMEMBERED:])
        self.doubted += self.on_trust if beaten else []
        self.on_trust = []
        self.barred |= sum(self.comparisons.values()) >= LOSSES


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
