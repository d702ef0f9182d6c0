"""Invent a town: streets, houses with their numbers, lots and contours. Lengths are metres, with y north."""

import math
import random
from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely import affinity

CRS, ORIGIN = "EPSG:32619", (523_000.0, 7_069_000.0)
NAMES = ["Harbour", "Quarry", "Willow", "Beacon", "Ferry", "Granite", "Larch", "Mill", "Orchard", "Signal", "Tern"]
KINDS = ["Road", "Street", "Lane", "Way"]


@dataclass
class House:
    outline: shapely.Polygon
    number: str
    centre: shapely.Point
    angle: float
    """Degrees counter-clockwise from east, along its longer side."""


@dataclass
class Town:
    houses: list[House] = field(default_factory=list)
    sheds: list[shapely.Polygon] = field(default_factory=list)
    lots: list[tuple[shapely.Polygon, shapely.Point]] = field(default_factory=list)
    """Each lot, and a place in its garden for a parcel number."""
    roads: list[tuple[shapely.LineString, str]] = field(default_factory=list)
    contours: list[tuple[shapely.LineString, int]] = field(default_factory=list)


def numbering(value: int, rng: random.Random) -> str:
    forms = [
        f"{value}",
        f"{value}{rng.choice('abc')}",
        f"{value}{rng.choice('ABD')}",
        f"{value}-{value + 2}",
        f"{value}/1",
    ]
    return rng.choices(forms, [86, 6, 3, 3, 2])[0]


def line_street(town: Town, road: shapely.LineString, side: int, value: int, rng: random.Random) -> None:
    """Put detached houses and terraces along one side of a road, numbered in steps of two."""
    distance, terrace = 8.0, 0
    while distance < road.length - 20:
        terrace = terrace - 1 if terrace else rng.choice([0, 0, 0, 0, rng.randint(3, 8)])
        front, depth = (6.0, 11.0) if terrace else (rng.uniform(9, 15), rng.uniform(7.5, 11))
        frontage = front if terrace else front + rng.uniform(3, 9)
        here, ahead = (road.interpolate(distance + frontage / 2 + step) for step in (0, 1))
        heading, back = (
            math.degrees(math.atan2(ahead.y - here.y, ahead.x - here.x)),
            8 if terrace else rng.uniform(7, 11),
        )
        body = shapely.box(-front / 2, back, front / 2, back + depth)
        if not terrace and rng.random() < 0.6:
            body = body.difference(
                shapely.Point(rng.uniform(-front, front) / 2, back + depth).buffer(
                    rng.uniform(1, 3.2), cap_style="square"
                )
            )
        x = rng.uniform(-frontage / 3, frontage / 3)
        local = [
            body,
            shapely.Point(rng.gauss(0, 0.3), back + depth / 2 + rng.gauss(0, 0.4)),
            shapely.box(x - 1, 29, x + 1, 32),
        ]
        local += [shapely.box(-frontage / 2, 4, frontage / 2, 34), shapely.Point(0, 25.5)]
        outline, centre, shed, lot, garden = (
            affinity.translate(
                affinity.rotate(affinity.scale(part, 1, side, origin=(0, 0)), heading, (0, 0)), here.x, here.y
            )
            for part in local
        )
        town.houses.append(
            House(outline, str(value) if terrace else numbering(value, rng), centre, heading + 90 * (depth > front))
        )
        town.lots.append((lot, garden))
        town.sheds += [shed] * (rng.random() < 0.3)
        distance, value = distance + frontage, value + rng.choice([2] * 9 + [4, 6])


def invent_town(reach: float, seed: int) -> Town:
    """Return a town that covers a square from -reach to reach, whatever way it is turned."""
    rng, town = random.Random(seed), Town()
    turn, wave, far = rng.uniform(-60, 60), rng.uniform(90, 200), reach * 1.45
    for row in np.arange(-far, far, 76.0):
        start = -far
        while start < far:
            x = np.arange(start, start + rng.uniform(170, 420), 4.0)
            road = affinity.rotate(shapely.LineString(np.c_[x, row + 0.22 * wave * np.sin(x / wave)]), turn, (0, 0))
            town.roads.append((road, f"{rng.choice(NAMES)} {rng.choice(KINDS)}"))
            first = rng.choice([1, 1, 1, 1, 41, 101, 301, 1201])
            line_street(town, road, 1, first, rng)
            line_street(town, road, -1, first + 1, rng)
            start = x[-1] + 6
    x = np.arange(-far, far, 6.0)
    for index, level in enumerate(np.arange(-far, far, 95.0)):
        y = level + 30 * np.sin(x / 110 + index / 2) + 8 * np.sin(x / 31 + index)
        town.contours.append((affinity.rotate(shapely.LineString(np.c_[x, y]), turn + 50, (0, 0)), 20 + 5 * index))
    return town
