"""Judge how much a style behaves like building numbers, and pick out scale bars."""

import re

import numpy as np

from ..boxes import ANGLE, HEIGHT, Array, corners, neighbours, offsets
from ..label import Label, boxes_of, is_number, is_strokes
from ..sheets.page import Picture
from .styles import Style

# Evidence for building numbers that each trait gives at its fullest, and the sum needed.
WEIGHTS = {
    "many": 3.0,
    "close to a neighbour": 2.5,
    "odd and even sides": 3.0,
    "on a building": 1.5,
    "letter suffixes": 1.0,
    "words": -5.0,
    "decimals": -5.0,
    "parcel forms": -1.5,
    "same as a neighbour": -3.0,
    "round heights": -4.0,
    "mere strokes": -9.0,
    "hard to read": -6.0,
}
NEEDED = 4.0
ROUND_LENGTH = re.compile(r"(?i)((?:\d?[.,]?\d?5|\d|\d\d0|0[.,]\d)0*) ?(k?m|ft|feet|mi|miles?|(?:kilo)?met[er]{2}s?|)")
LEADING = re.compile(r"\d{1,9}", re.ASCII)


def leading_value(text: str) -> int:
    """Return the first whole number in a text, or -1."""
    found = LEADING.search(text)
    return int(found[0]) if found else -1


def colours_at(picture: Picture, points: Array) -> Array:
    col, row = np.moveaxis((points * picture.scale).astype(int), -1, 0)
    rows, cols = picture.pixels.shape[:2]
    return np.asarray(picture.pixels[np.clip(row, 0, rows - 1), np.clip(col, 0, cols - 1)], int)


def on_buildings(labels: list[Label], picture: Picture) -> Array:
    """Say which labels have an outline or a change of colour close by on every side."""
    boxes = boxes_of(labels[:: len(labels) // 200 + 1])
    ring = corners(boxes, margin=0.3)
    starts = np.concatenate([ring, (ring + np.roll(ring, 1, axis=1)) / 2], axis=1)
    outwards = starts - boxes[:, None, :2]
    outwards *= boxes[:, None, HEIGHT, None] / np.linalg.norm(outwards, axis=-1, keepdims=True)
    rays = colours_at(picture, starts[:, :, None] + outwards[:, :, None] * np.linspace(0, 3.5, 24)[:, None])
    return np.asarray((np.ptp(rays, axis=2).max(-1) > 22).sum(1) >= 7)


def traits(numbers: list[Label], picture: Picture) -> dict[str, float]:
    texts = np.array([label.text for label in numbers])
    values = np.array([leading_value(text) for text in texts])
    first, second = neighbours(boxes_of(numbers)[:, :2], np.inf, most=4)
    step = abs(values[first] - values[second])
    close = (step <= np.maximum(20, 0.02 * values[first])) & (texts[first] != texts[second])
    even = (step[close & (step > 0)] % 2 == 0).sum() / ((close & (step > 0)).sum() + 4)

    def share(flags: Array | list[bool]) -> float:
        return float(np.sum(flags) / (len(texts) + 1))

    few_values = len(set(values)) < 0.6 * len(values)
    return {
        "close to a neighbour": len(set(first[close])) / (len(texts) + 1),
        "odd and even sides": float(np.clip((even - 0.5) * 4, 0, 1)) * share(values % 5 != 0) / 0.8,
        "on a building": float(on_buildings(numbers, picture).mean()),
        "letter suffixes": min(share([bool(re.search(r"\d ?[A-Ha-h]$", text)) for text in texts]) * 25, 1),
        "decimals": share([bool(re.search(r"\d[.,]\d", text)) for text in texts]),
        "parcel forms": min(2 * share(["/" in text for text in texts]) + share(values > 19999), 1),
        "mere strokes": max(share([is_strokes(text) for text in texts]) - 0.4, 0) / 0.6,
        "hard to read": max(float(np.mean([label.legibility < 0.8 for label in numbers])) - 0.25, 0) / 0.75,
        "same as a neighbour": len(set(first[texts[first] == texts[second]])) / len(texts),
        "round heights": max(2 * share(values % 5 == 0) - 1, 0) * (1 if few_values else 0.5),
    }


def judge(style: Style, picture: Picture, pattern: re.Pattern[str] | None) -> None:
    """Set a style's traits, each from 0 to 1, and its score. Labels that match a user's pattern count as numbers."""
    in_frames = [label for label in style.labels if label.frame is not None]
    numbers = [label for label in in_frames if is_number(label.text) or (pattern and pattern.fullmatch(label.text))]
    if numbers:
        style.traits = traits(numbers, picture)
        style.traits["many"] = float(np.clip(np.log(len(numbers) / 2) / np.log(150), 0, 1))
        style.traits["words"] = max(0.8 - len(numbers) / len(in_frames), 0) / 0.8
        style.score = sum(WEIGHTS[name] * value for name, value in style.traits.items()) - NEEDED


def scale_bars(labels: list[Label]) -> list[Label]:
    """Return the labels of scale bars: a 0, and next to it in line round numbers that grow with their distance."""
    zeros = [label for label in labels if re.fullmatch(r"0 ?(k?m|ft)?", label.text) and np.cos(label.box[ANGLE]) > 0.99]
    boxes, found = boxes_of(labels), []
    for zero in zeros[:200]:
        u, v = offsets(zero.box * [1, 1, 1, 1, 0], boxes[:, :2])
        height = zero.box[HEIGHT]
        row = np.flatnonzero((abs(v) < 0.4 * height + 0.02 * abs(u)) & (abs(u) < 150 * height) & (abs(u) > height))
        row = row[(abs(np.log(boxes[row, HEIGHT] / height)) < 0.2) & (abs(np.sin(boxes[row, ANGLE])) < 0.1)]
        right, left = (sorted(side, key=lambda index: abs(u[index])) for side in (row[u[row] > 0], row[u[row] < 0]))
        bar, rate = [], 0.0
        for side in (right, left):
            for index in side:
                start = ROUND_LENGTH.fullmatch(labels[index].text)
                value = float(start[1].replace(",", ".")) if start else 0.0
                if not start or not value or labels[index].frame != zero.frame:
                    break
                rate = rate or abs(u[index]) / value
                if abs(abs(u[index]) - rate * value) > 0.6 * height + 0.6 * len(start[2]) * height + 0.06 * abs(
                    u[index]
                ):
                    break
                bar.append(labels[index])
        if len(bar) >= 2 or (bar and bar[0].text[-1].isalpha() and bar[0].style == zero.style):
            found += [zero, *bar]
    return found
