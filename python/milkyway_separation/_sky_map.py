"""An equal-area map of the sky about some stars."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

from ._arguments import Floats, floats

_PIXELS = 360
#: This is a height over a width. A narrower footprint, such as one stripe, is stretched to it.
_THINNEST = 0.22


class SkyMap:
    """Lambert's azimuthal projection, with the stars' longest extent from left to right.

    Attributes:
        directions: Rows of l and b, one for each pixel.
        aspect: The height over the width, as the map is drawn.
    """

    def __init__(self, angles: Floats) -> None:
        lon, lat = np.radians(angles[:: 1 + len(angles) // 100_000].T)
        stars = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        middle = stars.mean(axis=0) + 1e-9
        middle /= np.linalg.norm(middle)
        sideways = stars - np.outer(stars @ middle, middle)
        up = np.cross(np.linalg.svd(sideways, full_matrices=False)[2][0], middle)
        up = up if up[2] >= 0 else -up
        # The sky is seen from inside the sphere.
        axes = np.array([np.cross(middle, up), up])
        flat = stars @ axes.T * np.sqrt(2 / (1 + 1e-9 + stars @ middle))[:, None]
        margin = 0.04 * np.ptp(flat, axis=0) + 1e-3
        low, high = flat.min(axis=0) - margin, flat.max(axis=0) + margin
        self.aspect = max(float((high - low)[1] / (high - low)[0]), _THINNEST)
        self._x = np.linspace(low[0], high[0], _PIXELS)
        self._y = np.linspace(low[1], high[1], round(_PIXELS * self.aspect))

        grid = np.stack(np.meshgrid(self._x, self._y), axis=-1)
        squared = np.sum(grid**2, axis=-1, keepdims=True)
        self._beyond = squared[..., 0] > 4
        pixels = (1 - squared / 2) * middle + np.sqrt(np.maximum(1 - squared / 4, 0)) * grid @ axes
        x, y, z = np.moveaxis(pixels, -1, 0)
        self._l = np.degrees(np.arctan2(y, x)) % 360
        self._b = np.degrees(np.arctan2(z, np.hypot(x, y)))
        self.directions = floats([self._l.ravel(), self._b.ravel()]).T.copy()

    def draw(self, axes: Axes, values: Floats, colours: str, scale: Normalize) -> AxesImage:
        """Shows a value for each of `directions`, under lines of l and b."""
        extent = (self._x[0], self._x[-1], self._y[0], self._y[-1])
        shown = np.ma.masked_array(values.reshape(self._l.shape), self._beyond)
        image = axes.imshow(
            shown,
            colours,
            scale,
            origin="lower",
            extent=extent,
            aspect="auto",
            interpolation="nearest",
        )
        axes.set(xticks=[], yticks=[], box_aspect=self.aspect, facecolor="0.92")

        def line(name: str, level: float, heights: Floats, hidden: object) -> None:
            heights = np.ma.masked_array(heights, self._beyond | hidden)
            if heights.count() and heights.min() < 0 < heights.max():
                drawn = axes.contour(self._x, self._y, heights, [0], colors="0.5", linewidths=0.4)
                axes.clabel(drawn, fmt={0: f"{name} = {level:g}°"}, fontsize="xx-small")

        ticks = MaxNLocator(5, steps=[1, 1.5, 2, 3, 6, 10])
        for level in ticks.tick_values(self._b.min(), self._b.max()):
            line("b", level, self._b - level, False)
        start = self._l[len(self._y) // 2, _PIXELS // 2] - 180
        turned = (self._l - start) % 360 + start
        for level in np.unique(floats(ticks.tick_values(turned.min(), turned.max())) % 360):
            off = (self._l - level + 180) % 360 - 180
            line("l", level, off, abs(off) > 90)
        return image
