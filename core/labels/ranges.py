"""Read a range such as `301 to 305` as a whole, where its words were first read apart or run together."""

import re
from functools import partial

import numpy as np

from ..boxes import ANGLE, HEIGHT, LENGTH, Array, enclosing, offsets
from ..glyphs.reader import read
from ..glyphs.strips import cut_strip
from ..glyphs.templates import SheetFont
from ..label import Label, boxes_of, is_number
from ..progress import Progress
from .phrases import merge

LINK = re.compile(r"(?<![A-Za-z])t[o0]?(?![A-Za-z])")


def mend_ranges(labels: list[Label], seen: list[Label], font: SheetFont, progress: Progress) -> list[Label]:
    """Return the labels, with those around each `to` among all that were `seen` replaced by one reading."""
    boxes, spans = boxes_of(labels), []
    members: list[Array] = []
    for label in seen:
        if (link := LINK.search(label.places)) and abs(np.log(label.box[HEIGHT] / font.height)) < 0.35:
            middle = enclosing(label.glyphs[slice(*link.span())], np.array([0]))[0]
            u, v = offsets(middle, boxes[:, :2])
            close = (abs(v) < 0.35 * font.height + 0.05 * abs(u)) & (abs(u) - boxes[:, LENGTH] / 2 < 2 * font.height)
            near = np.flatnonzero(close & (abs(np.sin(boxes[:, ANGLE] - middle[ANGLE])) < 0.2))
            if len(near) and not any(set(near) & set(other) for other in members):
                row = np.c_[boxes[near, :HEIGHT], np.full(len(near), font.height), np.full(len(near), middle[ANGLE])]
                spans.append(enclosing(row, np.array([0]))[0])
                members.append(near)
    replaced, ranges = set(), []
    words = read(np.reshape(spans, (-1, 5)), partial(cut_strip, font.pixels), progress, careful=True, numeric=True)
    for near, word in zip(members, words, strict=True):
        label = word.label()
        if is_number(label.text) and (found := re.fullmatch(r"\W*(\d(?:.*\w)?)\W*(t\W*o)\W*(\d.*?)\W*", label.places)):
            replaced |= set(near)
            ranges.append(merge([label.part(*found.span(group)) for group in (1, 2, 3)]))
    return [label for index, label in enumerate(labels) if index not in replaced] + ranges
