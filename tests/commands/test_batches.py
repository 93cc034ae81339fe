"""--vectors and --results, and what shows only in a long run."""

import json
import os
import pty
import re
from pathlib import Path

from program import (
    BUNDLE,
    BUNDLE_FILES,
    BUNDLE_VECTORS,
    CASES,
    SMALL,
    SYNTHETIC,
    ProgramTest,
    rows_of,
    vector_lines,
)

BATCH = [*BUNDLE_FILES, "--vectors", "vectors"]


class Batches(ProgramTest):
    def setUp(self):
        super().setUp()
        self.vectors = self.folder / "vectors"
        self.rows = self.folder / "rows"

    def test_one_row_a_vector_in_order(self):
        self.vectors.write_text(vector_lines(23))
        done = self.execute(*BATCH, "--results", "rows", "--json")
        self.assert_bundle_rows(self.rows.read_text(), 23)
        self.assertEqual(json.loads(done.stdout)["vectors"], 23)
        self.assertIn("<number_WUs> 10 </number_WUs>", done.stderr)
        self.assert_tags(done.stderr, (CASES["bundle"]["expected"] * 3)[:10])
        self.assertEqual(self.files(), ["rows", "vectors"])

    def test_bundle_file_and_pipe_give_the_same_rows(self):
        self.vectors.write_text(vector_lines(4))
        self.execute(*BUNDLE, "--results", "rows")
        self.assertEqual(self.execute(*BATCH).stdout, self.rows.read_text())
        piped = self.execute(*BUNDLE_FILES, "--vectors", "/dev/stdin", input=vector_lines(4))
        self.assertEqual(piped.stdout, self.rows.read_text())

    def test_unknown_titles_are_refused_until_the_columns_are_given(self):
        self.vectors.write_text(" ".join(map(str, range(26))) + "\n" + vector_lines(4))
        self.assert_refused("do not name h", *BATCH)
        given = [*BATCH, "--vector-columns", "1-26"]
        self.assert_bundle_rows(self.execute(*given).stdout, 4)
        self.assertNotIn("Warning", self.execute(*given, "--results", "rows").stderr)
        self.assertNotIn("Warning", self.execute("validate", "rows", *given).stderr)

    def test_failed_vector_has_a_row(self):
        self.vectors.write_text(vector_lines(12) + " ".join(["2", *BUNDLE_VECTORS[0][1:]]))
        done = self.execute(*BATCH)
        self.assertEqual(done.stdout.splitlines()[-1].split(), ["-999"] + ["nan"] * 10)
        self.assertIn("1 of 13 vectors get -999", done.stderr)

    def test_wrong_file_is_refused_before_any_row(self):
        self.vectors.write_text(vector_lines(300) + "1 2 3\n")
        done = self.execute(*BATCH, status=1)
        self.assertRegex(done.stderr, r"vectors.*\b301\b")
        self.assertEqual(done.stdout, "")
        self.vectors.write_text("# none\n")
        self.assert_refused("no vectors", *BATCH)
        self.assert_refused("needs --results", *BATCH, "--json")
        self.assert_refused("is an input", *BATCH, "--results", "vectors")

    def test_rows_are_those_of_format_1(self):
        sample = (Path(__file__).parent / "samples" / "results-1.txt").read_text()
        self.execute(*BUNDLE, "--results", "rows")
        self.assertEqual(self.rows.read_text().splitlines()[:2], sample.splitlines()[:2])
        for row, kept in zip(rows_of(self.rows.read_text()), rows_of(sample), strict=True):
            self.assert_result(row, kept)


class LongRuns(ProgramTest):
    def test_memory_does_not_grow_with_the_vectors(self):
        def peak_kilobytes(count):
            # Unusable vectors cost nothing to score, and are read and written like any other.
            line = " ".join(["2", *BUNDLE_VECTORS[0][1:]]) + "\n"
            with (self.folder / "vectors").open("w") as vectors:
                vectors.writelines(line for _ in range(count))
            process = self.launch(*BATCH, "--results", "rows")
            _, process.returncode, usage = os.wait4(process.pid, 0)
            self.assertEqual(process.returncode, 0)
            return usage.ru_maxrss

        self.assertLess(peak_kilobytes(300_000), peak_kilobytes(30_000) + 8000)

    def test_terminal_shows_a_bar_and_erases_it(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        words = [*SMALL, "-a", SYNTHETIC / "production-size.txt", "--quadrature", "full"]
        process = self.launch(*words, "--nthreads", 1, stderr=terminal)
        os.close(terminal)
        shown = b""
        while not re.search(rb"\[[#.]{24}\] +\d+% +\d+:\d\d left", shown):
            shown += os.read(screen, 4096)
        process.terminate()
        while b"Stopped" not in shown:
            shown += os.read(screen, 4096)
        self.assertIn(b"\r\033[KStopped", shown)


class Tolerances(ProgramTest):
    FILES = ("-f", "-a", SYNTHETIC / "production-size.txt", "-s", SYNTHETIC / "stars-north.txt")

    def test_a_batch_keeps_to_it_and_leaves_out_the_components(self):
        (self.folder / "vectors").write_text(vector_lines(4))
        exact = rows_of(self.execute(*BATCH).stdout)
        loose = rows_of(self.execute(*BATCH, "--tolerance", "1e-5").stdout)
        self.assertEqual(len(loose), 4)
        for one, other in zip(exact, loose, strict=True):
            error = abs(one["search_likelihood"][0] - other["search_likelihood"][0])
            self.assertTrue(0 < error < 1e-5, error)
            self.assertEqual(str(other["background_likelihood"]), "[nan]")

    def test_a_sweep_keeps_to_it(self):
        def swept(*words):
            text = self.execute("sweep", *self.FILES, "--vary", "q,0.4,0.8,5", *words).stdout
            return [float(line.split(",")[1]) for line in text.splitlines()[1:]]

        errors = [abs(a - b) for a, b in zip(swept(), swept("--tolerance", "1e-5"), strict=True)]
        self.assertTrue(1e-12 < max(errors) < 1e-5, errors)
