"""A campaign's tasks as BOINC's workunits, and the files that the project keeps for those."""

import os
import re
import shutil
import tarfile
from pathlib import Path

from .files import replacing, write
from .kinds import kind_of
from .server import Job, Server
from .store import NAME, VECTORS, Campaign, Store

ARCHIVE = "inputs.tar.gz"
# Of a host's memory. A survey's is twice what the northern stripes need.
STRIPE_BYTES = 512e6
SURVEY_BYTES, BYTES_A_STAR = 300e6, 400
# Of its disk: the libraries that the client copies, a checkpoint and stderr.
SLOT_BYTES = 30e6
# A host keeps the inputs for so many seconds after it was last sent a task of theirs.
INPUTS_KEPT = 7 * 86400

# BOINC's own parser wants an element on each line.
INPUT_TEMPLATE = """<input_template>
<file_info>
    <number>0</number>
    <no_delete/>
    <sticky/>
    <sticky_lifetime>{kept}</sticky_lifetime>
</file_info>
{own_files}<workunit>
{references}    <min_quorum>{quorum}</min_quorum>
    <target_nresults>{quorum}</target_nresults>
    <max_error_results>5</max_error_results>
    <max_success_results>5</max_success_results>
    <max_total_results>10</max_total_results>
    <rsc_fpops_bound>1e21</rsc_fpops_bound>
    <rsc_memory_bound>{memory:.0f}</rsc_memory_bound>
    <rsc_disk_bound>{disk:.0f}</rsc_disk_bound>
</workunit>
</input_template>
"""
OWN_FILE = "<file_info>\n    <number>1</number>\n</file_info>\n"
REFERENCE = """    <file_ref>
        <file_number>{}</file_number>
        <open_name>{}</open_name>
    </file_ref>
"""


def staged_archive(prefix: str) -> str:
    """With the suffix, a web server might declare its encoding, and the client unpack it."""
    return f"{prefix}inputs"


def job_of(campaign: Campaign, task: int, name: str) -> tuple[Job, dict[str, Path]]:
    """With its files, by their staged names."""
    kind = kind_of(campaign)
    files = {staged_archive(campaign.prefix): campaign.folder / ARCHIVE}
    files |= {f"{name}{path.suffix}": path for path in kind.task_inputs(campaign, task)}
    line = " ".join([*kind.command_line(campaign, task), f"--inputs={ARCHIVE}"])
    return Job(name, line, list(files)), files


def input_template(campaign: Campaign) -> str:
    kind, plan = kind_of(campaign), campaign.plan
    own = kind.task_inputs(campaign, 1)
    inputs = [campaign.folder / name for name in (ARCHIVE, *plan.inputs)]
    memory = STRIPE_BYTES
    if plan.is_survey:
        memory = SURVEY_BYTES + BYTES_A_STAR * plan.details["survey_stars"]
    # An output is written under another name first, and a checkpoint may hold it too.
    outputs = 3 * kind.output_bytes(campaign)
    names = [ARCHIVE, *[VECTORS] * len(own)]
    return INPUT_TEMPLATE.format(
        kept=INPUTS_KEPT,
        own_files=OWN_FILE * len(own),
        references="".join(REFERENCE.format(*entry) for entry in enumerate(names)),
        quorum=kind.QUORUM,
        memory=memory,
        disk=SLOT_BYTES + outputs + sum(path.stat().st_size for path in inputs + own),
    )


def submit(
    server: Server, campaign: Campaign, app: str, outputs: str, names: dict[int, str]
) -> None:
    """`names` are the workunits', by task. `outputs` is the stem of a template."""
    folder, plan = campaign.folder, campaign.plan
    if not (folder / ARCHIVE).exists():
        with (
            replacing(folder / ARCHIVE) as file,
            tarfile.open(
                fileobj=file, mode="w:gz", compresslevel=6, format=tarfile.USTAR_FORMAT
            ) as archive,
        ):
            for name in plan.inputs:
                # A bare entry, since hosts need not know the project's user.
                entry = tarfile.TarInfo(name)
                entry.size = (folder / name).stat().st_size
                with (folder / name).open("rb") as content:
                    archive.addfile(entry, content)
    # The template comes first, since `sweep` finds the archive by it.
    write(server.folder / "templates" / f"{campaign.prefix}in", input_template(campaign).encode())
    jobs = [job_of(campaign, task, name) for task, name in names.items()]
    # BOINC moves what it stages, and deletes it in the end, so it gets links.
    outbox = folder / "outbox"
    shutil.rmtree(outbox, ignore_errors=True)
    outbox.mkdir()
    for staged, path in {name: path for _, files in jobs for name, path in files.items()}.items():
        os.link(path, outbox / staged)
    server.stage(outbox)
    shutil.rmtree(outbox)
    own = [job for job, _ in jobs]
    server.submit(app, campaign.prefix[:-1], outputs, own, plan.task_seconds, plan.deadline_seconds)


def sweep(server: Server, store: Store) -> None:
    """Deletes what is left of removed campaigns, once BOINC is done with their workunits."""
    for template in (server.folder / "templates").glob("mws_*_in"):
        found = re.fullmatch(rf"(mws_({NAME})_([0-9a-f]+)_)in", template.name)
        if not found or store.has(found[2], found[3]):
            continue
        if not server.workunit_names(found[1], only_open=True):
            archive = server.place_in("download_dir", staged_archive(found[1]))
            for path in (archive, archive.with_suffix(".md5"), template):
                path.unlink(missing_ok=True)
