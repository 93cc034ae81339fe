"""What BOINC's validator and assimilator call."""

import sys
import tempfile
from pathlib import Path

from .files import CampaignError, copy, write
from .site import Site, kind_of
from .store import PARAMETERS, Ending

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


def validate(site: Site, uploads: list[Path]) -> bool:
    """Whether one result is right for its workunit, or two such agree."""
    if len(uploads) not in (1, 2):
        raise CampaignError(
            f"a result needs one output file, as in templates/{site.bundle_app}_out"
        )
    results = [site.server.result_of(upload) for upload in uploads]
    workunit = site.server.workunit(results[0].workunit_id)
    words = describing_words(workunit.words)
    is_fit = words[1] == "fit"
    if is_fit and len(uploads) == 2:
        # Each has been checked alone, and rounding leads two honest searches apart.
        return True

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = uploads
        if not is_fit and not any(word.startswith("--results") for word in workunit.words):
            files = [folder / upload.name for upload in uploads]
            for file, result in zip(files, results, strict=True):
                file.write_text(result.stderr)
        elif is_packed(files[0]):
            print(f"{workunit.name}: {files[0]} is not valid: it is compressed")
            return False
        if len(files) == 2:
            done = site.program.run(folder, "validate", *files)
        else:
            for known_as, path in workunit.inputs.items():
                (folder / known_as).symlink_to(path)
            inputs = ["-a", PARAMETERS, "--nthreads", "1"]
            done = site.program.run(folder, "validate", files[0], *inputs, *words)
    if done.returncode not in (0, 1):
        raise CampaignError(f"{workunit.name} cannot be checked: {done.stderr.strip()}")
    print(f"{workunit.name}: {(done.stdout or done.stderr).strip()}")

    place = site.store.place_of(workunit.name)
    if done.returncode == 0 and len(files) == 1 and place:
        campaign = site.store.read(place[0])
        try:
            kind_of(campaign).check_form(campaign, files[0])
        except ValueError as error:
            print(f"{workunit.name}: {files[0]} is not valid after all: {error}")
            return False
    return done.returncode == 0


def assimilate(site: Site, number: int, upload: Path | None) -> None:
    """BOINC calls again until this succeeds, and only then deletes the workunit's files."""
    workunit = site.server.workunit(number)
    account = workunit.canonical.account if workunit.canonical else None
    ending = Ending(account, workunit.error_mask)
    try:
        place = site.store.place_of(workunit.name)
    except CampaignError as error:
        # A failure here would hold up every other campaign's results.
        site.store.keep_waiting(workunit.name, ending, upload)
        print(f"Warning: {workunit.name} waits: {error}", file=sys.stderr)
        return
    if not place:
        folder = site.store.folder / "_other" / workunit.name
        folder.mkdir(parents=True, exist_ok=True)
        write(folder / "command_line", " ".join(workunit.words).encode() + b"\n")
        if "vectors.txt" in workunit.inputs and workunit.inputs["vectors.txt"].exists():
            copy(workunit.inputs["vectors.txt"], folder / "vectors.txt")
        if upload and upload.exists():
            copy(upload, folder / "result")
        if workunit.canonical:
            write(folder / "stderr.txt", workunit.canonical.stderr.encode())
        else:
            write(folder / "failed", f"error_mask {workunit.error_mask}\n".encode())
        return

    name, task, attempt = place
    with site.store.held(name) as campaign:
        site.settle(campaign, task, attempt, ending, upload)
        # A finished task leaves nothing to do in a batch, which may have very many.
        if campaign.plan.kind == "batch" and campaign.file(task, "done").exists():
            return
    try:
        site.advance(name)
    except (CampaignError, OSError) as error:
        # The result is safe, and the periodic `advance` tries again.
        print(f"Warning: {name} has no new workunits yet: {error}", file=sys.stderr)
