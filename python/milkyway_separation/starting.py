"""A model to start from, made from a table of stars alone."""

import os

from . import _core
from ._arguments import FilePath
from ._files import check_not_input
from ._tables import read_table
from .catalogue import Columns, column_words
from .survey import Survey
from .survey_parts import Tracer
from .workunit import Workunit


def init(
    stars: FilePath, model: FilePath, *, columns: Columns = None, tracer: Tracer | None = None
) -> Workunit | Survey:
    """Writes a model for the stars, as the program's `init` does, and returns it with them.

    Args:
        stars: The table's file.
        model: The file to write. A mask goes beside it.
        columns: The program's --columns, such as "ra=1,dec=2,magnitude=g".
        tracer: By default, SDSS turnoff stars.
    """
    candle = (tracer.absolute_magnitude, tracer.spread) if tracer else None
    check_not_input(model, [stars])
    words = column_words(columns)
    text, pixel_file, pixels = read_table(
        lambda source: _core.starter(source, model, words, candle), os.fspath(stars), "the table"
    )
    if pixels:
        _core.write_file(pixel_file, pixels)
    _core.write_file(model, text)
    if _core.is_survey(model):
        return Survey.load(model)
    return Workunit.load(model, stars, modfit=True, columns=columns)
