"""The pixel route: detect the words, read them all quickly, and read again those that need it."""

import re
from functools import partial

import numpy as np

from ..boxes import ANGLE, HEIGHT, LENGTH, Array, neighbours, offsets, wrap
from ..label import Label, boxes_of
from ..progress import Progress
from ..sheets.page import Picture
from .detector import DIGIT, SCORE, detect
from .reader import Cutter, Word, read
from .strips import cut_strip

REVERSIBLE = re.compile(r"[01689/\- ]+")
HAS_DIGIT = re.compile(r"\d")
SURE = 0.995


def upside_down(boxes: Array) -> Array:
    return np.c_[boxes[:, :ANGLE], wrap(boxes[:, ANGLE] + np.pi)]


def refined(words: list[Word], which: Array) -> Array:
    return np.array([words[index].box for index in which]).reshape(-1, 5)


def read_both_ways(boxes: Array, cut: Cutter, progress: Progress, careful: bool) -> list[tuple[Word, Word | None]]:
    """Read each box, and also upside down unless it is plainly upright. The likelier way up comes first."""
    words = read(boxes, cut, progress.part(0, 0.7), careful)
    unsure = [word.present > 0.03 and (word.upright < 0.98 or REVERSIBLE.fullmatch(word.text)) for word in words]
    which = np.flatnonzero([bool(flag) for flag in unsure])
    pairs: list[tuple[Word, Word | None]] = [(word, None) for word in words]
    for index, other in zip(which, read(upside_down(boxes[which]), cut, progress.part(0.7, 1), careful), strict=True):
        word = words[index]
        odds = np.sqrt(
            (word.upright + 1e-6) / (1 - word.upright + 1e-6) * (1 - other.upright + 1e-6) / (other.upright + 1e-6)
        )
        if REVERSIBLE.fullmatch(word.text) and REVERSIBLE.fullmatch(other.text):
            # A font's 9 is too nearly its 6, turned, to trust the reader; only a 1 has a clear top.
            odds = np.clip(odds, *((0.002, 500) if "1" in word.text else (0.4, 2.5)))
        word.upright, other.upright = odds / (1 + odds), 1 / (1 + odds)
        pairs[index] = (word, other) if odds >= 1 else (other, word)
    return pairs


def as_label(word: Word, other: Word | None) -> Label:
    label = word.label()
    label.scale_confidence(word.present * word.upright)
    if other and other.upright > 0.001 and HAS_DIGIT.search(other.text):
        label.turned = as_label(other, None)
    return label


def without_overlaps(labels: list[Label], scores: Array) -> list[Label]:
    """Where two readings share their ink, keep the one that explains more of it."""
    boxes = boxes_of(labels)
    merit = np.array([label.certainties.sum() * (label.confidence + 0.05) ** 0.4 for label in labels]) * scores**0.5
    first, second = neighbours(boxes[:, :2], boxes[:, LENGTH] / 2 + boxes[:, HEIGHT], most=12)
    u, v = offsets(boxes[first], boxes[second, :2])
    inside = (abs(u) < boxes[first, LENGTH] / 2 + 0.1 * boxes[first, HEIGHT]) & (abs(v) < 0.5 * boxes[first, HEIGHT])
    alike = abs(np.log(boxes[first, HEIGHT] / boxes[second, HEIGHT])) < 0.3
    parallel = abs(wrap(boxes[first, ANGLE] - boxes[second, ANGLE], np.pi)) < 0.3
    sure = np.array([label.confidence > 0.9 for label in labels], bool) & (scores > 0.4)
    clash = inside & ((alike & parallel) | ~sure[first] | ~sure[second])
    kept = np.ones(len(labels), bool)
    pairs = [
        (a, b) if (merit[a], a) > (merit[b], b) else (b, a) for a, b in zip(first[clash], second[clash], strict=True)
    ]
    for winner, loser in sorted(pairs, key=lambda pair: -merit[pair[0]]):
        kept[loser] &= not kept[winner]
    return [label for label, keep in zip(labels, kept, strict=True) if keep]


def read_words(pixels: Array, progress: Progress, height: float | None = None) -> list[Label]:
    """Return the words of a picture, in its pixels."""
    cut = partial(cut_strip, pixels)
    found = detect(pixels, progress.part(0, 0.55), height)
    pairs = read_both_ways(found[:, :5], cut, progress.part(0.55, 0.7), careful=False)
    words = [word for word, _ in pairs]
    present, certainty = np.array([(word.present, word.certainty) for word in words]).reshape(-1, 2).T
    numeric = (found[:, DIGIT] > 0.3) | np.array([bool(HAS_DIGIT.search(word.text)) for word in words], bool)
    shift = abs(refined(words, np.arange(len(words)))[:, :4] - found[:, :4]).max(1) / found[:, HEIGHT]
    unsure = (certainty * present < SURE) | (shift > 0.35)
    again = np.flatnonzero(unsure & (numeric | bool(height)) & ((present > 0.05) | (found[:, SCORE] > 0.4)))
    for index, pair in zip(again, read_both_ways(refined(words, again), cut, progress.part(0.7, 1), True), strict=True):
        pairs[index] = pair
    kept = [index for index, (word, _) in enumerate(pairs) if word.present > 0.4 and word.text.strip()]
    return without_overlaps([as_label(*pairs[index]) for index in kept], found[kept, SCORE])


def read_picture(picture: Picture, progress: Progress) -> list[Label]:
    """Return the words of a picture, on the page."""
    labels = read_words(picture.pixels, progress)
    for label in labels:
        label.pixel = 1 / picture.scale
        label.move(1 / picture.scale, picture.origin)
    return labels
