"""Watching a task through /proc, and limiting it."""

import resource
import signal
import time
from pathlib import Path


def cpu_ticks(pid):
    """Over all of its threads, in hundredths of a second."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


def is_idle(pid, seconds=3):
    """Longer than a wait for a busy disk. BOINC's timer still costs a tick now and then."""
    before = cpu_ticks(pid)
    time.sleep(seconds)
    return cpu_ticks(pid) - before <= 2 * seconds


def handles_signal(pid, number):
    caught = Path(f"/proc/{pid}/status").read_text().split("SigCgt:")[1].split()[0]
    return int(caught, 16) >> (number - 1) & 1


def limit_files_to(size):
    """Makes a child's writes fail as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit
