"""A real BOINC project with its database, web server and clients, all on loopback."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path

from deployment import BUILD
from program import PROGRAM, wait_until
from project import xml

URL = "http://127.0.0.1:8080/test/"
TOOLS = ("boinc", "boinccmd", "lighttpd", "mariadb", "mariadb-install-db", "mariadbd", "php-cgi")
# BOINC's scripts need the system's Python, which has MySQLdb, under the name `python`.
SYSTEM_PYTHON = "/usr/bin/python3"
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

WEB_SERVER = """
server.modules = ("mod_alias", "mod_cgi")
server.bind = "127.0.0.1"
server.port = 8080
server.document-root = "{root}/html/user"
server.upload-dirs = ("{root}/..")
server.tag = "test"
index-file.names = ("index.php")
alias.url = ("/test_cgi" => "{root}/cgi-bin", "/test/download" => "{root}/download",
             "/test" => "{root}/html/user")
cgi.assign = (".php" => "/usr/bin/php-cgi")
$HTTP["url"] =^ "/test_cgi/" {{ cgi.assign = ("" => "") }}
"""


class RealProject:
    def __init__(self, folder, boinc):
        self.folder = folder
        self.processes = []
        self.root = folder / "project"
        (folder / "path").mkdir()
        (folder / "path" / "python").symlink_to(SYSTEM_PYTHON)
        self.environment = {"PATH": f"{folder}/path:{SYSTEM_PATH}", "USER": "root", "HOME": folder}
        self.start_database()
        options = (
            "--no_query --url_base http://127.0.0.1:8080/ --db_host 127.0.0.1 --db_passwd test"
        )
        self.run(
            "./make_project",
            *options.split(),
            "--project_root",
            self.root,
            "test",
            cwd=boinc / "tools",
        )
        # It would ask an outside site about each new account.
        self.edit("html/project/project.inc", r'(USE_STOPFORUMSPAM", )true', r"\1false")
        # These two only shorten the test, and spread its few tasks over the hosts.
        self.edit(
            "config.xml",
            r"(?s)<min_sendwork_interval>.*</min_sendwork_interval>",
            "<max_wus_in_progress>1</max_wus_in_progress>",
        )
        (folder / "web.conf").write_text(WEB_SERVER.format(root=self.root))
        self.launch("web.log", "lighttpd", "-D", "-f", folder / "web.conf")

    def edit(self, name, old, new):
        text, count = re.subn(old, new, (self.root / name).read_text())
        assert count == 1, name
        (self.root / name).write_text(text)

    def run(self, *words, cwd=None, check=True):
        # To a file, since a daemon would hold a pipe open.
        with (self.folder / "output").open("w+") as output:
            done = subprocess.run(
                list(map(str, words)),
                cwd=cwd or self.root,
                env=self.environment,
                stdout=output,
                stderr=output,
            )
            output.seek(0)
            done.stdout = output.read()
        assert not (check and done.returncode), f"{words}: {done.stdout}"
        return done.stdout

    def launch(self, log_name, *words, **variables):
        with (self.folder / log_name).open("a") as log:
            process = subprocess.Popen(
                list(map(str, words)),
                cwd=self.folder,
                env=self.environment | variables,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process

    def start_database(self):
        own = ["--no-defaults", f"--datadir={self.folder}/database"]
        plain_root = "--auth-root-authentication-method=normal"
        self.run("mariadb-install-db", *own, plain_root, "--skip-test-db", cwd=self.folder)
        place = ["--bind-address=127.0.0.1", f"--socket={self.folder}/socket"]
        self.launch("database.log", "mariadbd", *own, "--user=root", *place)
        wait_until((self.folder / "socket").exists, "the database")
        self.run("mariadb-admin", "--no-defaults", place[1], "password", "test", cwd=self.folder)

    def query(self, statement):
        client = [
            "mariadb",
            "--no-defaults",
            f"--socket={self.folder}/socket",
            "-ptest",
            "-BN",
            "test",
        ]
        return [line.split("\t") for line in self.run(*client, "-e", statement).splitlines()]

    def count(self, rows):
        return int(self.query(f"select count(*) from {rows}")[0][0])

    def fetch(self, page):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return direct.open(URL + page).read().decode()

    def sign_offline(self, package):
        for path in package.glob("apps/*/*/*/milkyway_*"):
            key = self.root / "keys" / "code_sign_private"
            Path(f"{path}.sig").write_text(self.run("bin/sign_executable", path, key))

    def daemons(self):
        return {path.stem: int(path.read_text()) for path in self.root.glob("pid_*/*.pid")}

    def validators_seconds(self):
        """With their scripts'."""
        ticks = 0
        for name, pid in self.daemons().items():
            if "validator" in name:
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def kill_daemons(self):
        """And the scripts that they are running."""
        for pid in self.daemons().values():
            with suppress(ProcessLookupError):
                os.killpg(os.getpgid(pid), signal.SIGKILL)


class Volunteer:
    def __init__(self, project, name, port, gpu=False):
        self.project, self.name, self.port = project, name, port
        self.folder = project.folder / name
        fields = {
            "email_addr": f"{name}@example.invalid",
            "user_name": name,
            "passwd_hash": hashlib.md5(name.encode()).hexdigest(),
        }
        answer = project.fetch(f"create_account.php?{urllib.parse.urlencode(fields)}")
        key = re.search(r"<authenticator>(\w+)<", answer)[1]
        self.account = int(project.query(f"select id from user where name = '{name}'")[0][0])

        # The layer presents PoCL's device as an NVIDIA card.
        layer = BUILD / "tests" / "cl"
        self.variables = (
            {
                "OPENCL_LAYERS": layer / "libfault_layer.so",
                "POCL_CACHE_DIR": layer / "cache" / "pocl",
            }
            if gpu
            else {}
        )
        quiet = ("no_info_fetch", "dont_contact_ref_site", "skip_cpu_benchmarks")
        options = dict.fromkeys((*quiet, "report_results_immediately", "ncpus"), 1)
        options["no_gpus"] = int(not gpu)
        self.folder.mkdir()
        for file, text in {
            "cc_config.xml": xml("cc_config", xml("options", **options)),
            "global_prefs_override.xml": xml(
                "global_preferences",
                disk_interval=1,
                suspend_cpu_usage=0,
                run_if_user_active=1,
                run_gpu_if_user_active=1,
                run_on_batteries=1,
                disk_min_free_gb=0,
                disk_max_used_pct=100,
            ),
            "account_127.0.0.1_8080_test.xml": xml("account", master_url=URL, authenticator=key),
            "gui_rpc_auth.cfg": "test",
        }.items():
            (self.folder / file).write_text(text)

    def become_forger(self, package):
        """It installs the program by hand, as any volunteer may, with forger.py in its place."""
        own = self.folder / "projects" / "127.0.0.1_8080_test"
        shutil.copytree(package / "anonymous_platform", own)
        main = min(own.glob("milkyway_separation_*"))
        forger = Path(__file__).with_name("forger.py")
        main.write_text(f'#!/bin/sh\nexec {SYSTEM_PYTHON} -B "{forger}" "{PROGRAM}" "$@"\n')

    def start(self):
        words = ["--dir", self.folder, "--allow_multiple_clients", "--gui_rpc_port", self.port]
        self.process = self.project.launch(f"{self.name}.log", "boinc", *words, **self.variables)

    def tell(self, order):
        words = ["--host", f"127.0.0.1:{self.port}", "--passwd", "test", "--project", URL, order]
        self.project.run("boinccmd", *words, check=False)
