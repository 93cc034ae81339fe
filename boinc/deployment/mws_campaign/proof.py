"""Has the program's `validate` check a result against its workunit, or against another."""

import tempfile
from pathlib import Path

from .files import CampaignError
from .program import Program
from .server import Result, Workunit
from .store import PARAMETERS

# Options of a task that do not bear on whether its result is right, and that `validate` lacks or
# would spend the server's time on. Any other goes to `validate`, which refuses what it does not
# know, so that no result is judged by the wrong workunit.
IGNORED_FLAGS = {"-c", "-i", "-t", "--json", "--local", "--no-start"}
IGNORED_OPTIONS = {
    "--checkpoint-interval",
    "--max-evaluations",
    "--nthreads",
    "--patience",
    "--quadrature",
    "--report",
    "--results",
    "--time-limit",
}


def describing_words(words: list[str]) -> list[str]:
    """A task's command line as options of `validate`."""
    command = words[0] if words[:1] in (["fit"], ["evaluate"]) else None
    kept = ["--command", command or "evaluate"]
    rest = iter(words[1:] if command else words)
    for word in rest:
        if word in IGNORED_OPTIONS:
            next(rest, None)
        elif word not in IGNORED_FLAGS and word.partition("=")[0] not in IGNORED_OPTIONS:
            kept.append(word)
    return kept


def is_packed(upload: Path) -> bool:
    """The program would unpack it, however long that took."""
    if not upload.is_file():
        return False
    with upload.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def check(program: Program, workunit: Workunit, results: list[Result]) -> tuple[bool, str]:
    """Whether one result is right, or two such agree; and why."""
    words = describing_words(workunit.words)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = [result.upload for result in results]
        if words[1] != "fit" and not any(word.startswith("--results") for word in workunit.words):
            files = [folder / file.name for file in files]
            for file, result in zip(files, results, strict=True):
                file.write_text(result.stderr)
        elif is_packed(files[0]):
            return False, "it is compressed"
        if len(files) == 2:
            done = program.run(folder, "validate", *files)
        else:
            for known_as, path in workunit.inputs.items():
                (folder / known_as).symlink_to(path)
            inputs = ["-a", PARAMETERS, "--nthreads", "1"]
            done = program.run(folder, "validate", files[0], *inputs, *words)
    if done.returncode not in (0, 1):
        raise CampaignError(f"{workunit.name} cannot be checked: {done.stderr.strip()}")
    return done.returncode == 0, (done.stdout or done.stderr).strip()
