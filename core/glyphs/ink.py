"""Measure the colour of lettering in strips, and how much of that colour each pixel has."""

import numpy as np

from ..boxes import Array

LUMA = np.array([0.3, 0.55, 0.15], np.float32)
OPPONENT = np.array([LUMA, [0.5, -0.5, 0], [0.25, 0.25, -0.5]])
"""From red, green and blue to lightness and two axes of colour."""


def likeness(pixels: Array, ground: Array, ink: Array, exactly: bool = False) -> Array:
    """Return how far pixels (n, m, 3) have gone from the ground towards the ink (n, 3): 0 is not at all, 1 is fully.

    Straying sideways, towards some other colour, counts against a pixel. With `exactly`, so does going well past.
    """
    step, towards = pixels - ground[:, None], ink - ground
    contrast = np.maximum(np.einsum("nc,nc->n", towards, towards), 400)[:, None]
    share = (step @ towards[..., None])[..., 0] / contrast
    astray = np.maximum(np.einsum("nmc,nmc->nm", step, step) / contrast - share**2, 0)
    if exactly:
        share = np.minimum(share, 1.1) - 1.5 * np.maximum(share - 1.3, 0)
    return np.asarray(share - 0.8 * np.sqrt(astray))


def ranked(pixels: Array, keys: Array, start: float, stop: float) -> Array:
    """Return the pixels (n, m, 3) between two shares of the way through their order by key."""
    first, last = int(start * keys.shape[1]), int(stop * keys.shape[1])
    chosen = np.argpartition(keys, (first, last), axis=1)[:, first : last + 1]
    return np.asarray(pixels[np.arange(len(pixels))[:, None], chosen])


def measure_ink(strips: Array, lengths: Array, guesses: Array) -> Array:
    """Return the colour (n, 3) at the core of each word's strokes. A rough guess says if it is light or dark."""
    columns = (strips.shape[2] / 2 + lengths[:, None] * np.linspace(-0.5, 0.5, 23)).astype(int)
    columns = np.clip(columns, 0, strips.shape[2] - 1)
    band = strips[np.arange(len(strips))[:, None], 8:24:2, columns].reshape(len(strips), -1, 3).astype(np.float32)
    light = band @ LUMA
    paleness = light * np.where(guesses @ LUMA < light.mean(1), 1, -1)[:, None]
    ground = ranked(band, paleness, 0.55, 0.8).mean(1)
    # A line may be darker than the lettering that it crosses, but there is less of it.
    rough = np.median(ranked(band, paleness, 0, 0.2), axis=1)
    return np.asarray(ranked(band, -likeness(band, ground, rough), 0.02, 0.08).mean(1))
