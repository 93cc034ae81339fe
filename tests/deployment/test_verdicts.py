"""`validate` against a workunit, and merges that score their reports again."""

import json
import shutil

from deployment import FIT_SAMPLES
from program import BUNDLE, BUNDLE_FILES, ProgramTest, vector_lines

FIT_FILES = ["-a", "model.lua", "-s", "stars.txt", "-f"]


class Rows(ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "vectors").write_text(vector_lines(20))
        self.lines = self.execute(*BUNDLE_FILES, "--vectors", "vectors").stdout.splitlines(True)

    def verdict(self, lines, *options, status):
        (self.folder / "rows").write_text("".join(lines))
        words = ["validate", "rows", *BUNDLE_FILES, "--vectors", "vectors", *options]
        return self.execute(*words, status=status).stdout

    def test_the_count_must_be_right(self):
        self.assertIn("all 20 results, and the 5", self.verdict(self.lines, status=0))
        self.assertIn("19 results for 20", self.verdict(self.lines[:-1], status=1))
        self.assertIn("more results", self.verdict([*self.lines, self.lines[-1]], status=1))

    def test_the_rows_that_are_scored_again_change(self):
        forged = [*self.lines[:12], *[self.lines[2].replace("-", "-1", 1)] * 10]
        named = {self.verdict(forged, "--rescore", 11, status=1).split()[5] for _ in range(30)}
        self.assertGreater(len(named), 1)
        self.assertGreater(min(map(int, named)), 10)

    def test_rows_in_another_order_fail(self):
        self.verdict([*self.lines[:2], *reversed(self.lines[2:])], status=1)

    def test_a_bundle_is_checked_by_its_stderr(self):
        stderr = self.execute(*BUNDLE).stderr
        for text, status in [(stderr, 0), (stderr.replace("likelihood3> -", "likelihood3> -1"), 1)]:
            (self.folder / "stderr.txt").write_text(text)
            self.execute("validate", "stderr.txt", *BUNDLE, status=status)

    def test_an_unusable_workunit_is_not_the_results_fault(self):
        for options in (["-s", "absent"], ["--vectors", "rows"], ["--unknown"]):
            self.verdict(self.lines, *options, status=3)
        self.execute("validate", "absent", *BUNDLE, status=1)
        self.execute("validate", "absent/rows", *BUNDLE, status=3)


class Reports(ProgramTest):
    def setUp(self):
        super().setUp()
        for name in ("model.lua", "stars.txt"):
            shutil.copy(FIT_SAMPLES / name, self.folder)
        self.report = self.fit("--patience", 1, "--seed", 7)

    def fit(self, *options):
        return json.loads(self.execute("fit", *FIT_FILES, "--json", *options).stdout)

    def verdict(self, report, *options, status):
        (self.folder / "fit.json").write_text(json.dumps(report))
        return self.execute("validate", "fit.json", *FIT_FILES, *options, status=status).stdout

    def test_an_honest_report_passes_on_every_path(self):
        for path in self.usable_paths():
            self.verdict(self.report, "--seed", 7, f"--force-{path}", status=0)
        self.verdict(self.fit("--local", "--max-evaluations", 1), status=0)
        self.verdict(self.fit("--local", "--fix", "q"), "--fix", "q", status=0)

    def test_a_released_report_passes(self):
        self.verdict(json.loads((FIT_SAMPLES / "model-report-1.json").read_text()), status=0)

    def test_every_figure_is_checked(self):
        report = self.report

        def changed(key, at, value):
            return [value if index == at else old for index, old in enumerate(report[key])]

        for key, value, cause in [
            ("workunit", "0" * 16, "other stars"),
            ("stars", 601, "number of stars"),
            ("wedge", 16, "other stars"),
            ("names", changed("names", 0, "x"), "other stars"),
            ("vector", changed("vector", 1, 9), "q is 9, outside"),
            ("vector", changed("vector", 1, None), "outside"),
            ("vector", changed("vector", 4, report["vector"][4] + 0.5), "search_likelihood"),
            ("search_likelihood", report["search_likelihood"] + 1e-6, "search_likelihood"),
            ("log_likelihood", report["log_likelihood"] + 0.01, "log_likelihood"),
            ("bic", report["bic"] - 0.01, "bic"),
            ("star_counts", changed("star_counts", 1, report["star_counts"][1] + 1), "star count"),
            ("errors", changed("errors", 4, report["errors"][4] * 0.9), "error of stream1.r"),
            ("status", changed("status", 4, "fixed"), "given as fixed"),
            ("covariance", changed("covariance", 4, report["covariance"][3]), "covariance"),
            ("history", [report["history"][0] | {"search_likelihood": 0}], "history"),
            ("evaluations", -1, "impossible"),
            ("strategy", "guess", "strategy"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.verdict(report | {key: value}, status=1))

    def test_it_must_be_the_tasks_own_work(self):
        self.verdict(self.report, "--seed", 8, status=1)
        self.verdict(self.report, "--strategy", "starts", status=1)
        self.verdict(self.report, "--fix", "q", status=1)
        self.verdict(self.report, "--command", "evaluate", status=1)
        self.execute(*FIT_FILES, "--results", "rows")
        self.execute("validate", "rows", *FIT_FILES, "--command", "fit", status=1)
        far = ["--", 0.998, 1.2, -1, 190, 30, 1.2, 2.2, 1.5]
        idle = self.fit("--local", "--max-evaluations", 1, *far) | {"warnings": []}
        self.assertIn("optimum", self.verdict(idle, status=1))
        unsettled = self.fit("--local", "--max-evaluations", 1, *far)
        self.assertIn("optimum", self.verdict(unsettled | {"evaluations": 2000}, status=1))

    def test_without_the_start_a_seed_owes_nothing_to_the_file(self):
        best = ["--", *self.report["vector"]]
        brief = ["--max-evaluations", 20]
        tried, untried = self.fit(*brief, *best), self.fit(*brief, "--no-start", *best)
        self.assertAlmostEqual(tried["log_likelihood"], self.report["log_likelihood"], 2)
        self.assertLess(untried["log_likelihood"], self.report["log_likelihood"] - 0.1)

    def test_a_merge_skips_what_is_wrong_and_trusts_no_text(self):
        company = [{"source": "x", "seed": 9, "search_likelihood": 0}]
        for name, text in {
            "good": json.dumps(self.report | {"warnings": ["spam"], "merged": company}),
            "forged": json.dumps(self.report | {"search_likelihood": -1}),
            "cut": '{"a": ' + "[\n" * 300000 + "]\n" * 300000 + ', "b": 1}',
        }.items():
            (self.folder / name).write_text(text)
        done = self.execute("fit", "--merge", *FIT_FILES, "--json", "forged", "cut", "good")
        self.assertRegex(done.stderr, "Warning: forged is skipped.*\nWarning: cut is skipped")
        merged = json.loads(done.stdout)
        self.assertEqual([fit["source"] for fit in merged["merged"]], ["good"])
        self.assertEqual(merged | {"merged": []}, self.report)
        self.execute("fit", "--merge", *FIT_FILES, "forged", status=1)
