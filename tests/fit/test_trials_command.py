"""Runs `trials` as a user would, on a small survey."""

import csv
import json
import shutil
import signal
from pathlib import Path

from program import CHECKPOINT, ProgramTest, wait_until

SAMPLES = Path(__file__).resolve().parent / "samples"
SURVEY = Path(__file__).resolve().parents[1] / "survey" / "samples"
TRIALS = "trials -a small.lua --fit fit.json"


class Trials(ProgramTest):
    def setUp(self):
        super().setUp()
        for name in ("small.lua", "small.csv"):
            shutil.copy(SURVEY / name, self.folder)
        self.run_program("fit -a small.lua --report fit.json")

    def text(self, name):
        return (self.folder / name).read_text()

    def summary(self, line):
        self.run_program(f"{line} --summary summary.json")
        return json.loads(self.text("summary.json"))

    def test_a_bright_satellite_is_found_and_a_faint_one_is_not(self):
        line = f"{TRIALS} --seeds 1-3 --inject satellite --inject-distance 10,25"
        # In two of these the model's own cloud moves onto the satellite.
        bright = self.summary(f"{line} --inject-stars 200,300 --inject-width 0.3,0.5 -o rows.csv")
        self.assertEqual(bright["completeness"]["count"], 3)
        self.assertEqual(bright["false_alarms"][0]["count"], 0)
        for row in csv.DictReader(self.text("rows.csv").splitlines()):
            self.assertTrue(50 <= float(row["l"]) <= 90 and 45 <= float(row["b"]) <= 65)
            self.assertGreater(float(row["found_significance"]), 100)
        faint = self.summary(f"{line} --inject-stars 1,1 --inject-width 2,3")
        self.assertEqual(faint["completeness"]["count"], 0)

    def test_ranges_of_seeds_add_up_and_a_stopped_run_goes_on(self):
        whole = self.summary(f"{TRIALS} --seeds 1-4 -o whole.csv")
        self.assertGreater(whole["within_two"]["share"], 0.7)
        self.run_program(f"{TRIALS} --seeds 4 -o last.csv --nthreads 1")
        line = f"{TRIALS} --seeds 1-3 -o first.csv --checkpoint-interval 0"
        process = self.launch(*line.split())
        checkpoint = self.folder / CHECKPOINT
        wait_until(checkpoint.exists, "a checkpoint")
        empty = checkpoint.stat().st_size
        wait_until(lambda: checkpoint.stat().st_size > empty, "a saved trial")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(), 128 + signal.SIGTERM)
        self.assertIn("Resuming", self.run_program(line).stderr)
        self.assertEqual(self.summary("trials --fit fit.json last.csv first.csv"), whole)

    def test_the_summary_counts_stored_rows_and_refuses_wrong_ones(self):
        self.run_program(f"{TRIALS} --seeds 1 -o one.csv")
        (row,) = csv.DictReader(self.text("one.csv").splitlines())
        stored = (SAMPLES / "trials-1.csv").read_text().replace("123456789", row["fit"])
        (self.folder / "rows.csv").write_text(stored.replace(",", ";"))
        summary = self.summary("trials --fit fit.json rows.csv")
        self.assertEqual((summary["trials"], summary["refused"]), (4, 1))
        self.assertEqual([one["count"] for one in summary["false_alarms"]], [2, 2, 1, 0])
        # Wilson's interval for 2 of 4.
        self.assertAlmostEqual(summary["false_alarms"][0]["low"], 0.150, 3)
        self.assertEqual([one["count"] for one in summary["components"]], [1])
        self.assertEqual(summary["within_one"]["share"], 0.65)

        (self.folder / "short.csv").write_text(stored + "1,2,1,0\n")
        shutil.copy(SAMPLES / "trials-1.csv", self.folder)
        for files, cause in (
            ("rows.csv one.csv", "one.csv:2: the seed 1 is there twice"),
            ("trials-1.csv", "of another fit"),
            ("short.csv", "short.csv:7: "),
        ):
            self.assertIn(
                cause, self.run_program(f"trials --fit fit.json {files}", status=1).stderr
            )
