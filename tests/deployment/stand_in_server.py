"""What mws_campaign asks of a BOINC project, in memory, with hosts that run the real program."""

import dataclasses
import re
import shlex
import shutil
import subprocess

from program import PROGRAM

from mws_campaign.files import CampaignError
from mws_campaign.server import Result, Server, Workunit

OPEN_NAMES = ["astronomy_parameters.txt", "stars.txt", "vectors.txt"]


class StandInServer:
    def __init__(self, folder):
        self.folder = folder
        self.download = folder / "download"
        self.download.mkdir()
        self.workunits = []
        self.results = {}
        self.cancelled = []
        self.down = False

    def workunit_names(self, prefix):
        if self.down:
            raise CampaignError("the database is down")
        return {unit.name for unit in self.workunits if unit.name.startswith(prefix)}

    def workunit(self, number):
        return self.workunits[number]

    def result_of(self, upload):
        return self.results[upload]

    def stage(self, folder):
        for path in folder.iterdir():
            path.replace(self.download / path.name)

    def input_template(self, *arguments):
        return Server.input_template(self, *arguments)

    def submit(self, app, template, outputs, jobs, seconds, deadline):
        written = self.folder / "templates" / f"{template}_in"
        names = (
            re.findall("<open_name>(.*)<", written.read_text()) if written.exists() else OPEN_NAMES
        )
        for job in jobs:
            assert job.name not in self.workunit_names("")
            line = (
                f'--wu_name {job.name} --command_line "{job.command_line}" {" ".join(job.inputs)}'
            )
            assert len(line) < 4096 and len(shlex.split(line)) < 100, "create_work cuts it short"
            inputs = zip(names, job.inputs, strict=False)
            staged = {known: self.download / name for known, name in inputs}
            self.workunits.append(Workunit(job.name, job.command_line.split(), staged))

    def cancel(self, name):
        self.cancelled.append(name)

    def compute(self, number, account=1):
        """As a host would. Returns the upload, which a bundle does not write."""
        slot = self.folder / f"slot-{len(self.results)}"
        slot.mkdir()
        for known, path in self.workunits[number].inputs.items():
            shutil.copy(path, slot / known)
        words = self.workunits[number].words
        done = subprocess.run([PROGRAM, *words], cwd=slot, capture_output=True, check=True)
        upload = self.folder / f"upload-{len(self.results)}"
        for output in [*slot.glob("fit.json"), *slot.glob("results.dat")]:
            output.rename(upload)
        self.results[upload] = Result(number, account, done.stderr.decode())
        return upload

    def settle(self, number, **fields):
        self.workunits[number] = dataclasses.replace(self.workunits[number], **fields)
