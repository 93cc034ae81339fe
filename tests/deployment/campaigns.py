"""What the tests of campaigns share: the command, in a project that has a stand-in for BOINC."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from deployment import FIT_SAMPLES, SOURCE, DeploymentTest
from program import PROGRAM
from stand_in_server import StandInServer

from mws_campaign.command import VERDICT_STATUS, main
from mws_campaign.program import Program
from mws_campaign.site import Site

INPUTS = ["-a", FIT_SAMPLES / "model.lua", "-s", FIT_SAMPLES / "stars.txt", "-f"]
SURVEY = SOURCE / "tests" / "survey" / "samples" / "small.lua"
REJECTED = VERDICT_STATUS["rejected"]


class CampaignTest(DeploymentTest):
    def setUp(self):
        super().setUp()
        self.server = StandInServer(self.folder)
        self.addCleanup(self.server.database.close)
        self.site = Site(self.server, Program(Path(PROGRAM)), "milkyway", "milkyway_campaign")

    def attempt(self, *words):
        said = io.StringIO()
        with redirect_stdout(said), redirect_stderr(said):
            return main(list(map(str, words)), lambda _: self.site), said.getvalue()

    def campaign(self, *words, status=0):
        ended, said = self.attempt(*words)
        self.assertEqual(ended, status, said)
        return said

    def status(self):
        return json.loads(self.campaign("status", "--json"))[0]

    def validate(self, number):
        def script(*uploads):
            return {0: 0, REJECTED: 1}.get(self.attempt("validate", *uploads)[0], 3)

        return self.server.validate(number, script)

    def assimilate(self, number, *upload):
        self.campaign("assimilate", number, *upload)
        self.server.set_fields(number, assimilate_state=2)

    def send(self, number, account, forge=None):
        """A host returns its result. Says whether that has settled the workunit."""
        self.server.compute(number, account, forge)
        if canonical := self.validate(number):
            self.assimilate(number, canonical.upload)
        return canonical is not None

    def accepted(self, number, account=1):
        """The canonical upload, with a second account's copy if BOINC asks for one."""
        upload = self.server.compute(number, account)
        if not self.validate(number):
            self.server.compute(number, 99)
            self.assertTrue(self.validate(number))
        return upload

    def finish(self, number, account=1):
        upload = self.accepted(number, account)
        self.assimilate(number, upload)
        return upload

    def fail_workunit(self, number):
        self.server.set_fields(number, error_mask=2)
        self.assimilate(number)
