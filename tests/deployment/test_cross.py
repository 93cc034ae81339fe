"""Builds the program for another processor, and runs the synthetic workunits under qemu."""

import os
import shutil

from deployment import BUILD, CROSS_CASES, SOURCE, DeploymentTest, quick_build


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
        quick_build(
            processor,
            f"-DMWS_INSTRUCTION_SETS={path}",
            f"-DMWS_SYSROOT={sysroot}",
            "-DMWS_BOINC=OFF",
            "-DMWS_OPENCL=OFF",
        )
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
        for case in CROSS_CASES:
            self.assert_case(case, f"--force-{path}", "--nthreads", 1, command=program)

    def test_i686(self):
        self.check("i686", "x87", ["qemu-i386", "-cpu", "pentium3"])

    def test_aarch64(self):
        self.check("aarch64", "neon", ["qemu-aarch64", "-cpu", "cortex-a53"])
