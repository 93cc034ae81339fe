"""What /proc says of a task."""

import time
from pathlib import Path


def cpu_ticks(pid):
    """Over all of its threads, in hundredths of a second."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def is_idle(pid, seconds=1):
    """BOINC's timer still costs a tick now and then."""
    before = cpu_ticks(pid)
    time.sleep(seconds)
    return cpu_ticks(pid) - before <= 1
