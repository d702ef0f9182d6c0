"""Find what may be buildings or parcels on a page: areas closed by lines, and patches of the commonest fill."""

import math

import cv2
import numpy as np

from ..boxes import Array, corners
from ..outlines.shapes import Shapes
from .page import Page

DIGIT_PIXELS, MOST_PIXELS, SMALLEST = 8.0, 24e6, 60


def rings_of(mask: Array) -> list[Array]:
    """Return the outer ring (n, 2) of each patch of a mask that is large enough to be a building."""
    contours, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    return [
        c[:, 0] for i, c in enumerate(contours) if nesting[0, i, 3] < 0 and len(c) > 3 and cv2.contourArea(c) > SMALLEST
    ]


def described(rings: list[Array], grow: int, shift: float = 0.5) -> Shapes:
    """Return rings of pixels as shapes with y up, each `grow` pixels longer and wider."""
    points = np.concatenate([np.empty((0, 2)), *rings]) + shift
    found = Shapes.from_rings(points @ [1, -1j], np.repeat(np.arange(len(rings)), [len(ring) for ring in rings]))
    # A contour runs through the last pixels inside, and the true edge is the middle of the line beyond them.
    sides = np.sqrt(np.maximum(6 * np.array([found.spread + abs(found.stretch), found.spread - abs(found.stretch)]), 1))
    long, short = sides + grow
    stretch = np.exp(1j * np.angle(found.stretch)) * (long**2 - short**2) / 12
    return Shapes(found.centre, found.area * long * short / sides.prod(0), (long**2 + short**2) / 12, stretch)


def evenly_lit(pixels: Array) -> Array:
    """Return a picture with its paper made white everywhere."""
    small = cv2.resize(pixels, None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA)
    paper = cv2.blur(cv2.dilate(small, np.ones((15, 15), np.uint8)), (15, 15))
    return np.asarray(cv2.divide(pixels, cv2.resize(paper, pixels.shape[1::-1]), scale=250))


def common_fill(colours: Array) -> Array | None:
    """Return the colour, other than paper's, that most of these areas have."""
    tinted = colours[colours.min(1) < 236]
    if len(tinted) < max(16, 0.1 * len(colours)):
        return None
    few = tinted[:: len(tinted) // 400 + 1]
    alike = abs(few[:, None] - few).max(2) < 10
    return np.asarray(np.median(few[alike[alike.sum(1).argmax()]], axis=0))


def solids(pixels: Array) -> Shapes:
    """Return the patches that are unlike the ground: fills of any colour, and hatching, but not lone lines."""
    ground = np.median(pixels[::16, ::16].reshape(-1, 3), axis=0)
    marked = cv2.morphologyEx(
        ~cv2.inRange(pixels, ground - 14, ground + 14), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)
    )
    return described(rings_of(cv2.morphologyEx(marked, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))), grow=0)


def find_regions(page: Page, numbers: Array) -> list[Shapes]:
    """Return sets of shapes on the page, with y up: the likeliest to be buildings first.

    `numbers` (n, 5) are the boxes of the sheet's commonest numbers, whose size says how finely to look.
    """
    scale = DIGIT_PIXELS / np.median(numbers[:, 3]) if len(numbers) >= 10 else 3500 / max(page.size)
    scale = min(max(scale, 2000 / max(page.size)), math.sqrt(MOST_PIXELS / math.prod(page.size)))
    picture = page.picture(scale)
    if min(picture.pixels.shape[:2]) < 64:
        return []
    factor = min(scale / picture.scale, 1)
    pixels = evenly_lit(cv2.resize(picture.pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA))
    scale = picture.scale * factor
    darkest = cv2.min(cv2.min(*(channels := cv2.split(pixels))[:2]), channels[2])
    lines = cv2.morphologyEx(darkest, cv2.MORPH_BLACKHAT, np.ones((5, 5), np.uint8)) > 16
    # Contours link pixels that touch at a corner, so each line is widened enough to part them.
    rings = rings_of(cv2.erode((~lines).view(np.uint8), np.ones((2, 2), np.uint8)))
    areas = described(rings, grow=4, shift=0)
    # Buildings on a parcel's boundary bite into it.
    large = np.argsort(areas.area)[len(rings) // 2 :]
    hulls = described([cv2.convexHull(rings[index])[:, 0] for index in large], grow=4, shift=0)
    areas = areas.take(areas.fullness > 0.7)
    smooth = cv2.medianBlur(pixels, 5)
    axis = np.exp(0.5j * np.angle(areas.stretch)) * np.sqrt(areas.area) * 0.3
    spots = areas.centre[:, None] + axis[:, None] * np.array([1, -1, 0.6j, -0.6j, 1 + 0.6j, -1 - 0.6j, 1 - 0.6j])
    rows, columns = np.clip(-spots.imag, 0, len(smooth) - 1), np.clip(spots.real, 0, smooth.shape[1] - 1)
    colours = np.median(smooth[rows.astype(int), columns.astype(int)], axis=1)
    sets = []
    beside = (corners(numbers, margin=0.2).reshape(-1, 2) * scale).astype(int)
    around = smooth[np.clip(beside[:, 1], 0, len(smooth) - 1), np.clip(beside[:, 0], 0, smooth.shape[1] - 1)]
    if (fill := common_fill(np.r_[colours, around])) is not None:
        slack = np.clip(0.5 * (250 - fill), 12, 40)
        filled = cv2.inRange(smooth, fill - 1.5 * slack, fill + slack)
        sets += [described(rings_of(cv2.morphologyEx(filled, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))), grow=1)]
        sets += [areas.take((abs(colours - fill) < slack).all(1))]
    if len(areas) and len(numbers):
        distance, nearest = areas.tree.query(numbers[:, :2] * [scale, -scale])
        sets.append(areas.take(np.unique(nearest[distance < 0.3 * np.sqrt(areas.area[nearest])])))
    sets += [areas, solids(pixels), hulls]
    return [Shapes(s.centre / scale, s.area / scale**2, s.spread / scale**2, s.stretch / scale**2) for s in sets]
