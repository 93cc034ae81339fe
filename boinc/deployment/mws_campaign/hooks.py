"""What BOINC's validator and assimilator call."""

import sys
from pathlib import Path

from . import proof
from .files import CampaignError, copy, write
from .kinds import kind_of
from .referee import Referee
from .server import Result, Workunit
from .site import Site
from .store import VECTORS, Ending, Verdict


def validate(site: Site, uploads: list[Path]) -> Verdict:
    """On one result, or on whether two that have passed agree."""
    if len(uploads) not in (1, 2):
        raise CampaignError(
            f"a result needs one output file, as in templates/{site.bundle_app}_out"
        )
    results = [site.server.result_of(upload) for upload in uploads]
    workunit = site.server.workunit(results[0].workunit_id)
    if len(results) == 2 and workunit.words[:1] in (["fit"], ["trials"]):
        # Rounding leads honest searches apart, and a campaign's referee has compared them.
        return Verdict("accepted", "each has passed")
    if len(results) == 1 and (place := site.store.place_of(workunit.name)):
        verdict = Referee(site, site.store.read(place[0]), place[1], workunit).judge(results[0])
    else:
        right, reason = proof.check(site.program, workunit, results)
        verdict = Verdict("accepted" if right else "rejected", reason)
    print(f"{' and '.join(one.name for one in results)}: {verdict.state}: {verdict.reason}")
    return verdict


def keep_other(folder: Path, workunit: Workunit, upload: Path | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "command_line", " ".join(workunit.words).encode() + b"\n")
    if VECTORS in workunit.inputs and workunit.inputs[VECTORS].exists():
        copy(workunit.inputs[VECTORS], folder / VECTORS)
    if upload and upload.exists():
        copy(upload, folder / "result")
    if workunit.canonical:
        write(folder / "stderr.txt", workunit.canonical.stderr.encode())
    else:
        write(folder / "failed", f"error_mask {workunit.error_mask}\n".encode())


def ending_of(workunit: Workunit, result: Result | None) -> Ending:
    if result:
        return Ending(result.account, workunit.error_mask, result.name)
    return Ending(None, workunit.error_mask)


def settle(site: Site, workunit: Workunit, upload: Path | None) -> str | None:
    """Returns the name of the campaign, if that may need more workunits now."""
    if not (place := site.store.place_of(workunit.name)):
        keep_other(site.store.folder / "_other" / workunit.name, workunit, upload)
        return None
    name, task, attempt = place
    with site.store.held(name) as campaign:
        result = workunit.canonical
        if result and kind_of(campaign).QUORUM == 1:
            result = Referee(site, campaign, task, workunit).best_copy(result)
            upload = result.upload
        site.settle(campaign, task, attempt, ending_of(workunit, result), upload)
        # A finished task leaves nothing to do in a batch, which may have very many.
        return (
            None if campaign.plan.kind == "batch" and campaign.file(task, "done").exists() else name
        )


def assimilate(site: Site, number: int, upload: Path | None) -> None:
    """BOINC calls again until this succeeds, and only then deletes the workunit's files."""
    workunit = site.server.workunit(number)
    try:
        name = settle(site, workunit, upload)
    except CampaignError as error:
        # A failure here would hold up every other campaign's results.
        site.store.keep_waiting(workunit.name, ending_of(workunit, workunit.canonical), upload)
        print(f"Warning: {workunit.name} waits: {error}", file=sys.stderr)
        return
    try:
        if name:
            site.advance(name)
    except (CampaignError, OSError) as error:
        # The result is safe, and the periodic `advance` tries again.
        print(f"Warning: {name} has no new workunits yet: {error}", file=sys.stderr)
