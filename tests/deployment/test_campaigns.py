"""The campaign command's own logic, with the real program and a stand-in for the server."""

import gzip
import json
import shutil
from pathlib import Path
from unittest import mock

from campaigns import INPUTS, REJECTED, SURVEY, CampaignTest
from deployment import FIT_SAMPLES, SOURCE, DeploymentTest
from stand_in_server import OPEN_NAMES

from mws_campaign import files
from mws_campaign.program import Program

TITLES = "q;h;stream1.epsilon;stream1.mu;stream1.r;stream1.theta;stream1.phi;stream1.sigma"
SAMPLES = Path(__file__).with_name("samples")


class Killed(BaseException):
    pass


class Batches(CampaignTest):
    def start(self, name="scan", status=0):
        rows = [f"{0.3 + row / 10:.1f};0,998;-1;190;20;1,2;2,2;1,5" for row in range(7)]
        (self.folder / "table.csv").write_text("\n".join([TITLES, "# a note", *rows]))
        # As if a vector took a second.
        times = [1, 8]

        def timed(_, *words):
            return times.pop(0), self.site.program.require(*words)

        with mock.patch.object(Program, "timed", timed):
            words = [*INPUTS, "--vectors", self.folder / "table.csv", "--task-seconds", 3]
            return self.campaign("batch", name, *words, status=status)

    def assert_whole(self):
        self.assertEqual(self.status()["state"], "finished")
        self.campaign("results", "scan", "-o", self.folder / "rows", "--vectors", self.folder / "v")
        for vectors in ("table.csv", "v"):
            local = self.execute(*INPUTS, "--vectors", vectors).stdout
            self.assertEqual((self.folder / "rows").read_text(), local)

    def test_rows_come_back_in_order_after_boinc_has_deleted_its_files(self):
        self.start()
        self.assertEqual(len(self.server.workunits), 3)
        for number in (2, 0, 1):
            self.assertEqual(self.status()["state"], "running")
            self.finish(number).unlink()
        shutil.rmtree(self.server.download)
        self.assert_whole()
        self.assertEqual(self.status()["best"]["vector"][:2], [0.998, 0.6])

    def test_columns_reach_the_tasks_and_their_validation(self):
        rows = (FIT_SAMPLES / "stars.txt").read_text().splitlines()[1:]
        stars, vectors = self.folder / "stars.csv", self.folder / "table.csv"
        stars.write_text("ra x y far\n" + "".join(f"7 {row}\n" for row in rows))
        vectors.write_text("id 0.998 0.6 -1 190 20 1.2 2.2 1.5\n")
        words = ["batch", "scan", *INPUTS, "-s", stars, "--vectors", vectors]
        words += ["--vector-columns", "2-9"]
        for unsafe in ('x,y,far" --other', "x,y,<far>", "x,y,far\n"):
            with self.assertRaises(SystemExit):
                self.campaign(*words, "--columns", unsafe)
        self.campaign(*words, "--columns", "x,y,4")
        upload = self.finish(0)
        local = self.execute(*INPUTS, "--vectors", vectors, "--vector-columns", "2-9").stdout
        self.assertEqual(upload.read_text(), local)

    def test_an_unfinished_batch_gives_rows_only_with_their_vectors(self):
        self.start()
        self.finish(1)
        self.assertEqual(self.status()["summary"], "3 of 7 vectors are scored")
        words = ["results", "scan", "-o", self.folder / "rows", "--partial"]
        self.assertIn("1 of 3", self.campaign(*words, status=1))
        self.campaign(*words, "--vectors", self.folder / "v")
        local = self.execute(*INPUTS, "--vectors", "v").stdout
        self.assertEqual((self.folder / "rows").read_text(), local)

    def test_a_failed_task_is_sent_again_then_given_up_then_resumed(self):
        self.start()
        for number in (0, 0, 3, 4):
            self.fail_workunit(number)
        self.finish(1)
        self.finish(2)
        self.assertEqual((self.status()["state"], self.status()["given_up"]), ("stalled", [1]))
        self.campaign("resume", "scan")
        self.finish(5)
        self.assert_whole()

    def test_a_spoilt_upload_costs_one_attempt(self):
        self.start()
        upload = self.accepted(0)
        upload.write_text("spoilt\n")
        self.campaign("assimilate", 0, upload)
        self.assertEqual((self.status()["done"], len(self.server.workunits)), (0, 4))

    def test_a_kill_at_any_write_loses_nothing(self):
        self.start()
        sync = files.sync
        for number in range(3):
            upload = self.accepted(number)
            steps = iter(range(number + 1, -1, -1))

            def dying(path, steps=steps):
                if next(steps) == 0:
                    raise Killed
                sync(path)

            with mock.patch.object(files, "sync", dying), self.assertRaises(Killed):
                self.campaign("assimilate", number, upload)
            self.campaign("assimilate", number, upload)
        self.assert_whole()

    def test_workunits_that_could_not_be_made_are_made_later_and_once(self):
        self.server.down = True
        self.start(status=1)
        self.server.down = False
        self.campaign("advance")
        self.campaign("advance")
        self.assertEqual(len(self.server.workunits), 3)
        with mock.patch.object(self.server, "tool", side_effect=files.CampaignError):
            self.fail_workunit(0)
        self.assertEqual(len(self.server.workunits), 3)
        self.campaign("advance")
        self.assertEqual(len(self.server.workunits), 4)

    def test_cancelling_withdraws_the_open_tasks(self):
        self.start()
        self.finish(0)
        self.campaign("cancel", "scan")
        self.assertEqual(self.server.cancelled, [unit.name for unit in self.server.workunits[1:]])
        self.fail_workunit(1)
        self.assertEqual((len(self.server.workunits), self.status()["state"]), (3, "cancelled"))

    def test_a_cancel_that_fails_leaves_it_running(self):
        self.start()
        self.server.down = True
        self.campaign("cancel", "scan", status=1)
        self.assertIn("database is down", self.status()["fault"])
        self.server.down = False
        self.assertEqual(self.status()["state"], "running")

    def test_status_tells_of_a_broken_validator_and_of_the_time_left(self):
        self.start()
        self.finish(0)
        self.assertGreater(self.status()["seconds_left"], 0)
        for account in (1, 2):
            self.server.compute(1, account)
        self.assertEqual(self.status()["state"], "running")
        self.server.query("update result set received_time = 0")
        self.assertIn("validator has not looked", self.campaign("status"))
        self.server.validate(1, lambda *_: 3)
        self.assertEqual(self.status()["state"], "blocked")
        self.assertIn("validator failed", self.campaign("status"))
        upload = self.validate(1).upload
        self.assertIn("assimilator has not taken", self.campaign("status"))
        self.assimilate(1, upload)
        self.assertEqual(self.status()["state"], "running")

    def test_a_removed_campaign_leaves_no_inputs(self):
        self.start()
        self.start("other")
        self.campaign("cancel", "scan")
        shutil.rmtree(self.site.store.folder / "scan")

        def left():
            self.campaign("advance")
            paths = [*self.folder.glob("templates/*"), *self.folder.glob("download/*/*inputs")]
            return sorted(path.name.split("_")[1] for path in paths)

        self.assertEqual(left(), ["other", "other", "scan", "scan"])
        for number in range(3):
            self.fail_workunit(number)
        self.assertEqual(left(), ["other", "other"])

    def test_results_wait_for_a_damaged_campaign_to_be_mended(self):
        self.start()
        upload = self.accepted(0)
        plan = self.site.store.folder / "scan" / "campaign.json"
        whole = plan.read_text()
        plan.write_text(whole[:50])
        self.assertIn("damaged", self.campaign("assimilate", 0, upload))
        self.fail_workunit(1)
        upload.unlink()
        plan.write_text(whole)
        self.campaign("advance")
        self.finish(2)
        self.finish(3)
        self.assert_whole()

    def test_only_a_verdict_rejects(self):
        self.start()
        honest = self.server.compute(0)
        self.campaign("validate", honest, self.server.compute(0, account=2))
        text = honest.read_bytes()
        tags = self.server.result_of(honest).stderr.replace("\n", " ")
        forgeries = [
            text.replace(b"\n-", b"\n-1"),
            text + b"# spam\n",
            gzip.compress(text),
            f"{tags}\nx\n".encode() + b"-1.5 7 7 7 7\n" * 3,
        ]
        for account, forged in enumerate(forgeries, 3):
            other = self.server.compute(0, account)
            other.write_bytes(forged)
            self.campaign("validate", other, status=REJECTED)
            if account == 3:
                self.campaign("validate", honest, other, status=REJECTED)
        (self.site.store.folder / "scan" / "stars.txt").unlink()
        self.assertIn("cannot be checked", self.campaign("validate", honest, status=1))

    def test_wrong_input_leaves_nothing(self):
        self.assertIn("no name", self.start("a;b", status=1))
        (self.folder / "short").write_text("1 2 3 4 5 6 7 8\n1 2 3\n")
        words = ["batch", "scan", *INPUTS, "--vectors", self.folder / "short"]
        self.assertIn("short:2", self.campaign(*words, status=1))
        self.assertEqual((self.site.store.names(), self.server.workunits), ([], []))
        self.start()
        self.assertIn("already", self.start(status=1))

    def test_a_campaign_of_format_1_goes_on(self):
        shutil.copytree(SAMPLES / "campaigns-1", self.site.store.folder)
        for name in ("best", "scan"):
            for known_as, source in zip(OPEN_NAMES, INPUTS[1::2], strict=False):
                shutil.copy(source, self.site.store.folder / name / known_as)
        self.campaign("advance")
        for number in range(len(self.server.workunits)):
            self.finish(number, account=2)
        states = [status["state"] for status in json.loads(self.campaign("status", "--json"))]
        self.assertEqual(states, ["finished", "finished"])
        self.campaign("results", "scan", "-o", self.folder / "rows")
        self.assertEqual(len((self.folder / "rows").read_text().splitlines()), 2 + 7)


class Searches(CampaignTest):
    def start(self, *options):
        self.start_with(INPUTS, *options)

    def start_with(self, inputs, *options):
        self.campaign(
            "search",
            "best",
            *inputs,
            "--task-seconds",
            0.01,
            "--at-once",
            2,
            "--second-copies",
            0,
            *options,
        )

    def test_it_tops_up_seeds_until_several_accounts_agree(self):
        self.start("--agree", 2, "--seed", 5, "--fix", "h")
        for number in range(3):
            self.finish(number)
            self.assertEqual((self.status()["state"], self.status()["open"]), ("running", 2))
        self.finish(3, account=2)
        self.assertEqual(self.status()["state"], "finishing")
        self.campaign("validate", self.server.compute(3))
        self.finish(4)
        self.assertEqual((self.status()["state"], len(self.server.workunits)), ("finished", 5))

        outputs = ["-o", self.folder / "best.json", "--write-parameters", self.folder / "best"]
        self.assertRegex(self.campaign("results", "best", *outputs), "of [45] fits reached")
        report = json.loads((self.folder / "best.json").read_text())
        self.assertLessEqual(set(range(5, 9)), {fit["seed"] for fit in report["merged"]})
        self.assertEqual(report["vector"], self.status()["best"]["vector"])
        self.assertIn(repr(report["vector"][3]), (self.folder / "best").read_text())

    def start_survey(self, *options):
        self.start_with(["-a", SURVEY], "--agree", 2, *options)

    def test_one_account_cannot_end_a_surveys_search(self):
        self.start_survey("--most-tasks", 2)
        self.finish(0)
        self.finish(1)
        self.assertEqual((self.status()["state"], self.status()["accounts"]), ("stalled", {"1": 2}))
        self.campaign("resume", "best", "--most-tasks", 3)
        evidence = json.loads(self.finish(2, account=2).read_text())["log_evidence"]
        self.assertEqual(self.status()["state"], "finished")
        self.assertAlmostEqual(self.status()["best"]["log_evidence"], evidence, delta=3)

    def test_one_optimum_that_is_sent_again_counts_once(self):
        self.start("--accounts", 1, "--agree", 2)
        self.finish(0)
        campaign = self.site.store.read("best")
        campaign.mark_done(2, campaign.outcome(1))
        self.assertEqual(self.status()["state"], "running")

    def test_a_task_that_is_too_long_for_boinc_is_refused(self):
        words = ["search", "best", *INPUTS, "--task-seconds", 0.01, *["--fix", "h"] * 50]
        self.assertIn("100 words", self.campaign(*words, status=1))
        self.assertEqual(self.site.store.names(), [])

    def test_a_survey_takes_its_tables_along_and_grows(self):
        self.start_survey()
        for account, (forged, cause) in enumerate(
            [
                ({"engine": 1}, "engine"),
                ({"log_evidence": None}, "evidence"),
                ({"vector": 7}, "no fit"),
            ],
            5,
        ):
            output = self.server.compute(0, account)
            output.write_text(json.dumps(json.loads(output.read_text()) | forged))
            self.assertIn(cause, self.campaign("validate", output, status=REJECTED))
        self.finish(0)
        self.finish(1, account=2)
        self.campaign("results", "best", "--write-parameters", self.folder / "best.lua")
        self.assertEqual((self.folder / "best.lua").read_text().count("kind ="), 2)
        shutil.rmtree(self.site.store.folder)
        self.execute("-a", "best.lua")

    def test_a_survey_of_many_fields_is_one_input_for_the_cpu(self):
        titles, *rows = SURVEY.with_suffix(".csv").read_text().splitlines()
        fields = []
        for at in range(120):
            own = [row for row in rows if int((float(row.split(",")[0]) - 50) * 3) == at]
            (self.folder / f"{at}.csv").write_text("\n".join([titles, *own]))
            fields.append(
                f'{{ name = "f{at}", stars = "{at}.csv", tracer = {{ 0.6, 0.15 }}, '
                "magnitudes = { 14, 19 }, "
                f"footprint = {{ boxes = {{ {{ 50 + {at} / 3, 50 + {at + 1} / 3, 45, 65 }} }} }} }}"
            )
        many = self.folder / "many.lua"
        many.write_text(f"{SURVEY.read_text()}\nclumps = false\nfields = {{ {', '.join(fields)} }}")
        self.start_with(["-a", many])
        self.assertEqual(self.server.field(0, "app"), "milkyway_campaign_cpu")
        self.assertLess(self.server.field(0, "disk"), 50e6)
        self.assertAlmostEqual(json.loads(self.finish(0).read_text())["stars"], len(rows), delta=20)

    def test_another_seeds_report_or_an_idle_one_is_rejected(self):
        self.start()
        first, second = self.server.compute(0), self.server.compute(1)
        shutil.copy(first, second)
        self.campaign("validate", second, status=REJECTED)
        idle = self.server.compute(1, account=2)
        self.execute("fit", *INPUTS, "--seed", 2, "--max-evaluations", 1, "--report", idle)
        self.assertIn("evaluations", self.campaign("validate", idle, status=REJECTED))
        starts = ["--no-start" not in unit.words for unit in self.server.workunits]
        self.assertEqual(starts, [True, False])

    def test_it_stalls_at_its_limit_until_that_is_raised(self):
        self.start("--most-tasks", 2, "--agree", 2)
        self.finish(1)
        self.finish(0)
        self.assertEqual(self.status()["state"], "stalled")
        self.campaign("resume", "best", "--most-tasks", 3)
        self.assertEqual((self.status()["state"], len(self.server.workunits)), ("running", 3))


class Bundles(CampaignTest):
    def test_a_bundle_is_judged_and_kept_by_its_stderr(self):
        line = "-f -c -np 8 -p 0.998 0.6 -1 190 20 1.2 2.2 1.5"
        for name, source in zip(OPEN_NAMES, INPUTS[1::2], strict=False):
            self.server.put(source, "download_dir", name)
        staged = {name: name for name in OPEN_NAMES[:2]}
        self.server.add_workunit("de_1", line, staged, 2, 1e8, 1, "", "templates/milkyway_out")
        honest, forged = self.finish(0), self.server.compute(0, account=2)
        stderr = self.server.result_of(forged).stderr
        kept = self.site.store.folder / "_other" / "de_1" / "stderr.txt"
        self.assertEqual(kept.read_text(), stderr)
        self.campaign("validate", honest, forged)
        stderr = stderr.replace("<search_likelihood> -", "<search_likelihood> -1")
        self.server.query("update result set stderr_out = ? where userid = 2", stderr.encode())
        self.campaign("validate", forged, status=REJECTED)
        self.campaign("validate", honest, forged, status=REJECTED)


class Scripts(DeploymentTest):
    def test_they_translate_for_boinc(self):
        shutil.copytree(SOURCE / "boinc" / "deployment" / "bin", self.folder / "bin")
        command = self.folder / "bin" / "mws_campaign"
        for body, status in [
            ("", 0),
            (f"exit {REJECTED}", 1),
            ("exit 11", 3),
            ("exit 1", 3),
            ("kill -9 $$", 3),
        ]:
            command.write_text(f"#!/bin/sh\n{body}\n")
            self.call("bin/mws_validate", "file", status=status)
        command.write_text('#!/bin/sh\necho "$@"\n')
        failed = self.call("bin/mws_assimilate", "--error", 2, "name", 17, 0)
        self.assertEqual(failed.stdout, "assimilate 17\n")
