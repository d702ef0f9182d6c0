"""Find the digit 1 in lettering where it is a bare stroke, as in CAD fonts, which a reader can't tell from a line."""

from functools import partial

import cv2
import numpy as np

from ..boxes import ANGLE, HEIGHT, LENGTH, Array, along, box_around, clusters, neighbours, offsets, wrap
from ..label import GAP, Label
from ..progress import Progress
from ..threads import in_threads
from .ink import LUMA
from .strips import DIGIT_HEIGHT
from .table import groups
from .templates import SIDE, SLIDE, SheetFont

BAND = 512
HIDDEN_CHANCE = 0.3
"""How likely it is, before the neighbours' numbers are known, that a line just where a 1 would stand hides one."""


def has_bare_one(font: SheetFont) -> bool:
    """Say whether the font's 1 is no wider at its head or foot than in its middle."""
    if "1" not in font.index:
        return False
    widths = font.templates[font.index["1"]].sum(1)
    return bool(widths.max() < 1.3 * widths[SIDE // 2])


def stroke_boxes(centres: Array, angles: Array, font: SheetFont) -> Array:
    return np.c_[centres, np.outer(np.full(len(centres), font.height), [0.15, 1]), angles]


def marks(font: SheetFont, top: int) -> Array:
    """Return the separate marks no larger than a glyph that start in one band of rows, as boxes (n, 5) along them."""
    height, first = font.height, max(top - 2, 0)
    grey = cv2.cvtColor(font.pixels[first : top + BAND + int(2 * height)], cv2.COLOR_RGB2GRAY)
    ink, ground = float(font.ink @ LUMA), float(np.median(grey[::16, ::16]))
    mask = grey < (ink + ground) / 2 if ink < ground else grey > (ink + ground) / 2
    _, index, stats, centres = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    across, start = np.hypot(stats[:, 2], stats[:, 3]), stats[:, 1] + first
    found = []
    for mark in np.flatnonzero(
        (across > 0.55 * height) & (across < 1.8 * height) & (start >= top) & (start < top + BAND)
    ):
        x, y, width, rows, _ = stats[mark]
        moments = cv2.moments((index[y : y + rows, x : x + width] == mark).view(np.uint8))
        stretch = complex(moments["mu20"] - moments["mu02"], -2 * moments["mu11"]) / moments["m00"]
        spread = (moments["mu20"] + moments["mu02"]) / moments["m00"]
        long, short = np.sqrt(6 * np.array([spread + abs(stretch), max(spread - abs(stretch), 0)]))
        found.append(
            [centres[mark, 0] + 0.5, centres[mark, 1] + first + 0.5, short, long, np.angle(stretch) / 2 + np.pi / 2]
        )
    return np.reshape(found, (-1, 5))


def lone_ones(font: SheetFont, progress: Progress) -> list[Label]:
    """Return the labels 1, 11 and 111: free strokes of the font's own length and weight, with no other glyph beside."""
    if not has_bare_one(font):
        return []
    found = np.concatenate(in_threads(partial(marks, font), range(0, len(font.pixels), BAND), progress))
    found[:, ANGLE] = wrap(found[:, ANGLE], np.pi)
    stroke = (abs(found[:, HEIGHT] / font.height - 1) < 0.13) & (found[:, LENGTH] < 0.26 * font.height)
    patches = font.patches(found[stroke], SIDE + 2 * SLIDE)
    stroke[stroke] = font.misfits(patches, np.full(len(patches), font.index["1"]))[0] < 2.5 * font.usual_lack
    first, second = neighbours(found[:, :2], 0.95 * font.height)
    v = offsets(found[first], found[second, :2])[1] / font.height
    in_line = (abs(v) < 0.45) & stroke[first]
    twins = (
        in_line
        & stroke[second]
        & (abs(v) < 0.15)
        & (abs(wrap(found[first, ANGLE] - found[second, ANGLE], np.pi)) < 0.15)
    )
    group, labels = clusters(len(found), first[twins], second[twins]), []
    free = np.flatnonzero(stroke & ~np.isin(group, group[first[in_line & ~twins]]))
    for members in groups(group[free]):
        own = found[free[members]]
        own = own[np.argsort(offsets(own[0], own[:, :2])[0])]
        glyphs = stroke_boxes(own[:, :2], np.full(len(own), own[0, ANGLE]), font)
        box, reading = box_around(glyphs), [("1" * len(own), 0.98)]
        # A glyph that a line touches is no separate mark, but its ink is there all the same.
        sides = font.patches(glyphs[[0, -1]], 20)[:, 2:18]
        if (
            len(own) < 4
            and max(sides[0, :, :7].sum(), sides[1, :, 13:].sum()) < 0.6 * font.templates[font.index["1"]].sum()
        ):
            labels.append(Label(reading, box, glyphs, np.full(len(own), 0.98), font.ink, "pixels", present=0.98))
    return labels


def suggest_hidden_ones(labels: list[Label], font: SheetFont) -> None:
    """Where a line stands just before or after a number, add the reading in which it hides a 1."""
    if not labels or not has_bare_one(font) or not font.pitch_of_one:
        return
    for end, side in ((0, -1), (-1, 1)):
        last = np.array([label.glyphs[end] for label in labels])
        step = side * along(last[:, ANGLE]) * font.pitch_of_one * font.height / DIGIT_HEIGHT
        boxes = stroke_boxes(last[:, :2] + step, last[:, ANGLE], font)
        lack = font.misfits(font.patches(boxes, SIDE + 2 * SLIDE), np.full(len(boxes), font.index["1"]))[0]
        for index in np.flatnonzero(lack < 3 * font.usual_lack):
            label, at = labels[index], 0 if side < 0 else len(labels[index].glyphs)
            if label.places[end] in "023456789":
                options = ((GAP, 1 - HIDDEN_CHANCE), ("1", HIDDEN_CHANCE))
                grown = [(text[:at] + extra + text[at:], p * q) for text, p in label.readings for extra, q in options]
                label.readings = sorted(grown, key=lambda reading: -reading[1])
                label.glyphs = np.insert(label.glyphs, at, boxes[index], axis=0)
                label.certainties = np.insert(label.certainties, at, 1.0)
