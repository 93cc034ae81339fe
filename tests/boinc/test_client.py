"""A batch under the real BOINC client, in a network namespace that has only loopback."""

import html
import re
import shutil
from pathlib import Path

import program
from isolation import in_own_network
from processes import cpu_ticks, interfering, is_idle
from program import CASES, CHECKPOINT, SYNTHETIC, vector_lines, wait_until
from project import FOLDER, TASK, URL, Project, xml

# While its writes drag, the task has many minutes of work: more than the test's waits allow in all.
VECTORS = 3000


def missing():
    return None if shutil.which("boinc") and shutil.which("boinccmd") else "needs boinc-client"


class RealClient(program.ProgramTest):
    def attach(self):
        quiet = ("no_info_fetch", "dont_contact_ref_site", "skip_cpu_benchmarks", "no_gpus")
        options = dict.fromkeys((*quiet, "suppress_net_info", "report_results_immediately"), 1)
        # At the lowest priority, the task would starve beside other tests.
        options["no_priority_change"] = 1
        version = xml(
            "app_version",
            xml("file_ref", "<main_program/>\n", file_name="program"),
            app_name="milkyway",
            version_num=200,
            api_version="7.20.5",
        )
        program_file = xml("file_info", "<executable/>\n", name="program")
        files = {
            "cc_config.xml": xml("cc_config", xml("options", **options)),
            "global_prefs_override.xml": xml(
                "global_preferences",
                disk_interval=1,
                suspend_cpu_usage=0,
                run_if_user_active=1,
                run_on_batteries=1,
                leave_apps_in_memory=1,
                disk_min_free_gb=0,
                disk_max_used_pct=100,
            ),
            f"account_{FOLDER}.xml": xml("account", master_url=URL, authenticator="test"),
            "gui_rpc_auth.cfg": "test",
            f"projects/{FOLDER}/app_info.xml": xml(
                "app_info", xml("app", name="milkyway"), program_file, version
            ),
        }
        (self.folder / "projects" / FOLDER).mkdir(parents=True)
        for name, text in files.items():
            (self.folder / name).write_text(text)
        shutil.copy(program.PROGRAM, self.folder / "projects" / FOLDER / "program")

    def start_client(self, env=None):
        with (self.folder / "client.log").open("a") as log:
            words = ["--dir", self.folder, "--allow_multiple_clients"]
            return self.launch(*words, command=["boinc"], stdout=log, stderr=log, env=env)

    def tell_client(self, *words):
        return self.execute(*words, command=["boinccmd"]).stdout

    def task_field(self, name):
        found = re.search(f"{name}: (.*)", self.tell_client("--get_tasks"))
        return float(found[1]) if found else 0

    def suspend_and_resume(self):
        pid = int(self.task_field("PID"))
        self.tell_client("--task", URL, TASK, "suspend")
        wait_until(lambda: is_idle(pid), "the task's CPU time to stop")
        rested = cpu_ticks(pid)
        self.tell_client("--task", URL, TASK, "resume")
        wait_until(lambda: cpu_ticks(pid) > rested + 10, "the task to go on")
        return pid

    @in_own_network(missing)
    def test_batch_from_download_to_report(self):
        self.slot = self.folder / "slots" / "0"
        self.addCleanup(lambda: print((self.folder / "client.log").read_text()))
        inputs = {
            "astronomy_parameters.txt": (SYNTHETIC / "bundle.txt").read_bytes(),
            "stars.txt": (SYNTHETIC / "stars-north.txt").read_bytes(),
            "vectors": vector_lines(VECTORS).encode(),
        }
        project = Project(inputs, "-f --vectors vectors --results rows")
        self.addCleanup(project.server_close)
        self.attach()

        client = self.start_client(interfering(drag=True))
        wait_until((self.slot / CHECKPOINT).exists, "the first checkpoint")
        pid = self.suspend_and_resume()
        wait_until(lambda: 0 < self.task_field("fraction done") < 1, "progress", period=0.2)
        self.tell_client("--quit")
        client.wait(60)
        self.assertFalse(Path(f"/proc/{pid}").exists())
        self.assertIn("Stopped at", (self.slot / "stderr.txt").read_text())

        self.start_client()
        report = html.unescape(wait_until(lambda: project.report, "the report", seconds=240))
        self.assertIn("<exit_status>0</exit_status>", report)
        self.assertIn("Resuming", report)
        self.assert_tags(report, (CASES["bundle"]["expected"] * 3)[:10])
        self.assert_bundle_rows(project.upload, VECTORS)
