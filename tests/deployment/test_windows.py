"""Builds the Windows program, and runs it under Wine beside the one for Linux.

MWS_WINDOWS_PROGRAM names one that is built already. MWS_CROSS_ALL=1 asks for the long form.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import unittest

from deployment import BUILD, CROSS_ALL, CROSS_CASES, FIT_SAMPLES, DeploymentTest, quick_build
from program import BUNDLE_FILES, CHECKPOINT, PROGRAM, SMALL, vector_lines, wait_until

OBJDUMP = "x86_64-w64-mingw32-objdump"
WINE = ["env", f"WINEPREFIX={BUILD}/wine", "WINEDEBUG=-all", "LC_ALL=C.UTF-8"]
BATCH = [*BUNDLE_FILES, "--vectors", "vectors", "--results", "rows"]
BATCH += ["--checkpoint-interval", 0, "--nthreads", 1]


@unittest.skipUnless(shutil.which(OBJDUMP) and shutil.which("wine"), "needs MinGW-w64 and Wine")
class Windows(DeploymentTest):
    @classmethod
    def setUpClass(cls):
        cls.exe = os.environ.get("MWS_WINDOWS_PROGRAM") or (
            quick_build("windows", "-DMWS_INSTRUCTION_SETS=x87;avx2;avx512", "-DMWS_WERROR=ON")
            / "milkyway_separation.exe"
        )
        cls.windows = [*WINE, "wine", cls.exe]
        # Otherwise each run starts a server, whose helpers keep that run's pipes open.
        (BUILD / "wine").mkdir(exist_ok=True)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run([*WINE, "wineserver", "--persistent=60"], check=False, **quiet)
        cls.addClassCleanup(subprocess.run, [*WINE, "wineserver", "--kill"])
        subprocess.run([*WINE, "WINEDLLOVERRIDES=mscoree,mshtml=", "wineboot"], check=True, **quiet)

    def on_windows(self, *words, **options):
        return self.execute(*words, command=self.windows, **options)

    def interrupt(self, command, words, number):
        """After a new checkpoint. Returns the exit status."""
        saved = self.folder / CHECKPOINT
        earlier = saved.read_bytes() if saved.exists() else None
        process = self.launch(*words, command=command)
        wait_until(lambda: saved.exists() and saved.read_bytes() != earlier, "a checkpoint")
        process.send_signal(number)
        return process.wait(60)

    def test_it_needs_only_the_systems_libraries(self):
        names = re.findall(r"DLL NAME: (\S+)", self.call(OBJDUMP, "-p", self.exe).stdout.upper())
        self.assertEqual(
            set(names) - {"ADVAPI32.DLL", "SHELL32.DLL", "USER32.DLL"},
            {"KERNEL32.DLL", "MSVCRT.DLL"},
        )

    def test_no_wide_move_needs_an_aligned_stack(self):
        """This holds also for the paths that this machine cannot run."""
        code = self.call(OBJDUMP, "-d", "--no-show-raw-insn", self.exe).stdout
        self.assertIn("%zmm", code)
        self.assertEqual(re.findall(r"vmov(?:ap[sd]|dqa\d*) (?=.*\().*%[yz]mm.*", code)[:3], [])

    def test_every_path_and_the_workunits(self):
        rows = self.on_windows("--self-test").stdout.splitlines()[1:-1]
        wanted = {"scalar", "x87", "avx2", "avx512"} & set(self.usable_paths())
        self.assertLessEqual(wanted, {word for row in rows for word in row.split()})
        for case in CROSS_CASES:
            self.assert_case(case, command=self.windows)

    def test_threads_do_not_change_the_bits(self):
        """Each thread has its own x87 precision."""
        lines = ([*SMALL, "--force-x87", "--json", "--nthreads", count] for count in (1, 3))
        one, three = (json.loads(self.on_windows(*line).stdout)["results"] for line in lines)
        self.assertEqual(one, three)

    def test_opencl(self):
        if "Usable" not in self.on_windows("--list-devices").stdout:
            self.skipTest("Wine offers no OpenCL device")
        self.assert_case(CROSS_CASES[0], "--opencl", command=self.windows)

    def test_names_with_blanks_and_accents(self):
        home = "Zoë's étoiles 星🌌"
        shutil.copytree(FIT_SAMPLES, self.folder / home)
        files = ["-a", f"{home}\\model.lua", "-s", f"{home}/stars.txt"]
        self.on_windows("fit", "--local", *files, "--report", f"{home}/ajusté.json")
        self.execute(
            "validate", f"{home}/ajusté.json", *(word.replace("\\", "/") for word in files)
        )
        self.on_windows("members", *files, "-o", "NUL")
        self.assertIn("naïve.lua: cannot open", self.on_windows("-a", "naïve.lua", status=1).stderr)
        self.assertEqual(self.files(), [home])

    def test_a_name_in_another_case_is_the_same_file(self):
        shutil.copytree(FIT_SAMPLES, self.folder, dirs_exist_ok=True)
        done = self.on_windows("members", "-a", "model.lua", "-o", "Stars.TXT", status=1)
        self.assertIn("would be overwritten", done.stderr)

    def test_it_expands_a_wildcard(self):
        shutil.copy(FIT_SAMPLES / "report-1.json", self.folder)
        self.assertIn("1 of 1 fits", self.on_windows("fit", "--merge", "rep*.json").stdout)

    def test_kills_end_in_the_same_result(self):
        kills = 50 if CROSS_ALL else 4
        (self.folder / "vectors").write_text(vector_lines(150 * kills))
        self.on_windows(*BATCH)
        whole = (self.folder / "rows").read_bytes()
        (self.folder / "rows").unlink()
        for _ in range(kills):
            self.assertEqual(self.interrupt(self.windows, BATCH, signal.SIGKILL), -signal.SIGKILL)
        self.assertIn("Resuming", self.on_windows(*BATCH).stderr)
        self.assertEqual((self.folder / "rows").read_bytes(), whole)
        self.assertEqual(self.files(), ["rows", "vectors"])

    def test_ctrl_c_saves_what_the_other_system_resumes_and_validates(self):
        (self.folder / "vectors").write_text(vector_lines(400))
        for first, second in ((self.windows, [PROGRAM]), ([PROGRAM], self.windows)):
            self.assertEqual(self.interrupt(first, BATCH, signal.SIGINT), 130)
            self.assertIn("Resuming", self.execute(*BATCH, command=second).stderr)
            self.assert_bundle_rows((self.folder / "rows").read_text(), 400)
            self.execute("validate", "rows", *BUNDLE_FILES, "--vectors", "vectors", command=first)

    def test_a_second_run_may_not_write_the_same_results(self):
        (self.folder / "vectors").write_text(vector_lines(100_000))
        self.launch(*BATCH, command=self.windows)
        wait_until((self.folder / CHECKPOINT).exists, "a checkpoint")
        self.assertIn("another run is writing", self.on_windows(*BATCH, status=1).stderr)
