"""BOINC's tools, validator and tables, with its limits, and hosts that run the real program."""

import re
import shlex
import shutil
import sqlite3
import subprocess
import time
from xml.etree import ElementTree

from deployment import SOURCE
from program import PROGRAM

from mws_campaign.files import CampaignError
from mws_campaign.server import Server

OPEN_NAMES = ["astronomy_parameters.txt", "stars.txt", "vectors.txt"]
# As the package's output templates have them.
OUTPUTS = {
    f"templates/milkyway{stem}_out": (name, float(limit))
    for stem, name, limit in re.findall(
        r"add_templates\(\$\{bundle_app\}(\w*) \d (\S+) (\d+)",
        (SOURCE / "boinc" / "deployment" / "package.cmake").read_text(),
    )
}
CONFIG = """<boinc><config><uldl_dir_fanout>1024</uldl_dir_fanout>
<download_dir>{0}/download</download_dir><upload_dir>{0}/upload</upload_dir></config></boinc>"""
TABLES = """
create table workunit (id, name unique, xml_doc, min_quorum, credit, app, output, disk,
    error_mask default 0, canonical_resultid default 0, assimilate_state default 0);
create table result (id integer primary key, name, workunitid, userid, hostid, stderr_out,
    xml_doc_in, received_time, teamid default 1, outcome default 1, validate_state default 0,
    granted_credit default 0, unique (workunitid, userid));
""" + "".join(
    f"create table {name} (id primary key, total_credit, expavg_credit);"
    for name in ("host", "user", "team")
)
VALID, INVALID, INCONCLUSIVE = 1, 2, 4


class StandInServer(Server):
    def __init__(self, folder):
        (folder / "config.xml").write_text(CONFIG.format(folder))
        (folder / "templates").mkdir()
        super().__init__(folder)
        self.download = folder / "download"
        self.database = sqlite3.connect(":memory:", isolation_level=None)
        self.database.create_function("greatest", 2, max)
        self.database.executescript(TABLES)
        self.computed = {}
        self.cancelled = []
        self.down = False

    def query(self, statement, *values):
        if self.down:
            raise CampaignError("the database is down")
        return self.database.execute(statement.replace("%s", "?"), values).fetchall()

    def tool(self, name, *words, text=""):
        if name == "stage_file":
            for path in words[0].iterdir():
                self.put(path, "download_dir", path.name)
        elif name == "cancel_jobs":
            self.cancelled.append(words[1])
        else:
            options = dict(zip(words[::2], words[1::2], strict=False))
            for line in text.splitlines(keepends=True):
                assert len(line) < 4096 and len(shlex.split(line)) < 100, "create_work cuts it"
                self.create_work(options, *shlex.split(line))

    def put(self, source, folder, name):
        path = self.place_in(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)
        return path

    def create_work(self, options, _name_option, name, _line_option, line, *staged):
        template = ElementTree.parse(self.folder / options["--wu_template"])
        known = [entry.text for entry in template.iter("open_name")]
        assert len(template.findall("file_info")) == len(staged)
        limits = (
            float(template.findtext(f"workunit/{tag}")) for tag in ("min_quorum", "rsc_disk_bound")
        )
        given = (options[key] for key in ("--credit", "--appname", "--result_template"))
        self.add_workunit(name, line, dict(zip(known, staged, strict=True)), *limits, *given)

    def add_workunit(self, name, line, staged, quorum, disk, credit, app, output):
        assert len(line.split()) + 3 < 100, "the client would overrun its list of words"
        description = f"<command_line>{line}</command_line>" + "".join(
            f"<file_name>{own}</file_name><open_name>{known}</open_name>"
            for known, own in staged.items()
        )
        self.query(
            "insert into workunit (id, name, xml_doc, min_quorum, disk, credit, app, output) "
            "values ((select count(*) from workunit), ?, ?, ?, ?, ?, ?, ?)",
            *(name, description.encode(), quorum, disk, credit, app, output),
        )

    @property
    def workunits(self):
        return [
            self.workunit(number) for (number,) in self.query("select id from workunit order by id")
        ]

    def field(self, number, column):
        return self.query(f"select {column} from workunit where id = ?", number)[0][0]

    def credit_of(self, account, table="user"):
        return sum(
            row[0] for row in self.query(f"select total_credit from {table} where id = ?", account)
        )

    def run_task(self, number):
        """Returns its output and its stderr. A task that was run before is not run again."""
        workunit = self.workunit(number)
        key = (*workunit.words, *workunit.inputs.values())
        if key not in self.computed:
            slot = self.folder / f"slot-{len(self.computed)}"
            slot.mkdir()
            for known, path in workunit.inputs.items():
                shutil.copy(path, slot / known)
            done = subprocess.run([PROGRAM, *workunit.words], cwd=slot, capture_output=True)
            assert done.returncode == 0, done.stderr
            assert sum(path.stat().st_size for path in slot.rglob("*")) < self.field(number, "disk")
            name, most_bytes = OUTPUTS[self.field(number, "output")]
            (slot / name).touch()
            assert (slot / name).stat().st_size <= most_bytes
            self.computed[key] = slot / name, done.stderr
        return self.computed[key]

    def compute(self, number, account=1, forge=None):
        """As a host would. Returns the upload."""
        output, stderr = self.run_task(number)
        copies = self.query("select count(*) from result where workunitid = ?", number)[0][0]
        name = f"{self.field(number, 'name')}_{copies}"
        upload = self.put(output, "upload_dir", f"{name}_r1_0")
        if forge:
            forge(upload)
        self.query(
            "insert into result (name, workunitid, userid, hostid, stderr_out, xml_doc_in, "
            "received_time) values (?, ?, ?, ?, ?, ?, ?)",
            *(name, number, account, account, stderr, f"<name>{upload.name}</name>".encode()),
            time.time(),
        )
        return upload

    def set_state(self, result, state):
        self.query("update result set validate_state = ? where name = ?", state, result.name)

    def validate(self, number, script):
        """One pass of BOINC's validator. `script` gives the status of bin/mws_validate.

        Returns the canonical result, if there is one now.
        """
        results, quorum = self.returned(number), self.field(number, "min_quorum")
        good = []
        for result in results if len(results) >= quorum else []:
            status = script(result.upload)
            self.set_state(result, INVALID if status == 1 else INCONCLUSIVE)
            good += [result] * (status == 0)
        for first in good if len(good) >= quorum else []:
            alike = [one for one in good if one == first or script(first.upload, one.upload) == 0]
            if len(alike) > quorum // 2:
                for result in good:
                    self.set_state(result, VALID if result in alike else INVALID)
                for result in alike:
                    self.grant(result, self.field(number, "credit"))
                self.query(
                    "update workunit set assimilate_state = 1, canonical_resultid = "
                    "(select id from result where name = ?) where id = ?",
                    *(first.name, number),
                )
                return first
        return None

    def grant(self, result, credit):
        self.query("update result set granted_credit = ? where name = ?", credit, result.name)
        for table, number in (("host", result.account), ("user", result.account), ("team", 1)):
            self.query(f"insert or ignore into {table} values (?, 0, 1)", number)
            self.query(
                f"update {table} set total_credit = total_credit + ? where id = ?", credit, number
            )

    def set_fields(self, number, **fields):
        for column, value in fields.items():
            self.query(f"update workunit set {column} = ? where id = ?", value, number)
