"""The program on an OpenCL device. fault_layer.cpp turns that into a GPU that fails on request."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from processes import interfering
from program import (
    BUNDLE_FILES,
    CASES,
    PROGRAM,
    SMALL,
    SYNTHETIC,
    TOLERANCES,
    ProgramTest,
    tag_lines,
    vector_lines,
)

BUILT = Path(os.environ["MWS_BUILD"]) / "tests" / "cl"
LAYER = BUILT / "libfault_layer.so"
SURVEY = Path(__file__).resolve().parents[1] / "survey" / "samples" / "small.lua"
EXPECTED = CASES["convolve-30"]["expected"]
# The shortest slices, so that a run lasts through many checkpoints.
SLOWLY = ["--nthreads", 1, "--gpu-polling-mode", 10, "--checkpoint-interval", 0]
# Under the fault "launch", a step in mu takes 20 ms or more, and a vector twice that. BOINC asks
# for a checkpoint after a second.
STEPS_IN_A_SECOND = 50
ON_DEVICE = "Using OpenCL device "
ON_CPU = r"Using \S+ path"
LISTING = subprocess.run([PROGRAM, "--list-devices"], capture_output=True, text=True).stdout
needs_device = unittest.skipUnless("Usable" in LISTING, LISTING)


def changed(**variables):
    return os.environ | {name: str(value) for name, value in variables.items()}


def faulty(fault="", **variables):
    return changed(OPENCL_LAYERS=LAYER, MWS_FAULT=fault, **variables)


def result_in(stderr):
    return {
        tag: [float(word) for word in re.search(f"<{tag}>(.*)</{tag}>", stderr)[1].split()]
        for tag in TOLERANCES
    }


class DeviceTest(ProgramTest):
    def spare_folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def full_grid(self, mu_steps):
        """The arguments for a grid that takes many slices, and its result by the fast rules."""
        text = (SYNTHETIC / "convolve-30.txt").read_text()
        text, count = re.subn(r"(?m)^(mu\[min,max,steps\]:.*,).*", rf"\1 {mu_steps}", text)
        self.assertEqual(count, 1)
        parameters = self.spare_folder() / "long.txt"
        parameters.write_text(text)
        words = ["-a", parameters, "-s", SYNTHETIC / "stars-north.txt"]
        return [*words, "--quadrature", "full"], [result_in(self.execute(*words).stderr)]


class WithoutDriver(DeviceTest):
    def test_the_cpu_is_the_default_and_opencl_is_refused(self):
        empty_library = self.spare_folder()
        (empty_library / "libOpenCL.so.1").touch()
        for env in changed(OCL_ICD_VENDORS=self.folder), changed(LD_LIBRARY_PATH=empty_library):
            self.assert_tags(self.execute(*SMALL, env=env).stderr, EXPECTED)
            self.assertIn("installed", self.execute("--list-devices", env=env).stdout)
            stderr = self.execute(*SMALL, "--opencl", env=env, status=1).stderr
            self.assertRegex(stderr, "Error: .*installed")
            self.assertEqual(tag_lines(stderr), [])

    def test_force_no_opencl_wins(self):
        stderr = self.execute(*SMALL, "--force-no-opencl", "--opencl", "-d", 0).stderr
        self.assertRegex(stderr, ON_CPU)


OCLGRIND = shutil.which("oclgrind")


@unittest.skipUnless(OCLGRIND, "Oclgrind is not installed")
class Simulated(DeviceTest):
    def test_no_race_or_bad_access(self):
        log = self.folder / "log"
        driver = Path(OCLGRIND).resolve().parents[1] / "lib/oclgrind/liboclgrind-rt-icd.so"
        env = changed(
            OCL_ICD_VENDORS=driver, OCLGRIND_LOG=log, OCLGRIND_DATA_RACES=1, OCLGRIND_CHECK_API=1
        )
        done = self.execute("--gtest_filter=*TinyCase", command=[BUILT / "cl_tests"], env=env)
        self.assertIn("PASSED  ] 2 tests", done.stdout)
        self.assertEqual(log.read_text(), "")


@needs_device
class Workunits(DeviceTest):
    def test_fast_rules(self):
        for case in CASES.values():
            self.assert_case(case, "--opencl")
        self.assertEqual(self.files(), [])

    def test_full_grid(self):
        for name in "disk-cuts", "classic-lua-arguments", "vanishing-sigma":
            self.assert_case(CASES[name], "--opencl", "--quadrature", "full")

    def test_batch(self):
        (self.folder / "vectors").write_text(vector_lines(20))
        self.execute(*BUNDLE_FILES, "--opencl", "--vectors", "vectors", "--results", "results")
        self.assert_bundle_rows((self.folder / "results").read_text(), 20)


@needs_device
class Surveys(DeviceTest):
    def score(self, *words, env=None):
        done = self.execute("-a", SURVEY, "--json", *words, env=env)
        return json.loads(done.stdout)

    def test_a_device_without_doubles_takes_a_survey_but_no_workunit(self):
        env = faulty("single", XDG_CACHE_HOME=self.spare_folder())
        found, expected = self.score("--opencl", env=env), self.score()
        self.assertEqual(found["path"], "opencl")
        found, expected = (one["results"][0]["search_likelihood"] for one in (found, expected))
        self.assertNotEqual(found, expected)
        self.assertAlmostEqual(found, expected, delta=2e-6)
        refusal = self.execute(*SMALL, "--opencl", env=env, status=1).stderr
        self.assertIn("no double precision", refusal)

    def test_a_wrong_device_is_not_trusted(self):
        done = self.execute("-a", SURVEY, "--opencl", env=faulty("wrong"), status=1)
        self.assertRegex(done.stderr, "Error: .*disagrees with the CPU")

    def test_the_target_frequency_cuts_bursts(self):
        def launches(*words):
            stderr = self.execute("-a", SURVEY, "--opencl", "--verbose", *words).stderr
            return int(re.search(r"ran (\d+) launches", stderr)[1])

        self.assertGreater(
            launches("--gpu-target-frequency", 1e6), 3 * launches("--non-responsive")
        )

    def test_a_stripes_search_ends_where_the_cpus_does(self):
        words = "fit", *SMALL, "--json", "--patience", 1
        stderr = (done := self.execute(*words, "--force-opencl", "--verbose")).stderr
        self.assertRegex(stderr, r"ran \d{3,} launches")
        expected = json.loads(self.execute(*words).stdout)["log_likelihood"]
        self.assertAlmostEqual(json.loads(done.stdout)["log_likelihood"], expected, delta=0.5)


@needs_device
class Options(DeviceTest):
    def launches(self, *words):
        stderr = self.execute(*SMALL, "--verbose", *words).stderr
        self.assertIn(ON_DEVICE, stderr)
        self.assert_tags(stderr, EXPECTED)
        return int(re.search(r"ran (\d+) launches", stderr)[1])

    def test_each_way_of_naming_a_device(self):
        self.launches("--device", 0)
        self.launches("--platform-vendor", re.search(r"Platform 0: .*?\((.*)\),", LISTING)[1])
        self.assert_refused("no OpenCL device", *SMALL, "--platform", 99)

    def test_the_target_frequency_cuts_launches(self):
        often = ["--opencl", "--gpu-target-frequency", 1e6]
        self.assertGreater(self.launches(*often), 5 * self.launches(*often, "--non-responsive"))

    def test_every_polling_mode(self):
        for mode, polls in (-2, True), (-1, False), (0, False), (1, True):
            words = [*SMALL, "--opencl", "--gpu-polling-mode", mode, "--gpu-wait-factor", 0.5]
            stderr = self.execute(*words, "--verbose").stderr
            self.assertIn(f"polling mode {mode}, wait factor 0.5", stderr)
            self.assert_tags(stderr, EXPECTED)
            self.execute(*words, env=faulty("poll"), status=1 if polls else 0)

    def test_kernels_are_compiled_once(self):
        cache = self.spare_folder()

        def report(words, fault=""):
            env = faulty(fault, XDG_CACHE_HOME=cache)
            return self.execute(*words, "--opencl", "--verbose", env=env).stderr

        self.assertIn("Compiled the kernels, and kept", report(SMALL))
        self.assertIn("Loaded the kernels", report(CASES["classic"]["words"]))
        self.assertRegex(report(SMALL, "binary"), "were refused.*\nCompiled the kernels")
        self.assertEqual(len(list((cache / "milkyway_separation").iterdir())), 1)


@needs_device
class Failures(DeviceTest):
    def assert_no_result(self, words, env, message):
        stderr = self.execute(*words, "--opencl", env=env, status=1).stderr
        self.assertRegex(stderr, message)
        self.assertEqual(tag_lines(stderr), [])

    def test_a_failed_build_shows_the_log(self):
        env = faulty("source", XDG_CACHE_HOME=self.spare_folder())
        self.assert_no_result(SMALL, env, "(?s)Error: .*compiler's log.*missing_name")

    def test_a_wrong_device_is_not_trusted(self):
        self.assert_no_result(SMALL, faulty("wrong"), "Error: .*disagrees with the CPU")

    def test_a_failure_in_mid_run_leaves_the_checkpoint(self):
        words, expected = self.full_grid(16)
        error = "Error: .*launching a kernel failed"
        self.assert_no_result([*words, *SLOWLY], faulty("launch"), error)
        stderr = self.execute(*words).stderr
        self.assertIn("Resuming", stderr)
        self.assert_tags(stderr, expected)


@needs_device
class Checkpoints(DeviceTest):
    def resume(self, words, first, second):
        env = interfering(signal=signal.SIGTERM, at_sync=5)
        stopped = self.execute(*words, *first, *SLOWLY, env=env, status=128 + signal.SIGTERM)
        self.assertIn("Stopped at", stopped.stderr)
        stderr = self.execute(*words, *second, "--cleanup-checkpoint").stderr
        self.assertIn("Resuming", stderr)
        return stderr

    def test_pass_between_the_device_and_the_cpu(self):
        words, expected = self.full_grid(40)
        self.assert_tags(self.resume(words, ["--opencl"], []), expected)
        self.assert_tags(self.resume(words, ["--force-scalar"], ["--opencl"]), expected)
        again = self.resume(words, ["--opencl"], ["--opencl"])
        self.assertEqual(tag_lines(again), self.tags(*words, "--opencl"))

    def test_can_be_turned_off(self):
        # With this fault, the first checkpoint would end the run.
        words, _ = self.full_grid(16)
        self.execute(*words, "--opencl", *SLOWLY, "-k", env=faulty("launch"))


@needs_device
@unittest.skipUnless(os.environ["MWS_BOINC"] == "1", "built without BOINC")
class UnderBoinc(DeviceTest):
    def run_task(self, words, fault="", gpu="NVIDIA", preferences=""):
        (self.folder / "init_data.xml").write_text(
            f"<app_init_data>\n<project_dir>{self.folder}/project</project_dir>\n"
            f"<project_preferences>\n{preferences}\n</project_preferences>\n"
            f"<gpu_type>{gpu}</gpu_type>\n<gpu_opencl_dev_index>0</gpu_opencl_dev_index>\n"
            "<checkpoint_period>1</checkpoint_period>\n</app_init_data>\n"
        )
        return self.execute(*words, "--debug-boinc", "--verbose", env=faulty(fault)).stderr

    def test_the_assignment_and_the_preferences_are_followed(self):
        preferences = (
            "<gpu_target_frequency>25</gpu_target_frequency>\n"
            "<gpu_wait_factor>0.25</gpu_wait_factor>"
        )
        stderr = self.run_task([*SMALL, "--device", 7, "-w", 0.5], preferences=preferences)
        self.assertIn(ON_DEVICE, stderr)
        self.assertRegex(stderr, "at most 1/25 s.*wait factor 0.5")
        self.assert_tags(stderr, EXPECTED)
        self.assertEqual(len(list(self.folder.glob("project/opencl-kernels-*"))), 1)

    def test_another_vendors_task_goes_to_the_cpu(self):
        stderr = self.run_task(SMALL, gpu="ATI")
        self.assertRegex(stderr, f"(?s)BOINC assigned ATI GPU 0.*{ON_CPU}")
        self.assert_tags(stderr, EXPECTED)

    def test_a_wrong_device_gives_way_to_the_cpu(self):
        stderr = self.run_task(SMALL, "wrong", preferences="<gpu_non_responsive/>")
        self.assertRegex(stderr, f"(?s)of any length.*disagrees with the CPU.*{ON_CPU}")
        self.assert_tags(stderr, EXPECTED)

    def test_a_survey_gives_way_to_the_cpu_too(self):
        for name in os.listdir(SURVEY.parent):
            shutil.copy(SURVEY.parent / name, self.folder)
        stderr = self.run_task(["-a", SURVEY.name], "wrong")
        self.assertRegex(stderr, f"(?s)disagrees with the CPU.*{ON_CPU}")
        expected = json.loads(self.execute("-a", SURVEY, "--json").stdout)["results"][0]
        found = float(re.search("<search_likelihood>(.*)</search", stderr)[1])
        self.assertAlmostEqual(found, expected["search_likelihood"], 13)

    def test_a_failure_in_mid_task_carries_on_on_the_cpu(self):
        words, expected = self.full_grid(60 * STEPS_IN_A_SECOND)
        stderr = self.run_task([*words, *SLOWLY], "launch")
        self.assertRegex(stderr, f"(?s){ON_DEVICE}.*launching a kernel failed.*{ON_CPU}")
        self.assert_tags(stderr, expected)

    def test_a_failure_in_mid_batch_loses_and_repeats_no_row(self):
        count = 30 * STEPS_IN_A_SECOND
        (self.folder / "vectors").write_text(vector_lines(count))
        words = [
            *BUNDLE_FILES,
            "--vectors",
            "vectors",
            "--results",
            "rows",
            *SLOWLY,
            "--nthreads",
            3,
        ]
        stderr = self.run_task(words, "launch")
        self.assertRegex(stderr, f"(?s){ON_DEVICE}.*launching a kernel failed.*{ON_CPU}")
        self.assert_bundle_rows((self.folder / "rows").read_text(), count)

    def test_a_volunteer_can_turn_checkpoints_off(self):
        words, _ = self.full_grid(3 * STEPS_IN_A_SECOND)
        stderr = self.run_task([*words, *SLOWLY], "launch", preferences="<no_gpu_checkpoint/>")
        self.assertIn(ON_DEVICE, stderr)
        self.assertNotRegex(stderr, ON_CPU)
