"""Runs the commands on the bundled survey, whose stars share no code with the program."""

import json
import shutil
import tarfile
from pathlib import Path

from program import CHECKPOINT, SYNTHETIC, ProgramTest

SAMPLES = Path(__file__).resolve().parent / "samples"


class SurveyCommands(ProgramTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(SYNTHETIC.parent / "survey", self.folder / "in")
        shutil.copytree(SAMPLES, self.folder, dirs_exist_ok=True)

    def json_of(self, line):
        return json.loads(self.run_program(line.replace("-a ", "--json -a ")).stdout)

    def score(self, line):
        return self.json_of(line)["results"][0]["search_likelihood"]

    def test_a_fit_recovers_the_truth_and_writes_a_survey(self):
        truth = self.json_of("-a in/truth.lua")["results"][0]["vector"]
        fit = self.json_of(
            "fit -a in/truth.lua --local --fix halo.sharpness --write-parameters best.lua"
        )
        rows = zip(fit["vector"], truth, fit["errors"], strict=True)
        misses = [(value - true) / error for value, true, error in rows if error]
        self.assertGreater(len(misses), 35)
        self.assertLess(max(map(abs, misses)), 4)
        self.assertAlmostEqual(sum(miss**2 for miss in misses) / len(misses), 1, delta=0.6)
        self.assertLess(abs(fit["lattice_error"]), 0.3)
        self.assertAlmostEqual(self.score("-a best.lua"), fit["search_likelihood"], 12)

    def test_a_mock_goes_back_in_and_its_members_keep_their_columns(self):
        self.run_program("mock -a in/truth.lua -n 4000 -o mock.csv")
        rows = self.csv_of("members -a in/truth.lua -s mock.csv")
        self.assertEqual(len(rows), 4000)
        self.assertEqual(
            list(rows[0])[:8], ["l", "b", "magnitude", "field", "halo", "disk", "arm", "cloud"]
        )
        likely = [row["component"] for row in rows if float(row["arm"]) > 0.6]
        self.assertGreater(likely.count("arm"), 0.6 * len(likely))

    def test_a_model_that_was_fitted_to_another_table_names_that_one(self):
        self.run_program("mock -a in/truth.lua -n 4000 -o mock.csv")
        fit = self.json_of(
            "fit -a in/truth.lua -s mock.csv --local --max-evaluations 3 "
            "--write-parameters in/best.lua"
        )
        self.assertAlmostEqual(self.score("-a in/best.lua"), fit["search_likelihood"], 9)
        self.run_program("pack -a in/best.lua -o packed")
        self.assertAlmostEqual(
            self.score("-a packed/astronomy_parameters.txt"), fit["search_likelihood"], 9
        )

    def write_two_bands(self, name, heading=""):
        rows = "".join(f"{star} 50 {15 + star / 100} 16\n" for star in range(60, 140))
        (self.folder / name).write_text(f"{heading}l b V0 mag\n{rows}")
        (self.folder / "bands.lua").write_text(
            f"fields = {{ {{ stars = '{name}', tracer = {{ 0.6, 0.1 }}, magnitudes = {{ 14, 20 }},"
            "columns = { l = 'l', b = 'b', magnitude = 'V0' },"
            "footprint = { boxes = { { 50, 150, 40, 60 } } } } }\n"
            "components = { { kind = 'einasto' } }"
        )

    def test_another_table_is_read_by_the_fields_columns_unless_it_is_a_mock(self):
        self.write_two_bands("bands.txt")
        shutil.copy(self.folder / "bands.txt", self.folder / "copy.txt")
        self.assertEqual(self.score("-a bands.lua -s copy.txt"), self.score("-a bands.lua"))
        self.run_program("mock -a bands.lua -n 70 -o mock.csv")
        self.assertEqual(self.json_of("-a bands.lua -s mock.csv")["stars"], 70)

    def test_no_output_replaces_a_table_that_is_not_read(self):
        self.write_two_bands("bands.txt")
        shutil.copy(self.folder / "bands.txt", self.folder / "copy.txt")
        words = "members", "-a", "bands.lua", "-s", "copy.txt", "-o", "bands.txt"
        self.assert_refused("is an input", *words)

    def test_pack_writes_an_ecsv_table_as_plain_text(self):
        types = "".join(
            f"# - {{name: {name}, datatype: float64}}\n" for name in ("l", "b", "V0", "mag")
        )
        self.write_two_bands("bands.ecsv", f"# %ECSV 1.0\n# ---\n# datatype:\n{types}")
        self.run_program("pack -a bands.lua -o packed")
        self.assertRegex((self.folder / "packed/stars-1.txt").read_text(), "^l,b,magnitude")
        self.assertEqual(
            self.score("-a packed/astronomy_parameters.txt"), self.score("-a bands.lua")
        )

    def test_a_sweep_and_a_batch_agree_with_single_vectors(self):
        swept = self.csv_of("sweep -a small.lua --vary halo.q,0.5,0.9,3")
        vector = self.json_of("-a small.lua")["results"][0]["vector"]
        lines = [" ".join(map(str, [*vector[:5], row["halo.q"], *vector[6:]])) for row in swept]
        (self.folder / "vectors").write_text("\n".join(lines))
        self.run_program("-a small.lua --vectors vectors --results rows")
        batch = [row for row in (self.folder / "rows").read_text().splitlines() if row[0] != "#"]
        for point, line, row in zip(swept, lines, batch, strict=True):
            self.assertAlmostEqual(float(point["search_likelihood"]), float(row.split()[0]), 13)
            self.assertAlmostEqual(self.score(f"-a small.lua -- {line}"), float(row.split()[0]), 13)

    def test_a_packed_survey_needs_nothing_else(self):
        before = self.score("-a in/truth.lua")
        self.run_program("pack -a in/truth.lua -o packed")
        shutil.rmtree(self.folder / "in")
        self.assertEqual(self.score("-a packed/astronomy_parameters.txt"), before)

    def test_an_archive_stands_for_its_files_and_a_wrong_one_is_refused(self):
        self.run_program("pack -a in/truth.lua -o packed")
        with tarfile.open(self.folder / "all.tgz", "w:gz", format=tarfile.USTAR_FORMAT) as archive:
            for path in (self.folder / "packed").iterdir():
                archive.add(path, path.name)
        shutil.rmtree(self.folder / "packed")
        packed = self.score("--inputs all.tgz -a astronomy_parameters.txt")
        self.assertAlmostEqual(packed, self.score("-a in/truth.lua"), 10)

        whole = (self.folder / "all.tgz").read_bytes()
        (self.folder / "short.tgz").write_bytes(whole[:-4])
        with tarfile.open(self.folder / "up.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            archive.add(self.folder / "small.lua", "../escaped.lua")
        for name, cause in (
            ("short.tgz", "cut short"),
            ("small.csv", "no tar archive"),
            ("up.tar", "no plain file"),
        ):
            self.assertIn(cause, self.run_program(f"--inputs {name}", status=1).stderr)
        self.assertFalse((self.folder / "escaped.lua").exists())

    def test_a_cloud_is_found_that_the_clumps_have_taken_up(self):
        for seed in (2, 7, 9):
            self.assertGreater(self.json_of(f"fit -e {seed} -a small.lua")["star_counts"][1], 200)

    def test_a_mock_does_not_replace_the_catalogue(self):
        self.assert_refused(
            "small.csv: .* is an input", "mock", "-a", "small.lua", "-o", "small.csv"
        )

    def test_a_column_that_may_be_a_band_is_refused(self):
        (self.folder / "band.csv").write_text("l,b,r\n" + "70,55,16\n" * 30)
        self.assert_refused("look like magnitudes", "-a", "small.lua", "-s", "band.csv")

    def test_rows_without_a_value_are_counted_calmly(self):
        with open(self.folder / "small.csv", "a") as table:
            table.write("70,55,null\n")
        said = self.run_program("-a small.lua").stderr
        self.assertRegex(said, r"(?m)^small.csv: left out 1 of \d+ rows: 1 without a magnitude")

    def test_a_field_without_a_table_is_named(self):
        model = self.folder / "small.lua"
        model.write_text(model.read_text() + "fields[1].stars = nil\n")
        self.assert_refused("has no `stars`", "-a", "small.lua")

    def test_a_star_that_two_fields_list_counts_once(self):
        field = (SAMPLES / "small.lua").read_text()
        copy = "fields[2] = { name = 'twin', tracer = { 0.6, 0.15 }, magnitudes = { 14, 19 },"
        sky = "footprint = { boxes = { { 80, 100, 45, 65 } } } }"
        (self.folder / "two.lua").write_text(f"{field}{copy}{sky}")
        (self.folder / "two.csv").write_text("l,b,mag,field\n85,55,16,cap\n85,55,16,twin\n")
        self.assertEqual(len(self.csv_of("members -a two.lua -s two.csv")), 1)

    def test_a_missing_table_is_named(self):
        (self.folder / "in" / "stripe14.csv.gz").unlink()
        self.assert_refused("stripe14.csv.gz", "-a", "in/survey.lua")

    def test_a_stored_report_is_worked_out_again(self):
        stored = json.loads((SAMPLES / "report-1.json").read_text())
        merged = self.json_of("fit --merge -a small.lua report-1.json --write-parameters best.lua")
        self.assertEqual(merged["vector"], stored["vector"])
        self.assertAlmostEqual(self.score("-a best.lua"), self.score("-a fitted-1.lua"), 12)

    def test_a_stored_file_with_clumps_has_its_reports_score(self):
        stored = json.loads((SAMPLES / "clumps-report-1.json").read_text())
        self.assertAlmostEqual(self.score("-a clumps-1.lua"), stored["search_likelihood"], 5)

    def test_stored_reports_are_compared_by_what_all_of_them_have(self):
        def measure(reports):
            return json.loads(self.run_program(f"compare --json {reports}").stdout)["measure"]

        self.assertIn("evidence", measure("clumps-report-1.json clumps-report-1.json"))
        self.assertIn("BIC", measure("clumps-report-1.json report-1.json"))

    def test_a_stored_checkpoint_resumes(self):
        shutil.copy(SAMPLES / "checkpoint-1", self.folder / CHECKPOINT)
        done = self.run_program("fit -a small.lua --json --verbose")
        self.assertNotIn("Round 2:", done.stderr)
        stored = json.loads((SAMPLES / "report-1.json").read_text())
        self.assertAlmostEqual(json.loads(done.stdout)["bic"], stored["bic"], delta=1)
