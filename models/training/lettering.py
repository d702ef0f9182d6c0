"""Invent what a map might print, and set it in a font."""

import random
import string
from dataclasses import dataclass

import cv2
import numpy as np

from ...core.boxes import Array
from .fonts import BASELINE, OTHERS, PAD, ROWS, SIZE, Font

ENDINGS = ["Street", "St.", "Road", "Rd", "Ave", "Lane", "straße", "weg", "laan", "Rue", "Lot", "No.", "m", "ha", "Ac."]


def integer(rng: random.Random, longest: int = 6) -> str:
    digits = rng.choices(range(1, longest + 1), [20, 32, 24, 18, 5, 1][:longest])[0]
    text = "".join(rng.choices(string.digits, [12, 16, 10, 10, 10, 10, 10, 10, 10, 10], k=digits))
    return text if text[0] != "0" or rng.random() < 0.2 else rng.choice("123456789") + text[1:]


def number(rng: random.Random) -> str:
    """Return a building number in one of the forms that towns use."""
    first, short = integer(rng), str(rng.randrange(1, rng.choice([10, 30, 300]))).zfill(rng.choice([1, 1, 1, 2]))
    letters = rng.choice(["aabbccdef", "AABBCCDEF", "aabbccdef", "AABBCCDEF", "ghijkmnprstuvwxyz", "GHJKLMNPRSTUVWXYZ"])
    one, two = rng.choices(letters, k=2)
    forms = {
        first: 62,
        f"{first}{one}": 17,
        f"{first} {one}": 1,
        f"{first}{one}-{two}": 2,
        f"{first}{one}{rng.choice('-/,&')}{short}{rng.choice(['', two])}": 1.5,
        f"{first}-{short}": 4,
        f"{first}/{short}": 5,
        f"{first}&{short}": 1.5,
        f"{first}{rng.choice(',.')}{short}": 3,
        f"{first} {rng.choice(['to', 'to', '&', '-'])} {short}": 1.5,
        f"{first} {integer(rng)}": 2.5,
        f"/{short}": 1,
        f"{one.upper()}{rng.choice(['', '-'])}{first}": 1,
    }
    return rng.choices(list(forms), list(forms.values()))[0]


def house_number(rng: random.Random) -> str:
    """Return a number short enough for a terraced house."""
    return integer(rng, 3) + (rng.choice("aabbcdABCD") if rng.random() < 0.15 else "")


def word(rng: random.Random) -> str:
    """Return a name, an abbreviation, a dimension or a string of any glyphs."""
    syllables = (rng.choice("bcdfghjklllmnnpqrrssttvwxyz") + rng.choice("aeiouaeiouäé") for _ in range(4))
    name = "".join(part + rng.choice(["", "", "n", "l", "r", "s", "g"]) for part in syllables)
    name = name[rng.randrange(2) :][: rng.choice([1, 2, 3, 3, 4, 5, 6, 7, 9, 12])]
    forms = {
        name.capitalize(): 34,
        name.upper(): 20,
        name: 10,
        f"{name[:5].capitalize()} {rng.choice(ENDINGS)}": 6,
        rng.choice(ENDINGS): 3,
        f"{integer(rng)[:3]}.{rng.randrange(100):02}{rng.choice(['', chr(39), 'm'])}": 6,
        f"{integer(rng)[:3]}{rng.choice([chr(39), '°', '%', '*', chr(34)])}": 5,
        f"({integer(rng)})": 2,
        f"{integer(rng)[:2]}{rng.choice(':+=')}{integer(rng)[:4]}": 1,
        "".join(rng.choices(string.ascii_letters * 2 + string.digits + "/&-,." + OTHERS, k=rng.randint(2, 5))): 6,
    }
    return rng.choices(list(forms), list(forms.values()))[0]


@dataclass
class Lettering:
    """How one kind of label is set. `height` is in scene pixels, the other lengths in digit heights."""

    font: Font
    height: float
    ink: Array
    stretch: float
    shear: float
    tracking: float
    embolden: int
    halo: float
    halo_ink: Array
    small_suffix: bool

    def set(self, text: str, rng: random.Random) -> tuple[Array, Array]:
        """Return the text's mask, with digits SIZE tall, and each glyph's first and last column (n, 2)."""
        pen, placed = 2.0 * PAD, []
        for index, character in enumerate(text):
            picture, bearing, advance = self.font.glyph(character)
            if character == " ":
                advance = SIZE * rng.uniform(0.28, 0.6) + abs(self.tracking) * SIZE
                bearing = advance / 2
            elif self.small_suffix and character.isalpha() and text[index - 1 : index].isdigit():
                small = cv2.resize(picture, None, fx=0.75, fy=0.75, interpolation=cv2.INTER_AREA)
                picture = np.pad(small, ((lift := rng.choice([19, 19, 7]), ROWS - len(small) - lift), (0, 0)))
                bearing, advance = bearing * 0.75, advance * 0.75
            placed.append((picture, max(round(pen + bearing), 0)))
            pen += advance + SIZE * (self.tracking + rng.gauss(0, 0.012))
        spans = np.array([(left, left + picture.shape[1]) for picture, left in placed], float)
        mask = np.zeros((ROWS, int(spans.max()) + 2 * PAD), np.uint8)
        for picture, left in placed:
            window = mask[:, left : left + picture.shape[1]]
            np.maximum(window, picture, out=window)
        if self.embolden:
            mask = (cv2.dilate if self.embolden > 0 else cv2.erode)(mask, cv2.getStructuringElement(2, (3, 3)))
        if rng.random() < 0.02:
            mask[BASELINE + 6 : BASELINE + 10, int(spans.min()) : int(spans.max())] = 255
        return mask, spans
