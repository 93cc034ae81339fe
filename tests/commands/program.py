"""What the tests of the program share. As a script, runs the named unittest module or class."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

PROGRAM = os.environ["MWS_PROGRAM"]
SYNTHETIC = Path(__file__).resolve().parents[2] / "data" / "synthetic"
CHECKPOINT = "separation_checkpoint"

# Absolute and relative. The references' own Gauss weights are off by about 7e-12.
TOLERANCES = {
    "background_integral": (2e-15, 1e-10),
    "stream_integral": (1e-13, 1e-10),
    "background_likelihood": (1e-9, 0),
    "stream_only_likelihood": (1e-9, 0),
    "search_likelihood": (1e-11, 0),
}


def load_cases(folder):
    """By name, each with `words`: its arguments, with full paths."""
    cases = json.loads((folder / "cases.json").read_text())
    for case in cases:
        words = case["args"].split()
        case["words"] = [
            str(folder / word) if before in ("-a", "-s") else word
            for before, word in zip(["", *words], words, strict=False)
        ]
    return {case["name"]: case for case in cases}


CASES = load_cases(SYNTHETIC)
SMALL = CASES["convolve-30"]["words"]
BUNDLE = CASES["bundle"]["words"]
BUNDLE_FILES = BUNDLE[: BUNDLE.index("-np")]
BUNDLE_VALUES = BUNDLE[BUNDLE.index("-p") + 1 :]
BUNDLE_VECTORS = [BUNDLE_VALUES[first : first + 26] for first in range(0, 104, 26)]


def vector_lines(count):
    """The bundle's vectors, over and over."""
    return "".join(" ".join(BUNDLE_VECTORS[index % 4]) + "\n" for index in range(count))


def tag_lines(stderr):
    return re.findall(r"^<\w+>.*</\w+>$", stderr, re.MULTILINE)


def rows_of(text):
    """A results file's rows, in the shape of a case's `expected`."""
    rows = []
    for line in text.splitlines():
        if not line.startswith("#"):
            search, *values = map(float, line.split())
            integrals, likelihoods = values[: len(values) // 2], values[len(values) // 2 :]
            parts = integrals[:1], integrals[1:], likelihoods[:1], likelihoods[1:], [search]
            rows.append(dict(zip(TOLERANCES, parts, strict=True)))
    return rows


def wait_until(condition, what, seconds=60, period=0.01):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(period)
    return found


class ProgramTest(unittest.TestCase):
    """Each test runs in an empty folder of its own."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def launch(self, *words, command=(PROGRAM,), **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        process = subprocess.Popen([*command, *map(str, words)], cwd=self.folder, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def execute(self, *words, status=0, command=(PROGRAM,), **options):
        done = subprocess.run(
            [*command, *map(str, words)], cwd=self.folder, capture_output=True, text=True, **options
        )
        self.assertEqual(done.returncode, status, done.stdout[-9000:] + done.stderr)
        return done

    def run_program(self, line, status=0):
        return self.execute(*line.split(), status=status)

    def csv_of(self, line):
        return list(csv.DictReader(self.run_program(line).stdout.splitlines()))

    def tags(self, *words):
        return tag_lines(self.execute(*words).stderr)

    def assert_refused(self, cause, *words):
        stderr = self.execute(*words, status=1).stderr
        self.assertRegex(stderr, f"Error: .*{cause}")
        self.assertEqual(tag_lines(stderr), [])

    def usable_paths(self, **options):
        stderr = self.execute(*SMALL, "--verbose", **options).stderr
        return re.search("^Usable paths: (.*)", stderr, re.MULTILINE)[1].split()

    def assert_result(self, found, expected):
        for tag, values in expected.items():
            absolute, relative = TOLERANCES[tag]
            for value, wanted in zip(found[tag], values, strict=True):
                self.assertLessEqual(abs(value - wanted), absolute + relative * abs(wanted), tag)

    def assert_tags(self, stderr, expected):
        for index, result in enumerate(expected):
            found = {}
            for tag in TOLERANCES:
                name = f"{tag}{index or ''}"
                bodies = re.findall(f"<{name}>(.*)</{name}>", stderr)
                self.assertEqual(len(bodies), 1, f"<{name}> in {stderr}")
                found[tag] = [float(word) for word in bodies[0].split()]
            self.assert_result(found, result)

    def assert_bundle_rows(self, text, count):
        rows = rows_of(text)
        self.assertEqual(len(rows), count)
        for index, row in enumerate(rows):
            self.assert_result(row, CASES["bundle"]["expected"][index % 4])

    def assert_case(self, case, *flags, **options):
        with self.subTest(case=case["name"], flags=flags):
            self.assert_tags(
                self.execute(*flags, *case["words"], **options).stderr, case["expected"]
            )


if __name__ == "__main__":
    outcome = unittest.main(module=None, exit=False, verbosity=2).result
    if not outcome.wasSuccessful():
        sys.exit(1)
    sys.exit(77 if len(outcome.skipped) >= outcome.testsRun else 0)
