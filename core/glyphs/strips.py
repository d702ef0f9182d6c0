"""Cut words out of a picture as level strips of one height: what the readers see, in training and in use."""

import math

import cv2
import numpy as np

from ..boxes import Array

STRIP_HEIGHT = 32
DIGIT_HEIGHT = 16
FRAME_STEP = 2
"""Strip pixels between two of a reader's outputs."""
OTHER = "?"
CLASSES = ["", *"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz/&-,. ", OTHER]
"""The empty class is "not a glyph", and OTHER is any glyph that has no class of its own."""


def cut_strip(image: Array, box: Array, width: int) -> Array:
    """Return the (32, width, 3) strip centred on a box, with digits 16 pixels tall."""
    x, y, _, height, angle = box.tolist()
    oversample = min(4, math.ceil(height / DIGIT_HEIGHT / 1.4))
    step = height / DIGIT_HEIGHT / oversample
    columns, rows = width * oversample, STRIP_HEIGHT * oversample
    reach = math.hypot(columns, rows) * step / 2 + 2
    left = min(max(int(x - reach), 0), image.shape[1] - 1)
    top = min(max(int(y - reach), 0), image.shape[0] - 1)
    window = image[top : max(int(y + reach), top) + 1, left : max(int(x + reach), left) + 1]
    cos, sin, u, v = math.cos(angle) * step, math.sin(angle) * step, (columns - 1) / 2, (rows - 1) / 2
    matrix = [[cos, sin, x - 0.5 - left - cos * u - sin * v], [-sin, cos, y - 0.5 - top + sin * u - cos * v]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    strip = cv2.warpAffine(window, np.array(matrix), (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(strip, (width, STRIP_HEIGHT), interpolation=cv2.INTER_AREA) if oversample > 1 else strip
