"""The unmodified program on the stand-in driver: IL on each card, and every way to fall back."""

import os
import re
import subprocess
import unittest

from program import CASES, SYNTHETIC, ProgramTest, rows_of

DRIVER = os.environ.get("MWS_IL_DRIVER", "")
CARDS = ("rv770", "cypress", "cayman")
FALLBACK = "Warning: falling back from the IL kernel to the OpenCL C kernel: "
TOLERANCE = 1e-11
LAUNCHES_PER_CHECK = 2


class EmitIl(ProgramTest):
    def test_prints_the_kernel_for_the_file_and_the_target(self):
        for card, uav in zip(CARDS, (1, 11, 11), strict=True):
            for name, streams in (("disk", 4), ("classic", 1)):
                text = self.execute("--emit-il", card, "-a", SYNTHETIC / f"{name}.txt").stdout
                self.assertRegex(text, r"(?s)\Ail_cs_2_0\n.*\nend\n\Z")
                self.assertIn(f"dcl_raw_uav_id({uav})", text)
                self.assertEqual("dcl_arena_uav_id(8)" in text, card != "rv770")
                self.assertEqual("; the disk" in text, name == "disk")
                self.assertEqual(text.count("; a stream"), streams)

    def test_refuses_what_has_no_kernel(self):
        disk = CASES["disk"]["words"]
        self.assert_refused("not an IL target", "--emit-il", "tahiti", *disk)
        self.assert_refused("Hernquist", "--emit-il", "cayman", "--newbg", *disk)


@unittest.skipUnless(DRIVER, "the stand-in driver needs PoCL")
class StandIn(ProgramTest):
    def setUp(self):
        super().setUp()
        self.use_workunit("disk", "north")

    def use_workunit(self, name, hemisphere):
        """A bundled workunit, with few enough cells and stars for the interpreter."""
        text = (SYNTHETIC / f"{name}.txt").read_text()
        for axis, steps in (("r", 8), ("mu", 14), ("nu", 5)):
            text = re.sub(rf"(?m)^({axis}(_cut)?\[.*, )\d+$", rf"\g<1>{steps}", text)
        (self.folder / "parameters.txt").write_text(text.replace("convolve: 120", "convolve: 20"))
        stars = (SYNTHETIC / f"stars-{hemisphere}.txt").read_text().splitlines()[1:101]
        (self.folder / "stars.txt").write_text("\n".join(["100", *stars, ""]))

    def score(self, *words, **options):
        done = self.execute("-a", "parameters.txt", "--results", "rows.txt", *words, **options)
        return rows_of((self.folder / "rows.txt").read_text()), done.stderr

    def run_on_card(self, *words, **settings):
        """Checks the answer against the CPU's, and returns stderr and the IL kernels' launches."""
        launches = self.folder / "launches.txt"
        launches.write_text("")
        settings = {"card": "cypress", "record": self.folder} | settings
        environment = os.environ | {"OCL_ICD_VENDORS": DRIVER}
        environment |= {f"STAND_IN_{key.upper()}": str(value) for key, value in settings.items()}
        rows, stderr = self.score("--opencl", *words, env=environment)
        for row, expected in zip(rows, self.score(*words)[0], strict=True):
            for tag, values in expected.items():
                for value, wanted in zip(row[tag], values, strict=True):
                    scale = abs(wanted) if tag.endswith("integral") else 1
                    self.assertLessEqual(abs(value - wanted), TOLERANCE * scale, tag)
        return stderr, len(launches.read_text().split())

    def assert_runs_in_il(self, *words, **settings):
        with self.subTest(words=words, **settings):
            stderr, launches = self.run_on_card("--verbose", *words, **settings)
            self.assertIn("Using the IL kernel", stderr)
            self.assertNotIn(FALLBACK, stderr)
            self.assertGreater(launches, LAUNCHES_PER_CHECK * stderr.count("The IL kernel ("))

    def test_every_card_and_arithmetic(self):
        for card in CARDS:
            self.assert_runs_in_il("--quadrature", "full", card=card)
            self.assert_runs_in_il("--quadrature", "full", card=card, dmad="unfused", ulps=16)

    def test_fast_rules(self):
        self.assert_runs_in_il("-f", card="rv770", dmad="unfused", check_source=1)
        self.assert_runs_in_il("-f", card="cayman", ulps=16)

    def test_classic_with_a_cut(self):
        self.use_workunit("classic", "south")
        self.assert_runs_in_il("--quadrature", "full", card="rv770")

    def test_a_batch_with_a_halo_out_of_range(self):
        self.use_workunit("classic", "south")
        stream = "-1.7 16.3 26.1 1.4 0.08 2.4"
        vectors = "".join(f"{q} 16.7 {stream}\n" for q in (0.6, 1e-20, 0.7))
        (self.folder / "vectors.txt").write_text(vectors)
        stderr, launches = self.run_on_card("--verbose", "--vectors", "vectors.txt")
        self.assertIn("out of the IL kernel's range", stderr)
        self.assertNotIn(FALLBACK, stderr)
        self.assertGreater(launches, 2 * LAUNCHES_PER_CHECK)

    def test_readelf_accepts_the_patched_binary(self):
        emitted = self.execute("--emit-il", "cypress", "-a", "parameters.txt").stdout
        for expansion in (2, 0.1):
            self.assert_runs_in_il("--quadrature", "full", uav=7, first_slot=2, expansion=expansion)
            listing = subprocess.run(
                ["readelf", "--all", "--wide", "--string-dump=.amdil", self.folder / "patched.bin"],
                capture_output=True,
                text=True,
                check=True,
            )
            # AMD's compiler leaves sh_info at 0, and the patcher does not touch it.
            self.assertEqual([x for x in listing.stderr.splitlines() if "sh_info" not in x], [])
            self.assertIn("dcl_raw_uav_id(7)", listing.stdout)
            size = len(emitted.replace("_id(11)", "_id(7)"))
            self.assertRegex(listing.stdout, rf" {size} OBJECT .* __OpenCL_sum_rays_amdil")

    def test_every_failure_falls_back(self):
        for settings, cause in (
            ({"fault": "source-build"}, "compiler was told to fail"),
            ({"fault": "binary-build"}, "assembler was told to fail"),
            ({"fault": "damaged-binary"}, "cut short"),
            ({"fault": "wrong-result"}, "differs from the CPU"),
            ({"fault": "idle-kernel"}, "differs from the CPU"),
            ({"fault": "lost-scalar"}, "differs from the CPU"),
            ({"uav": 100}, "above 99"),
        ):
            with self.subTest(**settings):
                stderr, _ = self.run_on_card("--quadrature", "full", **settings)
                self.assertRegex(stderr, f"(?s){FALLBACK}.*{cause}")

    def test_a_launch_that_fails_after_the_check_falls_back(self):
        stderr, _ = self.run_on_card("--verbose", failing_launch=LAUNCHES_PER_CHECK + 1)
        self.assertRegex(stderr, rf"(?s)The IL kernel \(.*{FALLBACK}launching")
        self.assertEqual(stderr.count(FALLBACK), 1)

    def test_says_why_it_is_not_used(self):
        for words, settings, reason in (
            (["--force-no-il-kernel"], {}, "--force-no-il-kernel"),
            ([], {"extensions": ""}, "the platform lacks"),
            (["--newbg"], {}, "the halo is not"),
        ):
            stderr, launches = self.run_on_card("--verbose", *words, **settings)
            self.assertIn(f"Not using the IL kernel: {reason}", stderr)
            self.assertEqual(launches, 0)
