"""The program in a slot, with this test at the client's end of the shared memory."""

import json
import mmap
import os
import re
import subprocess

from processes import cpu_ticks, is_idle, limit_files_to
from program import (
    BUNDLE_FILES,
    CASES,
    CHECKPOINT,
    SMALL,
    SYNTHETIC,
    ProgramTest,
    vector_lines,
    wait_until,
)

CHANNEL_BYTES = 1024
CONTROL, STATUS = 0, 5 * CHANNEL_BYTES
# Hours of work, of which a test does a second or two.
LONG = ["-a", SYNTHETIC / "production-size.txt", "-s", SYNTHETIC / "stars-north.txt"]
LONG += ["--quadrature", "full", "--force-scalar"]


class Slot(ProgramTest):
    def setUp(self):
        super().setUp()
        self.project = self.folder / "project"
        self.folder /= "slot"
        self.project.mkdir()
        self.folder.mkdir()
        with (self.folder / "boinc_mmap_file").open("w+b") as file:
            file.truncate(8 * CHANNEL_BYTES)
            self.memory = mmap.mmap(file.fileno(), 0)
        self.addCleanup(self.memory.close)
        self.assign()

    def assign(self, **fields):
        fields = {"shm_key": -1, "client_pid": os.getpid(), "checkpoint_period": 300} | fields
        lines = "".join(f"<{tag}>{value}</{tag}>\n" for tag, value in fields.items())
        (self.folder / "init_data.xml").write_text(f"<app_init_data>\n{lines}</app_init_data>\n")

    def link(self, name, target):
        (self.folder / name).write_text(f"<soft_link>{target}</soft_link>\n")

    def send(self, message):
        text = message.encode() + b"\0"
        self.memory[CONTROL + 1 : CONTROL + 1 + len(text)] = text
        self.memory[CONTROL] = 1
        wait_until(lambda: self.memory[CONTROL] == 0, f"the task to take {message}")

    def fraction_done(self):
        self.memory[STATUS] = 0
        wait_until(lambda: self.memory[STATUS], "a status message")
        message = self.memory[STATUS + 1 : STATUS + CHANNEL_BYTES].partition(b"\0")[0]
        found = re.search(b"<fraction_done>(.*)<", message)
        return float(found[1]) if found else 0

    def log(self):
        return (self.folder / "stderr.txt").read_text()

    def test_links_threads_and_a_restart_after_the_end(self):
        self.assign(ncpus=3)
        self.link("astronomy_parameters.txt", SYNTHETIC / "bundle.txt")
        self.link("stars.txt", SYNTHETIC / "stars-north.txt")
        self.link("vectors", "../project/in")
        self.link("rows", "../project/out")
        (self.project / "in").write_text(vector_lines(4))
        for _ in range(2):
            done = self.execute("-f", "--vectors", "vectors", "--results", "rows", "--json")
        self.assertEqual(json.loads(done.stdout)["threads"], 3)
        self.assert_tags(self.log(), CASES["bundle"]["expected"])
        self.assert_bundle_rows((self.project / "out").read_text(), 4)
        self.assertIn("boinc_finish_called", self.files())

    def test_missing_gpu_leaves_the_work_to_the_cpu(self):
        preferences = "\n<gpu_process_priority>0</gpu_process_priority>\n"
        self.assign(gpu_type="NVIDIA", gpu_opencl_dev_index=99, project_preferences=preferences)
        process = self.launch(*SMALL, "-g", env=os.environ | {"OCL_ICD_VENDORS": str(self.project)})
        wait_until((self.folder / "boinc_finish_called").exists, "the task's end")
        self.assertEqual(os.getpriority(os.PRIO_PROCESS, process.pid), 19)
        stderr = process.communicate()[1]
        self.assertIn("carries on on the CPU", stderr)
        self.assert_tags(stderr, CASES["convolve-30"]["expected"])

    def test_error_fails_the_task(self):
        self.execute(status=1)
        self.assertRegex(self.log(), "Error: .*astronomy_parameters.txt")

    def test_no_room_for_the_rows_postpones_the_task(self):
        self.link("rows", "/dev/full")
        self.execute(*SMALL, "--results", "rows")
        self.assertIn("No space left", self.log())
        self.assertIn("boinc_temporary_exit", self.files())
        self.assertNotIn("boinc_finish_called", self.files())

    def test_no_room_for_the_tags_postpones_the_task(self):
        (self.folder / "stderr.txt").symlink_to("/dev/full")
        self.execute(*SMALL)
        self.assertIn("boinc_temporary_exit", self.files())
        self.assertNotIn("boinc_finish_called", self.files())

    def test_tags_that_were_cut_short_are_taken_back(self):
        self.execute(*SMALL, preexec_fn=limit_files_to(300), status=1)
        self.assertIn("Error: cannot write to stderr", self.log())
        self.assertNotIn("<", self.log())

    def test_restart_with_other_digits_repeats_no_tag(self):
        expected = CASES["convolve-30"]["expected"]
        first = self.execute(*SMALL, "-g").stderr
        self.assert_tags(first, expected)
        (self.folder / "stderr.txt").write_text(first.replace(" </search_like", "1 </search_like"))
        self.execute(*SMALL)
        self.assert_tags(self.log(), expected)
        self.assert_tags(self.execute(*SMALL, "-g").stderr, expected)

    def test_bundle_whose_tags_would_be_cut_off_is_refused(self):
        self.execute(*BUNDLE_FILES, "-p", *vector_lines(901).split(), status=1)
        self.assertIn("use --results", self.log())

    def test_suspend_stops_every_thread_and_quit_saves(self):
        process = self.launch(*LONG, "--nthreads", 3)
        reached = wait_until(self.fraction_done, "progress")
        self.send("<suspend/>")
        wait_until(lambda: is_idle(process.pid), "the task to rest")
        rested = cpu_ticks(process.pid)
        self.send("<resume/>")
        wait_until(lambda: cpu_ticks(process.pid) > rested + 10, "the task to go on")
        self.send("<quit/>")
        self.assertEqual(process.wait(60), 0)
        self.assertIn(CHECKPOINT, self.files())
        self.assertNotIn("boinc_finish_called", self.files())

        process = self.launch(*LONG)
        self.assertGreater(wait_until(self.fraction_done, "progress"), reached)
        self.assertIn("Resuming", self.log())
        self.send("<abort/>")
        self.assertEqual(process.wait(60), 194)

    def test_fit_rests_quits_and_returns_its_report(self):
        samples = SYNTHETIC.parents[1] / "tests" / "fit" / "samples"
        self.link("astronomy_parameters.txt", samples / "model.lua")
        self.link("stars.txt", samples / "stars.txt")
        self.link("results.dat", "../project/out")
        words = ["fit", "-f", "--seed", 7, "--report", "results.dat", "--nthreads", 3]
        process = self.launch(*words, "--patience", 1000000)
        wait_until(self.fraction_done, "a finished round")
        self.send("<suspend/>")
        wait_until(lambda: is_idle(process.pid), "the task to rest")
        self.send("<quit/>")
        self.assertEqual(process.wait(60), 0)

        self.execute(*words, "--patience", 1)
        self.assertIn("Resuming", self.log())
        report = json.loads((self.project / "out").read_text())
        self.assertIn(f"<search_likelihood> {report['search_likelihood']:.15f} <", self.log())
        self.assertIn("boinc_finish_called", self.files())

    def test_dead_client_ends_even_a_suspended_task(self):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
            self.assign(client_pid=client.pid)
            process = self.launch(*LONG)
            self.send("<suspend/>")
        # The library looks for the client every ten seconds.
        self.assertEqual(process.wait(60), 0)
        self.assertIn(CHECKPOINT, self.files())
        self.assertNotIn("boinc_finish_called", self.files())
