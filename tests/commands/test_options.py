"""The command line."""

import json
import re
import shutil
from pathlib import Path

from program import (
    BUNDLE,
    BUNDLE_FILES,
    BUNDLE_VECTORS,
    CASES,
    SMALL,
    SYNTHETIC,
    ProgramTest,
    tag_lines,
)

FIRST, SECOND = BUNDLE_VECTORS[:2]
EXPECTED = CASES["bundle"]["expected"]


class Values(ProgramTest):
    def test_ways_to_give_a_vector(self):
        for words in (
            ["-np", 26, "-p", *SECOND, "--nthreads", 2],
            ["-np=26", "--p", *SECOND],
            ["--np", 26, *SECOND],
            ["-p", *SECOND],
            ["--", *SECOND],
            ["--", *SECOND, "--nthreads", 1],
            ["-p", *(f"{float(value):+.12E}" for value in SECOND)],
        ):
            with self.subTest(words):
                self.assert_tags(self.execute(*BUNDLE_FILES, *words).stderr, EXPECTED[1:2])

    def test_files_may_follow_the_values(self):
        self.assert_tags(self.execute("-p", *SECOND, *BUNDLE_FILES).stderr, EXPECTED[1:2])

    def test_wrong_values_are_refused(self):
        self.assert_refused("25 values.* has 26", *BUNDLE_FILES, "-p", *FIRST[1:])
        self.assert_refused("-np is 52.* 26 values", *BUNDLE_FILES, "-np", 52, "-p", *FIRST)
        self.assert_refused("-np is 26.* 0 values", *BUNDLE_FILES, "-np", 26, "-p")
        self.assert_refused("'0,5' is neither", *BUNDLE_FILES, "-p", "0,5", *FIRST[1:])

    def test_unusable_vector_spares_the_others(self):
        for index, value in ((0, "1.5"), (1, "0"), (7, "0"), (4, "nan")):
            bad = [*FIRST[:index], value, *FIRST[index + 1 :]]
            for quadrature in ("fast", "full") if index == 1 else ("fast",):
                words = [*BUNDLE_FILES, "--quadrature", quadrature, "-p", *bad, *SECOND]
                stderr = self.execute(*words).stderr
                self.assertIn("Warning: vector 1 gets -999", stderr)
                self.assert_tags(stderr, [{"search_likelihood": [-999]}, EXPECTED[1]])


class Options(ProgramTest):
    def test_default_file_names(self):
        self.assert_refused("astronomy_parameters.txt")
        shutil.copy(SYNTHETIC / "disk.txt", self.folder / "astronomy_parameters.txt")
        self.assert_refused("stars.txt")
        shutil.copy(SYNTHETIC / "stars-north.txt", self.folder / "stars.txt")
        self.assert_tags(self.execute().stderr, CASES["disk"]["expected"])

    def test_options_of_the_original_are_taken(self):
        short = "-i -c -g -b 0 -l 0 -d 1 -q 30 -r -m -1 -w 0.5 -k -e -3"
        long = """--ignore-checkpoint --cleanup-checkpoint --debug-boinc --process-priority=0
            --platform 0 --platform-vendor NVIDIA --device 1 --gpu-target-frequency 30
            --non-responsive --gpu-polling-mode -2 --gpu-wait-factor 0.5 --force-no-il-kernel
            --gpu-disable-checkpointing --verbose --seed 3 --modfit"""
        for words in (short, long):
            self.assertEqual(
                self.tags(*SMALL, *words.split(), "--force-no-opencl"), self.tags(*SMALL)
            )

    def test_wrong_options_are_named(self):
        self.assert_refused("--modfti: unknown option", *SMALL, "--modfti")
        self.assert_refused("--seed: missing argument", *SMALL, "--seed")
        self.assert_refused("--nthreads: 'all' is not", *SMALL, "--nthreads", "all")
        ignored = self.execute(*SMALL, "--checkpoint-interval", "nan").stderr
        self.assertRegex(ignored, "--checkpoint-interval: 'nan'.*ignored")
        self.assert_refused("--quadrature: .*quick", *SMALL, "--quadrature", "quick")
        self.assert_refused("--model: .*new", *SMALL, "--model", "new")
        self.assert_refused("'fitt' is neither a command", "fitt", *SMALL)

    def test_model_overrides_the_file(self):
        report = json.loads(self.execute(*SMALL, "--json", "--model", "classic").stdout)
        self.assertEqual(report["model"]["generation"], "classic")

    def test_forced_paths(self):
        def chosen(*flags):
            return json.loads(self.execute(*SMALL, "--json", *flags).stdout)["path"]

        paths = self.usable_paths()
        self.assertEqual(chosen(), paths[-1])
        self.assertEqual(chosen("--force-no-intrinsics"), "scalar")
        for path in paths:
            self.assertEqual(chosen(f"--force-{path}", "--force-scalar"), path)
        foreign = "sse2" if "neon" in paths else "neon"
        self.assertEqual(chosen(f"--force-{foreign}", "--force-scalar"), "scalar")
        self.execute(*SMALL, f"--force-{foreign}", status=1)

    def test_answers_go_to_stdout(self):
        for flag, text in (
            ("--help", "Examples:"),
            ("-?", "--star-points-file"),
            ("--usage", "--force-sse4.1"),
            ("-v", " double"),
            ("--copyright", "General Public License"),
        ):
            done = self.execute(flag)
            self.assertIn(text, done.stdout)
            self.assertEqual(done.stderr, "")

    def test_every_option_is_in_the_manual(self):
        manual = (Path(__file__).parents[2] / "docs" / "options.md").read_text()
        options = re.findall(
            r"^  (?:-., |    )(--[\w.-]+)", self.execute("-?").stdout, re.MULTILINE
        )
        self.assertGreater(len(options), 40)
        self.assertEqual([option for option in options if f"`{option}" not in manual], [])


class Tags(ProgramTest):
    def test_path_comes_first_and_tags_last(self):
        done = self.execute(*BUNDLE)
        first, *rest = done.stderr.splitlines()
        self.assertRegex(first, r"^Using .+ path$")
        self.assertEqual(rest, tag_lines(done.stderr))
        title = self.execute("--version").stdout.strip()
        self.assertEqual(
            rest[:3],
            [
                f"<search_application> {title} </search_application>",
                "<number_WUs> 4 </number_WUs>",
                "<number_params_per_WU> 26 </number_params_per_WU>",
            ],
        )
        self.assertEqual(done.stdout, "")
