"""A model: the densities, the surveyed volume, and where a fit may look."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import (
    Bounds,
    FilePath,
    Floats,
    Names,
    Values,
    check_range,
    floats,
    freedoms,
    star_rows,
)
from .errors import InputError, InputWarning
from .results import Fit

Generation: TypeAlias = Literal["disk", "classic"]


@dataclass(frozen=True, kw_only=True)
class Background:
    """The smooth component.

    Attributes:
        weight: The halo fraction h in a "disk" model; the log weight in a "classic" one.
        q: The halo's flattening.
        r0: The halo's scale radius. A "disk" model ignores it and uses 12.
        inner, outer: The exponents of the Hernquist profile.
        a, b, c: The coefficients of the term that is quadratic in magnitude.
    """

    weight: float
    q: float
    r0: float = 12
    inner: float = 1
    outer: float = 1
    a: float = 0
    b: float = 0
    c: float = 0


@dataclass(frozen=True, kw_only=True)
class Stream:
    """A cylinder with a Gaussian cross-section.

    Attributes:
        epsilon: The natural logarithm of its weight.
        mu, r: Where its axis crosses the stripe's plane, in degrees and kpc from the Sun.
        theta, phi: The direction of its axis, in radians.
        sigma: Its width in kpc.
    """

    epsilon: float
    mu: float
    r: float
    theta: float
    phi: float
    sigma: float


@dataclass(frozen=True)
class Range:
    """One side of an area, and the number of the grid's cells along it."""

    min: float
    max: float
    steps: int


@dataclass(frozen=True, kw_only=True)
class Area:
    """A box in g magnitude (the files call it r) and the stripe's angles."""

    magnitude: Range
    mu: Range
    nu: Range


@dataclass(frozen=True)
class SearchRange:
    """The range in which a fit may look for one value. None stands for the default."""

    min: float | None = None
    max: float | None = None
    step: float | None = None
    free: bool = True


class Parameter(NamedTuple):
    """A row of a model's table, as a fit takes it.

    Attributes:
        min, max: Its bounds. Those of a value that is not `free` are the value.
        period: Values that differ by this describe the same model. It is 0 if none do.
        wraps: Whether the bounds hold every direction of an axis, and so are no edges.
    """

    name: str
    component: str
    unit: str
    value: float
    min: float
    max: float
    free: bool
    period: float
    wraps: bool


def _vouch(background: Background) -> bool:
    """Spares the background any further warning about r0, and says whether it was spared."""
    known = "_vouched" in vars(background)
    vars(background)["_vouched"] = True
    return known


class Mock(NamedTuple):
    """Rows of l, b and r, and each star's component: 0 for the background, else the stream."""

    stars: Floats
    components: NDArray[np.int64]


@dataclass(frozen=True, kw_only=True)
class Model:
    """The contents of a parameter file, with the command line's --model, --modfit and --newbg.

    Attributes:
        wedge: The SDSS stripe's number.
        areas: The surveyed area, then those that are cut out of it.
        generation: "disk" has a halo and a thick disk; "classic" a halo alone.
        modfit: Whether the turnoff distribution is the two-sided one.
        newbg: Whether the background is a broken power law.
        convolve: The number of points in the convolution along the line of sight.
        search: Each value's range by its name. The others are free within default bounds.
    """

    wedge: int
    background: Background
    areas: Sequence[Area]
    streams: Sequence[Stream] = ()
    generation: Generation = "disk"
    modfit: bool = False
    newbg: bool = False
    convolve: int = 120
    search: Mapping[str, SearchRange] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "areas", tuple(self.areas))
        object.__setattr__(self, "streams", tuple(self.streams))
        object.__setattr__(self, "search", dict(self.search))
        # The library refuses an unusable structure.
        _core.parameter_names(self.to_dict())
        background = self.background
        if self.generation == "disk" and background.r0 != Background.r0 and not _vouch(background):
            message = f"r0 is {background.r0}, but has no effect: a disk model always uses 12"
            warnings.warn(message, InputWarning, stacklevel=3)

    @staticmethod
    def load(
        path: FilePath,
        *,
        generation: Generation | None = None,
        modfit: bool = False,
        newbg: bool = False,
        arguments: Iterable[float | str] = (),
    ) -> Model:
        """Reads a text, Lua or mwtao parameter file. A Lua script gets `arguments` as `...`."""
        words = [str(argument) for argument in arguments]
        return Model.from_dict(_core.read_model(path, generation, modfit, newbg, words))

    def save(self, path: FilePath) -> None:
        """Writes a parameter file. Loading it with another `modfit` or `newbg` gets a warning."""
        _core.write_file(path, _core.format_model(self.to_dict()).encode())

    def to_dict(self) -> dict[str, Any]:
        """Returns the fields as nested dictionaries."""
        return asdict(self)

    @staticmethod
    def from_dict(fields: Mapping[str, Any]) -> Model:
        """Reverses `to_dict`."""
        nested: dict[str, Any] = {
            "background": Background(**fields["background"]),
            "streams": [Stream(**stream) for stream in fields["streams"]],
            "areas": [
                Area(**{side: Range(**extent) for side, extent in area.items()})
                for area in fields["areas"]
            ],
            "search": {name: SearchRange(**limits) for name, limits in fields["search"].items()},
        }
        if fields.get("generation", "disk") == "disk":
            # Every text file has an r0, and the Lua reader has given its own warning.
            _vouch(nested["background"])
        return Model(**{**fields, **nested})

    @property
    def parameters(self) -> list[Parameter]:
        """This table has a row for each of a vector's values, and `pandas.DataFrame` takes it."""
        return [Parameter(*row) for row in _core.table_rows(self.to_dict())]

    @property
    def names(self) -> list[str]:
        """A vector's values are named "h", "q", "stream1.epsilon" and so on."""
        return _core.parameter_names(self.to_dict())

    @property
    def components(self) -> list[str]:
        """The components are named "background", "stream1" and so on."""
        return ["background", *(f"stream{index + 1}" for index in range(len(self.streams)))]

    @property
    def vector(self) -> Floats:
        """This holds the model's own values, in the order of `names`."""
        return floats(_core.vector_of(self.to_dict()))

    def with_values(self, values: Values) -> Model:
        """Returns the model with a whole new vector, or with new values by name."""
        if values is None:
            return self
        fields = self.to_dict()
        if isinstance(values, Mapping):
            vector = self.vector
            for name, value in values.items():
                vector[_core.parameter_index(fields, name)] = value
        else:
            vector = floats(values)
        if vector.ndim != 1:
            raise InputError(f"this takes one vector, not an array of shape {vector.shape}")
        return Model.from_dict(_core.with_values(fields, vector.tolist()))

    def with_fit(self, fit: Fit) -> Model:
        """Returns the model with a fit's values, and its number of streams."""
        if any(getattr(self, flag) != used for flag, used in fit._flags.items()):
            message = f"the fit was made with {fit._flags}, and the model has other flags"
            warnings.warn(message, InputWarning, stacklevel=2)
        count = sum(name.endswith(".epsilon") for name in fit.names)
        spare = Stream(epsilon=0, mu=0, r=1, theta=0, phi=0, sigma=1)
        search = {name: limits for name, limits in self.search.items() if name in fit.names}
        model = replace(self, streams=[spare] * count, search=search)
        if model.names != fit.names:
            raise InputError("the fit has other parameters than the model")
        return model.with_values(fit.vector)

    def with_search(
        self,
        *,
        bounds: Bounds | None = None,
        fix: Names = (),
        free: Names = (),
    ) -> Model:
        """Returns the model with other limits for a fit.

        Args:
            bounds: This gives the least and the greatest value by name.
            fix: A fit holds these. Each is a name such as "q" or "stream2", or "all".
            free: A fit varies these. It applies after `fix`.
        """
        search = dict(self.search)
        for name, (least, most) in (bounds or {}).items():
            search[name] = replace(search.get(name, SearchRange()), min=least, max=most)
        fields = replace(self, search=search).to_dict()
        for name, is_free in freedoms(fix, free):
            fields = _core.with_freedom(fields, name, is_free)
        return Model.from_dict(fields)

    def covers(self, stars: ArrayLike) -> NDArray[np.bool_]:
        """Says for each row of l, b and r whether it lies in the area and outside the cuts."""
        return _core.covers(self.to_dict(), star_rows(stars)).view(np.bool_)

    def mock(self, count: int, *, seed: int = 1) -> Mock:
        """Draws a catalogue of `count` stars, as the survey would see it."""
        check_range("count", count, 0)
        check_range("seed", seed, 0)
        return Mock(*_core.mock(self.to_dict(), count, seed))
