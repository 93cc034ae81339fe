"""Runs init, fit --streams, check and results as a user would."""

import csv
import json
import math
import random
import shutil
import signal
from pathlib import Path

from program import CHECKPOINT, ProgramTest, wait_until

SAMPLES = Path(__file__).resolve().parent / "samples"
SOUTH = """
wedge = 84
background = { epsilon = 0.998, q = 0.6 }
streams = { { epsilon = -1, mu = 390, r = 25, theta = 1.2, phi = 2.2, sigma = 2 } }
area = {
  { r_min = 16, r_max = 22.5, r_steps = 200, mu_min = 330, mu_max = 410, mu_steps = 160,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 8 },
  { r_min = 16, r_max = 22.5, r_steps = 200, mu_min = 370, mu_max = 380, mu_steps = 20,
    nu_min = -1.25, nu_max = 1.25, nu_steps = 8 },
}
"""
FILES = "-a model.lua -s stars.txt"


class JudgingCommands(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copy(SAMPLES / "model.lua", self.folder)
        self.run_program("mock -a model.lua -f --count 4000 -o stars.txt")
        self.model = self.folder / "model.lua"

    def json_of(self, line):
        return json.loads(self.run_program(f"{line} --json").stdout)

    def write_candles(self, holds):
        """Evenly over a box of the sky."""
        draw = random.Random(1).uniform
        stars = ((draw(20, 80), math.degrees(math.asin(draw(0, 0.5)))) for _ in range(20_000))
        rows = [f"{ra},{dec},{draw(14, 19)}\n" for ra, dec in stars if holds(ra, dec)]
        (self.folder / "candles.csv").write_text("ra,dec,magnitude\n" + "".join(rows))

    def test_init_finds_a_southern_stripe_and_its_hole(self):
        (self.folder / "south.lua").write_text(SOUTH)
        self.run_program("mock -a south.lua -f --count 20000 -o stars.txt")
        self.model.unlink()
        self.assertEqual(
            self.run_program("init -s stars.txt -o model.lua").stdout.splitlines()[:3],
            [
                "stripe 84: mu 330 to 410, nu -1.25 to 1.25",
                "hole: mu 370 to 380, nu -1.25 to 1.25",
                "magnitudes 16 to 22.5",
            ],
        )
        self.assertNotIn("Warning", self.run_program(f"{FILES} -f").stderr)

    def test_init_finds_a_box_and_otherwise_a_mask(self):
        line = "init -s candles.csv --tracer 0.6,0.1 -o model.lua"
        self.model.unlink()
        self.write_candles(lambda ra, dec: True)
        self.assertIn(
            "RA 20 to 80, Dec 0 to 30\nmagnitudes 14 to 19", self.run_program(line).stdout
        )
        self.assertEqual(self.json_of("-a model.lua")["stars"], 20_000)
        self.write_candles(lambda ra, dec: math.hypot(ra - 50, dec - 15) < 14)
        self.model.unlink()
        self.assertIn("HEALPix", self.run_program(line).stdout)
        self.assertGreater(self.json_of("-a model.lua")["stars"], 4000)

    def test_init_takes_titles_for_what_they_say(self):
        self.write_candles(lambda ra, dec: True)
        table = self.folder / "candles.csv"
        table.write_text(table.read_text().replace("magnitude", "dered_g"))
        for columns in ("", "--columns ra,dec,dered_g"):
            self.model.unlink()
            found = self.run_program(f"init -s candles.csv -o model.lua {columns}").stdout
            self.assertIn("RA 20 to 80, Dec 0 to 30\nmagnitudes 14 to 19", found)

    def test_init_refuses_few_stars_and_keeps_them(self):
        self.assert_refused("stars.txt", "init", "-s", "stars.txt", "-o", "stars.txt")
        self.run_program("mock -a model.lua -f --count 50 -o stars.txt")
        self.assert_refused("stars.txt: it has 50 stars", "init", "-s", "stars.txt", "-o", "new")
        self.assertNotIn("new", self.files())

    def test_init_keeps_a_model_that_it_did_not_write(self):
        words = "init", "-s", "stars.txt", "-o", "new.lua"
        self.execute(*words)
        self.execute(*words)
        edited = (self.folder / "new.lua").read_text() + "-- A note.\n"
        (self.folder / "new.lua").write_text(edited)
        self.assert_refused("new.lua exists", *words)
        self.assertEqual((self.folder / "new.lua").read_text(), edited)

    def test_the_bic_finds_the_number_of_streams(self):
        self.model.unlink()
        self.run_program("init -s stars.txt -o model.lua")
        fit = self.json_of(f"fit {FILES} -f --streams 0-2 --patience 1 --write-parameters best")
        self.assertEqual([row["streams"] for row in fit["comparison"]], [0, 1, 2])
        none, one, two = fit["comparison"]
        self.assertEqual(fit["bic"], one["bic"])
        self.assertGreater(two["log_likelihood"], one["log_likelihood"])
        self.assertLess(none["goodness"]["p_value"], 1e-6)
        self.assertGreater(one["goodness"]["p_value"], 0.01)
        self.assertEqual(self.json_of("-a best -s stars.txt -f")["model"]["streams"], 1)

    def test_a_comparison_resumes_to_the_same_end(self):
        line = f"fit {FILES} -f --streams 0-2 --patience 1 --checkpoint-interval 0"
        whole = self.json_of(line)
        process = self.launch(*line.split(), "--patience", 1000)
        saved = self.folder / CHECKPOINT
        wait_until(saved.exists, "a checkpoint")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(), 143)
        self.assertEqual(self.json_of(line)["comparison"], whole["comparison"])

    def test_a_stored_comparison_resumes_and_its_report_opens_whole(self):
        shutil.copy(SAMPLES / "stars.txt", self.folder)
        shutil.copy(SAMPLES / "comparison-checkpoint-1", self.folder / CHECKPOINT)
        report = SAMPLES / "comparison-report-1.json"
        stored = json.loads(report.read_text())
        done = self.run_program(f"fit {FILES} -f --streams 1-2 --patience 2 --json")
        self.assertIn("Resuming", done.stderr)
        self.assertEqual(json.loads(done.stdout)["comparison"][0], stored["comparison"][0])
        merged = json.loads(self.execute("fit", "--merge", "--json", report).stdout)
        for key in ("goodness", "rivals", "comparison"):
            self.assertEqual(merged[key], stored[key])

    def test_check_adds_up_and_is_the_fits_own(self):
        fit = self.json_of(f"fit {FILES} -f --local --report fit.json")
        found = self.json_of(f"check {FILES} --fit fit.json -o cells.csv")
        self.assertAlmostEqual(found["p_value"], fit["goodness"]["p_value"], 6)
        with (self.folder / "cells.csv").open() as table:
            cells = [(float(row["stars"]), float(row["expected"])) for row in csv.DictReader(table)]
        self.assertEqual(sum(stars for stars, _ in cells), 4000)
        self.assertAlmostEqual(sum(expected for _, expected in cells), 4000, delta=2)
        chi_square = sum((stars - expected) ** 2 / expected for stars, expected in cells)
        self.assertAlmostEqual(found["chi_square"], chi_square, 3)
        self.assertEqual(found["degrees_of_freedom"], len(cells) - 9)

    def test_a_wrong_model_fails_the_check_and_the_fit_says_so(self):
        fit = self.json_of(f"fit {FILES} -f --local --streams 0")
        self.assertRegex("".join(fit["warnings"]), "does not explain")
        self.assertLess(self.json_of(f"check {FILES} -f -- 1 0.6 -9 190 20 1 2 1")["p_value"], 1e-6)

    def test_results_carry_the_fits_errors(self):
        fit = self.json_of(f"fit {FILES} -f --local --report fit.json")
        value, error = (
            dict(zip(fit["names"], fit[key], strict=True)) for key in ("vector", "errors")
        )
        *_, row = self.csv_of(f"results {FILES} --fit fit.json")
        fwhm = math.sqrt(8 * math.log(2))
        for column, wanted in {
            "distance": value["stream1.r"],
            "distance_error": error["stream1.r"],
            "fwhm": fwhm * value["stream1.sigma"],
            "fwhm_error": fwhm * error["stream1.sigma"],
            "theta": math.degrees(value["stream1.theta"]),
            "theta_error": math.degrees(error["stream1.theta"]),
            "stars_seen": fit["star_counts"][1],
        }.items():
            self.assertAlmostEqual(float(row[column]) / wanted, 1, 2, column)
        self.assertGreater(float(row["stars_corrected"]), float(row["stars_seen"]))

    def test_a_report_of_other_stars_gets_a_warning(self):
        self.run_program(f"fit {FILES} -f --local --report fit.json")
        self.run_program("mock -a model.lua -f --count 4000 --seed 2 -o stars.txt")
        self.assertIn("those of the fit?", self.run_program(f"check {FILES} --fit fit.json").stderr)
