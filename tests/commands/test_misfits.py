"""A model that does not suit its stars or its flags, and questions that must get one answer."""

import json
import re

from program import SYNTHETIC, ProgramTest, rows_of

STARS = ["-s", SYNTHETIC / "stars-north.txt"]


def area(mu=(135, 240), r=(16, 22.5), nu=(-1.25, 1.25)):
    sides = zip(("r", "mu", "nu"), (r, mu, nu), (70, 80, 16), strict=True)
    return (
        "{" + "".join(f"{k}_min={a}, {k}_max={b}, {k}_steps={n}," for k, (a, b), n in sides) + "}"
    )


class ModelTest(ProgramTest):
    def model(self, *areas, background="epsilon = 0.998", mu=180.1, sigma=3.34):
        (self.folder / "model.lua").write_text(
            f"wedge = 15\nbackground = {{ q = 0.56, {background} }}\n"
            f"streams = {{{{ epsilon=-1.8, mu={mu}, r=27.56, theta=1.2, phi=0.4,\n"
            f"               sigma={sigma} }}}}\n"
            f"area = {{ {', '.join(areas or [area()])} }}\n"
        )
        return ["-a", "model.lua", *STARS]

    def warnings(self, *words):
        return "\n".join(re.findall("^Warning: (.*)", self.execute(*words).stderr, re.MULTILINE))

    def fit(self, *words):
        return json.loads(self.execute("fit", "--local", "--json", *words).stdout)


class Warnings(ModelTest):
    def test_a_sound_workunit_gets_none(self):
        self.assertEqual(self.warnings(*self.model()), "")
        self.assertEqual(self.warnings("fit", "--local", *self.model(area(mu=(495, 600)))), "")

    def test_uncovered_stars_are_counted_once(self):
        for words in ([], ["fit", "--local"], ["members"]):
            cut = self.warnings(*words, *self.model(area(), area(mu=(-180, -170))))
            left_out = self.warnings(*words, *self.model(area(mu=(135, 180)), area(mu=(135, 136))))
            self.assertRegex(cut, r"\A\d+ of the 8000 stars lie inside a cut.* \(cut 1\)\Z")
            self.assertEqual(len(re.findall(r"of the 8000 stars lie outside", left_out)), 1)
        # The cut and the two sides of it hold all the stars between them.
        counts = [
            int(re.search(r"(\d+) of the 8000", self.warnings(*self.model(*areas)))[1])
            for areas in ([area(), area(mu=(180, 190))], [area(mu=(180, 190))])
        ]
        self.assertEqual(sum(counts), 8000)

    def test_a_small_cut_that_is_full_of_stars(self):
        stars = self.execute("mock", *self.model()[:2], "-n", 60000).stdout
        (self.folder / "many").write_text(stars)
        words = self.model(area(), area(mu=(200, 200.05)))
        self.assertRegex(self.warnings(*words, "-s", "many"), r"^[1-5]\d of the 60000 .* a cut")

    def test_cuts_that_overlap_or_leave_the_area(self):
        first = area(mu=(180, 190))
        self.assertIn("cuts 1 and 2 overlap", self.warnings(*self.model(area(), first, first)))
        meeting = self.model(area(), first, area(mu=(190, 191)))
        self.assertNotRegex(self.warnings(*meeting), "overlap|subtracted")
        astray = self.model(area(), area(mu=(-182, -180), nu=(-2, 0)))
        self.assertIn("cut 1 has nu from -2 to 0, but", self.warnings(*astray))

    def test_a_fit_over_empty_sky(self):
        wide = area(mu=(135, 270))
        said = self.warnings("fit", "--local", *self.model(wide))
        self.assertRegex(said, r"no stars with mu from 240\.\d to 270")
        self.assertEqual(
            self.warnings("fit", "--local", *self.model(wide, area(mu=(240, 270)))), ""
        )

    def test_values_that_have_no_effect(self):
        self.assertIn("r0 is 20", self.warnings(*self.model(background="epsilon = 1, r0 = 20")))
        self.assertEqual(self.warnings(*self.model(background="r0 = 20")), "")
        self.assertIn("no effect", self.warnings(*self.model(background="r0 = 9, a = 1"), "-y"))
        text = (SYNTHETIC / "classic.txt").read_text()
        text = re.sub(r"(background_parameters)\[4\](.*)", r"\1[7]\2, 30, 20, 10", text)
        (self.folder / "seven").write_text(text.replace("aux_bg_profile: 0", "aux_bg_profile: 1"))
        self.assertRegex(self.warnings("-a", "seven", *STARS), r"seven:\d+: aux_bg_profile")
        self.assertEqual(
            self.tags("-a", "seven", *STARS), self.tags("-a", SYNTHETIC / "classic.txt", *STARS)
        )

    def test_what_lies_beyond_the_efficiency_is_named(self):
        (self.folder / "far").write_text("250 68 20\n250 68 95\n")
        self.assertIn("star 2 is at 95 kpc", self.warnings(*self.model(), "-s", "far", "-f"))
        deep = self.model(area(r=(16, 27)), sigma=50)
        self.assertIn("the area reaches magnitude 27", self.warnings(*deep, "-f"))

    def test_written_files_record_their_flags(self):
        for background in ("epsilon = 0.998", "epsilon = 0.998, c = 1e-9"):
            words = self.model(background=background)
            self.fit(*words, "-f", "--write-parameters", "best", "--report", "fit.json")
            self.assertEqual(self.warnings("-a", "best", *STARS, "-f"), "")
            self.assertIn(
                "with '--modfit', but is used with 'no", self.warnings("-a", "best", *STARS)
            )
        verdict = self.execute("validate", "fit.json", *words, status=1).stdout
        self.assertIn("with --modfit, not with no flags", verdict)
        merge = ["fit", "--merge", "fit.json", "-a", "best", "--write-parameters", "merged"]
        self.assertEqual(self.warnings(*merge), "")
        self.assertEqual(self.warnings("-a", "merged", *STARS, "-f"), "")
        self.assertIn("not with --newbg", self.warnings(*merge, "-y"))

    def test_a_tuning_option_out_of_range_is_ignored(self):
        for option in ("-q 0", "-m -3", "-w -1", "-b 5", "-d -1", "-l -1", "--nthreads 0"):
            self.assertIn("so it is ignored", self.warnings(*self.model(), *option.split()))
        self.assert_refused("--device: 'x'", *self.model(), "-d", "x")


class OneAnswer(ModelTest):
    def test_mu_may_be_written_a_turn_away(self):
        usual, turned = (self.fit(*self.model(mu=mu)) for mu in (180, -180))
        for key in ("workunit", "vector", "errors"):
            self.assertEqual(usual[key], turned[key])

    def test_absurd_bounds_leave_the_errors_alone(self):
        usual = self.fit(*self.model(), "--write-parameters", "best")
        text = (self.folder / "best").read_text()
        (self.folder / "wide").write_text(re.sub(r"(weight_m(in|ax): -?)20\n", r"\g<1>1e9\n", text))
        wide = self.fit("-a", "wide", *STARS)
        self.assertNotEqual(wide["workunit"], usual["workunit"])
        for one, other in zip(usual["errors"], wide["errors"], strict=True):
            self.assertTrue(one == other or abs(one / other - 1) < 0.01, (one, other))

    def test_a_saved_model_poses_the_same_question(self):
        for held in ([], ["--fix", "stream1.theta"]):
            words = self.model()
            self.fit(*words, "--max-evaluations", 1, "--write-parameters", "saved")
            first, second = self.fit(*words, *held), self.fit("-a", "saved", *STARS, *held)
            self.assertEqual(first["workunit"], second["workunit"])
            self.assertAlmostEqual(first["log_likelihood"], second["log_likelihood"], 3)

    def test_a_fit_is_written_with_the_bounds_that_it_had(self):
        self.fit(*self.model(sigma=30), "--write-parameters", "best", "--report", "fit.json")
        self.execute("validate", "fit.json", "-a", "best", *STARS)

    def test_a_search_refuses_what_an_evaluation_does(self):
        (self.folder / "few").write_text(
            "".join((SYNTHETIC / "stars-north.txt").read_text().splitlines(True)[1:201])
        )
        words = [*self.model(background="r0 = -8", sigma=20), "-s", "few", "-f"]
        self.assertIn("of the background is not finite", self.warnings(*words, "--results", "rows"))
        self.assertEqual(
            rows_of((self.folder / "rows").read_text())[0]["search_likelihood"], [-999]
        )
        swept = self.execute("sweep", *words, "--vary", "q,0.56,0.6,2").stdout
        self.assertEqual(swept.splitlines()[1], "0.56,-999")
