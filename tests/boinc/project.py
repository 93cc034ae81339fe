"""A BOINC project on loopback with one workunit, for an anonymous-platform application."""

import hashlib
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

URL = "http://127.0.0.1:8080/"
FOLDER = "127.0.0.1_8080"
TASK = "batch_0"


def xml(tag, *children, **fields):
    """One tag a line, which is all that parts of the client can read."""
    lines = "".join(f"<{name}>{value}</{name}>\n" for name, value in fields.items())
    return f"<{tag}>\n{lines}{''.join(children)}</{tag}>\n"


class Project(HTTPServer):
    def __init__(self, inputs, command_line):
        """`inputs` has each file's bytes by its name in the slot. The output is named `rows`."""
        super().__init__(("127.0.0.1", 8080), Handler)
        self.inputs = inputs
        self.command_line = command_line
        self.sent = False
        self.upload = None
        self.report = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def work(self):
        files = [
            xml(
                "file_info",
                name=f"in_{name}",
                url=f"{URL}download/{name}",
                md5_cksum=hashlib.md5(content).hexdigest(),
                nbytes=len(content),
            )
            for name, content in self.inputs.items()
        ]
        workunit = xml(
            "workunit",
            *(xml("file_ref", file_name=f"in_{name}", open_name=name) for name in self.inputs),
            name="batch",
            app_name="milkyway",
            command_line=f"\n{self.command_line}\n",
            rsc_fpops_est=1e10,
            rsc_fpops_bound=1e15,
            rsc_memory_bound=5e8,
            rsc_disk_bound=1e8,
        )
        output = xml("file_info", name="out", max_nbytes=1e8, upload_url=f"{URL}upload")
        result = xml(
            "result",
            xml("file_ref", file_name="out", open_name="rows"),
            name=TASK,
            wu_name="batch",
            version_num=200,
            report_deadline=time.time() + 86400,
        )
        return [xml("app", name="milkyway"), *files, workunit, output, result]

    def schedule(self, request):
        parts = []
        if not self.sent:
            self.sent = True
            parts = self.work()
        elif found := re.search("<result>.*</result>", request, re.DOTALL):
            self.report = found[0]
            parts = [xml("result_ack", name=TASK)]
        return xml("scheduler_reply", *parts, master_url=URL, project_name="Stand-in", hostid=1)

    def receive(self, request):
        if "<get_file_size>" in request:
            return xml("data_server_reply", status=0, file_size=0)
        self.upload = request.partition("<data>\n")[2]
        return xml("data_server_reply", status=0)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        page = f"<scheduler>{URL}scheduler</scheduler>\n".encode()
        self.answer(self.server.inputs.get(self.path.removeprefix("/download/"), page))

    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        act = self.server.receive if self.path == "/upload" else self.server.schedule
        self.answer(act(request).encode())

    def answer(self, content):
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
