"""A sheet's own font, learned from its sure readings, and how well other glyphs match it.

Lines, hatching and neighbours add ink to a glyph but never take any away. So ink that a template has and the sheet
lacks counts heavily against that character, and ink that it does not explain counts only a little.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..boxes import ANGLE, HEIGHT, Array, along, down, wrap
from ..label import GAP, Label
from .ink import LUMA, likeness, ranked
from .strips import DIGIT_HEIGHT, cut_strip

SIDE, SLIDE = 24, 1
FEWEST_COPIES, MOST_COPIES = 3, 30
TURNS = np.arange(24) * np.pi / 12
EXTRA_INK = 0.3


class Match(NamedTuple):
    """`lack` and `clutter` are the worst glyph's missing ink and whole misfit, over what is usual on the sheet.

    `excess` is how much worse the glyphs fit than the best of their rivals.
    """

    lack: float
    clutter: float
    excess: float


class SheetFont:
    """`templates` (characters, SIDE, SIDE) go from 0 for ground to 1 for ink. Boxes are in the picture's pixels."""

    def __init__(self, pixels: Array, sure: list[Label]) -> None:
        self.pixels = pixels
        self.height = float(np.median([label.box[HEIGHT] for label in sure]))
        self.ink = np.median([label.ink for label in sure], axis=0).astype(np.float32)
        copies = defaultdict(list)
        for label in sure:
            for character, box in zip(label.places, label.glyphs, strict=True):
                copies[character].append(box)
        known = sorted(c for c, boxes in copies.items() if len(boxes) >= FEWEST_COPIES and c not in (GAP, " "))
        self.index = {character: place for place, character in enumerate(known)}
        self.templates, usual = np.zeros((len(known), SIDE, SIDE), np.float32), []
        for place, character in enumerate(known):
            boxes = np.array(copies[character][:: len(copies[character]) // MOST_COPIES + 1])
            patches = self.patches(boxes, SIDE + 2 * SLIDE)
            inside = (
                abs(np.arange(SIDE) + 0.5 - SIDE / 2) < np.median(boxes[:, 2]) / self.height * DIGIT_HEIGHT / 2 + 1.2
            )
            template = np.median(patches[:, SLIDE:-SLIDE, SLIDE:-SLIDE], axis=0)
            self.templates[place] = template * inside * (template > 0.12)
            usual.append(self.misfits(patches, np.full(len(boxes), place)))
        lacks, misfits = np.concatenate(usual, axis=1) if usual else np.ones((2, 1))
        # What nine true glyphs in ten stay under.
        self.usual_lack, self.usual_misfit = np.quantile(lacks, 0.9) + 0.02, np.quantile(misfits, 0.9) + 0.1

    def patches(self, boxes: Array, side: int) -> Array:
        """Return how much of the sheet's ink each pixel has, in a square around each box at the sheet's size."""
        boxes = np.c_[boxes[:, :HEIGHT], np.full(len(boxes), self.height), boxes[:, ANGLE]]
        strips = np.array([cut_strip(self.pixels, box, side) for box in boxes], np.float32).reshape(-1, 32, side, 3)
        pixels = strips[:, 16 - side // 2 : 16 + side // 2].reshape(len(boxes), side * side, 3)
        few = pixels[:, ::7]
        ground = ranked(few, abs((few - self.ink) @ LUMA), 0.55, 0.8).mean(1)
        shares = likeness(pixels, ground, np.broadcast_to(self.ink, ground.shape), exactly=True)
        return np.clip(shares, 0, 1).reshape(-1, side, side)

    def misfits(self, patches: Array, places: Array) -> tuple[Array, Array]:
        """Return the ink of each patch's template that it lacks, and that plus some of its extra ink, as shares."""
        template = self.templates[places][:, None, None]
        excess = sliding_window_view(patches, (SIDE, SIDE), axis=(1, 2)) - template
        lacking = np.minimum(excess, 0)
        lack, total = (np.einsum("nabij,nabij->nab", part, part).reshape(len(places), 9) for part in (lacking, excess))
        cost, ink = lack + EXTRA_INK * (total - lack), (template**2).sum((1, 2, 3, 4)) + 1e-6
        best = cost.argmin(1)[:, None]
        return np.take_along_axis(lack, best, 1)[:, 0] / ink, cost.min(1) / DIGIT_HEIGHT

    def check(self, labels: list[Label]) -> list[list[Match]]:
        """Return how well each reading of each label matches.

        A glyph that the sheet has too few of is given the best misfit of the rival glyphs at its place.
        """
        wanted: dict[tuple[int, str], int] = {}
        starts = np.cumsum([0, *(len(label.glyphs) for label in labels)]).tolist()
        for start, label in zip(starts, labels, strict=False):
            for text, _ in label.readings:
                for place, character in enumerate(text, start):
                    if character in self.index:
                        wanted.setdefault((place, character), len(wanted))
        patches = self.patches(
            np.concatenate([np.empty((0, 5)), *(label.glyphs for label in labels)]), SIDE + 2 * SLIDE
        )
        places = np.array([place for place, _ in wanted], int)
        kinds = np.array([self.index[character] for _, character in wanted], int)
        lack, cost = np.zeros((2, len(wanted)))
        for first in range(0, len(wanted), 128):
            part = slice(first, first + 128)
            lack[part], cost[part] = self.misfits(patches[places[part]], kinds[part])
        least = np.full(len(patches), np.inf)
        np.minimum.at(least, places, cost)
        lacks, costs = (lack / self.usual_lack).tolist(), (cost - least[places]).tolist()
        clutters = (cost / self.usual_misfit).tolist()

        def judged(text: str, start: int) -> Match:
            rows = [wanted[key] for key in enumerate(text, start) if key in wanted]
            lack, clutter = (max((values[row] for row in rows), default=0) for values in (lacks, clutters))
            return Match(lack, clutter, sum(costs[row] for row in rows))

        return [
            [judged(text, start) for text, _ in label.readings] for start, label in zip(starts, labels, strict=False)
        ]

    @cached_property
    def turned_digits(self) -> Array:
        centre = ((SIDE - 1) / 2,) * 2
        digits = [self.templates[place] for character, place in self.index.items() if character.isdigit()]
        turns = [cv2.getRotationMatrix2D(centre, np.degrees(turn), 1) for turn in TURNS]
        return np.array([cv2.warpAffine(digit, turn, (SIDE, SIDE)).ravel() for digit in digits for turn in turns])

    def search(self, boxes: Array) -> tuple[Array, Array]:
        """Return the box of the digit that best fits near each centre, at any angle, and its lack over the usual."""
        found, lack = boxes.copy(), np.zeros(len(boxes))
        bank = self.turned_digits.reshape(-1, SIDE * SIDE)
        ink = (bank**2).sum(1) + 1e-6
        for first in range(0, len(boxes) * bool(len(bank)), 64):
            part = found[first : first + 64]
            windows = sliding_window_view(self.patches(part, 32), (SIDE, SIDE), axis=(1, 2))[:, 1:-1, 1:-1]
            windows = windows.reshape(len(part), 49, -1)
            gains = (2 * (windows.reshape(-1, SIDE * SIDE) @ bank.T) - 1.2 * ink).reshape(len(part), -1)
            shift, best = np.divmod(gains.argmax(1), len(bank))
            missing = np.maximum(bank[best] - windows[np.arange(len(part)), shift], 0)
            lack[first : first + 64] = (missing**2).sum(1) / ink[best] / self.usual_lack
            rows, columns = (np.array(np.divmod(shift, 7))[..., None] - 3) * self.height / DIGIT_HEIGHT
            part[:, :2] += along(part[:, ANGLE]) * columns + down(part[:, ANGLE]) * rows
            part[:, 2:] = np.c_[
                np.outer(np.full(len(part), self.height), [0.65, 1]), wrap(part[:, ANGLE] + TURNS[best % len(TURNS)])
            ]
        return found, lack
