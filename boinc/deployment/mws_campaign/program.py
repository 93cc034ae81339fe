"""The server's own copy of milkyway_separation."""

import os
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .files import CampaignError

Word = str | int | Path


@dataclass(frozen=True)
class Program:
    """Its shared libraries lie beside it."""

    path: Path

    def run(self, folder: Path, *words: Word) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.path, *map(str, words)],
            cwd=folder,
            env=os.environ | {"LD_LIBRARY_PATH": str(self.path.parent)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )

    def require(self, folder: Path, *words: Word) -> subprocess.CompletedProcess[str]:
        done = self.run(folder, *words)
        if done.returncode != 0:
            cause = done.stderr.rpartition("Error: ")[2].strip()
            raise CampaignError(cause or f"{self.path} ended with status {done.returncode}")
        return done

    def timed(self, folder: Path, *words: Word) -> tuple[float, subprocess.CompletedProcess[str]]:
        """With its CPU seconds on one thread, which a busy server does not stretch."""

        def used() -> float:
            usage = resource.getrusage(resource.RUSAGE_CHILDREN)
            return usage.ru_utime + usage.ru_stime

        before = used()
        done = self.require(folder, *words, "--nthreads", 1)
        return used() - before, done


def warnings_of(done: subprocess.CompletedProcess[str]) -> list[str]:
    return [line for line in done.stderr.splitlines() if line.startswith("Warning: ")]
