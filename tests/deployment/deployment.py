"""What the tests of installing, packaging and cross building share."""

import os
import subprocess
from pathlib import Path

from program import CASES, ProgramTest

SOURCE = Path(__file__).resolve().parents[2]
FIT_SAMPLES = SOURCE / "tests" / "fit" / "samples"
BUILD = Path(os.environ["MWS_BUILD"])
CMAKE = Path(os.environ["MWS_CMAKE"])

CROSS_ALL = bool(os.environ.get("MWS_CROSS_ALL"))
# All of them take minutes under qemu. These reach each reader, background and size of grid.
USUAL_CASES = (
    "broken-power-law",
    "classic",
    "classic-general-hernquist",
    "classic-lua-weight",
    "convolve-30",
    "production-size",
    "through-the-plane",
    "vanishing-sigma",
)
CROSS_CASES = [CASES[name] for name in (CASES if CROSS_ALL else USUAL_CASES)]


def quick_build(toolchain, *settings):
    """Returns its folder."""
    folder = BUILD / f"cross-{toolchain}"
    usual = [
        f"--toolchain={SOURCE}/cmake/toolchain-{toolchain}.cmake",
        f"-DCMAKE_PROJECT_INCLUDE={SOURCE}/tests/quick_build.cmake",
    ]
    subprocess.run([CMAKE, "-GNinja", "-S", SOURCE, "-B", folder, *usual, *settings], check=True)
    subprocess.run([CMAKE, "--build", folder, "--parallel", "1"], check=True)
    return folder


class DeploymentTest(ProgramTest):
    def call(self, tool, *words, **options):
        return self.execute(*words, command=[tool], **options)

    def assert_disk_result(self, stderr):
        self.assert_tags(stderr, CASES["disk"]["expected"])
