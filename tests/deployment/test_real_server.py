"""The steps of docs/deployment.md on a real BOINC server, with honest clients and a forger.

One of the honest ones has PoCL for a GPU.
MWS_BOINC_SERVER names BOINC's source folder, in which the server is already built. With
MWS_SERVER_CASE=FOLDER/NAME the work is 20,000 vectors and a search of that case of a cases.json.
"""

import json
import os
import random
import shutil
import time
from pathlib import Path

from campaigns import SURVEY
from deployment import BUILD, FIT_SAMPLES, DeploymentTest
from isolation import in_own_network
from program import CASES, load_cases, wait_until
from real_project import SYSTEM_PATH, TOOLS, RealProject, Volunteer

PACKAGE = BUILD / "boinc_package"
SERVER = os.environ.get("MWS_BOINC_SERVER")
CASE = os.environ.get("MWS_SERVER_CASE")
PATIENCE = 7200 if CASE else 600
ON_THE_GPU = "result r join app_version v on v.id = app_version_id where plan_class like '%opencl%'"


def missing():
    if not SERVER:
        return "needs a built BOINC server: set MWS_BOINC_SERVER"
    if lacking := [tool for tool in TOOLS if not shutil.which(tool, path=SYSTEM_PATH)]:
        return f"needs {', '.join(lacking)}"
    return None


class RealServer(DeploymentTest):
    def campaign(self, *words):
        return self.project.run("bin/mws_campaign", *words)

    def state(self, name):
        return json.loads(self.campaign("status", name, "--json"))[0]

    def wait(self, condition, what):
        def nudged():
            # A client that was given no work would wait for minutes.
            for volunteer in self.volunteers:
                volunteer.tell("update")
            return condition()

        wait_until(nudged, what, seconds=PATIENCE, period=3)

    def start_with_the_forger(self, start, pattern):
        """Whoever is quickest, the forger gets a task of this work."""
        for volunteer in self.honest:
            volunteer.tell("nomorework")
        start()
        sent = f"result where userid = {self.forger.account} and name like '{pattern}'"
        self.wait(lambda: self.project.count(sent), "the forger's task")
        for volunteer in self.honest:
            volunteer.tell("allowmorework")

    def set_up_project(self):
        project = self.project = RealProject(self.folder, Path(SERVER))
        self.addCleanup(self.stop_servers)
        package = shutil.copytree(PACKAGE, self.folder / "package")
        project.sign_offline(package)
        install = [package / "bin" / "mws_campaign", "install", project.root]
        self.assertNotIn("key on this server", said := project.run(*install))
        print(said)
        once = {path: path.read_bytes() for path in project.root.glob("*.xml")}
        # As after an upgrade from a version of another plan class.
        project.query(
            "insert into app_version "
            "(create_time, appid, version_num, platformid, plan_class, xml_doc) "
            "select 0, appid, 100, platformid, 'mws_old_mt', xml_doc from app_version limit 1"
        )
        project.run(*install)
        self.assertEqual({path: path.read_bytes() for path in once}, once)
        self.assertEqual(
            project.query("select version_num from app_version where deprecated"), [["100"]]
        )
        project.run("bin/start")
        names = ("first", "second", "gpu", "forger")
        self.volunteers = [
            Volunteer(project, name, 31420 + at, name == "gpu") for at, name in enumerate(names)
        ]
        *self.honest, self.forger = self.volunteers
        self.forger.become_forger(PACKAGE)
        for volunteer in self.volunteers:
            volunteer.start()
        self.wait(lambda: project.count("host") == len(names), "the hosts")

    def run_bundle(self, files, values):
        project = self.project
        for path in files:
            project.run("bin/stage_file", "--copy", path)
        work = ["--appname", "milkyway", "--wu_name", "bundle", "--rsc_fpops_est", 1e9]
        work += ["--command_line", f"-f -np {len(values)} -p {' '.join(values)}"]
        names = [Path(path).name for path in files]
        self.start_with_the_forger(lambda: project.run("bin/create_work", *work, *names), "bundle%")
        kept = project.root / "campaigns" / "_other" / "bundle" / "stderr.txt"
        self.wait(kept.exists, "the bundle")
        return kept.read_text()

    def run_batch(self, inputs, values, count, seconds):
        draw = random.Random(1)
        size = len(values) // 4
        with (self.folder / "vectors").open("w") as file:
            for _ in range(count):
                rest = [float(value) * draw.uniform(0.98, 1.02) for value in values[1:size]]
                print(values[0], *rest, file=file)
        words = ["batch", "rows", *inputs, "--vectors", self.folder / "vectors"]
        self.start_with_the_forger(
            lambda: print(self.campaign(*words, "--task-seconds", seconds)), "mws_rows%"
        )

        self.wait(lambda: self.state("rows")["done"], "the first task")
        victim = self.honest[0]
        self.wait(lambda: any(victim.folder.glob("slots/*/separation_checkpoint")), "a checkpoint")
        self.validating += self.project.validators_seconds()
        self.project.kill_daemons()
        victim.process.kill()
        victim.process.wait()
        time.sleep(3)
        self.project.run("bin/start", "--cron")
        victim.start()

        self.wait(lambda: self.state("rows")["state"] == "finished", "the batch")
        outputs = ["-o", self.folder / "returned", "--vectors", self.folder / "kept"]
        self.campaign("results", "rows", *outputs)
        self.execute(*inputs, "--vectors", "vectors", "--results", "local")
        # The GPU's rows differ in their last digits.
        self.execute("validate", "returned", "local", "--tolerance", 1e-11)
        plain = self.execute("vectors", *inputs[:2], "--vectors", "vectors").stdout
        self.assertTrue((self.folder / "kept").read_text() == plain)

    def run_search(self, inputs, seconds):
        words = ["search", "best", *inputs, "--task-seconds", seconds, "--at-once", 3]
        self.start_with_the_forger(lambda: print(self.campaign(*words)), "mws_best%")
        self.wait(lambda: self.state("best")["state"] != "running", "the search")
        self.forger.tell("nomorework")
        self.wait(lambda: self.state("best")["state"] == "finished", "its last tasks")
        print(self.campaign("status"))
        print(self.campaign("results", "best", "-o", self.folder / "best.json"))
        self.execute("validate", "best.json", *inputs)
        return json.loads((self.folder / "best.json").read_text())["search_likelihood"]

    def run_survey_search(self):
        words = ["search", "grown", "-a", SURVEY, "--at-once", 2, "--most-tasks", 5]
        self.start_with_the_forger(lambda: print(self.campaign(*words)), "mws_grown%")
        self.wait(lambda: self.state("grown")["rejected"], "the lazy host's loss")
        self.forger.tell("nomorework")
        self.wait(lambda: self.state("grown")["state"] == "finished", "the survey's search")
        print(self.campaign("status", "grown"))
        self.campaign("results", "grown", "-o", self.folder / "grown.json")
        self.assertGreater(
            json.loads((self.folder / "grown.json").read_text())["star_counts"][1], 200
        )
        self.assertFalse(self.project.count(f"{ON_THE_GPU} and r.name like 'mws_grown%'"))

    def run_trials(self):
        self.execute("fit", "--local", "-a", SURVEY, "--report", "fit.json")
        words = ["-a", SURVEY, "--fit", self.folder / "fit.json", "--seeds", "1-40"]
        words += ["--inject", "satellite", "--inject-distance", "10,25"]
        self.forger.tell("allowmorework")
        start = ["trials", "mocks", *words, "--task-seconds", 1, "--gpus", "--purpose", "<Why>"]
        self.start_with_the_forger(lambda: print(self.campaign(*start)), "mws_mocks%")
        self.wait(lambda: self.state("mocks")["state"] == "finished", "the trials")
        print(self.campaign("status", "mocks"))
        self.assertEqual(self.state("mocks")["barred"], [self.forger.account])
        used = (
            "r.name like 'mws_mocks%' and validate_state = 1 and stderr_out like '%Using OpenCL%'"
        )
        used += " and stderr_out not like '%OpenCL failed%'"
        self.assertTrue(self.project.count(f"{ON_THE_GPU} and {used}"))

        print(self.campaign("results", "mocks", "--summary", self.folder / "sent.json"))
        print(self.execute("trials", *words, "--summary", "local.json").stdout)
        sent, local = (
            json.loads((self.folder / f"{name}.json").read_text()) for name in ("sent", "local")
        )
        self.assertEqual(sent["trials"], local["trials"])
        # The GPU's rounding may turn a search another way.
        for key in ("completeness", "within_one", "within_two"):
            self.assertAlmostEqual(sent[key]["share"], local[key]["share"], delta=0.03)
        self.assertAlmostEqual(*(one["false_alarms"][0]["count"] for one in (sent, local)), delta=1)
        self.assertGreater(sent["completeness"]["count"], 10)

    def check_page_and_removal(self):
        self.campaign("advance")
        self.assertIn("&lt;Why&gt;", self.project.fetch("campaigns.html"))
        self.assertEqual(len(list(self.project.root.glob("download/*/mws_*_inputs"))), 2)
        for name in ("grown", "mocks"):
            self.campaign("cancel", name)
            shutil.rmtree(self.project.root / "campaigns" / name)
        self.campaign("advance")
        self.assertEqual(list(self.project.root.glob("download/*/mws_*")), [])
        for volunteer in self.honest:
            state = (volunteer.folder / "client_state.xml").read_text()
            self.assertRegex(
                state, r"(?s)<name>mws_\w+_inputs</name>((?!</file>).)*<sticky_expire_time>"
            )

    def check_credit(self, least_forged):
        project = self.project
        unjudged = "result where server_state = 4 or (outcome = 1 and validate_state in (0, 4))"
        self.wait(lambda: not project.count(unjudged), "the last verdicts")
        rows = project.query(
            "select r.userid, r.outcome, r.validate_state, r.granted_credit, r.cpu_time, "
            "r.id = w.canonical_resultid from result r join workunit w on w.id = r.workunitid "
            "where r.userid > 0"
        )
        forged = [row for row in rows if int(row[0]) == self.forger.account]
        honest = [row for row in rows if row not in forged]
        self.assertGreaterEqual(len(forged), least_forged)
        for _, _, verdict, credit, _, canonical in forged:
            self.assertEqual((verdict, float(credit), canonical), ("2", 0, "0"))
        for _, outcome, verdict, credit, _, _ in honest:
            self.assertEqual((outcome, verdict, float(credit) > 0), ("1", "1", True))
        validating = self.validating + project.validators_seconds()
        working = sum(float(row[4]) for row in rows)
        print(f"{len(honest)} honest results are credited, and {len(forged)} forged ones rejected.")
        print(f"The validators took {validating:.1f} CPU-seconds, and the tasks {working:.0f}.")

    def stop_servers(self):
        for process in self.project.processes:
            process.kill()
            process.wait()

    def print_logs(self):
        for path in [*self.folder.glob("*.log"), *self.folder.glob("project/log_*/milkyway*")]:
            print(f"--- {path.name}\n{path.read_text(errors='replace')[-3000:]}")

    @in_own_network(missing)
    def test_a_surveys_search_and_trials_with_a_lazy_host_and_a_gpu(self):
        self.validating = 0
        try:
            self.set_up_project()
            self.run_survey_search()
            self.run_trials()
            self.check_credit(3)
            self.check_page_and_removal()
        except BaseException:
            self.print_logs()
            raise

    @in_own_network(missing)
    def test_bundles_batches_and_searches(self):
        case = load_cases(Path(CASE).parent)[Path(CASE).name] if CASE else CASES["bundle"]
        words = case["words"]
        files = [words[words.index(option) + 1] for option in ("-a", "-s")]
        inputs = ["-a", files[0], "-s", files[1], "-f"]
        values = words[words.index("-p") + 1 :]
        small = ["-a", FIT_SAMPLES / "model.lua", "-s", FIT_SAMPLES / "stars.txt", "-f"]
        self.validating = 0
        try:
            self.set_up_project()
            self.assert_tags(self.run_bundle(files, values), case["expected"])
            self.run_batch(inputs, values, *((20000, 20) if CASE else (12000, 3)))
            best = self.run_search(*((inputs, 60) if CASE else (small, 1)))
            self.check_credit(3)
        except BaseException:
            self.print_logs()
            raise
        if CASE:
            self.assertGreater(best, max(row["search_likelihood"][0] for row in case["expected"]))
        else:
            local = json.loads(self.execute("fit", *small, "--json").stdout)
            self.assertGreater(best, local["search_likelihood"] - 1e-6)
