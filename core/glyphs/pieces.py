"""Cut a PDF's small filled paths into pieces of ink, and find the pieces that are one shape turned and scaled."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..boxes import Array, clusters
from ..sheets import pdfium
from ..sheets.pdf_objects import CURVE, MOVE, PATH, PageObjects
from .table import groups, ink_keys
from .visibility import Probes

LARGEST = 60.0
"""Points across. Anything larger is a building or a title."""
INTRICATE = 20
"""Points in the outline of a round digit, at the least."""
TOLERANCE = 0.012
"""How far two outlines of one shape may differ, as a share of their size."""


@dataclass
class Pieces:
    """Points are complex. A piece is its shape's `outline` times `pose`, plus `centre`.

    `intricate` pieces have as many points, and strokes as thin for their size, as a round digit.
    """

    owner: Array
    ink: Array
    stroked: Array
    centre: Array
    size: Array
    intricate: Array
    shape: Array
    pose: Array
    outlines: list[Array]

    def take(self, which: Array) -> "Pieces":
        columns = {name: values[which] for name, values in vars(self).items() if name != "outlines"}
        return replace(self, **columns)

    @property
    def xy(self) -> Array:
        return np.c_[self.centre.real, self.centre.imag]

    def probes(self) -> Probes:
        shapes, index = np.unique(self.shape, return_inverse=True)
        spread = [self.outlines[shape][np.arange(9) * len(self.outlines[shape]) // 9] for shape in shapes]
        points = 0.85 * np.reshape(spread, (-1, 9))[index] * self.pose[:, None] + self.centre[:, None]
        height = np.maximum(self.size, np.median(self.size) * 0.7 if len(shapes) else 0) * 0.9
        return Probes(self.owner, self.ink, height, self.stroked, np.stack([points.real, points.imag], -1))


def filled_paths(objects: PageObjects) -> tuple[Array, Array, Array]:
    """Return the filled paths that are not halos, their colours, and whether they are stroked too."""
    which = objects.where(PATH)
    filled, stroked = pdfium.read("FPDFPath_GetDrawMode", objects.handle[which], dtype=np.int32, outputs=2).T
    which, stroked = which[filled > 0], stroked[filled > 0] > 0
    colour, bounds = objects.colours(which), objects.bounds(which)
    keep, lightness = colour[:, 3] > 20, colour[:, :3].sum(1)
    rim = (bounds[1:] - bounds[:-1]) * [1, 1, -1, -1]
    halo = (rim.min(1) > 0) & (np.ptp(rim, axis=1) < 0.5 * rim.max(1)) & (lightness[:-1] > lightness[1:] + 150)
    keep[:-1] &= ~(halo & (rim.max(1) < 0.4 * (bounds[1:, 2:] - bounds[1:, :2]).max(1)))
    return which[keep], colour[keep, :3], stroked[keep]


def touching(points: Array, contour: Array, owner: Array) -> Array:
    """Number the contours so that a glyph's outline, its holes and its overlapping strokes share a number."""
    shared = np.bincount(owner)[owner] > 1
    members, inside = np.flatnonzero(shared), shared[contour]
    first = second = np.empty(0, int)
    if len(members):
        xy, index = np.c_[points.real, points.imag][inside], (np.cumsum(shared) - 1)[contour[inside]]
        areas = shapely.polygons(shapely.linearrings(xy, indices=index))
        first, second = shapely.STRtree(areas).query(areas)
        pairs = (first < second) & (owner[members[first]] == owner[members[second]])
        first, second = first[pairs], second[pairs]
        shapely.prepare(areas[first])
        meet = shapely.intersects(areas[first], areas[second])
        first, second = members[first[meet]], members[second[meet]]
    return clusters(len(owner), first, second)


def match_shapes(points: Array, on_curve: Array, starts: Array, counts: Array) -> tuple[Array, Array, list[Array]]:
    """Give each centred piece a shape and a pose. Copies of one glyph have the same points in the same order."""
    shape, pose = np.full(len(starts), -1), np.ones(len(starts), complex)
    outlines: list[Array] = []
    for members in groups(counts):
        block = points[starts[members, None] + np.arange(counts[members[0]])]
        radius = np.sqrt((abs(block) ** 2).mean(1))
        block = block / radius[:, None]
        # Shapes can match only if this figure, which no turn or scale changes, is about the same.
        sign = abs(block[:, : max(block.shape[1] // 3, 1)]).mean(1)
        order = np.argsort(sign, kind="stable")
        members, block, radius, sign = members[order], block[order], radius[order], sign[order]
        ends, free = np.searchsorted(sign, sign + 4 * TOLERANCE).tolist(), np.ones(len(members), bool)
        for first, piece in enumerate(members.tolist()):
            if free[first]:
                turn = block[first : ends[first]] @ block[first].conj() / block.shape[1]
                same = np.flatnonzero(free[first : ends[first]] & (abs(turn) ** 2 > 1 - (2 * TOLERANCE) ** 2))
                free[first + same], shape[members[first + same]] = False, len(outlines)
                pose[members[first + same]] = turn[same] * radius[first + same]
                outlines.append(block[first][on_curve[starts[piece] : starts[piece] + counts[piece]]])
    return shape, pose, outlines


def is_alphabet(shape: Array, copies: Array) -> bool:
    return len(np.unique(shape[copies >= 3])) >= 3


def find_pieces(objects: PageObjects, sparse: bool) -> Pieces:
    """Return the pieces that may be lettering: those as large as, and in the ink of, intricate shapes that recur.

    If none recur, a page that may be `sparse` in labels has all its small intricate shapes taken.
    """
    which, colour, stroked = filled_paths(objects)
    points, kind, owner = objects.path_points(which)
    starts = np.flatnonzero((kind == MOVE) | (np.diff(owner, prepend=-1) != 0))
    counts = np.diff(starts, append=len(points))
    reach = np.maximum.reduceat(abs(points - np.repeat(points[starts], counts)), starts)
    small = (counts >= 4) & (reach < LARGEST) & (reach > 0.05)
    points, kind = points[np.repeat(small, counts)], kind[np.repeat(small, counts)]
    owner, counts = owner[starts[small]], counts[small]
    contour, starts = np.repeat(np.arange(len(counts)), counts), np.cumsum(counts) - counts
    after = np.roll(points, -1)
    after[starts + counts - 1] = points[starts]
    area = np.bincount(contour, (points.conj() * after).imag / 2, len(counts))
    perimeter = np.bincount(contour, abs(after - points), len(counts))
    curves = np.cumsum(kind == CURVE)
    on_curve = (kind != CURVE) | ((curves - curves[starts][contour]) % 3 == 0)

    piece = touching(points, contour, owner)
    order = np.argsort(piece[contour], kind="stable")
    points, on_curve, counts = points[order], on_curve[order], np.bincount(piece[contour])
    starts, owner = np.cumsum(counts) - counts, owner[np.unique(piece, return_index=True)[1]]
    centre = np.add.reduceat(points, starts) / counts
    points = points - np.repeat(centre, counts)
    reaches = ((points * np.exp(1j * turn)).real for turn in np.arange(4) * np.pi / 4)
    size = np.max([np.maximum.reduceat(u, starts) - np.minimum.reduceat(u, starts) for u in reaches], axis=0)
    intricate = (2 * abs(np.bincount(piece, area)) < 0.23 * np.bincount(piece, perimeter) * size) & (
        counts >= INTRICATE
    )
    source = np.searchsorted(which, owner)
    ink = ink_keys(colour[source])

    def like(examples: Array) -> Array:
        found = np.zeros(len(ink), bool)
        for members in groups(ink[examples]):
            sizes = size[examples[members]]
            found |= (ink == ink[examples[members[0]]]) & (size < 2.5 * sizes.max()) & (size > 0.08 * sizes.min())
        return np.flatnonzero(found)

    shape, pose = np.full(len(ink), -1), np.ones(len(ink), complex)
    thin = np.flatnonzero(intricate)
    shape[thin], pose[thin], outlines = match_shapes(points, on_curve, starts[thin], counts[thin])
    copies = np.bincount(shape[thin])[shape[thin]]
    # An alphabet has several intricate shapes that recur, where symbols and rows of like houses have few.
    alphabets = [own[copies[g] >= 3] for g in groups(ink[thin]) if is_alphabet(shape[own := thin[g]], copies[g])]
    if not alphabets and sparse:
        alphabets = [thin[size[thin] < LARGEST / 3]]
    kept = like(np.concatenate([np.empty(0, int), *alphabets]))
    stout = kept[~intricate[kept]]
    shape[stout], pose[stout], more = match_shapes(points, on_curve, starts[stout], counts[stout])
    shape[stout] += len(outlines)
    return Pieces(owner, colour[source], stroked[source], centre, size, intricate, shape, pose, outlines + more).take(
        kept
    )
