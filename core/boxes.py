"""Turned boxes, as arrays of shape (n, 5): x, y, length, height, angle.

`x, y` is the middle of the ink at half the height of a digit, and `height` is that of a digit. The angle is in
radians, counter-clockwise as displayed, so text runs along (cos, -sin).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
X, Y, LENGTH, HEIGHT, ANGLE = range(5)


def along(angle: Array | float) -> Array:
    """Return the unit vectors (..., 2) in which text at these angles runs."""
    return np.stack([np.cos(angle), -np.sin(angle)], axis=-1)


def down(angle: Array | float) -> Array:
    """Return the unit vectors (..., 2) from the top of such text to its foot."""
    return np.stack([np.sin(angle), np.cos(angle)], axis=-1)


def wrap(angle: Array | float, period: float = 2 * np.pi) -> Array:
    """Bring angles into (-period / 2, period / 2]."""
    return np.asarray(period / 2 - (period / 2 - angle) % period)


def corners(boxes: Array, margin: float = 0.0) -> Array:
    """Return the corners (n, 4, 2), clockwise from the text's top left, `margin` digit heights further out."""
    pad = margin * boxes[:, HEIGHT, None]
    u = along(boxes[:, ANGLE]) * (boxes[:, LENGTH, None] / 2 + pad)
    v = down(boxes[:, ANGLE]) * (boxes[:, HEIGHT, None] / 2 + pad)
    return boxes[:, None, :2] + np.stack([-u - v, u - v, u + v, v - u], axis=1)


def offsets(boxes: Array, points: Array) -> tuple[Array, Array]:
    """Return how far each point lies along and below the centre of its box."""
    step = points - boxes[..., :2]
    return (step * along(boxes[..., ANGLE])).sum(-1), (step * down(boxes[..., ANGLE])).sum(-1)


def rescale(boxes: Array, factor: float, origin: tuple[float, float] = (0.0, 0.0)) -> Array:
    """Scale boxes about (0, 0), then move that point to `origin`."""
    return boxes * [factor, factor, factor, factor, 1] + [*origin, 0, 0, 0]
