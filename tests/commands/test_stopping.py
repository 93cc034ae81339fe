"""Work that would last for minutes can be stopped, and work that is finished is kept."""

import json
import signal
import subprocess

from processes import cpu_ticks
from program import PROGRAM, SYNTHETIC, vector_lines, wait_until
from test_misfits import STARS, ModelTest

LARGE = ["-a", SYNTHETIC / "production-size.txt", *STARS, "-f"]
SLOW_VECTOR = ["--", 0.998, 1e-160, *[-1.8, 180, 27, 1.2, 0.4, 3] * 4]
# Far more than a stop takes on a busy machine, and far less than the work would.
SECONDS = 20


class Stopping(ModelTest):
    def test_a_signal_ends_one_long_evaluation(self):
        for words in (
            [*LARGE, *SLOW_VECTOR],
            [
                "fit",
                "--local",
                *LARGE,
                *SLOW_VECTOR[:2],
                0.56,
                *SLOW_VECTOR[3:],
                "--quadrature=full",
            ],
            ["fit", *LARGE, "--quadrature", "full"],
        ):
            for threads in (1, 64):
                with self.subTest(words=words[:2], threads=threads):
                    run = self.launch(*words, "--nthreads", threads, "-i")
                    wait_until(lambda run=run: cpu_ticks(run.pid) > 50, "the work to begin")
                    run.send_signal(signal.SIGTERM)
                    self.assertIn(run.wait(SECONDS), (143, -signal.SIGTERM))

    def test_the_time_limit_covers_the_errors(self):
        # The start alone takes the full grid minutes to score.
        words = ["fit", *LARGE, "--quadrature", "full", "--time-limit", 0.1]
        self.assertIn("time limit", self.execute(*words, status=1, timeout=SECONDS).stderr)

        self.model()
        with (self.folder / "model.lua").open("a") as model:
            model.write("for i = 2, 64 do streams[i] = streams[1] end\nconvolve = 1024\n")
        words = ["-a", "model.lua", *STARS, "--nthreads", 1]
        limited = ["fit", "--json", *words, "--time-limit", 2, "--report", "fit.json"]
        report = json.loads(self.execute(*limited, timeout=SECONDS).stdout)
        self.assertEqual(report["ending"], "time_limit")
        self.assertIn("unmeasured", report["status"])
        self.assertIn("the time limit left no time for the errors", report["warnings"])

    def test_mock_takes_the_computing_options(self):
        words = ["mock", *self.model()[:2], "-n", 5]
        self.assertEqual(self.execute(*words, "--nthreads", 2).stdout, self.execute(*words).stdout)


class Keeping(ModelTest):
    def test_a_report_outlives_a_full_stdout(self):
        words = ["fit", "--local", *self.model(), "--report", "fit.json", "--write-parameters", "p"]
        with open("/dev/full", "w") as full:
            run = self.launch(*words, stdout=full)
            self.assertEqual(run.wait(), 1)
        self.execute("validate", "fit.json", *self.model())
        self.assertIn("p", self.files())

    def test_a_second_run_may_not_have_the_same_output(self):
        words = [PROGRAM, *LARGE, "--vectors", "/dev/stdin", "--results", "rows", "--nthreads", "1"]
        first = self.launch(command=words, stdin=subprocess.PIPE)
        rows = self.folder / "rows.partial"
        # More than the reader's buffer holds, and the pipe stays open so that the run cannot end.
        first.stdin.write(vector_lines(500))
        first.stdin.flush()
        wait_until(lambda: rows.exists() and rows.stat().st_size, "the first rows")
        self.assert_refused("another run is writing it", *self.model(), "--results", "rows")
        first.communicate()
        self.assertEqual(first.returncode, 0)
        self.assertIn("holds 500 results", self.execute("validate", "rows").stdout)
