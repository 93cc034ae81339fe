"""What all pictures share: colours, and sizes that suit a journal's page."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

# The colours are Okabe and Ito's, and the maps do not set red against green.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
DASHES = ("--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)))
DENSITY_MAP = "viridis"
RESIDUAL_MAP = "RdBu_r"

#: These are the widths of one column and of two, in inches.
COLUMN, PAGE = 3.4, 7.1
_POINTS = 8

_Arguments = ParamSpec("_Arguments")


def for_print(draw: Callable[_Arguments, Figure]) -> Callable[_Arguments, Figure]:
    """Gives a picture the type and the lines of a page, on which it needs no scaling."""

    @wraps(draw)
    def styled(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(
            {
                "font.size": _POINTS,
                "axes.titlesize": _POINTS,
                "legend.fontsize": _POINTS - 1,
                "legend.frameon": False,
                "lines.linewidth": 1,
                "lines.markersize": 3,
                "figure.dpi": 150,
                "figure.constrained_layout.use": True,
            }
        ):
            figure = draw(*arguments, **options)
        # Ticks are made when the figure is drawn, by which time those settings have gone.
        for axes in figure.axes:
            for own in (axes, *axes.child_axes):
                own.tick_params(which="both", labelsize=_POINTS - 1)
        return figure

    return styled


def component_style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def logarithmic_axis(axes: Axes) -> None:
    """Labels the horizontal axis with 5, 10 and 20 rather than with powers of ten."""
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.xaxis.set_minor_formatter(NullFormatter())
