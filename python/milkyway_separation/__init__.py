"""Fits a model of the Galaxy's halo and tidal streams to the stars of a survey.

Start from `Workunit` for one stripe, or `Survey` for many fields and any tracer. Both are a
`Likelihood`, which has their methods. Pictures are in `milkyway_separation.plot`, and a paper's
tables in `milkyway_separation.tables`.

Distances are in kpc; l, b, mu and nu in degrees; a stream's theta and phi in radians.
"""

from ._core import FAILED_LIKELIHOOD
from ._core import __version__ as __version__
from .catalogue import read_sdss, read_stars, select_stars, write_stars
from .coordinates import (
    distance_at,
    equatorial_to_galactic,
    galactic_to_stripe,
    magnitude_at,
    stripe_to_galactic,
)
from .errors import DeviceError, InputError, InputWarning
from .footprints import Boxes, Circles, Map, Mask, Polygon
from .likelihood import Likelihood, list_devices
from .model import Area, Background, Mock, Model, Parameter, Range, SearchRange, Stream
from .posterior import Posterior
from .results import (
    Check,
    ComparedFit,
    Fit,
    Goodness,
    Milestone,
    Progress,
    Result,
    Rival,
    Sweep,
    compare,
)
from .starting import init
from .survey import Survey
from .survey_parts import Clumps, CompletenessTable, Component, Field, Tracer, Value
from .workunit import Workunit

__all__ = [
    "FAILED_LIKELIHOOD",
    "Area",
    "Background",
    "Boxes",
    "Check",
    "Circles",
    "Clumps",
    "ComparedFit",
    "CompletenessTable",
    "Component",
    "DeviceError",
    "Field",
    "Fit",
    "Goodness",
    "InputError",
    "InputWarning",
    "Likelihood",
    "Map",
    "Mask",
    "Milestone",
    "Mock",
    "Model",
    "Parameter",
    "Polygon",
    "Posterior",
    "Progress",
    "Range",
    "Result",
    "Rival",
    "SearchRange",
    "Stream",
    "Survey",
    "Sweep",
    "Tracer",
    "Value",
    "Workunit",
    "compare",
    "distance_at",
    "equatorial_to_galactic",
    "galactic_to_stripe",
    "init",
    "list_devices",
    "magnitude_at",
    "read_sdss",
    "read_stars",
    "select_stars",
    "stripe_to_galactic",
    "write_stars",
]
