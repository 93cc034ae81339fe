"""Shows a long fit's progress to someone who is watching."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .results import Progress

_QUIET_SECONDS = 1
_CELLS, _WIDTH = 24, 76


@contextmanager
def progress_line() -> Iterator[Callable[[Progress], None]]:
    """Yields a function that redraws one line in a terminal or a notebook, and erases it after."""
    # A notebook's stream is no terminal, but obeys a carriage return.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    watched = stream is not None and ("ipykernel" in sys.modules or stream.isatty())
    shown = False

    def show(now: Progress) -> None:
        nonlocal shown
        if watched and now.seconds > _QUIET_SECONDS:
            bar = "#" * int(_CELLS * now.fraction)
            note = f"{now.seconds:.0f} s, {now.evaluations} evaluations"
            line = f"[{bar:.<{_CELLS}}] {now.fraction:4.0%}  {note}"
            print(f"\r{line:{_WIDTH}}", end="", file=stream, flush=True)
            shown = True

    try:
        yield show
    finally:
        if shown:
            print(f"\r{'':{_WIDTH}}\r", end="", file=stream, flush=True)
