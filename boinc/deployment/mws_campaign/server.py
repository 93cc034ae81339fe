"""A BOINC project. Its own tools make every change that they can."""

import hashlib
import html
import re
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .files import CampaignError

# One core of the server counts as this many operations a second. BOINC learns each host's own
# speed from its first results, so only the first estimates and the credit depend on it.
CORE_FLOPS = 5e9
# BOINC's definition: 200 for a day at 1 GFLOPS.
CREDIT_PER_FLOP = 200 / 86400e9
LINE_BYTES, LINE_WORDS = 4096, 100
# What the client adds to a command line: the program's name, and its threads or its device.
CLIENT_WORDS = 5
# BOINC's numbers for a result's outcome, its validate_state, and a workunit's assimilate_state.
SUCCESS = 1
UNJUDGED, INVALID, INCONCLUSIVE = 0, 2, 4
READY, ASSIMILATED = 1, 2


@dataclass(frozen=True)
class Job:
    name: str
    command_line: str
    inputs: list[str]


def job_line(job: Job) -> str:
    """For `create_work --stdin`. It would cut a longer one short, and a client would crash."""
    line = f'--wu_name {job.name} --command_line "{job.command_line}" {" ".join(job.inputs)}\n'
    words = len(job.command_line.split()) + CLIENT_WORDS
    if len(line.encode()) >= LINE_BYTES or words >= LINE_WORDS:
        raise CampaignError(
            f"these options are too long for BOINC, whose lines hold {LINE_BYTES} bytes and "
            f"{LINE_WORDS} words; fix and free the values in the file instead"
        )
    return line


def starting_with(prefix: str) -> str:
    """A pattern for `like ... escape '!'`."""
    return prefix.replace("_", "!_") + "%"


@dataclass(frozen=True)
class Result:
    name: str
    workunit_id: int
    account: int
    stderr: str
    upload: Path


@dataclass(frozen=True)
class Workunit:
    name: str
    words: list[str]
    #: Each staged file by the name that the task knows it by.
    inputs: dict[str, Path]
    error_mask: int
    canonical: Result | None


@dataclass(frozen=True)
class Pending:
    """A result that has come back, to a workunit that is not assimilated yet."""

    name: str
    validate_state: int
    received: float
    workunit_id: int
    quorum: int
    assimilate_state: int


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

    def place_in(self, folder: str, name: str) -> Path:
        """Where BOINC keeps that file, in its `download_dir` or its `upload_dir`."""
        number = int(hashlib.md5(name.encode()).hexdigest()[1:8], 16)
        fanout = int(self.setting("uldl_dir_fanout"))
        return Path(self.setting(folder)) / f"{number % fanout:x}" / name

    def workunit_names(self, prefix: str, only_open: bool = False) -> set[str]:
        rows = self.query(
            "select name, assimilate_state from workunit where name like %s escape '!'",
            starting_with(prefix),
        )
        return {name for name, state in rows if not (only_open and state == ASSIMILATED)}

    def _results(self, condition: str, *values: object) -> list[Result]:
        rows = self.query(
            "select name, workunitid, userid, stderr_out, xml_doc_in from result "
            f"where {condition} order by id",
            *values,
        )
        return [
            Result(
                name,
                workunit,
                account,
                html.unescape((stderr or b"").decode(errors="replace")),
                self.place_in("upload_dir", re.findall("<name>(.*?)<", files.decode())[0]),
            )
            for name, workunit, account, stderr, files in rows
        ]

    def result_of(self, upload: Path) -> Result:
        """An output file is named RESULT_rRANDOM_INDEX."""
        for result in self._results("name = %s", upload.name.rpartition("_r")[0]):
            return result
        raise CampaignError(f"{upload} is of no result")

    def returned(self, workunit: int) -> list[Result]:
        """Its results that have come back, and are not known to be invalid."""
        condition = "workunitid = %s and outcome = %s and validate_state != %s"
        return self._results(condition, workunit, SUCCESS, INVALID)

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
        inputs = {known: self.place_in("download_dir", own) for own, known in references}
        result = next(iter(self._results("id = %s", canonical)), None)
        return Workunit(name, line[1].split() if line else [], inputs, error_mask, result)

    def rejections(self, prefix: str) -> dict[int, int]:
        """By account, the most first."""
        rows = self.query(
            "select userid, count(*) from result where name like %s escape '!' "
            "and validate_state = %s group by userid order by count(*) desc",
            starting_with(prefix),
            INVALID,
        )
        return dict(rows)

    def pending(self, prefix: str) -> list[Pending]:
        rows = self.query(
            "select r.name, validate_state, received_time, w.id, min_quorum, assimilate_state "
            "from result r join workunit w on w.id = workunitid where w.name like %s escape '!' "
            "and outcome = %s and assimilate_state != %s",
            starting_with(prefix),
            SUCCESS,
            ASSIMILATED,
        )
        return [Pending(*row) for row in rows]

    def take_credit(self, account: int, prefix: str) -> None:
        """For the results of those names. BOINC has no tool for it."""
        self.query("begin")
        for result, host, team, credit in self.query(
            "select id, hostid, teamid, granted_credit from result where userid = %s "
            "and name like %s escape '!' and granted_credit > 0",
            account,
            starting_with(prefix),
        ):
            self.query("update result set granted_credit = 0 where id = %s", result)
            for table, number in (("host", host), ("user", account), ("team", team)):
                self.query(
                    f"update {table} set "
                    "expavg_credit = expavg_credit * greatest(0, 1 - %s / total_credit), "
                    "total_credit = greatest(0, total_credit - %s) "
                    "where id = %s and total_credit > 0",
                    credit,
                    credit,
                    number,
                )
        self.query("commit")

    def stage(self, folder: Path) -> None:
        """Moves the folder's files to where clients fetch them."""
        self.tool("stage_file", folder)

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
