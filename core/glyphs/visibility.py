"""Tell which glyphs of a PDF a reader of the page can see.

Clips, layers, masks and whatever is drawn later can each hide a glyph, so the renderer is asked. The page is drawn
small, twice: with the glyphs black, then in a primary colour. A glyph shows where the two pictures differ.
"""

from dataclasses import dataclass

import numpy as np

from ..boxes import Array
from ..sheets.pdf import PdfPage

SMALL_DIGIT_PIXELS, MOST_PIXELS = 3.6, 30e6


@dataclass
class Probes:
    """For each glyph: its page object, ink, rough height, whether it is stroked, and places (n, 9, 2) on its ink."""

    owner: Array
    ink: Array
    height: Array
    stroked: Array
    points: Array


def seen(page: PdfPage, parts: list[Probes]) -> list[Array]:
    """Return, for each part, which of its glyphs show. Their objects are left black, and opaque."""
    owner, ink, height, stroked, points = (np.concatenate(arrays) for arrays in zip(*map(columns, parts), strict=True))
    if not len(owner):
        return [np.empty(0, bool) for _ in parts]
    painted, index = np.unique(owner, return_inverse=True)
    outlined = np.unique(index[stroked])
    # Lettering that an inset covers must not be mistaken for the inset's own. The inset's ground is drawn between
    # the two, so the colour changes wherever much is drawn between one glyph and the next.
    changes = np.zeros(len(painted), int)
    changes[np.argsort(-np.diff(painted, prepend=painted[0]), kind="stable")[:5]] = 1
    channel = np.cumsum(changes) % 3
    scale = max(SMALL_DIGIT_PIXELS / np.quantile(height, 0.1), 1700 / max(page.size))
    scale = min(scale, np.sqrt(MOST_PIXELS / (page.size[0] * page.size[1])))
    samples = []
    for brightness in (255, 0):
        colours = np.c_[np.eye(3, dtype=int)[channel] * brightness, np.full(len(painted), 255)]
        page.objects.paint(painted, colours)
        page.objects.paint(painted[outlined], colours[outlined], stroke=True)
        page.rendered_overview = picture = page.picture(scale)
        col, row = np.moveaxis(np.floor(points * picture.scale), -1, 0)
        rows, cols = picture.pixels.shape[:2]
        on_page = (row >= 0) & (row < rows) & (col >= 0) & (col < cols)
        samples.append(picture.pixels[np.where(on_page, row, 0).astype(int), np.where(on_page, col, 0).astype(int)])
    cover = (samples[0].astype(np.float32) - samples[1]) * on_page[..., None] / 255
    own = np.take_along_axis(cover, channel[index][:, None, None], axis=2)[..., 0]
    # What the picture would gain if the glyph had its true ink, against no glyph at all.
    bare = np.maximum(1 - cover.sum(2, keepdims=True), 0)
    contrast = abs(samples[1] - ink[:, None] * bare).max(2)
    shows = ((own > 0.01).sum(1) >= 2) & ((contrast > 8).any(1) | (bare.max((1, 2)) < 0.15) | (ink.min(1) < 30))
    return np.split(shows, np.cumsum([len(part.owner) for part in parts])[:-1])


def columns(probes: Probes) -> tuple[Array, ...]:
    return probes.owner, probes.ink, probes.height, probes.stroked, probes.points
