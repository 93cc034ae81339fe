"""Reference workunits through the program."""

import json
import os
import platform
import shutil
import subprocess
import unittest
from pathlib import Path

from program import BUNDLE, CASES, PROGRAM, SMALL, ProgramTest, load_cases

FULL = ("--quadrature", "full")


class Synthetic(ProgramTest):
    def test_every_case(self):
        for case in CASES.values():
            self.assert_case(case)
        self.assertEqual(self.files(), [])

    def test_full_grid(self):
        self.assert_case(CASES["disk-lua"], *FULL)


class EveryPath(ProgramTest):
    def test_fast(self):
        for path in self.usable_paths():
            for case in CASES.values():
                self.assert_case(case, f"--force-{path}")

    def test_full(self):
        for path in self.usable_paths():
            cases = [case for case in CASES.values() if not case["large"]]
            if path in ("scalar", "x87"):
                cases = [CASES[name] for name in ("disk-lua", "broken-power-law", "classic")]
            for case in cases:
                self.assert_case(case, f"--force-{path}", *FULL)

    def test_thread_counts_agree_in_every_digit(self):
        for words in (BUNDLE, [*CASES["disk-cuts"]["words"], *FULL]):
            reports = [self.execute(*words, "--json", "--nthreads", n).stdout for n in (1, 2, 3, 7)]
            for report in reports[1:]:
                self.assertEqual(json.loads(report)["results"], json.loads(reports[0])["results"])


@unittest.skipUnless(os.environ["MWS_WORKUNITS"], "the CMake option MWS_WORKUNITS is not set")
class Further(ProgramTest):
    def test_every_case(self):
        lists = sorted(Path(os.environ["MWS_WORKUNITS"]).glob("**/cases.json"))
        self.assertTrue(lists, "MWS_WORKUNITS holds no cases.json")
        for path in lists:
            for case in load_cases(path.parent).values():
                self.assert_case(case)


@unittest.skipUnless(platform.machine() == "x86_64" and shutil.which("qemu-x86_64"), "needs qemu")
@unittest.skipIf(os.environ["MWS_SANITIZE"] == "1", "qemu cannot map the sanitizer's memory")
class OldCpu(ProgramTest):
    # The first x86-64 CPU, which has nothing past SSE2.
    command = ("qemu-x86_64", "-cpu", "Opteron_G1,-sse3", PROGRAM)

    def test_sse2_is_chosen_and_right(self):
        self.assertEqual(self.usable_paths(command=self.command), ["scalar", "x87", "sse2"])
        for name in ("disk-lua", "broken-power-law-modfit", "classic-general-hernquist"):
            self.assert_case(CASES[name], command=self.command)
        self.assert_case(CASES["convolve-30"], *FULL, command=self.command)

    def test_highest_usable_forced_path_wins(self):
        done = self.execute(*SMALL, "--force-avx", "--force-sse2", command=self.command)
        self.assertIn("Using SSE2 path", done.stderr)
        done = self.execute(*SMALL, "--force-avx", command=self.command, status=1)
        self.assertRegex(done.stderr, "(?i)Error: .*avx")


class Installed(ProgramTest):
    def test_runs_from_its_prefix(self):
        install = [os.environ["MWS_CMAKE"], "--install", os.environ["MWS_BUILD"]]
        subprocess.run([*install, "--prefix", self.folder], check=True, capture_output=True)
        installed = self.folder / "bin" / "milkyway_separation"
        self.assert_case(CASES["disk-lua"], command=[installed], env={})
