"""Installing the package, into a project whose tools and database are stand-ins."""

import io
import re
from contextlib import redirect_stdout
from xml.etree import ElementTree

from deployment import BUILD, DeploymentTest

from mws_campaign.files import CampaignError
from mws_campaign.install import install
from mws_campaign.program import Program
from mws_campaign.server import Server
from mws_campaign.site import Site

PACKAGE = BUILD / "boinc_package"
CONFIG = """<boinc>
    <config>
        <one_result_per_user_per_wu>
            0
        </one_result_per_user_per_wu>
    </config>
    <tasks/>
    <daemons>
        <daemon><cmd>{daemon}</cmd></daemon>
    </daemons>
</boinc>
"""


class Project(Server):
    other_plan_class = ""

    def tool(self, name, *words):
        return ""

    def query(self, statement, *values):
        if statement.startswith("update"):
            self.deprecated += values
            return []
        if "version_num <" in statement:
            return [
                (f"{values[0]} {plan}", 200, "x86_64-pc-linux-gnu", plan)
                for plan in ("mws_mt", "theirs")
            ]
        if "deprecated" in statement:
            return [(self.other_plan_class,)]
        folders = (folder.parts[-3:] for folder in self.folder.glob("apps/*/*/*"))
        return [(app, int(v.replace(".", "")), *rest.split("__")) for app, v, rest in folders]


class Installing(DeploymentTest):
    def project(self, daemon="feeder -d 3"):
        (self.folder / "templates").mkdir()
        (self.folder / "config.xml").write_text(CONFIG.format(daemon=daemon))
        (self.folder / "project.xml").write_text("<boinc>\n</boinc>\n")
        return self.folder

    def install(self, other_plan_class=""):
        server = self.server = Project(self.folder)
        server.deprecated = []
        server.other_plan_class = other_plan_class
        program = Program(PACKAGE / "lib" / "mws" / "milkyway_separation")
        with redirect_stdout(io.StringIO()):
            install(PACKAGE, Site(server, program, "milkyway", "milkyway_campaign"), False)
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def daemons(self):
        config = ElementTree.parse(self.folder / "config.xml")
        return [cmd.text for cmd in config.iterfind("daemons/daemon/cmd")]

    def test_a_second_run_changes_nothing(self):
        self.project()
        self.assertTrue(self.install() == self.install())
        self.assertEqual(len(self.daemons()), 7)
        self.assertEqual(Server(self.folder).setting("one_result_per_user_per_wu"), "1")
        self.assertIn("no campaigns", self.call("bin/mws_campaign", "status").stdout)

    def test_old_versions_go_and_a_host_gets_few_tasks(self):
        self.project()
        limits = self.folder / "config_aux.xml"
        limits.write_text("<config>\n</config>\n")
        self.install()
        self.assertIn("milkyway_campaign theirs", self.server.deprecated)
        self.assertNotIn("milkyway theirs", self.server.deprecated)
        apps = ElementTree.parse(limits).findall("max_jobs_in_progress/app")
        self.assertEqual([app.findtext("cpu_limit/jobs") for app in apps], ["2", "2"])

    def test_a_projects_own_validator_templates_and_plan_classes_stay(self):
        self.project("separation_validator -app milkyway -d 3")
        (self.folder / "templates" / "milkyway_out").write_text("theirs")
        plans = self.folder / "plan_class_spec.xml"
        tuned = "<name>mws_mt</name><min_libc_version>200</min_libc_version><max_threads>4<"
        plans.write_text(
            "<plan_classes>\n<plan_class><name>mt</name></plan_class>\n"
            f"<plan_class>{tuned}/max_threads></plan_class>\n</plan_classes>\n"
        )
        self.install()
        self.assertEqual(len(self.daemons()), 5)
        self.assertEqual((self.folder / "templates" / "milkyway_out").read_text(), "theirs")
        floor = re.search(r"libc_version>(\d+)", (PACKAGE / plans.name).read_text())[1]
        self.assertIn(tuned.replace("200", floor), plans.read_text())
        self.assertEqual(ElementTree.parse(plans).findtext("plan_class/name"), "mt")

    def test_what_would_break_the_project_is_refused(self):
        self.project()
        with self.assertRaisesRegex(CampaignError, "built-in.*cuda23"):
            self.install("cuda23")
        self.assertEqual(self.files(), ["config.xml", "project.xml", "templates"])
        self.install()
        next(self.folder.glob("apps/*/*/*/milkyway_*")).write_text("another build")
        with self.assertRaisesRegex(CampaignError, "raise the version"):
            self.install()
