"""The stars seen from the pole of a great circle, as a fan with the Sun at its tip."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ._arguments import Floats, floats
from .coordinates import distance_at, galactic_to_stripe
from .model import Model
from .survey import Survey


def _round_values(least: float, most: float) -> list[float]:
    ticks = MaxNLocator(5, steps=[1, 2, 3, 5, 10]).tick_values(least, most)
    return [tick for tick in ticks if least <= tick <= most]


def _longitudes(stars: Floats, stripe: int | None, middle: float) -> Floats:
    """Returns each star's longitude, within half a turn of `middle`."""
    if stripe is None:
        return (stars[:, 0] - middle + 180) % 360 + middle - 180
    return galactic_to_stripe(stars[:, 0], stars[:, 1], stripe, near_mu=middle)[0]


class Wedge:
    """Square cells over a fan, whose longitude rises clockwise around the upward direction.

    The longitude is mu of an SDSS stripe, or without one it is Galactic l.
    """

    def __init__(
        self, stripe: int | None, longitudes: ArrayLike, distances: ArrayLike, cells: int
    ) -> None:
        """About `cells` of the cells lie within those two ranges."""
        (first, last), (near, far) = floats(longitudes), floats(distances)
        self._stripe = stripe
        self.label = "l (deg)" if stripe is None else "μ (deg)"
        self.longitude_range = (float(first), float(min(last, first + 360)))
        self.distance_range = (float(near), float(far))
        self._middle = sum(self.longitude_range) / 2
        arc = np.linspace(*self.longitude_range, 200)
        self._outline = np.vstack([self._point(arc, far), self._point(arc[::-1], near)])
        span = np.radians(arc[-1] - arc[0])
        self.cell_area = float(span * (far**2 - near**2) / 2 / cells)
        side = self.cell_area**0.5
        self._edges = [np.arange(xy.min(), xy.max() + side, side) for xy in self._outline.T]

    @staticmethod
    def of_model(model: Model, cells: int) -> Wedge:
        """Returns the fan of a workunit's area."""
        area = model.areas[0]
        distances = distance_at([area.magnitude.min, area.magnitude.max])
        return Wedge(model.wedge, (area.mu.min, area.mu.max), distances, cells)

    @staticmethod
    def of_survey(survey: Survey, stars: Floats, cells: int) -> Wedge:
        """Returns the narrowest fan about the stars, in the fields' stripe if they share one."""
        stripes = set(survey._stripes())
        stripe = stripes.pop() if len(stripes) == 1 else None
        angles = np.sort(_longitudes(stars, stripe, 180))
        gaps = np.diff(angles, append=angles[0] + 360)
        first = angles[(gaps.argmax() + 1) % len(angles)]
        width = max(360 - gaps.max(), 1)
        return Wedge(
            stripe, (first, first + width), (0.99 * stars[:, 2].min(), stars[:, 2].max()), cells
        )

    @property
    def aspect(self) -> float:
        """This is the height over the width."""
        width, height = np.ptp(self._outline, axis=0)
        return float(height / width)

    def _point(self, longitude: ArrayLike, distance: ArrayLike) -> Floats:
        angle = np.radians(floats(longitude) - self._middle)
        direction = np.stack([np.sin(angle), np.cos(angle)], axis=-1)
        return floats(direction * floats(distance)[..., None])

    def longitudes(self, stars: Floats) -> Floats:
        return _longitudes(stars, self._stripe, self._middle)

    def count(self, stars: Floats, weights: Floats | None = None) -> Floats:
        """Returns the stars in each cell."""
        x, y = self._point(self.longitudes(stars), stars[:, 2]).T
        return floats(np.histogram2d(x, y, bins=self._edges, weights=weights)[0].T)

    def draw(self, axes: Axes, cells: Floats, colours: str, norm: Normalize) -> AxesImage:
        """Shows a value for each cell, with scales of longitude and distance."""
        x, y = self._edges
        image = axes.imshow(cells, colours, norm, origin="lower", extent=(x[0], x[-1], y[0], y[-1]))
        outline = Polygon(self._outline, fill=False, linewidth=0.8, clip_on=False)
        axes.add_patch(outline)
        image.set_clip_path(outline)
        axes.set_axis_off()
        self._draw_scales(axes)
        margin = 0.2 * self.distance_range[1]
        (left, bottom), (right, top) = self._outline.min(axis=0), self._outline.max(axis=0)
        axes.set(xlim=(left - margin, right + margin), ylim=(bottom - margin / 2, top + margin))
        return image

    def _draw_scales(self, axes: Axes) -> None:
        first, last = self.longitude_range
        far = self.distance_range[1]

        def write(text: str, point: Floats, turn: float = 0) -> None:
            x, y = point
            axes.text(x, y, text, rotation=turn, ha="center", va="center", fontsize="small")

        for longitude in _round_values(first, last):
            axes.plot(*self._point(longitude, [far, 1.02 * far]).T, color="black", linewidth=0.8)
            write(f"{longitude:g}", self._point(longitude, 1.07 * far), self._middle - longitude)
        write(self.label, self._point(self._middle, 1.16 * far))

        outward = self._point(last + 90, far)
        for distance in _round_values(*self.distance_range):
            foot = self._point(last, distance)
            axes.plot(*np.stack([foot, foot + 0.02 * outward]).T, color="black", linewidth=0.8)
            write(f"{distance:g}", foot + 0.075 * outward)
        upright = (self._middle - last + 180) % 180 - 90
        write("distance (kpc)", self._point(last, 0.6 * far) + 0.18 * outward, upright)
