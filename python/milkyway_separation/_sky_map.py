"""Equal-area maps of the sky, in a projection that suits the footprint."""

from abc import ABC, abstractmethod

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage
from matplotlib.patches import Ellipse
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from ._arguments import Floats, floats
from ._frames import Frame

_PIXELS = 500
#: This is a height over a width. A narrower footprint, such as one stripe, is stretched to it.
_THINNEST = 0.3
#: In degrees: a strip keeps so near its frame's equator, and a cap so near its own middle.
_STRIP_LATITUDE, _CAP_RADIUS = 25, 80
_UNSEEN = "0.85"


class SkyMap(ABC):
    """A grid of pixels. Subclasses give the projection.

    Attributes:
        directions: Rows of Galactic unit vectors, one for each pixel.
        degrees: About the width on the sky.
        aspect: The height over the width, as the map is drawn.
    """

    def __init__(self, frame: Frame, corners: Floats, unit: float) -> None:
        """The rows of `corners` are the least and the greatest x and y, in so many degrees."""
        self._frame = frame
        (left, bottom), (right, top) = corners.tolist()
        self._extent = (left, right, bottom, top)
        width, height = np.ptp(corners, axis=0)
        self.degrees = float(unit * width)
        self.aspect = float(np.clip(height / width, _THINNEST, 1))
        shares = [(np.arange(n) + 0.5) / n for n in (_PIXELS, round(_PIXELS * self.aspect))]
        x, y = np.meshgrid(corners[0, 0] + width * shares[0], corners[0, 1] + height * shares[1])
        self._shape = x.shape
        self.directions = floats(self._directions_at(x.ravel(), y.ravel()))

    @staticmethod
    def of(stars: Floats, frame: Frame) -> "SkyMap":
        """Takes the stars' unit vectors."""
        stars = stars[:: 1 + len(stars) // 100_000]
        middle = stars.mean(axis=0) + 1e-9
        middle /= np.linalg.norm(middle)
        if abs(frame.angles(stars)[1]).max() < _STRIP_LATITUDE:
            return _Strip(frame, stars)
        if (stars @ middle).min() > np.cos(np.radians(_CAP_RADIUS)):
            return _Cap(frame, stars, middle)
        return _Mollweide(frame, floats([[-2, -1], [2, 1]]), 90)

    @abstractmethod
    def _directions_at(self, x: Floats, y: Floats) -> Floats: ...

    @abstractmethod
    def _mark(self, axes: Axes, image: AxesImage, labelled: bool) -> None:
        """Draws the coordinates."""

    def draw(
        self, axes: Axes, values: Floats, colours: str, scale: Normalize, labelled: bool
    ) -> AxesImage:
        """Shows a value for each of `directions`, and grey for NaN."""
        image = axes.imshow(
            values.reshape(self._shape),
            colours,
            scale,
            origin="lower",
            extent=self._extent,
            aspect="auto",
            interpolation="nearest",
        )
        axes.set(box_aspect=self.aspect, facecolor=_UNSEEN, autoscale_on=False)
        self._mark(axes, image, labelled)
        return image


def _corners_about(points: Floats) -> Floats:
    margin = 0.03 * np.ptp(points, axis=0) + 1e-3
    return floats([points.min(axis=0) - margin, points.max(axis=0) + margin])


def _draw_line(axes: Axes, x: Floats, y: Floats) -> None:
    axes.plot(x, y, color="0.35", linewidth=0.3, alpha=0.7)


def _write(axes: Axes, x: float, y: float, text: str, side: str = "center") -> None:
    outline = withStroke(linewidth=1.3, foreground="white")
    axes.text(x, y, text, ha=side, va="center", fontsize=6, path_effects=[outline])


class _Strip(SkyMap):
    """The frame's own angles, which near its equator nearly keep areas."""

    def __init__(self, frame: Frame, stars: Floats) -> None:
        longitudes = np.sort(frame.angles(stars)[0])
        gaps = np.diff(longitudes, append=longitudes[0] + 360)
        opposite = longitudes[gaps.argmax()] + gaps.max() / 2 + 180
        near = (opposite - frame.middle + 180) % 360 + frame.middle - 180
        super().__init__(frame, _corners_about(np.column_stack(frame.angles(stars, near))), 1)

    def _directions_at(self, x: Floats, y: Floats) -> Floats:
        return self._frame.directions(x, y)

    def _mark(self, axes: Axes, image: AxesImage, labelled: bool) -> None:
        place = axes.get_subplotspec()
        if place and place.is_last_row():
            axes.set_xlabel(f"{self._frame.longitude} (deg)")
        if place and place.is_first_col():
            axes.set_ylabel(f"{self._frame.latitude} (deg)")
        axes.label_outer()


class _Cap(SkyMap):
    """Lambert's azimuthal projection, with the stars' longest extent from left to right."""

    def __init__(self, frame: Frame, stars: Floats, middle: Floats) -> None:
        sideways = stars - np.outer(stars @ middle, middle)
        up = np.cross(np.linalg.svd(sideways, full_matrices=False)[2][0], middle)
        up = up if up @ frame.axes[2] >= 0 else -up
        # The sky is seen from inside the sphere.
        self._middle, self._axes = middle, np.array([np.cross(middle, up), up])
        super().__init__(frame, _corners_about(self._points(stars)), np.degrees(1))

    def _points(self, directions: Floats) -> Floats:
        stretch = np.sqrt(2 / (1 + 1e-9 + directions @ self._middle))
        return floats(directions @ self._axes.T * stretch[:, None])

    def _directions_at(self, x: Floats, y: Floats) -> Floats:
        squared = (x**2 + y**2)[:, None]
        sideways = np.sqrt(1 - squared / 4) * np.column_stack([x, y]) @ self._axes
        return floats((1 - squared / 2) * self._middle + sideways)

    def _mark(self, axes: Axes, image: AxesImage, labelled: bool) -> None:
        frame = self._frame
        axes.set(xticks=[], yticks=[])
        lon, lat = frame.angles(self.directions[::7], float(frame.angles(self._middle)[0]))
        ticks = MaxNLocator(4, steps=[1, 1.5, 2, 3, 6, 9, 10]).tick_values
        steps = np.linspace(0, 1, 200)
        along, across = (np.interp(steps, [0, 1], [own.min(), own.max()]) for own in (lon, lat))
        meridians = {round(at % 360, 6) for at in ticks(lon.min(), lon.max())}
        parallels = [at for at in ticks(lat.min(), lat.max()) if abs(at) < 90]
        # Meridians are furthest apart at the end that is nearer to the equator.
        outward = across[:: 1 if abs(across[0]) < abs(across[-1]) else -1]
        lines = [(frame.longitude, at, frame.directions(at, outward)) for at in sorted(meridians)]
        lines += [(frame.latitude, at, frame.directions(along, at)) for at in parallels]
        left, right, bottom, top = self._extent
        taken = np.empty((0, 2))
        for name, angle, directions in lines:
            points = self._points(directions)
            _draw_line(axes, points[:, 0], points[:, 1])
            # In these units a label is about 1 by 1.
            spots = (
                (points - (left, bottom)) / (right - left, top - bottom) * (4.5, 16 * self.aspect)
            )
            free = np.all((spots > 0.5) & (spots < (4, 16 * self.aspect - 0.5)), axis=1)
            free &= np.all(np.any(abs(spots[:, None] - taken) > 1, axis=-1), axis=1)
            if labelled and free.any():
                taken = np.vstack([taken, spots[free.argmax()]])
                x, y = points[free.argmax()]
                _write(axes, x, y, f"{name}={angle:g}°".replace("-", "−"))


class _Mollweide(SkyMap):
    """The whole sky, with the longitude rising to the left."""

    def _directions_at(self, x: Floats, y: Floats) -> Floats:
        angle = np.arcsin(y)
        latitude = np.degrees(np.arcsin((2 * angle + np.sin(2 * angle)) / np.pi))
        return self._frame.directions(self._frame.middle - 90 * x / np.cos(angle), latitude)

    def _mark(self, axes: Axes, image: AxesImage, labelled: bool) -> None:
        axes.set_axis_off()
        axes.add_patch(Ellipse((0, 0), 4, 2, clip_on=False, facecolor=_UNSEEN, zorder=-1))
        image.set_clip_path(
            axes.add_patch(Ellipse((0, 0), 4, 2, clip_on=False, fill=False, linewidth=0.6))
        )
        angle = np.linspace(-np.pi / 2, np.pi / 2, 101)
        for offset in (np.arange(0, 360, 60) - self._frame.middle + 180) % 360 - 180:
            _draw_line(axes, -offset / 90 * np.cos(angle), np.sin(angle))
            if labelled and abs(offset) < 160:
                _write(axes, -offset / 90, 0, f"{round(offset + self._frame.middle) % 360}°")
        for latitude in (-60, -30, 0, 30, 60):
            own = np.interp(
                np.pi * np.sin(np.radians(latitude)), 2 * angle + np.sin(2 * angle), angle
            )
            x, y = 2 * np.cos(own), np.sin(own)
            _draw_line(axes, floats([-x, x]), floats([y, y]))
            if labelled and latitude:
                _write(axes, -x, y, f"{latitude}°".replace("-", "−"))
        if labelled:
            _write(axes, 2, -0.9, f"{self._frame.longitude}, {self._frame.latitude}", "right")
