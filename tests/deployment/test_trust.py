"""No one account decides a search or trials, however lazy it is."""

import csv
import json
import random
import secrets
import shutil
import unittest
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

from campaigns import INPUTS, REJECTED, SURVEY, CampaignTest
from forger import skip_searches, with_counters

from mws_campaign import proof
from mws_campaign.accounts import Record

LAZY = 7


class TrustTest(CampaignTest):
    def setUp(self):
        super().setUp()
        # The secret draws all say no, unless a test says otherwise.
        patch = mock.patch.object(secrets.SystemRandom, "random")
        self.draw = patch.start()
        self.addCleanup(patch.stop)
        self.draw.return_value = 0.99

    def open_workunits(self):
        return [
            number
            for (number,) in self.server.query(
                "select id from workunit where assimilate_state = 0 order by id"
            )
        ]

    def do_honestly(self, number, forge=None):
        for account in (1, 2, 3):
            if self.send(number, account, forge):
                return
        self.fail("three honest accounts did not settle it")


class Searches(TrustTest):
    def setUp(self):
        super().setUp()
        self.campaign("search", "best", "-a", SURVEY, "--at-once", 3, "--most-tasks", 8)
        self.polished = json.loads(self.execute("fit", "--local", "-a", SURVEY, "--json").stdout)

    def idle(self, upload, **more):
        with_counters(self.polished | more, upload)

    def test_a_host_that_only_polishes_the_start_is_beaten_and_barred(self):
        self.finish(0, LAZY)
        self.assertGreater(self.server.credit_of(LAZY), 0)
        for number in (1, 2, 3):
            self.assertFalse(self.send(number, LAZY, self.idle))
        self.assertEqual((self.status()["state"], self.status()["awaiting_copy"]), ("running", 3))
        for number in (1, 2, 3):
            self.assertTrue(self.send(number, account=number))
        status = self.status()
        self.assertEqual((status["rejected"], status["barred"]), ({str(LAZY): 3}, [LAZY]))
        self.assertGreater(status["best"]["log_evidence"], self.polished["log_evidence"] + 15)
        self.assertAlmostEqual(
            self.server.credit_of(LAZY) + self.server.credit_of(LAZY, "host"), 0, 12
        )
        others = sum(self.server.credit_of(account) for account in (1, 2, 3, 99))
        self.assertAlmostEqual(self.server.credit_of(1, "team"), others)
        honest = self.server.compute(4, LAZY)
        self.assertIn("barred", self.campaign("validate", honest, status=REJECTED))

    def test_only_what_may_decide_is_proven_and_a_false_claim_is_a_loss(self):
        self.finish(0)
        campaign = self.site.store.read("best")
        campaign.mark_done(1, replace(campaign.outcome(1), search_likelihood=9))
        campaign.plan.details["proof_seconds"] = 1e3
        campaign.save()

        def stub(upload):
            kept = ("seed", "engine", "bic", "log_evidence", "evaluations", "ending", "vector")
            report = json.loads(upload.read_text())
            upload.write_text(json.dumps({key: report[key] for key in kept}))

        with mock.patch.object(proof, "check", wraps=proof.check) as check:
            self.assertFalse(self.send(1, 5, stub))
            self.assertTrue(self.send(1, 2))
            self.assertEqual(check.call_count, 0)
            self.assertFalse(self.send(2, 1))
            self.send(2, LAZY, lambda upload: self.idle(upload, log_evidence=15_000))
            self.assertEqual(check.call_count, 1)
        self.assertEqual(self.status()["rejected"], {str(LAZY): 1})
        for account, losses in ((1, 0), (LAZY, 1)):
            standings = list(self.site.store.accounts.read(account).comparisons.values())
            self.assertEqual(standings.count("beaten"), losses)
        # The stub stays out of the results, even where it claims the most.
        campaign.mark_done(1, replace(campaign.outcome(1), search_likelihood=0))
        self.assertIn("2.result is skipped", self.campaign("results", "best"))

    def test_a_late_copy_is_credited_after_boinc_has_deleted_the_others(self):
        self.finish(0)
        self.server.returned(0)[1].upload.unlink()
        self.campaign("validate", self.server.compute(0, account=5))

    def test_a_damaged_campaign_holds_up_no_other(self):
        self.campaign("search", "other", *INPUTS, "--task-seconds", 0.01)
        upload = self.accepted(0)
        plan = self.site.store.folder / "best" / "campaign.json"
        plan.write_text(plan.read_text().replace('"goal"', '"gaol"').replace('"stars"', '"tsars"'))
        self.assimilate(0, upload)
        self.assertIn("damaged", self.campaign("advance", status=1))
        self.assertIn("other: search, running", self.campaign("status", status=1))


class Records(unittest.TestCase):
    def test_a_host_that_is_honest_whenever_it_may_be_watched_is_barred(self):
        record, draw, kept = Record(), random.Random(1), set()
        for task in range(200):
            if not record.trusted:
                record.add_comparison(f"{task}_0", "confirmed")
            elif draw.random() < 0.1:
                record.add_comparison(f"{task}_0", "beaten")
                self.assertLessEqual(kept, set(record.doubted))
            else:
                record.take_on_trust(f"{task}_0")
                kept.add(f"{task}_0")
            record.add_comparison(f"{task}_1", "confirmed")
        self.assertTrue(kept and record.barred)


def invent(upload):
    """As if every task's first mock had given a false alarm, which is too rare to wait for."""
    titles, first, *rest = upload.read_text().splitlines()
    cells = dict(zip(titles.split(","), first.split(","), strict=True))
    cells |= {"invented": "1", "invented_significance": "6"}
    upload.write_text("\n".join([titles, ",".join(cells.values()), *rest, ""]))


class Text(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


class Trials(TrustTest):
    def start(self, seeds, *options):
        self.execute("fit", "--local", "-a", SURVEY, "--report", "fit.json")
        self.inputs = ["-a", SURVEY, "--fit", self.folder / "fit.json", "--seeds", seeds, *options]
        self.campaign("trials", "mocks", *self.inputs, "--task-seconds", 0.1)

    def summary(self, *options):
        self.campaign("results", "mocks", "--summary", self.folder / "summary.json", *options)
        return json.loads((self.folder / "summary.json").read_text())

    def test_their_rows_and_summary_are_those_of_one_machine(self):
        self.start("3-13", "--inject", "satellite", "--inject-distance", "10,25")
        self.assertEqual(len(self.server.workunits), 2)
        self.finish(1)
        self.assertIn("1 of 2", self.campaign("results", "mocks", status=1))
        self.assertEqual(self.summary("--partial")["trials"], 6)
        self.finish(0)
        self.assertEqual(self.status()["state"], "finished")
        summary = self.summary("-o", self.folder / "rows.csv")
        self.execute("trials", *self.inputs, "-o", "local.csv", "--summary", "local.json")
        self.assertEqual(summary, json.loads((self.folder / "local.json").read_text()))
        rows = [(self.folder / name).read_text() for name in ("rows.csv", "local.csv")]
        self.assertEqual(*rows)

    def test_a_lazy_host_cannot_lower_the_false_alarm_rate(self):
        self.start("1-35")
        # It earns trust, is lazy unseen, and is then caught by a secret copy.
        for number in range(3):
            self.assertFalse(self.send(number, LAZY, invent))
            self.assertTrue(self.send(number, 1, invent))
        for number in (3, 4):
            self.assertTrue(self.send(number, LAZY, skip_searches))
        self.assertEqual(self.summary("--partial")["false_alarms"][0]["count"], 3)
        self.draw.return_value = 0.05
        self.assertFalse(self.send(5, LAZY, skip_searches))
        self.draw.return_value = 0.99
        self.assertFalse(self.send(5, 1, invent))
        self.assertTrue(self.send(5, 2, invent))
        self.assertEqual((self.status()["withdrawn"], self.status()["barred"]), (2, []))
        for number in self.open_workunits():
            self.assertFalse(self.send(number, LAZY, skip_searches))
            self.do_honestly(number, invent)
        status = self.status()
        self.assertEqual((status["state"], status["barred"]), ("finished", [LAZY]))
        self.assertEqual(self.summary()["false_alarms"][0]["share"], 1 / 5)
        self.assertAlmostEqual(self.server.credit_of(LAZY), 0, 12)

    def test_wrong_rows_are_rejected_and_a_hidden_false_alarm_is_outvoted(self):
        self.start("1-2")

        def edited(**cells):
            def forge(upload):
                rows = list(csv.DictReader(upload.read_text().splitlines()))
                lines = [rows[0], *((row | cells).values() for row in rows[:1])]
                lines += [row.values() for row in rows[1:]]
                upload.write_text("".join(",".join(line) + "\n" for line in lines))

            return forge

        wrong = [{"seed": "9"}, {"fit": "1"}, {"stars": "nan"}, {"within_one": "99"}, {"b": "=1"}]
        wrong += [{"width": "1e-999"}, {"values": "999"}]
        for account, cells in enumerate(wrong, 10):
            upload = self.server.compute(0, account, edited(**cells))
            self.campaign("validate", upload, status=REJECTED)
        clear = edited(invented="1", invented_significance="12")
        self.assertFalse(self.send(0, LAZY))
        self.assertFalse(self.send(0, 1, clear))
        self.assertTrue(self.send(0, 2, clear))
        self.assertEqual(self.summary()["false_alarms"][0]["count"], 1)
        self.assertEqual([*self.site.store.accounts.read(LAZY).comparisons.values()], ["outvoted"])

    def test_the_page_has_the_findings_and_keeps_names_as_text(self):
        purpose = "<script>alert(1)</script> & <b>Palomar 5</b>"
        self.execute("fit", "--local", "-a", SURVEY, "--report", "fit.json")
        words = ["-a", SURVEY, "--fit", self.folder / "fit.json", "--seeds", "1-2"]
        self.campaign("trials", "shown", *words, "--purpose", purpose)
        self.campaign("trials", "secret", *words, "--unlisted")
        self.campaign("search", "best", "-a", SURVEY)
        self.finish(0)
        self.finish(2)
        self.campaign("advance")
        page = Text((self.folder / "html" / "user" / "campaigns.html").read_text())
        self.assertFalse({"script", "b"} & page.tags)
        for text in (purpose, "what was not there0.0%", "The best model's halo"):
            self.assertIn(text, page.text)
        self.assertNotIn("secret", page.text)

    def test_a_campaign_of_format_2_goes_on(self):
        shutil.copytree(Path(__file__).with_name("samples") / "campaigns-2", self.site.store.folder)
        folder = self.site.store.folder / "mocks"
        self.execute("pack", "-a", SURVEY, "-o", folder)
        self.campaign("advance")
        self.assertEqual((self.status()["done"], self.status()["withdrawn"]), (1, 1))
        self.finish(0)
        self.assertEqual((self.status()["state"], self.summary()["trials"]), ("finished", 10))
