"""Join the glyphs of PDF text or curves into words."""

import numpy as np

from ..boxes import ANGLE, HEIGHT, LENGTH, Array, along, enclosing, neighbours, offsets, wrap
from ..glyphs.shapes import TURNED
from ..glyphs.table import Glyphs, groups, ink_keys
from ..label import Label

WORD_GAP = 0.22
"""A space is wider than this, in digit heights."""
LEAST_SLACK = {"text": (0.03, 0.015), "curves": (0.1, 0.06)}
"""How far along and across its line a glyph may always be from where the last one's pen stopped."""


def originals(glyphs: Glyphs) -> Array:
    """Return the glyphs to keep, where halos, shadows and false bold repeat one: the last drawn that shows."""
    box = glyphs.box
    first, second = neighbours(box[:, :2], np.minimum(0.3 * box[:, HEIGHT], 1.5 * box[:, LENGTH]), most=10)
    same = (glyphs.character[first] == glyphs.character[second]) | (glyphs.font[first] == "")
    same &= (glyphs.owner[first] != glyphs.owner[second]) & (
        abs(np.log(box[first, HEIGHT] / box[second, HEIGHT])) < 0.3
    )
    same &= (abs(wrap(box[first, ANGLE] - box[second, ANGLE])) < 0.1) | (glyphs.font[first] == "")
    rank = np.arange(len(box)) + len(box) * glyphs.visible
    # Two labels that merely cross share one glyph, where a halo shares them all.
    repeated = np.zeros(len(box), bool)
    repeated[first[same & (rank[second] > rank[first])]] = True
    beside = np.hypot(*np.diff(box[:, :2], axis=0).T) < 1.1 * box[1:, HEIGHT]
    paired = np.isin(np.arange(len(box)), first[same])
    crossing = np.r_[beside & ~paired[1:], False] | np.r_[False, beside & ~paired[:-1]]
    far = np.ones(len(box), bool)
    far[first[same & ((abs(first - second) <= 10) | (ink_keys(glyphs.ink[first]) != ink_keys(glyphs.ink[second])))]] = (
        False
    )
    far[first[same & (np.hypot(*(box[first, :2] - box[second, :2]).T) < 0.02 * box[first, HEIGHT])]] = False
    return np.flatnonzero(~repeated | (crossing & far))


def links(glyphs: Glyphs, method: str) -> tuple[Array, Array]:
    """Return the pairs of glyphs of which the second continues the first.

    Labels can abut with no more room between them than between their digits. What tells them apart is that a
    label's glyphs share a baseline and a spacing to within the precision of the file, and are drawn one after another.
    """
    box, height = glyphs.box, glyphs.box[:, HEIGHT]
    starts, ends = (
        box[:, :2] + sign * along(box[:, ANGLE]) * (box[:, LENGTH] / 2 + glyphs.bearings[:, side] * height)[:, None]
        for side, sign in enumerate((-1, 1))
    )
    first, second = neighbours(ends, 0.75 * height, starts, most=4)
    if len(box):
        run = np.flatnonzero((np.diff(glyphs.owner) == 0) & (np.hypot(*(starts[1:] - ends[:-1]).T) < 1.6 * height[1:]))
        first, second = np.divmod(np.union1d(first * len(box) + second, run * (len(box) + 1) + 1), len(box))
    gap, drop = (part / height[first] for part in offsets(np.c_[ends, box[:, 2:]][first], starts[second]))
    turn, growth = abs(wrap(box[second, ANGLE] - box[first, ANGLE])), np.log(height[second] / height[first])
    ink, digit, letter = ink_keys(glyphs.ink), np.char.isdigit(glyphs.character), np.char.isalpha(glyphs.character)
    fits = (first != second) & (ink[first] == ink[second]) & (turn < 0.6) & (abs(growth) < 0.55) & (abs(drop) < 0.45)
    fits &= offsets(box[first], box[second, :2])[0] > 0.1 * height[first]
    fits &= ~glyphs.spaced[first] | (gap < 0.05)
    in_order, one_object = abs(second - first) == 1, glyphs.owner[first] == glyphs.owner[second]
    digits, letters = digit[first] & digit[second], letter[first] & letter[second]
    font = np.unique(glyphs.font.astype(str), return_inverse=True)[1]
    kind = (font * 2**24 + ink) * 256 + np.clip(np.log(height) * (8 if method == "text" else 0) + 128, 0, 255).astype(
        int
    )
    joined = np.zeros(len(first), bool)
    for pairs in groups(kind[first]):
        pairs = pairs[fits[pairs]]
        plain = pairs[(abs(drop[pairs]) < 0.15) & (abs(growth[pairs]) < 0.1)]
        plain = plain[digits[plain]] if digits[plain].sum() >= 8 else plain
        ordered = len(plain) < 8 or in_order[plain].mean() > 0.5
        plain = plain[in_order[plain]] if ordered else plain
        tracking = max(float(np.quantile(gap[plain], 0.35)), 0) if len(plain) >= 8 else 0.0
        tight = plain[abs(gap[plain] - tracking) < WORD_GAP]
        slack = np.array([WORD_GAP, 0.15, 0.3])
        if len(tight) >= 8:
            usual = np.quantile([abs(gap[tight] - tracking), abs(drop[tight]), turn[tight]], 0.95, axis=1)
            slack = np.clip(3 * usual, [*LEAST_SLACK[method], 0.02 if method == "text" else 0.12], [WORD_GAP, 0.3, 0.6])
        exact = (gap[pairs] - tracking < slack[0]) & (abs(drop[pairs]) < slack[1]) & (turn[pairs] < slack[2])
        exact &= (abs(growth[pairs]) < 0.12) & (gap[pairs] > -WORD_GAP)
        if len(tight) >= 8 and one_object[tight].mean() > 0.9:
            exact &= (abs(drop[pairs]) < 0.005) & (abs(gap[pairs] - tracking) < 0.15) & (method == "text")
        # The glyphs of a bent label still meet end to end, which those of two labels at different angles do not.
        exact |= (
            (turn[pairs] > 0.04) & (np.hypot(gap[pairs] - tracking, drop[pairs]) < 0.12) & (abs(growth[pairs]) < 0.06)
        )
        # Names bend along their streets, and a suffix may be small or raised.
        loose = letters[pairs] | (one_object[pairs] & (abs(drop[pairs]) < 0.3))
        loose |= ~digit[second[pairs]] & ((growth[pairs] < -0.05) | (method == "curves"))
        loose &= (gap[pairs] - tracking < WORD_GAP) & (gap[pairs] > -0.4)
        joined[pairs] = (exact | loose) & (in_order[pairs] | one_object[pairs] | (not ordered))
    order = np.flatnonzero(joined)[np.argsort((np.hypot(gap, drop) + ~in_order)[joined], kind="stable")]
    for end in (first, second):
        order = order[np.sort(np.unique(end[order], return_index=True)[1])]
    return first[order], second[order]


def chains(count: int, first: Array, second: Array) -> list[list[int]]:
    """Follow links from each item that none leads to."""
    following = dict(zip(first.tolist(), second.tolist(), strict=True))
    found = [[head] for head in np.setdiff1d(np.arange(count), second).tolist()]
    for chain in found:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return found


def find_words(glyphs: Glyphs, method: str) -> list[Array]:
    """Return the indices of each word's glyphs, in reading order."""
    kept = originals(glyphs)
    return [kept[chain] for chain in chains(len(kept), *links(glyphs.take(kept), method))]


def word_labels(glyphs: Glyphs, words: list[Array], methods: Array) -> list[Label]:
    """Make a label of each word that is mostly in view. `methods` says how each glyph was read."""
    flat = glyphs.take(np.concatenate(words))
    counts = np.array([len(word) for word in words])
    starts = np.cumsum(counts) - counts
    solid = np.char.isalnum(flat.character) | np.repeat(counts == 1, counts)
    shown, whole = (np.add.reduceat(flags.astype(int), starts) for flags in (solid & flat.visible, solid))
    boxes, looks = enclosing(flat.box, starts), (np.add.reduceat(flat.looks, starts) / counts[:, None]).tolist()
    confidences = np.minimum.reduceat(flat.certainty, starts).tolist()
    reversible = np.minimum.reduceat(flat.reversible, starts)
    method = np.where(np.add.reduceat(methods[np.concatenate(words)] != "text", starts), "curves", "text").tolist()
    text, labels = flat.character.tolist(), []
    for index in np.flatnonzero(2 * shown >= whole).tolist():
        span = slice(start := starts[index], start + counts[index])
        reading = [("".join(text[span]), confidences[index])]
        own = flat.box[span], flat.certainty[span], flat.ink[start], method[index], flat.font[start]
        label = Label(reading, boxes[index], *own, order=index)
        label.weight, label.slant = looks[index]
        if shown[index] < whole[index]:
            label.doubt("partly hidden on the sheet")
        if reversible[index]:
            label.scale_confidence(0.5)
            label.turned = label.upside_down("".join(TURNED[character] for character in text[span][::-1]))
        labels.append(label)
    return labels
