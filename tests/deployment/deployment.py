"""What the tests of installing, packaging and cross building share."""

import os
from pathlib import Path

from program import CASES, ProgramTest

SOURCE = Path(__file__).resolve().parents[2]
FIT_SAMPLES = SOURCE / "tests" / "fit" / "samples"
BUILD = Path(os.environ["MWS_BUILD"])
CMAKE = Path(os.environ["MWS_CMAKE"])


class DeploymentTest(ProgramTest):
    def call(self, tool, *words, **options):
        return self.execute(*words, command=[tool], **options)

    def assert_disk_result(self, stderr):
        self.assert_tags(stderr, CASES["disk"]["expected"])
