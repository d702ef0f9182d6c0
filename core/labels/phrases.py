"""Join words into labels, so that `301 to 305` is one number and `Route 9` is none."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..boxes import ANGLE, HEIGHT, LENGTH, along, box_around, neighbours, offsets, wrap
from ..label import Label, boxes_of, is_number
from .words import chains


def merge(words: list[Label]) -> Label:
    lead = next((word for word in words if is_number(word.text)), words[0])
    glyphs, certainties = [words[0].glyphs], [words[0].certainties]
    for before, word in pairwise(words):
        glyphs += [(before.glyphs[-1:] + word.glyphs[:1]) / 2, word.glyphs]
        certainties += [np.ones(1), word.certainties]
    box = box_around(boxes_of(words))
    box[HEIGHT] = lead.box[HEIGHT]
    # Words that follow each other show which way is up.
    chance = np.prod([word.legibility for word in words])
    return replace(
        lead,
        readings=[(" ".join(word.readings[0][0] for word in words), float(chance))],
        box=box,
        glyphs=np.concatenate(glyphs),
        certainties=np.concatenate(certainties),
        turned=None,
        doubts=[doubt for word in words for doubt in word.doubts],
    )


def belong(first: Label, second: Label) -> bool:
    if first.method == "pixels" and min(first.confidence, second.confidence) < 0.4:
        return is_number(f"{first.text} {second.text} 1")
    if first.order >= 0 and abs(second.order - first.order) != 1:
        return False
    both = is_number(first.text) and is_number(second.text)
    return not both or is_number(f"{first.text} {second.text}")


def join_phrases(words: list[Label]) -> list[Label]:
    """Join words of one look that follow each other on a line. Two numbers side by side stay two."""
    box, ink = boxes_of(words), np.array([word.ink for word in words], float).reshape(-1, 3)
    half, height = along(box[:, ANGLE]) * box[:, LENGTH, None] / 2, box[:, HEIGHT]
    first, second = neighbours(box[:, :2] + half, 0.95 * height, box[:, :2] - half, most=2)
    u, v = offsets(box[first], box[second, :2] - half[second])
    numeric = np.array([is_number(word.text) for word in words], bool)
    exact = np.array([word.method == "text" for word in words], bool)[first]
    fits = (first != second) & (u > box[first, LENGTH] / 2) & (abs(v) < np.where(exact, 0.08, 0.2) * height[first])
    fits &= abs(wrap(box[first, ANGLE] - box[second, ANGLE])) < 0.15
    fits &= abs(np.log(height[first] / height[second])) < np.where(
        exact, 0.03, np.where(numeric[first] & numeric[second], 0.14, 0.25)
    )
    fits &= abs(ink[first] - ink[second]).max(1) < np.where(exact, 1, 50)
    fits[fits] = [belong(words[a], words[b]) for a, b in zip(first[fits], second[fits], strict=True)]
    order = np.flatnonzero(fits)
    for end in (first, second):
        order = order[np.unique(end[order], return_index=True)[1]]
    found = chains(len(words), first[order], second[order])
    return [words[chain[0]] if len(chain) == 1 else merge([words[index] for index in chain]) for chain in found]
