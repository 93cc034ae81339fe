"""A model to start from, made from a table of stars alone."""

import os
from typing import Any, Literal

from . import _core
from ._arguments import FilePath
from ._files import check_not_input
from ._tables import read_table
from .catalogue import Columns, column_words
from .errors import InputError
from .survey import Survey
from .survey_parts import Tracer
from .workunit import Workunit


def _numbers_of(tracer: Tracer | str) -> list[float]:
    keys: dict[str, Any] = tracer._as_table() if isinstance(tracer, Tracer) else {"kind": tracer}
    if keys == {"kind": "sdss_turnoff"}:
        return []
    simple = list(keys) in (["absolute_magnitude", "spread"], ["distance_error"])
    if not simple or isinstance(keys.get("absolute_magnitude"), dict):
        raise InputError("init takes a tracer with two plain numbers, or with a distance_error")
    return list(keys.values())


def init(
    stars: FilePath,
    model: FilePath,
    *,
    columns: Columns = None,
    tracer: Tracer | Literal["sdss_turnoff"] | None = None,
) -> Workunit | Survey:
    """Writes a model for the stars, as the program's `init` does, and returns it with them.

    Args:
        stars: The table's file.
        model: The file to write. A mask goes beside it.
        columns: The program's --columns, such as "ra=1,dec=2,magnitude=g".
        tracer: It has an absolute magnitude and a spread, or else a distance error. The default is
            the program's.
    """
    candle = _numbers_of(tracer) if tracer else None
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
