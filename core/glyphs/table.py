"""The glyphs of a PDF page, whether text or curves, as arrays in drawing order."""

from dataclasses import dataclass, fields

import numpy as np

from ..boxes import Array


@dataclass
class Glyphs:
    """`bearings` (n, 2) is the room that the font leaves before and after each glyph's ink, in digit heights.

    `owner` is the page object that draws the glyph. `looks` (n, 2) is stroke weight and slant, where no `font` is
    named. `reversible` marks a glyph that may as well be upside down, and `spaced` one that a space follows.
    """

    character: Array
    box: Array
    bearings: Array
    owner: Array
    ink: Array
    font: Array
    looks: Array
    certainty: Array
    visible: Array
    reversible: Array
    spaced: Array

    def __len__(self) -> int:
        return len(self.character)

    def take(self, which: Array) -> "Glyphs":
        return Glyphs(*(getattr(self, column.name)[which] for column in fields(self)))


def groups(keys: Array) -> list[Array]:
    """Return the indices that share each distinct key, in the order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1) if len(keys) else []


def ink_keys(ink: Array) -> Array:
    """Return one integer for each colour (n, 3)."""
    return ink.astype(np.int64) @ [65536, 256, 1]
