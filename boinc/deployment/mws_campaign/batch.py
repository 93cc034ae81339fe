"""A batch: a file of vectors, cut into tasks whose rows are put together again."""

import math
import re
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from .accounts import Standing
from .files import CampaignError, replacing
from .program import Program, warnings_of
from .store import VECTORS, Best, Campaign, Progress

TEMPLATE = "batch"
QUORUM = 2
PURPOSE = "Scores many models of the Galaxy's halo against the stars."
OUTPUT = "results.dat"
TIMED_VECTORS = 100
# The template allows an upload of 400 MB.
MOST_TASK_BYTES = 200e6
MOST_VALUE_BYTES = 25
NUMBER = r"-?(?:\d+(?:\.\d+)?(?:e[-+]\d+)?|nan|inf)"
ROW = re.compile(rf"{NUMBER}(?: {NUMBER})*\n", re.ASCII)


def prepare(
    campaign: Campaign, program: Program, source: Path, columns: str | None, task_seconds: float
) -> list[str]:
    """Times the vectors, and cuts them into tasks. Returns the program's warnings."""
    plan, folder = campaign.plan, campaign.folder
    if source.exists() and not source.is_file():
        raise CampaignError(f"{source}: the vectors must be in a plain file")
    whole = folder / "vectors.txt"
    flags = [flag for flag in plan.flags if flag not in plan.star_flags]
    flags += [f"--vector-columns={columns}"] if columns else []
    read = program.require(folder, "vectors", *flags, "--vectors", source, "-o", whole)
    with whole.open() as vectors:
        count = sum(1 for _ in vectors)
        if count == 0:
            raise CampaignError(f"{source}: the file holds no vectors")
        vectors.seek(0)
        sample = list(islice(vectors, 0, None, math.ceil(count / TIMED_VECTORS)))

    def timed(lines: list[str]) -> tuple[float, list[str], list[str]]:
        (folder / "sample").write_text("".join(lines))
        seconds, done = program.timed(folder, *plan.flags, "--vectors", "sample")
        (folder / "sample").unlink()
        return seconds, done.stdout.splitlines(keepends=True)[:2], warnings_of(done)

    start_up, titles, warnings = timed(sample[:1])
    each = max(timed(sample[:1] + sample)[0] - start_up, 1e-3) / len(sample)
    longest = MOST_TASK_BYTES / (MOST_VALUE_BYTES * len(sample[0].split()))
    tasks = math.ceil(count / max(1, int(min(task_seconds / each, longest))))
    size = math.ceil(count / tasks)
    plan.tasks = math.ceil(count / size)
    plan.task_seconds = start_up + size * each
    plan.details |= {"vectors": count, "task_vectors": size, "titles": "".join(titles)}
    with whole.open("rb") as plain:
        for task in range(1, plan.tasks + 1):
            with replacing(campaign.file(task, "vectors")) as file:
                file.writelines(islice(plain, size))
    whole.unlink()
    return list(dict.fromkeys(warnings_of(read) + warnings))


def command_line(campaign: Campaign, task: int) -> list[str]:
    return [*campaign.plan.flags, "--vectors", VECTORS, "--results", OUTPUT]


def task_inputs(campaign: Campaign, task: int) -> list[Path]:
    return [campaign.file(task, "vectors")]


def tasks_wanted(campaign: Campaign, progress: Progress) -> int:
    return campaign.plan.tasks


def tasks_left(campaign: Campaign, progress: Progress) -> int:
    return len(progress.open)


def output_bytes(campaign: Campaign) -> float:
    details = campaign.plan.details
    return float(details["task_vectors"] * MOST_VALUE_BYTES * len(details["titles"].split()))


def rows_in(path: Path) -> Iterator[str]:
    """Raises ValueError unless they are as the program writes them, since they are passed on."""
    with path.open(encoding="ascii") as file:
        for line, row in enumerate(islice(file, 2, None), 3):
            if not ROW.fullmatch(row):
                raise ValueError(f"line {line} is not as the program writes it")
            yield row


def check_form(campaign: Campaign, task: int, result: Path) -> None:
    with result.open(encoding="ascii") as file:
        if "".join(islice(file, 2)) != campaign.plan.details["titles"]:
            raise ValueError("its titles are not the program's")
    for _ in rows_in(result):
        pass


def needs_proof(campaign: Campaign, task: int, result: Path, beats: bool) -> bool:
    """The program scores only a sample of the rows, which costs little."""
    return True


def standings(campaign: Campaign, task: int, results: list[Path]) -> list[Standing] | None:
    """BOINC's quorum decides."""
    return None


def best_of(campaign: Campaign, task: int, result: Path) -> Best:
    with campaign.file(task, "vectors").open() as vectors:
        pairs = zip(rows_in(result), vectors, strict=True)
        row, vector = max(pairs, key=lambda pair: float(pair[0].partition(" ")[0]))
    return Best(float(row.partition(" ")[0]), [float(value) for value in vector.split()])


def is_whole(campaign: Campaign, progress: Progress) -> bool:
    return len(progress.done) == campaign.plan.tasks


def describe(campaign: Campaign, progress: Progress) -> str:
    count, size = campaign.plan.details["vectors"], campaign.plan.details["task_vectors"]
    scored = sum(min(size, count - (task - 1) * size) for task in progress.done)
    return f"{scored} of {count} vectors are scored"


def findings(campaign: Campaign, program: Program) -> list[tuple[str, str]]:
    outcomes = campaign.outcomes(campaign.progress())
    best = max(outcome.search_likelihood for outcome in outcomes)
    return [("The best model's log-likelihood for each star", f"{best:.6f}")]


def write_results(campaign: Campaign, tasks: list[int], path: Path) -> None:
    with replacing(path) as file:
        file.write(campaign.plan.details["titles"].encode())
        for task in tasks:
            file.writelines(row.encode() for row in rows_in(campaign.file(task, "result")))


def write_vectors(campaign: Campaign, tasks: list[int], path: Path) -> None:
    with replacing(path) as file:
        for task in tasks:
            with campaign.file(task, "vectors").open("rb") as vectors:
                shutil.copyfileobj(vectors, file)
