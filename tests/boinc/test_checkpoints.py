"""Standalone runs that are stopped, killed and resumed."""

import random
import shutil
import signal
import struct
from pathlib import Path

from processes import interfering, limit_files_to
from program import (
    BUNDLE,
    BUNDLE_FILES,
    CASES,
    CHECKPOINT,
    SYNTHETIC,
    ProgramTest,
    tag_lines,
    vector_lines,
)

SAMPLES = Path(__file__).parent / "samples"
FULL = ["--quadrature", "full"]
# The commands that wrote the samples.
GRID = [*BUNDLE, *FULL]
BATCH = [*BUNDLE_FILES, "--vectors", "vectors", "--results", "rows"]
SAMPLE_VECTORS = 16


class Resuming(ProgramTest):
    def restore(self, sample):
        shutil.copytree(SAMPLES / sample, self.folder, dirs_exist_ok=True)
        if sample.startswith("batch"):
            (self.folder / "vectors").write_text(vector_lines(SAMPLE_VECTORS))

    def assert_set_aside(self, reason, *words):
        kept = (self.folder / CHECKPOINT).read_bytes()
        stderr = self.execute(*words).stderr
        self.assertRegex(stderr, f"set aside .* because .*{reason}")
        self.assertEqual((self.folder / f"{CHECKPOINT}.rejected").read_bytes(), kept)
        return stderr

    def assert_left_alone(self, *words):
        kept = (self.folder / CHECKPOINT).read_bytes()
        stderr = self.execute(*words, "--checkpoint-interval", 0).stderr
        self.assertRegex(stderr, "left as it is, because .*other inputs")
        self.assertEqual((self.folder / CHECKPOINT).read_bytes(), kept)
        self.assertEqual([name for name in self.files() if CHECKPOINT in name], [CHECKPOINT])

    def test_stored_grid_checkpoint(self):
        self.restore("grid-1")
        stderr = self.execute(*GRID).stderr
        self.assertIn("Resuming", stderr)
        self.assert_tags(stderr, CASES["bundle"]["expected"])
        self.assertEqual(self.files(), [])

    def test_stored_batch_checkpoint(self):
        self.restore("batch-1")
        with (self.folder / "rows.partial").open("a") as rows:
            rows.write("-2.98 a row that was cut sh")
        self.assertIn("Resuming", self.execute(*BATCH).stderr)
        self.assert_bundle_rows((self.folder / "rows").read_text(), SAMPLE_VECTORS)
        self.assertEqual(self.files(), ["rows", "vectors"])

    def test_rows_that_were_already_in_place_are_taken_back(self):
        self.restore("batch-1")
        (self.folder / "rows.partial").rename(self.folder / "rows")
        self.assertIn("Resuming", self.execute(*BATCH).stderr)
        self.assert_bundle_rows((self.folder / "rows").read_text(), SAMPLE_VECTORS)

    def test_changed_rows_start_the_work_again(self):
        self.restore("batch-1")
        rows = self.folder / "rows.partial"
        rows.write_text(rows.read_text().replace("-2.98", "-2.99", 1))
        self.assert_set_aside("rows.partial", *BATCH)
        self.assert_bundle_rows((self.folder / "rows").read_text(), SAMPLE_VECTORS)

    def test_other_inputs_start_the_work_again(self):
        stars = (SYNTHETIC / "stars-north.txt").read_text().splitlines()
        (self.folder / "stars").write_text("\n".join([*stars[:-1], stars[1]]))
        model = (SYNTHETIC / "bundle.txt").read_text()
        (self.folder / "model").write_text(model.replace("22.5, 70", "22.4, 70"))
        (self.folder / "other").write_text(vector_lines(SAMPLE_VECTORS).replace("0.56", "0.57"))
        for words in (["-s", "stars"], ["-a", "model"], ["--vectors", "other"], ["-y"]):
            self.restore("batch-1")
            self.assert_left_alone(*BATCH, *words)
        self.restore("grid-1")
        self.assert_left_alone(*BUNDLE)

    def test_damaged_and_foreign_checkpoints_start_the_work_again(self):
        whole = (SAMPLES / "grid-1" / CHECKPOINT).read_bytes()
        original = b"separation_checkpoint\0" + struct.pack("<4i20d", 1, 46, 0, 0, *range(20))
        for reason, content in (
            ("damaged", b""),
            ("checksum", whole[:-1]),
            ("checksum", whole[:-50] + bytes([whole[-50] ^ 1]) + whole[-49:]),
            ("version 1", original),
        ):
            (self.folder / CHECKPOINT).write_bytes(content)
            self.assert_tags(self.assert_set_aside(reason, *BUNDLE), CASES["bundle"]["expected"])

    def test_ignore_and_cleanup(self):
        self.restore("grid-1")
        self.assertNotIn(CHECKPOINT, self.execute(*BUNDLE, "-i").stderr)
        self.assertEqual(self.files(), [CHECKPOINT])
        self.execute(*BUNDLE, "-i", "-c")
        self.assertEqual(self.files(), [])

    def test_full_disk_costs_one_warning(self):
        case = CASES["convolve-30"]
        words = [*case["words"], *FULL, "--checkpoint-interval", 0]
        stderr = self.execute(*words, preexec_fn=limit_files_to(100)).stderr
        self.assertEqual(stderr.count("Warning: no checkpoint was taken"), 1)
        self.assert_tags(stderr, case["expected"])
        self.assertEqual(self.files(), [])

    def test_no_room_for_the_tags_keeps_the_checkpoint(self):
        self.restore("grid-1")
        with Path("/dev/full").open("w") as full:
            self.assertEqual(self.launch(*GRID, stderr=full).wait(), 1)
        self.assertEqual(self.files(), [CHECKPOINT])

    def test_no_room_for_the_rows_keeps_the_checkpoint(self):
        self.restore("batch-1")
        room = (self.folder / "rows.partial").stat().st_size + 50
        stderr = self.execute(*BATCH, preexec_fn=limit_files_to(room), status=1).stderr
        self.assertIn("Error: cannot write rows", stderr)
        self.assertIn("Resuming", self.execute(*BATCH).stderr)
        self.assert_bundle_rows((self.folder / "rows").read_text(), SAMPLE_VECTORS)


class Kills(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = random.Random(4)
        self.kills = self.kills_in_a_write = self.resumptions = 0

    def assert_untroubled(self, stderr):
        self.assertNotRegex(stderr, "Warning(?!.*stars lie inside a cut)")

    def outcome(self, stderr):
        self.assert_untroubled(stderr)
        rows = self.folder / "rows"
        text = rows.read_text() if rows.exists() else None
        rows.unlink(missing_ok=True)
        self.assertEqual(set(self.files()) - {"vectors"}, set())
        return tag_lines(stderr), text

    def finish_despite_kills(self, words, most_kills):
        for _ in range(most_kills):
            threads = self.random.randint(1, 3)
            # With a checkpoint after every slice, the syncs come in a fixed order: of the rows, of
            # the new checkpoint, and of the folder once that has its name.
            env = interfering(signal=signal.SIGKILL, at_sync=self.random.randint(1, 12))
            process = self.launch(
                *words, "--nthreads", threads, "--checkpoint-interval", 0, env=env
            )
            stderr = process.communicate()[1]
            if process.returncode == 0:
                return stderr
            self.assertEqual(process.returncode, -signal.SIGKILL, stderr)
            self.assert_untroubled(stderr)
            self.kills += 1
            self.resumptions += "Resuming" in stderr
            self.kills_in_a_write += (self.folder / f"{CHECKPOINT}.partial").exists()
        return self.execute(*words).stderr

    def test_200_kills_change_no_digit(self):
        (self.folder / "vectors").write_text(vector_lines(100))
        cuts = [*CASES["disk-cuts"]["words"], *FULL, "--results", "rows"]
        works = [GRID, BATCH, cuts]
        wanted = [self.outcome(self.execute(*words).stderr) for words in works]
        for _ in range(4):
            for words, outcome in zip(works, wanted, strict=True):
                self.assertEqual(self.outcome(self.finish_despite_kills(words, 35)), outcome)
        print(f"{self.kills} kills, {self.kills_in_a_write} in a write; {self.resumptions} resumed")
        self.assertGreaterEqual(self.kills, 200)
        self.assertGreater(self.kills_in_a_write, 0)
        self.assertGreater(self.resumptions, 0)

    def test_two_stopped_runs_share_a_folder(self):
        runs = GRID, [*GRID, "-y"]
        for words in runs:
            env = interfering(signal=signal.SIGINT)
            self.execute(*words, "--nthreads", 1, env=env, status=128 + signal.SIGINT)
        self.assertEqual(len(self.files()), 2)
        for words in runs:
            self.assertIn("Resuming", self.execute(*words).stderr)
        self.assertEqual(self.files(), [])

    def test_signals_save_the_work(self):
        wanted = self.outcome(self.execute(*GRID).stderr)
        for number in (signal.SIGINT, signal.SIGTERM):
            env = interfering(signal=number)
            stderr = self.execute(*GRID, "--nthreads", 1, env=env, status=128 + number).stderr
            self.assertEqual(tag_lines(stderr), [])
            self.assertEqual(self.files(), [CHECKPOINT])
        stderr = self.execute(*GRID, "--nthreads", 3).stderr
        self.assertIn("Resuming", stderr)
        self.assertEqual(self.outcome(stderr), wanted)
