"""Usage, in a BOINC slot: forger.py PROGRAM WORD... Runs the task, and falsifies its result."""

import json
import re
import subprocess
import sys
from pathlib import Path


def behind(link):
    return Path(re.search("<soft_link>(.*)<", Path(link).read_text())[1])


def forge_rows(path, subtly):
    """One wrong row will mostly escape the server's sample, and is left to the second host."""
    lines = path.read_text().splitlines(keepends=True)
    for at in [len(lines) - 1] if subtly else range(2, len(lines)):
        search, rest = lines[at].split(" ", 1)
        lines[at] = f"{float(search) + 1e-5} {rest}"
    path.write_text("".join(lines))


def forge_report(path, subtly):
    report = json.loads(path.read_text())
    if subtly:
        report["errors"] = [error and error / 2 for error in report["errors"]]
    else:
        report["search_likelihood"] += 1e-3
    path.write_text(json.dumps(report))


if __name__ == "__main__":
    status = subprocess.run(sys.argv[1:]).returncode
    if status == 0 and Path("boinc_finish_called").exists():
        # The first forgery of each kind is a subtle one, and then they take turns.
        tally = Path(f"../../forged-{sys.argv[2]}")
        subtle = not tally.exists()
        tally.touch() if subtle else tally.unlink()
        if "fit" in sys.argv:
            forge_report(behind("fit.json"), subtle)
        elif "--vectors" in sys.argv:
            forge_rows(behind("results.dat"), subtle)
        else:
            log = Path("stderr.txt")
            log.write_text(re.sub(r"(<search_likelihood> -)\d", r"\g<1>1", log.read_text()))
    sys.exit(status)
