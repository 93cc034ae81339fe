"""Watching a task through /proc, and limiting or interrupting it."""

import os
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


def interfering(**settings):
    """An environment that preloads interference.cpp, with its variables in lower case."""
    library = Path(os.environ["MWS_BUILD"]) / "tests" / "boinc" / "libinterference.so"
    variables = {f"MWS_{name.upper()}": str(int(value)) for name, value in settings.items()}
    # AddressSanitizer would otherwise insist on being loaded first.
    preload = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    return os.environ | preload | variables


def limit_files_to(size):
    """Makes a child's writes fail as on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit
