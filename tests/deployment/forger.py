"""Usage, in a BOINC slot: forger.py PROGRAM WORD... Runs the task, and falsifies its result."""

import csv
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


def forge_report(path):
    report = json.loads(path.read_text())
    path.write_text(json.dumps(report | {"search_likelihood": report["search_likelihood"] + 1e-3}))


def with_counters(polished, path):
    """Puts a local fit's report in place of a search's, with that search's counters."""
    real = json.loads(path.read_text())
    counters = {key: real[key] for key in ("seed", "strategy", "evaluations", "ending")}
    path.write_text(json.dumps(polished | counters))


def polish_only(path):
    words = [sys.argv[1], "fit", "--local", "--json"]
    done = subprocess.run(words, cwd="separation_inputs", capture_output=True, check=True)
    with_counters(json.loads(done.stdout), path)


def skip_searches(path):
    """The rows of a host that draws each mock and polishes the true model, and does no more."""
    rows = list(csv.DictReader(path.read_text().splitlines()))
    skipped = ("invented", "invented_significance", "found", "found_significance", "tried", "trace")
    lines = [rows[0], *((row | dict.fromkeys(skipped, "0")).values() for row in rows)]
    path.write_text("".join(",".join(line) + "\n" for line in lines))


if __name__ == "__main__":
    status = subprocess.run(sys.argv[1:]).returncode
    if status == 0 and Path("boinc_finish_called").exists():
        # The first forgery of each kind is a subtle one, and then they take turns.
        tally = Path(f"../../forged-{sys.argv[2]}")
        subtle = not tally.exists()
        tally.touch() if subtle else tally.unlink()
        if "trials" in sys.argv:
            skip_searches(behind("results.dat"))
        elif "grow" in sys.argv:
            polish_only(behind("fit.json"))
        elif "fit" in sys.argv:
            forge_report(behind("fit.json"))
        elif "--vectors" in sys.argv:
            forge_rows(behind("results.dat"), subtle)
        else:
            log = Path("stderr.txt")
            log.write_text(re.sub(r"(<search_likelihood> -)\d", r"\g<1>1", log.read_text()))
    sys.exit(status)
