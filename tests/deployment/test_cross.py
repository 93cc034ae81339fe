"""Builds the program for another processor, and runs the synthetic workunits under qemu."""

import os
import shutil

from deployment import BUILD, CMAKE, SOURCE, DeploymentTest
from program import CASES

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


class Cross(DeploymentTest):
    def build(self, processor, path, qemu):
        """Returns the command that runs the program."""
        for tool in (f"{processor}-linux-gnu-g++", qemu[0], "apt-get"):
            if not shutil.which(tool):
                self.skipTest(f"needs {tool}")
        folder = BUILD / f"cross-{processor}"
        sysroot = folder / "sysroot"
        if not (folder / "CMakeCache.txt").exists():
            self.call(SOURCE / "scripts" / "sysroot.sh", processor, sysroot)
        settings = {
            "CMAKE_TOOLCHAIN_FILE": SOURCE / "cmake" / f"toolchain-{processor}.cmake",
            "CMAKE_PROJECT_INCLUDE": SOURCE / "tests" / "quick_build.cmake",
            "CMAKE_UNITY_BUILD": "ON",
            "MWS_INSTRUCTION_SETS": path,
            "MWS_SYSROOT": sysroot,
            "MWS_BOINC": "OFF",
            "MWS_OPENCL": "OFF",
        }
        self.call(
            CMAKE,
            "-G",
            "Ninja",
            "-S",
            SOURCE,
            "-B",
            folder,
            *(f"-D{k}={v}" for k, v in settings.items()),
        )
        self.call(CMAKE, "--build", folder, "--parallel", "1")
        runtime = f"/usr/{processor}-linux-gnu"
        libraries = [f"{runtime}/lib", *sysroot.glob("usr/lib/*-gnu"), *sysroot.glob("lib/*-gnu")]
        search = os.pathsep.join(map(str, libraries))
        return [
            *qemu,
            "-L",
            runtime,
            "-E",
            f"LD_LIBRARY_PATH={search}",
            folder / "milkyway_separation",
        ]

    def check(self, processor, path, qemu):
        program = self.build(processor, path, qemu)
        rows = self.call(*program, "--self-test").stdout.splitlines()[1:-1]
        self.assertEqual({row.split()[-5] for row in rows}, {"scalar", path})
        for name in CASES if os.environ.get("MWS_CROSS_ALL") else USUAL_CASES:
            self.assert_case(CASES[name], f"--force-{path}", "--nthreads", 1, command=program)

    def test_i686(self):
        self.check("i686", "x87", ["qemu-i386", "-cpu", "pentium3"])

    def test_aarch64(self):
        self.check("aarch64", "neon", ["qemu-aarch64", "-cpu", "cortex-a53"])
