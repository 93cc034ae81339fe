"""`validate` and --self-test."""

import json
import shutil

from program import CASES, SYNTHETIC, ProgramTest

TAGS = """Error loading Lua script: '<name>' expected near '4'
<number_WUs> 2 </number_WUs>
<background_integral> 0.000158453924884 </background_integral>
<stream_integral>  32.918094904412186 </stream_integral>
<background_likelihood> -3.304613373114647 </background_likelihood>
<stream_only_likelihood>  -7.820224996220987 </stream_only_likelihood>
<search_likelihood> -2.983586373505472 </search_likelihood>
<background_likelihood1> -3.166543444269836 </background_likelihood1>
<stream_only_likelihood1>  -nan </stream_only_likelihood1>
<search_likelihood1> -999.000000000000000 </search_likelihood1>
"""
ROWS = """# milkyway_separation results 1
# search_likelihood background_integral stream1_integral background_likelihood stream1_likelihood
-2.983586373505472 0.00015845392488412 32.918094904412186 -3.304613373114647 -7.820224996220987
-999 nan nan nan nan
"""


class SavedResults(ProgramTest):
    def compare(self, first, second, *options, status):
        (self.folder / "a").write_text(first)
        (self.folder / "b").write_text(second)
        done = self.execute("validate", *options, "a", "b", status=status)
        return done.stdout + done.stderr

    def test_tags_and_rows_agree(self):
        self.assertIn("All 2 results agree", self.compare(TAGS, ROWS, status=0))

    def test_the_tolerance_decides(self):
        for text in (TAGS, ROWS):
            self.compare(text, text.replace("-2.98358637", "-2.98358642"), status=0)
            beyond = text.replace("-2.98358637", "-2.98358650")
            self.assertIn("vector 1", self.compare(text, beyond, status=1))
            self.compare(text, beyond, "--tolerance", "1e-6", status=0)

    def test_damage_is_no_match(self):
        for text, old, new in [
            (TAGS, "32.918", "32.928"),
            (TAGS, "-7.820224996220987", "nan"),
            (TAGS, "-999.0", "-2.9"),
            (TAGS, "</search_likelihood1>", ""),
            (TAGS, "> 2 <", "> 3 <"),
            (ROWS, "-999 nan nan nan nan\n", ""),
            (ROWS, "nan nan\n", "nan"),
            (ROWS, "results 1", "results 2"),
        ]:
            with self.subTest(old=old):
                self.compare(text, text.replace(old, new), status=1)
                self.compare(text.replace(old, new), text, status=1)

    def test_equal_files_without_results_are_no_match(self):
        titles = "".join(ROWS.splitlines(keepends=True)[:2])
        for text in ("", "crashed\n", titles, "<search_likelihood> nan </search_likelihood>"):
            self.compare(text, text, status=1)
            self.execute("validate", "a", status=1)

    def test_several_runs_in_one_stderr_must_agree(self):
        self.compare(TAGS, TAGS + TAGS.replace("-2.98358637", "-2.98358638"), status=0)
        other = TAGS + TAGS.replace("-2.98358637", "-2.5")
        self.assertIn("several runs", self.compare(TAGS, other, status=1))

    def test_a_file_that_is_cut_or_has_no_components_is_not_whole(self):
        titles, _, row, _ = (lines := ROWS.splitlines(keepends=True))
        for text, cause in [
            ("".join(lines[:3])[:-6], "ends within"),
            (titles + lines[1] + row.split()[0] + " nan" * 4 + "\n", "not finite"),
            (TAGS.replace("-7.820224996220987", "nan"), "not finite"),
        ]:
            (self.folder / "a").write_text(text)
            self.assertIn(cause, self.execute("validate", "a", status=1).stderr)

    def test_only_a_missing_folder_is_transient(self):
        (self.folder / "a").write_text(ROWS)
        self.execute("validate", "a")
        self.execute("validate", "a", "./absent", status=1)
        self.execute("validate", "a", "absent/b", status=3)

    def test_the_program_reads_what_it_writes(self):
        inputs = ["-a", SYNTHETIC / "disk.txt", "-s", SYNTHETIC / "stars-north.txt"]
        tags = self.execute(*inputs, "--results", "rows").stderr
        self.compare(tags, (self.folder / "rows").read_text(), "--tolerance", "1e-14", status=0)


class References(ProgramTest):
    def test_a_wrong_reference_fails(self):
        case = CASES["classic-lua"]
        for name in ("classic-lua.lua", "stars-south.txt"):
            shutil.copy(SYNTHETIC / name, self.folder)
        cases = [case]
        for tag in case["expected"][0]:
            expected = dict(case["expected"][0])
            expected[tag] = [value * (1 + 1e-8) for value in expected[tag]]
            cases.append(case | {"name": tag, "expected": [expected], "large": True})
        (self.folder / "cases.json").write_text(json.dumps(cases))
        scalar = ["validate", ".", "--force-no-intrinsics"]
        self.assertIn("1 passed, 5 failed", self.execute(*scalar, status=1).stdout)
        self.assertIn("1 passed, 0 failed", self.execute(*scalar, "--small").stdout)
        self.assertIn("no case", self.execute(*scalar, "--only", "absent", status=1).stderr)

    def test_a_broken_list_is_named(self):
        for text in ("[", '[{"name": "x"}]', '[{"name": "x", "args": "-a absent"}]'):
            (self.folder / "cases.json").write_text(text)
            self.assertIn("cases.json", self.execute("validate", ".", status=1).stderr)

    def test_the_self_test_covers_several_paths_and_leaves_nothing(self):
        rows = self.execute("--self-test").stdout.splitlines()[1:-1]
        self.assertGreater({row.split()[-5] for row in rows}, {"scalar"})
        self.assertEqual(list(self.folder.iterdir()), [])
