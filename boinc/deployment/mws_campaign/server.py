"""A BOINC project. Its own tools make every change; the database is only read."""

import html
import re
import subprocess
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .files import CampaignError, write

# One core of the server counts as this many operations a second. BOINC learns each host's own
# speed from its first results, so only the first estimates and the credit depend on it.
CORE_FLOPS = 5e9
# BOINC's definition: 200 for a day at 1 GFLOPS.
CREDIT_PER_FLOP = 200 / 86400e9
LINE_BYTES, LINE_WORDS = 4096, 100


@dataclass(frozen=True)
class Job:
    name: str
    command_line: str
    inputs: list[str]


def job_line(job: Job) -> str:
    """For `create_work --stdin`, which would cut a longer one short."""
    line = f'--wu_name {job.name} --command_line "{job.command_line}" {" ".join(job.inputs)}\n'
    words = max(4 + len(job.inputs), len(job.command_line.split()))
    if len(line.encode()) >= LINE_BYTES or words >= LINE_WORDS:
        raise CampaignError(
            f"a task with {len(job.inputs)} files and these options is too long for BOINC, whose "
            f"lines hold {LINE_BYTES} bytes and {LINE_WORDS} words; one table with -s may help"
        )
    return line


@dataclass(frozen=True)
class Workunit:
    name: str
    words: list[str]
    #: Each staged file by the name that the task knows it by.
    inputs: dict[str, Path]
    error_mask: int = 0
    canonical: "Result | None" = None


@dataclass(frozen=True)
class Result:
    workunit_id: int
    account: int
    stderr: str


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / "config.xml"
        if not path.exists():
            raise CampaignError(f"{folder} is not a BOINC project: it has no config.xml")
        try:
            self.config = ElementTree.parse(path).getroot()
        except ElementTree.ParseError as error:
            raise CampaignError(f"{path}: {error}") from error

    def setting(self, name: str) -> str:
        return self.config.findtext(f"config/{name}", "").strip()

    def tool(self, name: str, *words: object, text: str = "") -> str:
        done = subprocess.run(
            [self.folder / "bin" / name, *map(str, words)],
            cwd=self.folder,
            input=text,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode != 0:
            raise CampaignError(f"bin/{name} failed: {done.stdout.strip()}")
        return done.stdout

    def query(self, statement: str, *values: object) -> Sequence[tuple[Any, ...]]:
        try:
            import MySQLdb
        except ImportError as error:
            raise CampaignError("this Python lacks MySQLdb, as in python3-mysqldb") from error
        try:
            with self._database.cursor() as cursor:
                cursor.execute(statement, values)
                return list(cursor.fetchall())
        except MySQLdb.Error as error:
            raise CampaignError(f"the project's database: {error}") from error

    @cached_property
    def _database(self) -> Any:
        import MySQLdb

        host, _, port = self.setting("db_host").partition(":")
        return MySQLdb.connect(
            host=host or "localhost",
            port=int(port or 0),
            user=self.setting("db_user"),
            password=self.setting("db_passwd"),
            database=self.setting("db_name"),
            autocommit=True,
        )

    def workunit_names(self, prefix: str) -> set[str]:
        pattern = prefix.replace("_", r"\_") + "%"
        rows = self.query("select name from workunit where name like %s", pattern)
        return {name for (name,) in rows}

    def result(self, column: str, value: object) -> Result:
        rows = self.query(
            f"select workunitid, userid, stderr_out from result where {column} = %s", value
        )
        if not rows:
            raise CampaignError(f"there is no result with the {column} {value}")
        workunit_id, account, stderr = rows[0]
        return Result(workunit_id, account, html.unescape((stderr or b"").decode(errors="replace")))

    def result_of(self, upload: Path) -> Result:
        """An output file is named RESULT_rRANDOM_INDEX."""
        return self.result("name", upload.name.rpartition("_r")[0])

    def workunit(self, number: int) -> Workunit:
        rows = self.query(
            "select name, xml_doc, error_mask, canonical_resultid from workunit where id = %s",
            number,
        )
        if not rows:
            raise CampaignError(f"there is no workunit {number}")
        name, description, error_mask, canonical = rows[0]
        # BOINC does not escape the command line, so this need not be XML.
        text = description.decode()
        line = re.search(r"<command_line>(.*?)</command_line>", text, re.DOTALL)
        references = re.findall(r"<file_name>(.*?)</file_name>\s*<open_name>(.*?)<", text)
        inputs = {known: path for own, known in references if (path := self._staged(text, own))}
        words = line[1].split() if line else []
        result = self.result("id", canonical) if canonical else None
        return Workunit(name, words, inputs, error_mask, result)

    def _staged(self, description: str, name: str) -> Path | None:
        """A file on another server has none."""
        found = re.search(rf"/([0-9a-f]+/{re.escape(name)})</url>", description)
        return Path(self.setting("download_dir")) / found[1] if found else None

    def stage(self, folder: Path) -> None:
        """Moves the folder's files to where clients fetch them."""
        self.tool("stage_file", folder)

    def input_template(self, name: str, usual: str, shared: list[str], memory: float) -> str:
        """Writes the `usual` one with those files in place of its first two. Returns its stem."""
        root = ElementTree.parse(self.folder / "templates" / f"{usual}_in").getroot()
        (workunit,) = root.findall("workunit")
        for parent, tag, number_tag in (
            (root, "file_info", "number"),
            (workunit, "file_ref", "file_number"),
        ):
            old = parent.findall(tag)
            new = [deepcopy(old[1]) for _ in shared] + old[2:]
            parent[: len(old)] = new
            for number, entry in enumerate(new):
                for child in entry.findall(number_tag):
                    child.text = str(number)
        for entry, known_as in zip(workunit.iter("open_name"), shared, strict=False):
            entry.text = known_as
        for entry in workunit.iter("rsc_memory_bound"):
            entry.text = f"{memory:.0f}"
        ElementTree.indent(root, "    ")
        # BOINC's own parser knows an empty element only in this spelling.
        text = ElementTree.tostring(root).replace(b" />", b"/>")
        write(self.folder / "templates" / f"{name}_in", text + b"\n")
        return name

    def submit(
        self,
        app: str,
        inputs: str,
        outputs: str,
        jobs: Iterable[Job],
        seconds: float,
        deadline: float,
    ) -> None:
        lines = "".join(map(job_line, jobs))
        flops = seconds * CORE_FLOPS
        options = {
            "--appname": app,
            "--wu_template": f"templates/{inputs}_in",
            "--result_template": f"templates/{outputs}_out",
            "--rsc_fpops_est": flops,
            "--credit": flops * CREDIT_PER_FLOP,
            "--delay_bound": int(deadline),
        }
        words = [word for option in options.items() for word in option]
        self.tool("create_work", *words, "--stdin", text=lines)

    def cancel(self, name: str) -> None:
        self.tool("cancel_jobs", "--name", name)
