"""The curves route: give every copy of a recognised shape its character, its exact box and its way up."""

import numpy as np

from ..boxes import ANGLE, HEIGHT, LENGTH, Array, along, down, offsets, wrap
from .pieces import Pieces
from .shapes import TURNED, Meaning, posed
from .table import Glyphs, groups, ink_keys

INK_DROP = dict.fromkeys("nuosxz-", 0.13) | dict.fromkeys("pq", 0.27)
"""How far the middle of a glyph's ink lies below half the height of a digit, in digit heights."""


def fitted(meaning: Meaning, outline: Array) -> Array:
    """Return a shape's boxes, with what its outline settles exactly in place of the reader's estimate."""
    boxes = meaning.boxes.copy()
    if len(boxes) == 1:
        box = boxes[0]
        u, v = offsets(box, np.c_[outline.real, outline.imag])
        box[:2] += along(box[ANGLE]) * (u.min() + u.max()) / 2
        box[LENGTH] = np.ptp(u)
        if meaning.text.isdigit() and abs(np.ptp(v) / box[HEIGHT] - 1) < 0.2:
            box[:2] += down(box[ANGLE]) * (v.min() + v.max()) / 2
            box[HEIGHT] = np.ptp(v)
    return boxes


def in_a_row(glyphs: Glyphs) -> tuple[Array, Array]:
    """Return the glyphs that stand beside the next one drawn, and how far along that one is, in digit heights."""
    box, height = glyphs.box, glyphs.box[:-1, HEIGHT]
    u, v = offsets(box[:-1], box[1:, :2])
    together = np.diff(glyphs.owner) == 0
    beside = (abs(u) - (box[:-1, LENGTH] + box[1:, LENGTH]) / 2 < (0.6 + 0.5 * together) * height) & (
        abs(u) > 0.2 * height
    )
    beside &= (abs(v) < 0.3 * height) & (abs(wrap(np.diff(box[:, ANGLE]), np.pi)) < 0.3)
    beside &= (np.diff(ink_keys(glyphs.ink)) == 0) & (abs(np.log(box[1:, HEIGHT] / height)) < 0.2)
    # Where each label is one path, the next path is another label.
    first = np.flatnonzero(beside & together if together[beside].sum() > 0.8 * beside.sum() else beside)
    return first, (u / height)[first]


def turn_over(glyphs: Glyphs, which: Array) -> None:
    before = glyphs.character[which].tolist()
    after = [TURNED[character] for character in before]
    drop = np.array([INK_DROP.get(a, 0) + INK_DROP.get(b, 0) for a, b in zip(before, after, strict=True)])
    glyphs.box[which, :2] += down(glyphs.box[which, ANGLE]) * (drop * glyphs.box[which, HEIGHT])[:, None]
    glyphs.box[which, ANGLE] = wrap(glyphs.box[which, ANGLE] + np.pi)
    glyphs.character[which] = after


def orient(glyphs: Glyphs, shape: Array) -> None:
    """Settle which way is up for glyphs such as 6 and 0, from the order in which each label was drawn.

    A lone glyph follows the other copies of its shape. If they disagree, or there are none, it stays reversible.
    """
    first, reach = in_a_row(glyphs)
    forward = np.zeros(len(glyphs))
    forward[first + 1] = -np.sign(offsets(glyphs.box[first + 1], glyphs.box[first, :2])[0])
    forward[first] = np.sign(reach)
    turnable = np.isin(glyphs.character, list(TURNED))
    habit = forward[~turnable & (forward != 0)]
    if len(habit) and abs(habit.mean()) < 0.7:
        glyphs.reversible = np.isin(glyphs.character, list("69"))
        return
    forward *= np.sign(habit.mean()) if len(habit) else 1
    for members in groups(shape):
        known = forward[members][forward[members] != 0]
        if turnable[members[0]]:
            lone = members[forward[members] == 0]
            if len(known) >= 2 and abs(known.mean()) > 0.9:
                forward[members] = np.sign(known.mean())
            else:
                glyphs.reversible[lone] = True
    turn_over(glyphs, np.flatnonzero(turnable & (forward < 0)))


def learn_spacing(glyphs: Glyphs, shape: Array) -> None:
    """Sharpen each digit's angle from the rows it stands in, and learn the room that each shape keeps at its sides."""
    first, reach = in_a_row(glyphs)
    left, right = np.where(reach > 0, [first, first + 1], [first + 1, first])
    box, digit, count = glyphs.box, np.char.isdigit(glyphs.character), shape.max() + 1

    def medians(index: Array, values: Array, default: Array, fewest: int) -> Array:
        result = default.copy()
        for members in groups(shape[index]):
            if len(members) >= fewest:
                result[shape[index[members[0]]]] = np.median(values[members])
        return result

    step = box[right, :2] - box[left, :2]
    both = np.tile(digit[left] & digit[right], 2)
    index, heading = np.r_[left, right][both], np.tile(np.arctan2(-step[:, 1], step[:, 0]), 2)[both]
    box[:, ANGLE] += np.clip(medians(index, wrap(heading - box[index, ANGLE]), np.zeros(count), 2), -0.12, 0.12)[shape]

    gap = (abs(reach) * box[first, HEIGHT] - (box[left, LENGTH] + box[right, LENGTH]) / 2) / box[left, HEIGHT]
    usual = np.full(count, np.median(gap) / 2 if len(gap) else 0.07)
    narrow = np.zeros(count, bool)
    narrow[shape] = np.isin(glyphs.character, list("1lI.,-"))
    most = usual + np.where(narrow, 0.25, 0.08)
    unspaced = gap < most[shape[left]] + most[shape[right]]
    left, right, gap = left[unspaced], right[unspaced], gap[unspaced]
    before = after = usual + narrow * 0.05
    for _ in range(3):
        after = np.clip(medians(left, gap - before[shape[right]], after, 1), usual - 0.15, most)
        before = np.clip(medians(right, gap - after[shape[left]], before, 1), usual - 0.15, most)
    glyphs.bearings = np.c_[before[shape], after[shape]]


def doubt_look_alikes(glyphs: Glyphs, shape: Array) -> None:
    """Doubt a rare 1 or 0 that is not as wide as the usual one of its size and ink: it may be I, l or O."""
    width, size = glyphs.box[:, LENGTH] / glyphs.box[:, HEIGHT], np.log(glyphs.box[:, HEIGHT])
    for digit in "10":
        for members in (
            np.flatnonzero(glyphs.character == digit)[g]
            for g in groups(ink_keys(glyphs.ink[glyphs.character == digit]))
        ):
            copies = np.bincount(shape[members])[shape[members]]
            usual = members[copies.argmax()]
            odd = (abs(np.log(width[members] / width[usual])) > 0.2) & (abs(size[members] - size[usual]) < 0.08)
            glyphs.certainty[members[odd & (copies < 0.25 * copies.max())]] *= 0.5


def place_glyphs(pieces: Pieces, meanings: dict[int, Meaning]) -> Glyphs:
    """Return a glyph for each character of each piece whose shape has a meaning. There must be at least one."""
    rows = [
        (shape, character, box, meaning.certainty, meaning.looks)
        for shape, meaning in sorted(meanings.items())
        for character, box in zip(meaning.text, fitted(meaning, pieces.outlines[shape]), strict=True)
    ]
    shapes, characters, boxes, certainties, looks = map(np.array, zip(*rows, strict=True))
    first, last = (np.searchsorted(shapes, pieces.shape, side) for side in ("left", "right"))  # type: ignore[call-overload]
    piece = np.repeat(np.arange(len(first)), last - first)
    row = first[piece] + np.arange(len(piece)) - np.searchsorted(piece, piece)
    glyphs = Glyphs(
        character=characters[row],
        box=posed(boxes[row], pieces.pose[piece], pieces.centre[piece]),
        bearings=np.zeros((len(row), 2)),
        owner=pieces.owner[piece],
        ink=pieces.ink[piece],
        font=np.full(len(row), "", object),
        looks=looks[row],
        certainty=certainties[row],
        visible=np.ones(len(row), bool),
        reversible=np.zeros(len(row), bool),
        spaced=np.zeros(len(row), bool),
    )
    orient(glyphs, row)
    learn_spacing(glyphs, row)
    doubt_look_alikes(glyphs, row)
    return glyphs
