#!/usr/bin/env python3
"""Times a gradient of a survey's components in JAX, on its default device and in floats.

Every component is taken at every node of one lattice, which is convolved in magnitude. The lines
point at some of the stars. The luminosity function and the weights are stand-ins of the right
shape, so the time means something, and the value does not.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.interpolate import CubicSpline

import milkyway_separation as mws

SUN = 8.2
#: By name, a component's values.
Values = dict[str, Any]
#: From the values, its logarithm by line and distance.
LogDensity = Callable[[Values], Any]


def unit(lon: Any, lat: Any) -> Any:
    lon, lat = jnp.radians(lon), jnp.radians(lat)
    return jnp.stack([jnp.cos(lat) * jnp.cos(lon), jnp.cos(lat) * jnp.sin(lon), jnp.sin(lat)], -1)


def track(component: mws.Component, lines: Any, r: Any) -> LogDensity:
    pole, origin = (unit(*np.array(component.values[key])) for key in ("pole", "origin"))
    origin = origin - pole * (origin @ pole)
    knots = np.array(component.values["knots"])
    along = np.degrees(np.arctan2(lines @ jnp.cross(pole, origin), lines @ origin))
    along = (along - knots.mean() + 180) % 360 - 180 + knots.mean()
    held = np.clip(along, knots[0], knots[-1])
    shares = jnp.array(CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(held))
    across = jnp.degrees(jnp.arcsin(lines @ pole))

    def log(own: Values) -> Any:
        off = (across - shares @ own["across"]) ** 2 + (along - held) ** 2
        sky = shares @ own["ln_density"] - off / 2 * jnp.exp(-2 * shares @ jnp.log(own["width"]))
        deep = jnp.log(r) - (shares @ jnp.log(own["distance"]))[:, None]
        return sky[:, None] - (deep / own["depth"]) ** 2 / 2 - 3 * deep

    return log


def log_density(component: mws.Component, lines: Any, r: Any) -> LogDensity:
    x, y, z = lines[:, 0, None] * r - SUN, lines[:, 1, None] * r, lines[:, 2, None] * r

    def halo(own: Values) -> Any:
        cos, sin, _ = unit(own["turn"][0], 0.0)
        s2 = (x * cos + y * sin) ** 2 + ((y * cos - x * sin) / own["p"]) ** 2 + (z / own["q"]) ** 2
        t = jnp.log(s2 / own["radius"] ** 2) / 2
        bend = jnp.logaddexp(0, own["sharpness"] * t) / own["sharpness"]
        return own["ln_density"] - own["inner"] * t + (own["inner"] - own["outer"]) * bend

    def disk(own: Values) -> Any:
        return own["ln_density"] - (jnp.hypot(x, y) - SUN) / own["length"] - abs(z) / own["height"]

    def cloud(own: Values) -> Any:
        centre = unit(own["l"][0], own["b"][0]) * own["distance"] - jnp.array([SUN, 0, 0])
        phi, theta = own["phi"][0], own["theta"][0]
        polar, square = unit(phi, -theta), unit(phi + 90, 0.0)
        cos, sin, _ = unit(own["roll"][0], 0.0)
        axes = unit(phi, 90 - theta), cos * polar + sin * square, cos * square - sin * polar
        offsets = (a[0] * x + a[1] * y + a[2] * z - a @ centre for a in axes)
        squares = ((offset / own["sigma"][at]) ** 2 for at, offset in enumerate(offsets))
        return own["ln_density"] - sum(squares) / 2

    if component.kind == "track":
        return track(component, lines, r)
    return {"double_power_law": halo, "disk": disk, "cloud": cloud}[str(component.kind)]


def microseconds(work: Callable[[], Any]) -> float:
    work()
    times = []
    for _ in range(100):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e6 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey")
    parser.add_argument("--lines", type=int, default=9216)
    parser.add_argument("--distances", type=int, default=96)
    parser.add_argument("--magnitudes", type=int, default=48)
    parser.add_argument("--batch", type=int, default=64)
    options = parser.parse_args()
    survey = mws.Survey.load(options.survey)
    stars = survey.members()
    chosen = np.random.default_rng(1).choice(len(stars["l"]), options.lines)
    lines = unit(stars["l"][chosen], stars["b"][chosen])
    r = jnp.geomspace(1, 150, options.distances)
    apart = jnp.linspace(16, 22.5, options.magnitudes) - 14.2 - 5 * jnp.log10(r)[:, None]
    convolution = r[:, None] ** 3 * jnp.exp(-((apart / 0.6) ** 2) / 2)
    weights = jnp.array(np.random.default_rng(2).random((2, options.lines, options.magnitudes)))

    places: dict[str, dict[str, list[int]]] = {}
    for at, row in enumerate(survey.parameters):
        quantity = row.name.removeprefix(f"{row.component}.").rstrip("0123456789")
        places.setdefault(row.component, {}).setdefault(quantity, []).append(at)
    densities = {own.name: log_density(own, lines, r) for own in survey.components}

    def log_likelihood(vector: Any) -> Any:
        density = sum(
            jnp.exp(log({key: vector[at[0] : at[-1] + 1] for key, at in places[name].items()}))
            for name, log in densities.items()
        )
        rate = jnp.matmul(density, convolution, precision="highest")
        return (weights[0] * jnp.log(rate + 1e-30) - weights[1] * rate).sum()

    gradient = jax.value_and_grad(log_likelihood)
    one, many = jax.jit(gradient), jax.jit(jax.vmap(gradient))
    vector = np.array(survey.vector, np.float32)
    batch = np.tile(vector, (options.batch, 1))
    alone = microseconds(lambda: jax.device_get(one(vector)))
    together = microseconds(lambda: jax.device_get(many(batch))) / options.batch
    print(f"{jax.devices()[0].device_kind}: {alone:.0f} us alone, {together:.0f} us in a batch")


if __name__ == "__main__":
    main()
