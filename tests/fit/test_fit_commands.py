"""Runs fit, mock, members and sweep as a user would."""

import json
import shutil
import signal
from pathlib import Path

from program import CHECKPOINT, ProgramTest

SAMPLES = Path(__file__).resolve().parent / "samples"
FILES = "-a model.lua -s stars.txt -f"
SEARCH = f"fit {FILES} --json --seed 3 --patience 4"


class FitCommands(ProgramTest):
    def setUp(self):
        super().setUp()
        for name in ("model.lua", "stars.txt"):
            shutil.copy(SAMPLES / name, self.folder)

    def json_of(self, line):
        return json.loads(self.run_program(line).stdout)

    def test_from_a_mock_to_its_members(self):
        self.run_program("mock -a model.lua -f --count 3000 -o stars.txt --labels labels.txt")
        table = self.run_program(f"fit {FILES} --local --report fit.json --write-parameters best")
        report = json.loads((self.folder / "fit.json").read_text())
        self.assertRegex(table.stdout, rf"stream1\.r +{report['vector'][4]:.6f} +[\d.]+  kpc")
        self.assertLess(abs(report["vector"][4] - 20), 4 * report["errors"][4])

        best = "-a best -s stars.txt -f"
        tags = self.run_program(best).stderr
        scored = float(tags.split("<search_likelihood>")[1].split()[0])
        self.assertAlmostEqual(scored, report["search_likelihood"], 12)

        rows = self.csv_of(f"members {best}")
        self.assertEqual(list(rows[0]), ["l", "b", "r", "background", "stream1"])
        first_star = (self.folder / "stars.txt").read_text().splitlines()[1].split()
        self.assertEqual([float(rows[0][key]) for key in "lbr"], [float(x) for x in first_star])
        chances = [float(row["stream1"]) for row in rows]
        self.assertAlmostEqual(sum(chances), report["star_counts"][1], 4)
        labels = (self.folder / "labels.txt").read_text().split()
        likely = [label for label, chance in zip(labels, chances, strict=True) if chance > 0.7]
        self.assertGreater(likely.count("1"), 0.7 * len(likely))

        q = report["vector"][1]
        rows = self.csv_of(f"sweep {best} --vary q,{q - 0.1},{q + 0.1},3 --vary stream1.r,19,21,2")
        self.assertEqual([row["stream1.r"] for row in rows], ["19", "21"] * 3)
        self.assertAlmostEqual(
            float(max(rows, key=lambda r: float(r["search_likelihood"]))["q"]), q
        )

        self.assertEqual(self.files(), ["best", "fit.json", "labels.txt", "model.lua", "stars.txt"])

    def test_an_interrupted_search_resumes_to_the_same_fit(self):
        search = self.launch(*SEARCH.split(), "--verbose", "--patience", 1000000)
        next(line for line in search.stderr if line.startswith("Round 1:"))
        search.send_signal(signal.SIGTERM)
        rounds = 1 + search.stderr.read().count("Round ")
        self.assertEqual(search.wait(), 143)
        # Wherever the signal found the search, one with this patience would have got that far.
        longer = f"{SEARCH} --patience {rounds + 3}"
        resumed = self.run_program(f"{longer} --verbose --nthreads 3")
        self.assertNotIn(CHECKPOINT, self.files())
        whole = self.json_of(longer)
        self.assertNotIn("Round 1:", resumed.stderr)
        for key in ("vector", "errors", "evaluations"):
            self.assertEqual(json.loads(resumed.stdout)[key], whole[key])

    def test_a_checkpoint_of_version_1_resumes(self):
        shutil.copy(SAMPLES / "checkpoint-1", self.folder / CHECKPOINT)
        resumed = self.run_program(f"{SEARCH} --verbose")
        self.assertNotIn("Round 1:", resumed.stderr)
        self.assertEqual(json.loads(resumed.stdout)["ending"], "converged")

    def test_merging_takes_the_best_of_one_workunit(self):
        self.run_program(f"fit {FILES} --local --max-evaluations 2 --report rough.json")
        best = self.json_of(f"fit {FILES} --local --json --report best.json")
        merged = self.json_of(
            "fit --merge rough.json best.json --json -a model.lua --write-parameters p"
        )
        self.assertEqual(merged["vector"], best["vector"])
        self.assertEqual([fit["source"] for fit in merged["merged"]], ["best.json", "rough.json"])
        self.assertIn(repr(best["vector"][3]), (self.folder / "p").read_text())

        (self.folder / "all.json").write_text(json.dumps(merged))
        again = self.run_program("fit --merge all.json best.json best.json")
        self.assertIn("1 of 2 fits reached", again.stdout)

        model = (self.folder / "model.lua").read_text()
        (self.folder / "16.lua").write_text(model.replace("wedge = 15", "wedge = 16"))
        refusal = self.run_program("fit --merge all.json -a 16.lua --write-parameters p", 1)
        self.assertIn("16.lua is of stripe 16", refusal.stderr)

        self.run_program(f"fit {FILES} --local --fix q --report other.json")
        self.assertIn("different", self.run_program("fit --merge best.json other.json", 1).stderr)

    def test_wrong_input_is_refused_and_nothing_is_lost(self):
        stars = (self.folder / "stars.txt").read_text()
        for line, cause in [
            (f"fit {FILES} --fix all", "--free all"),
            (f"fit {FILES} --fix stream2.mu", "no parameter 'stream2.mu'"),
            (f"fit {FILES} --strategy guess", "unknown strategy"),
            (f"fit {FILES} --time-limit 0", "time limit"),
            (f"fit {FILES} --report stars.txt", "stars.txt"),
            (f"fit {FILES} -- 1 0 -1 190 20 1 1 2", "q is 0"),
            (f"fit {FILES} -- " + "1 " * 16, "one vector"),
            ("fit --merge stars.txt", "stars.txt: not a fit's JSON report"),
            ("fit --merge", "no reports"),
            ("mock -a model.lua --count 0 -o stars.txt", "count"),
            (f"members {FILES} -o stars.txt", "stars.txt"),
            (f"sweep {FILES}", "--vary"),
            (f"sweep {FILES} --vary q,1,2", "NAME,MIN,MAX,POINTS"),
        ]:
            with self.subTest(line):
                self.assertIn(cause, self.run_program(line, 1).stderr)
        self.assertEqual((self.folder / "stars.txt").read_text(), stars)
