"""Compose a small labelled map at twice its size, shrink it, and pass it through a printer and scanner."""

import math
import random
import re
from dataclasses import dataclass

import cv2
import numpy as np

from ...core.boxes import Array, along, corners, down, rescale
from .fonts import BASELINE, SIZE, Library
from .ground import Ground, colour, ink
from .lettering import Lettering, house_number, number, word

OVERSAMPLE = 2
LUMA = np.array([0.3, 0.55, 0.15])


@dataclass
class Word:
    """Text in a scene. `spans` (n, 2) are its glyphs' ends, in digit heights from the box's centre."""

    text: str
    box: Array
    spans: Array
    ink: Array
    weight: float
    slant: float

    def part(self, start: int, stop: int) -> "Word":
        """Return some of the glyphs as a word of their own."""
        spans, box = self.spans[start:stop], self.box.copy()
        middle = (spans.min() + spans.max()) / 2
        box[:2] += along(box[4]) * middle * box[3]
        box[2] = np.ptp(spans) * box[3]
        return Word(self.text[start:stop], box, spans - middle, self.ink, self.weight, self.slant)

    def split(self) -> list["Word"]:
        return [self.part(*found.span()) for found in re.finditer(r"\S+", self.text)]


@dataclass
class Scene:
    image: Array
    labels: list[Word]
    spots: Array


def pick_lettering(ground: Ground, height: float, fonts: Library) -> Lettering:
    rng, font = ground.rng, fonts.pick(ground.rng)
    shade = ground.one_ink if ground.one_ink is not None and rng.random() < 0.9 else ink(rng)
    halo = rng.uniform(0.06, 0.25) if rng.random() < (0.6 if ground.imagery else 0.17) else 0
    halo_ink = ground.paper if ground.paper @ LUMA > 200 else colour(rng, 230, 255)
    if rng.random() < (0.5 if ground.imagery or ground.paper @ LUMA < 110 else 0.03):
        shade = np.array(
            rng.choice([(255, 255, 255), (255, 255, 0), (0, 255, 255), (255, 170, 0), (90, 255, 0)]), float
        )
        halo_ink = colour(rng, 0, 60)
    embolden = rng.choice([0, 0, 0, 0, 0, 0, int(font.weight < 0.17), -int(font.weight > 0.1)])
    return Lettering(
        font,
        height,
        shade,
        stretch=rng.choice([1, 1, rng.uniform(0.75, 1.15)]),
        shear=rng.choice([0] * 12 + [rng.uniform(-0.05, 0.3)]) * (font.slant < 0.05),
        tracking=rng.choices([0, rng.uniform(-0.06, 0.08), rng.uniform(0.05, 0.22)], [6, 3, 1])[0],
        embolden=embolden,
        halo=halo,
        halo_ink=halo_ink,
        small_suffix=rng.random() < 0.06,
    )


def stamp(ground: Ground, taken: Array, style: Lettering, text: str, at: Array, angle: float) -> Word | None:
    """Print a label, unless it would cover another or be invisible against its ground."""
    mask, spans = style.set(text, ground.rng)
    middle, scale = (spans.min() + spans.max()) / 2, style.height / SIZE
    spans = (spans - middle) * style.stretch / SIZE
    box = np.array([*at, np.ptp(spans) * style.height, style.height, angle])
    ring = corners(box[None], margin=0.75)[0]
    left, top = np.maximum(ring.min(0), 0).astype(int)
    right, bottom = np.minimum(ring.max(0), ground.size).astype(int)
    if right - left < 4 or bottom - top < 4:
        return None
    window, claim = ground.canvas[top:bottom, left:right], np.zeros((bottom - top, right - left), np.uint8)
    margin = ground.rng.choice([0.16, 0.16, 0.16, 0.08])
    cv2.fillConvexPoly(claim, (corners(box[None], margin)[0] - [left, top]).astype(np.int32), 255)
    if cv2.countNonZero(claim & taken[top:bottom, left:right]) or not claim.any():
        return None
    behind = style.halo_ink if style.halo else np.array(cv2.mean(window, claim)[:3])
    if abs(style.ink - behind) @ LUMA < (62 if ground.imagery else 46):
        return None
    taken[top:bottom, left:right] |= claim
    u, v = along(angle) * scale, down(angle) * scale
    linear = np.c_[u * style.stretch, v - u * style.shear]
    shift = at - [left + 0.5, top + 0.5] - linear @ [middle - 0.5, BASELINE - SIZE / 2 - 0.5]
    if scale < 0.6:
        mask = cv2.blur(mask, (3, 3))
    cover = cv2.warpAffine(mask, np.c_[linear, shift], claim.shape[::-1])
    layers = [(cover, style.ink)]
    if style.halo:
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(style.halo * style.height) + 1,) * 2)
        layers.insert(0, (cv2.dilate(cover, disc), style.halo_ink))
    for alpha, shade in layers:
        share, solid = alpha.astype(np.float32) / 255, np.empty_like(window)
        cv2.rectangle(solid, (0, 0), claim.shape[::-1], shade.tolist(), -1)
        window[:] = cv2.blendLinear(solid, window, share, 1 - share)
    if ground.rng.random() < 0.015 and len(text) < 4:
        radius = int(math.hypot(box[2], box[3]) * 0.62)
        cv2.circle(ground.canvas, at.astype(int).tolist(), radius, style.ink.tolist(), ground.pen()[1], cv2.LINE_AA)
    weight = style.font.weight + 2 * style.embolden / SIZE
    return Word(text, rescale(box, 1 / OVERSAMPLE), spans, style.ink, weight, style.font.slant + style.shear)


def letter(ground: Ground, fonts: Library) -> list[Word]:
    """Number the buildings in one style, then scatter names and other numbers in a few more."""
    rng, taken = ground.rng, np.zeros((ground.size, ground.size), np.uint8)
    main, level = pick_lettering(ground, ground.unit, fonts), rng.random() < 0.35
    skew, stray = rng.gauss(0, 0.015), rng.choice([0.03, 0.15, 0.6]) * ground.unit
    labels, numbering = [], rng.choice([number, house_number])
    for plot in ground.plots[: rng.choice([3, 60, 60, 60, 60])]:
        angle = skew if level else plot[4] + (plot[3] > plot[2]) * math.pi / 2
        at = plot[:2] + ground.noise.normal(0, stray, 2)
        labels.append(stamp(ground, taken, main, numbering(rng), at, angle))
    for index in range(4):
        height = max(ground.unit * rng.choice([rng.uniform(0.65, 1.4), rng.uniform(0.8, 2.3)]), 7.5 * OVERSAMPLE)
        style, invent = (
            (pick_lettering(ground, height, fonts), rng.choice([number, word, word])) if index else (main, number)
        )
        for _ in range(rng.randint(1, 7) if index else 24):
            angle = skew if rng.random() < 0.4 else rng.uniform(-math.pi, math.pi)
            at = rng.choice([ground.point(), rng.choice(ground.spots)])
            labels.append(stamp(ground, taken, style, invent(rng), at, angle))
    return [label for label in labels if label]


def reproduce(image: Array, labels: list[Word], height: float, ground: Ground) -> Array:
    """Blur, tint, speckle and compress a picture as scanners do, and tint the labels' inks to match."""
    rng = ground.rng
    if rng.random() < 0.55:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 0.25 + 0.06 * height))
        floor, white = colour(rng, 0, 45) * 0.4 + rng.uniform(0, 25), np.clip(colour(rng, 205, 255), 190, 255)
        tint = np.c_[np.diag((white - floor) / 255), floor]
        if rng.random() < 0.12:
            tint = np.tile(np.r_[LUMA * (white - floor).mean() / 255, floor.mean()], (3, 1))
        grain = ground.noise.standard_normal((*image.shape[:2], rng.choice([1, 3])), np.float32)
        if rng.random() < 0.4:
            grain = cv2.GaussianBlur(grain * 2, (3, 3), 0).reshape(grain.shape)
        image = np.clip(cv2.transform(image, tint) + grain * rng.uniform(0, 8), 0, 255).astype(np.uint8)
        for label in labels:
            label.ink = tint @ np.r_[label.ink, 1]
    elif ground.one_ink is not None and not ground.one_ink.any() and height > 13 and rng.random() < 0.2:
        bilevel = np.repeat((image.mean(2, keepdims=True) > rng.uniform(140, 200)) * np.uint8(255), 3, 2)
        if all(label.ink @ LUMA < 90 and label.weight * label.box[3] > 0.9 for label in labels):
            image = bilevel
    if rng.random() < 0.5:
        encoded = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, rng.randint(35, 92)])[1]
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
    return image


def draw_scene(size: int, height: float, fonts: Library, rng: random.Random) -> Scene:
    """Draw a square map of `size` pixels whose building numbers are `height` pixels tall."""
    ground = Ground(size * OVERSAMPLE, height * OVERSAMPLE, rng)
    ground.draw()
    labels = letter(ground, fonts)
    if rng.random() < 0.2:
        ground.lines(rng.randint(2, 8))
    image = cv2.resize(ground.canvas, (size, size), interpolation=cv2.INTER_AREA)
    return Scene(reproduce(image, labels, height, ground), labels, np.array(ground.spots) / OVERSAMPLE)
