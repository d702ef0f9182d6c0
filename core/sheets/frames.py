"""Tell a page's main map from its insets and its margin."""

from itertools import starmap

import numpy as np
import shapely

from ..boxes import Array
from .page import Page, Rect
from .rules import Rectangle, Rule, find_rectangles

FEWEST_IN_SIDE_MAP = 3
PLAIN_RULE = 255
"""The weight of a black line one pixel wide, which stands in for the border of a main map that has none."""


def overlap(a: shapely.Polygon, b: shapely.Polygon) -> float:
    """Return the share of `a` that lies in `b`."""
    return float(a.intersection(b).area / max(a.area, 1e-12))


def is_inset(box: Rectangle, main: Rectangle, rules: list[Rule]) -> bool:
    """Say whether a rectangle inside the main map is a map of its own, and not a city block or a large building.

    An inset is ruled as heavily as the main map, or sits at its edge, and few other lines are ruled so.
    """
    left, top, right, bottom = (side.at for side in box.sides)
    size = main.sides[3].at - main.sides[1].at
    near = [abs(side.at - outer.at) < 0.06 * size for side, outer in zip(box.sides, main.sides, strict=True)]
    own = [side for side in box.sides if not any(side is outer for outer in main.sides)]
    lengths = [(bottom - top, right - left)[index % 2] for index, side in enumerate(box.sides) if side in own]
    if not own or any(side.stop - side.start > 1.15 * length + 12 for side, length in zip(own, lengths, strict=True)):
        return False
    weight = min(side.weight for side in own)
    neatline = np.median([side.weight for side in main.sides])
    heavy = weight > 0.6 * (neatline if 40 < neatline < np.inf else PLAIN_RULE)
    cornered = (near[0] or near[2]) and (near[1] or near[3])
    peers = [rule for rule in rules if rule.weight > 0.75 * weight and rule.stop - rule.start < 0.8 * size]
    touching = len(own) < 4 and weight > 0.3 * min(neatline, 2 * PLAIN_RULE)
    large = box.outline.area > 0.015 * main.outline.area
    return (
        bool(cornered or touching or (heavy and (large or any(near))))
        and (heavy or large)
        and sum(rule.stop - rule.start for rule in peers) < 4 * sum(lengths)
    )


def is_neatline(box: Rectangle, whole: Rectangle, rules: list[Rule]) -> bool:
    """Say whether a rectangle fills much of the page and is ruled about as heavily as any line on it."""
    heaviest = np.quantile([rule.weight for rule in rules], 0.9)
    return box.outline.area > 0.55 * whole.outline.area and min(side.weight for side in box.sides) > max(
        0.6 * heaviest, 40
    )


def find_frames(page: Page, numbers: Array, blanks: list[Rect]) -> list[shapely.Polygon]:
    """Return the outlines of the page's maps, the main one first. `numbers` (n, 2) is where its commonest are.

    The main map is the smallest ruled rectangle that leaves only a few numbers in the margin, or else the page.
    In a PDF, one of the `blanks` that has numbers on it is an inset too, with or without a border.
    """
    boxes, rules, whole = find_rectangles(page.overview())
    boxes.sort(key=lambda box: box.outline.area)
    outlines = np.array([box.outline for box in boxes], object)
    inside = shapely.contains_xy(outlines[:, None], *numbers.T)

    def side_maps(main: Rectangle) -> Array:
        apart = ~shapely.intersects(outlines, main.outline.buffer(-0.002 * max(page.size)))
        ruled = np.array([sum(side is outer for side in box.sides for outer in main.sides) for box in boxes]) < 3
        return np.flatnonzero(apart & ruled & (inside.sum(1) >= FEWEST_IN_SIDE_MAP))

    for index, main in enumerate(boxes):
        if main.outline.area > 0.2 * whole.outline.area and inside[index].sum() >= 0.3 * len(numbers):
            beside = side_maps(main)
            few = (
                0.3 * len(numbers)
                if is_neatline(main, whole, rules)
                else min(8 + 0.01 * len(numbers), 0.4 * len(numbers))
            )
            if (~inside[[index, *beside]].any(0)).sum() <= max(few, min(8, 0.4 * len(numbers))):
                break
    else:
        main, beside = whole, np.empty(0, int)
    within = [
        box for box in boxes if box.outline.area < 0.5 * main.outline.area and overlap(box.outline, main.outline) > 0.9
    ]
    others: list[shapely.Polygon] = []
    grounds = [box for box in starmap(shapely.box, blanks) if box.area < 0.5 * main.outline.area]
    grounds = [box for box in grounds if shapely.contains_xy(box, *numbers.T).sum() >= FEWEST_IN_SIDE_MAP]
    insets = [box.outline for box in within[::-1] if is_inset(box, main, rules)]
    for outline in [*outlines[beside], *insets, *grounds]:
        if all(overlap(other, outline) < 0.1 and overlap(outline, other) < 0.1 for other in others):
            others.append(outline)
    return sorted([main.outline, *others], key=lambda outline: -outline.area)


def frame_of(points: Array, frames: list[shapely.Polygon]) -> Array:
    """Return the index of the smallest frame that holds each point, or -1 in the margin."""
    result = np.full(len(points), -1)
    for index in np.argsort([-frame.area for frame in frames], kind="stable"):
        result[shapely.contains_xy(frames[index], *points.T)] = index
    return result
