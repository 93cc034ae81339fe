"""The files that a run writes, and the JSON report."""

import json
import os
import re
import shutil
from pathlib import Path

from program import BUNDLE, BUNDLE_VECTORS, CASES, SMALL, SYNTHETIC, ProgramTest

SAMPLES = Path(__file__).parent / "samples"


class SeparationFile(ProgramTest):
    def test_seed_gives_the_reference_file(self):
        done = self.execute(*CASES["disk-modfit"]["words"], "-o", "out", "-e", 7)
        reference = (SYNTHETIC / "disk-modfit.separation").read_text().splitlines()
        written = (self.folder / "out").read_text().splitlines()
        for line, wanted in zip(written, reference, strict=True):
            self.assertEqual(line, wanted)
        self.assertIn("8000 total stars\n794.790204 in stream[0] (9.934878%)\n", done.stdout)
        self.assertIn("\n800 stars separated into stream\n742 stars", done.stdout)
        self.assertEqual(self.files(), ["out"])

    def test_bundle_gives_the_last_vector_as_the_original_draws_it(self):
        report = json.loads(self.execute(*BUNDLE, "-o", "out", "-e", 7, "--json").stdout)
        labels = [line[0] for line in (self.folder / "out").read_text().splitlines()]
        self.assertEqual([labels.count(label) for label in "1234"], [2952, 92, 251, 327])
        self.assertEqual(report["separation"]["drawn"][1:], [2952, 92, 251, 327])

    def test_seed_has_the_prefixes_of_c(self):
        def counts(seed):
            return self.execute(*SMALL, "-o", "out", "-e", seed).stdout

        self.assertEqual(counts("010"), counts(8))
        self.assertNotEqual(counts(10), counts(8))
        self.assert_refused("--seed: '09'", *SMALL, "-e", "09")

    def test_failed_vector_gives_no_file(self):
        done = self.execute(*CASES["vanishing-sigma"]["words"], "-o", "out")
        self.assertIn("Warning: out is not written", done.stderr)
        self.assertEqual(self.files(), [])


class Files(ProgramTest):
    def test_likelihood_text(self):
        last = re.search(r"<search_likelihood3> (\S+)", self.execute(*BUNDLE, "-t").stderr)[1]
        self.assertEqual((self.folder / "results.txt").read_text(), last)

    def test_unwritable_output_is_refused_first(self):
        self.assert_refused("cannot write absent/out: No such file", *SMALL, "-o", "absent/out")
        self.assert_refused("cannot write .: Is a directory", *SMALL, "--results", ".")

    def test_inputs_are_never_overwritten(self):
        stars = Path(shutil.copy(SYNTHETIC / "stars-north.txt", self.folder / "results.txt"))
        (self.folder / "link").symlink_to(stars)
        for words in (["-t"], ["-o", "./results.txt"], ["--results", "link"]):
            self.assert_refused("is an input", *SMALL, "-s", "results.txt", *words)
        self.assertEqual(stars.read_bytes(), (SYNTHETIC / "stars-north.txt").read_bytes())

    def test_outputs_must_differ(self):
        self.assert_refused("written twice", *SMALL, "-t", "--results", "results.txt")

    def test_failed_run_keeps_an_earlier_output(self):
        (self.folder / "out").write_text("earlier")
        self.assert_refused("absent", *SMALL, "-s", "absent", "-o", "out")
        self.assertEqual((self.folder / "out").read_text(), "earlier")
        self.assertEqual(self.files(), ["out"])

    def test_link_is_written_through(self):
        (self.folder / "target").write_text("earlier")
        (self.folder / "link").symlink_to("target")
        self.execute(*SMALL, "--results", "link")
        self.assertTrue((self.folder / "link").is_symlink())
        self.assertIn("search_likelihood", (self.folder / "target").read_text())

    def test_pipe_is_written_in_place(self):
        os.mkfifo(self.folder / "pipe")
        process = self.launch(*SMALL, "--results", "pipe")
        self.assertIn("search_likelihood", (self.folder / "pipe").read_text())
        self.assertEqual(process.wait(), 0)


class Json(ProgramTest):
    def test_report(self):
        report = json.loads(self.execute(*BUNDLE, "--json", "--nthreads", 3).stdout)
        self.assertEqual((report["threads"], report["stars"], report["vectors"]), (3, 8000, 4))
        for result, vector, expected in zip(
            report["results"], BUNDLE_VECTORS, CASES["bundle"]["expected"], strict=True
        ):
            self.assertEqual(result["vector"], list(map(float, vector)))
            listed = {k: v if isinstance(v, list) else [v] for k, v in result.items()}
            self.assert_result(listed, expected)

    def test_points_of_the_full_grid(self):
        report = json.loads(self.execute(*SMALL, "--json", "--quadrature", "full").stdout)
        self.assertEqual(report["results"][0]["points"], [70 * 80 * 16 * 30] * 3)

    def test_failed_vector(self):
        result = json.loads(self.execute(*CASES["vanishing-sigma"]["words"], "--json").stdout)
        self.assertEqual(result["failed"], 1)
        self.assertEqual(result["results"][0]["search_likelihood"], -999)
        self.assertTrue(result["results"][0]["warning"])

    def test_keeps_what_format_1_had(self):
        def compare(new, old, key):
            self.assertIsInstance(new, type(old), key)
            if isinstance(old, dict):
                for name, value in old.items():
                    compare(new[name], value, name)
            elif isinstance(old, list):
                for pair in zip(new, old, strict=True):
                    compare(*pair, key)
            elif key not in ("version", "path", "threads", "points"):
                self.assertAlmostEqual(new, old, 9, key)

        report = json.loads(self.execute(*SMALL, "--json", "-o", "out", "-e", 1).stdout)
        compare(report, json.loads((SAMPLES / "report-1.json").read_text()), "report")
