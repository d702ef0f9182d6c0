"""Choose between a label's close readings by how the rest of its style is set and numbered.

Only readings that the ink supports are weighed, and one that the ink makes plain is left alone.
"""

import re
from collections import Counter

import numpy as np

from ..boxes import ANGLE, neighbours, wrap
from ..label import GAP, Label, boxes_of, is_number
from .behaviour import leading_value

PLAIN = 0.99
STEPS = np.array([0, 1, 2, 4, 8, 20, 60])
"""Upper ends of the bands of difference between a number and its closest neighbour's."""
BY_CHANCE = np.array([0.02, 0.04, 0.04, 0.06, 0.08, 0.14, 0.2, 0.42])
"""How often a misread number falls in each band, and beyond the last."""


def form(text: str) -> str:
    """Return a text's pattern: `12b` is `99a`."""
    return re.sub(r"[A-Z]", "A", re.sub(r"[a-z]", "a", re.sub(r"\d", "9", text)))


class Habits:
    """What the sure labels of one style on one page have in common."""

    def __init__(self, labels: list[Label]) -> None:
        sure = [label for label in labels if label.confidence > 0.9 and is_number(label.text)]
        boxes = boxes_of(sure)
        self.angles, self.forms = boxes[:, ANGLE], Counter(form(label.text) for label in sure)
        self.letters = Counter(character for label in sure for character in label.text if not character.isdigit())
        self.around: dict[Label, list[tuple[int, str]]] = {label: [] for label in labels}
        known = [(leading_value(label.text), label.text) for label in sure]
        for first, second in zip(*neighbours(boxes_of(labels)[:, :2], np.inf, boxes[:, :2], most=6), strict=True):
            if labels[first] is not sure[second]:
                self.around[labels[first]].append(known[second])
        bands = [self.band(label, label.text) for label in sure[:: len(sure) // 400 + 1]]
        seen = np.bincount(bands, minlength=len(BY_CHANCE) + 1)[:-1] + 20 * BY_CHANCE
        self.sequence = np.append(ratios := seen / seen.sum() / BY_CHANCE, ratios[-1])

    def band(self, label: Label, text: str) -> int:
        """Return the band of STEPS that a reading falls in, or the one after the last if a neighbour has that text."""
        value, around = leading_value(text), self.around[label]
        if any(text == other for _, other in around):
            return len(BY_CHANCE)
        return int(np.searchsorted(STEPS, min((abs(value - other) for other, _ in around), default=1000)))

    def way_up(self, angle: float) -> float:
        """Return how usual it is for a label to be set at this angle."""
        alike = np.exp(-0.5 * (wrap(self.angles - angle) / 0.1) ** 2).sum()
        # With nothing else to go by, maps are lettered to be read from the foot of the sheet.
        return float(alike + 0.002 * np.sqrt(len(self.angles)) + (0.3 if np.cos(angle) > -0.1 else 0.03))

    def prior(self, label: Label, text: str) -> float:
        if not is_number(text):
            return 0.003
        usual = (self.forms[form(text)] + 0.5) / (max(self.forms.values(), default=0) + 0.5)
        rare = sum(self.letters[character] == 0 for character in text if not character.isdigit())
        zero = text[0] == "0" and not any(other[0] == "0" for _, other in self.around[label])
        return float(usual**0.4 * 0.4**rare * 0.1**zero * self.sequence[self.band(label, text)] ** 0.7)


def settle(label: Label, habits: Habits) -> None:
    """Reweigh a label's readings, either way up, and make it the likeliest."""
    ways = [label, label.turned] if label.turned else [label]
    merged: dict[str, tuple[float, float, str, Label]] = {}
    for way in ways:
        setting = habits.way_up(way.box[ANGLE]) if label.turned else 1.0
        for places, chance in way.readings:
            text = places.replace(GAP, "")
            weight = chance * setting * habits.prior(label, text)
            total, best, *kept = merged.get(text, (0.0, -1.0, places, way))
            merged[text] = (total + weight, weight, places, way) if weight > best else (total + weight, best, *kept)  # type: ignore[assignment]
    ranked = sorted(merged.values(), key=lambda entry: -entry[0])
    total = sum(entry[0] for entry in ranked) + 1e-30
    support = min(sum(chance for way in ways for _, chance in way.readings), 1.0)
    _, _, places, way = ranked[0]
    own = dict(way.readings)[places] / (sum(chance for _, chance in way.readings) + 1e-30)
    label.box, label.glyphs, label.certainties, label.turned = way.box, way.glyphs, way.certainties, None
    label.readings = [(entry[2], entry[0] / total * support) for entry in ranked]
    if own < 0.15:
        label.doubt("the ink favours another reading", at_most=0.6)


def settle_all(labels: list[Label]) -> None:
    """Settle the labels of one style on one page."""
    unsure = [label for label in labels if label.turned or (len(label.readings) > 1 and label.confidence < PLAIN)]
    if unsure:
        habits = Habits(labels)
        for label in unsure:
            settle(label, habits)
