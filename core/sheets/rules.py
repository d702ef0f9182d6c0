"""Find the long straight lines of a page, and the rectangles that they close."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
import shapely

from ..boxes import Array
from .page import Picture

SHORTEST, MOST_RULES, SLACK, PAD = 0.045, 40, 6, 12
SMALLEST_AREA = 0.004


@dataclass
class Rule:
    """A level or upright line at `at`, from `start` to `stop`. `weight` is its darkness times its width."""

    at: float
    start: int
    stop: int
    weight: float
    crossed: bool

    def meets(self, other: "Rule") -> bool:
        return (
            self.start - SLACK <= other.at <= self.stop + SLACK and other.start - SLACK <= self.at <= other.stop + SLACK
        )


@dataclass
class Rectangle:
    """`sides` are left, top, right and bottom, in the pixels of the straightened picture; `outline` is on the page."""

    sides: tuple[Rule, Rule, Rule, Rule]
    outline: shapely.Polygon


def skew(grey: Array) -> float:
    """Return the angle in degrees, within 4, at which the most ink lines up in a few rows."""
    ridges = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((7, 1), np.uint8))
    rows, cols = np.nonzero(cv2.erode(ridges, np.ones((1, 13), np.uint8))[:, ::6] > 50)
    rows, cols = rows[:: len(rows) // 30_000 + 1], cols[:: len(rows) // 30_000 + 1] * 6

    def sharpness(angle: float) -> float:
        counts = np.bincount((rows - cols * np.tan(np.radians(angle)) + grey.shape[1]).astype(int), minlength=8)
        return float(np.sort(counts[1:] + counts[:-1])[-4:].sum())

    rough = max(sorted(np.arange(-40, 41) / 10, key=abs), key=sharpness)
    return float(max(sorted(rough + np.arange(-4, 5) / 50, key=abs), key=sharpness))


def level_rules(grey: Array) -> list[Rule]:
    """Return the longest level lines and edges of a picture."""
    shortest = int(SHORTEST * min(grey.shape)) // 4 | 1
    narrow = cv2.resize(grey, None, fx=0.25, fy=1, interpolation=cv2.INTER_AREA)
    edges = cv2.morphologyEx(cv2.blur(narrow, (3, 1)), cv2.MORPH_GRADIENT, np.ones((3, 1), np.uint8)) > 30
    long = cv2.morphologyEx(edges.view(np.uint8), cv2.MORPH_OPEN, np.ones((1, shortest), np.uint8))
    stats = cv2.connectedComponentsWithStats(long)[2][1:]
    rules = []
    for left, top, width, height, _ in stats[np.argsort(-stats[:, 2], kind="stable")][: 4 * MOST_RULES].tolist():
        start, stop, first = 4 * left, 4 * (left + width), max(top - 3, 0)
        profile = np.median(narrow[first : top + height + 3, left : left + width], axis=1)
        darkness = np.maximum(min(profile[0], profile[-1]) - profile, 0)
        pull = darkness if darkness.sum() > 20 else abs(np.gradient(profile)) + 1e-6
        at = first + 0.5 + float(np.average(np.arange(len(pull)), weights=pull))
        # A grid line or a road has the same strokes on both sides of it. A border has not.
        beside = grey[[max(top - 2, 0), min(top + height + 1, len(grey) - 1)], start:stop]
        strokes = cv2.morphologyEx(beside, cv2.MORPH_BLACKHAT, np.ones((1, 5), np.uint8)) > 20
        above, below = cv2.dilate(strokes.view(np.uint8), np.ones((1, height + 4), np.uint8)) > 0
        both, chance = (above & below).sum(), above.mean() * below.sum()
        crossed = both > 4 * (height + 4) and both - chance > 0.4 * (min(above.sum(), below.sum()) - chance)
        crossed &= both > 0.25 * max(above.sum(), below.sum())
        rules.append(Rule(at, start, stop, float(darkness.sum()), bool(crossed)))
    return rules


def find_rectangles(picture: Picture) -> tuple[list[Rectangle], list[Rule], Rectangle]:
    """Return the rectangles whose sides no map ink runs across, all long lines, and the picture's own edge."""
    grey = cv2.cvtColor(picture.pixels, cv2.COLOR_RGB2GRAY)
    shrink = max(max(grey.shape) // 1700, 1)
    height, width = np.array(grey.shape) / shrink
    left, top, right, bottom = (Rule(at + PAD, 0, 0, np.inf, False) for at in (0, 0, width, height))
    whole = Rectangle(
        (left, top, right, bottom), shapely.box(0, 0, *np.array([width, height]) * shrink / picture.scale)
    )
    if min(height, width) < 64:
        return [], [], whole
    grey = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    grey = cv2.copyMakeBorder(grey, PAD, PAD, PAD, PAD, cv2.BORDER_REPLICATE)
    turn = cv2.getRotationMatrix2D((grey.shape[1] / 2, grey.shape[0] / 2), angle := skew(grey), 1)
    if angle:
        grey = cv2.warpAffine(grey, turn, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    back = cv2.invertAffineTransform(turn)
    level, upright = level_rules(grey), level_rules(cv2.transpose(grey))
    rows, cols = (
        sorted([r for r in rules if not r.crossed][:MOST_RULES], key=lambda r: r.at) for rules in (level, upright)
    )
    meeting = [{index for index, col in enumerate(cols) if row.meets(col)} for row in rows]
    found = []
    for (top, above), (bottom, below) in combinations(zip(rows, meeting, strict=True), 2):
        for left, right in combinations([cols[index] for index in sorted(above & below)], 2):
            width, height = right.at - left.at, bottom.at - top.at
            if width * height > SMALLEST_AREA * grey.size and min(width, height) > SHORTEST * min(grey.shape):
                ring = np.array([(left.at, top.at), (right.at, top.at), (right.at, bottom.at), (left.at, bottom.at)])
                ring = (ring @ back[:, :2].T + back[:, 2] - PAD) * shrink / picture.scale
                found.append(Rectangle((left, top, right, bottom), shapely.Polygon(ring)))
    return found, level + upright, whole
