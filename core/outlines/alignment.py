"""Find the similarity that lays a drawing's shapes on a reference's, and test it on shapes that played no part.

Pairs of neighbouring shapes that look alike each propose a similarity. Those that also fit the shapes close by are
grown outwards over at most half of the drawing's shapes, and the rest are the test.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree
from scipy.special import gammainc

from ..boxes import Array
from ..progress import Progress
from .shapes import Shapes, plane

MOST_PAIRS, LOOK_ALIKES, CLOSE_BY, MOST_SEEDS = 1500, 12, 10, 40
SLACK_M = 2.2
FEWEST_HITS, LEAST_SHARE, LEAST_SPREAD, BY_LUCK = 7, 0.2, 0.45, 1e-9


@dataclass(frozen=True)
class Atlas:
    """Reference shapes in metres, in one or more versions, such as single buildings and whole blocks."""

    versions: list[Shapes]
    shapes: Shapes

    @cached_property
    def pairs(self) -> tuple[Array, KDTree]:
        """The centres (n, 2) of all pairs, and a tree of their descriptions."""
        found = [(version, *version.pairs(6)) for version in self.versions]
        ends = np.concatenate([np.c_[version.centre[a], version.centre[b]] for version, a, b in found])
        return ends, KDTree(np.concatenate([version.describe(a, b) for version, a, b in found]), balanced_tree=False)

    def counterparts(self, places: Array, drawn: Shapes, factor: Array | complex, slack: Array | float = 0) -> Array:
        """Return the like shape at each place, or -1. `factor` turns and scales the drawn shapes."""
        area = drawn.area * np.abs(factor) ** 2
        reach = np.maximum(SLACK_M, 0.08 * np.sqrt(area)) + slack
        distance, near = self.shapes.tree.query(
            plane(places), [1, 2], distance_upper_bound=min(np.max(reach, initial=1), 40)
        )
        near = np.minimum(near, len(self.shapes) - 1)
        elongation = drawn.elongation * (factor / np.abs(factor)) ** 2
        alike = (distance < reach[..., None]) & (abs(np.log(self.shapes.area[near] / area[..., None])) < 0.4)
        alike &= abs(self.shapes.elongation[near] - elongation[..., None]) < 0.3
        return np.where(alike[..., 0], near[..., 0], np.where(alike[..., 1], near[..., 1], -1))


@dataclass(frozen=True)
class Fit:
    """`matrix` sends (1, x, y) of the drawing to the reference. Of the `tested` shapes, `hits` found their like."""

    matrix: Array
    hits: int
    tested: int
    chance: float
    spread: float

    def __call__(self, points: Array) -> Array:
        return np.asarray(terms(points) @ self.matrix)

    @property
    def factor(self) -> complex:
        return turn_and_scale(self.matrix)

    @property
    def convincing(self) -> bool:
        enough = self.hits >= max(FEWEST_HITS, LEAST_SHARE * self.tested, 3 * self.chance)
        return bool(enough and self.spread >= LEAST_SPREAD and gammainc(self.hits, self.chance) < BY_LUCK)


def terms(points: Array) -> Array:
    return np.stack([np.ones(points.shape), points.real, points.imag], axis=-1)


def turn_and_scale(matrix: Array) -> complex:
    return complex(matrix[1] - 1j * matrix[2]) / 2


def fit_matrix(drawn: Array, true: Array) -> Array:
    """Fit a similarity, or an affine map once there are points enough to show a scanner's stretch."""
    if len(drawn) >= 40 and np.linalg.cond(plane(drawn - drawn.mean())) < 6:
        return np.linalg.lstsq(terms(drawn).astype(complex), true, rcond=None)[0]
    away = drawn - drawn.mean()
    factor = np.vdot(away, true - true.mean()) / np.vdot(away, away)
    return np.array([true.mean() - factor * drawn.mean(), factor, 1j * factor])


def seeds(drawn: Shapes, atlas: Atlas) -> list[tuple[Array, Array]]:
    """Return the likeliest local matches: the indices of some drawn shapes, and the centres of their counterparts."""
    first, second = drawn.pairs(3)
    ends, descriptions = atlas.pairs
    if not len(first) or not len(ends):
        return []
    # Large shapes are the rarest and the most exactly surveyed, but some of every size are tried.
    order = np.argsort(-drawn.area[first], kind="stable")
    order = np.r_[order[: MOST_PAIRS // 2], order[MOST_PAIRS // 2 :: len(order) // (MOST_PAIRS // 2) + 1]]
    first, second = first[order], second[order]
    most = min(max(LOOK_ALIKES, LOOK_ALIKES * MOST_PAIRS // 2 // len(first)), len(ends))
    alike = descriptions.query(drawn.describe(first, second), list(range(1, most + 1)), eps=0.5)[1]
    near = drawn.tree.query(plane(drawn.centre[first]), list(range(1, min(CLOSE_BY + 2, len(drawn)) + 1)))[1][:, None]
    start, step = drawn.centre[first, None, None], (drawn.centre[second] - drawn.centre[first])[:, None, None]
    factor = np.diff(ends[alike]) / step
    away = drawn.centre[near] - start
    slack = np.minimum(abs(away / step) * 0.6, 3)
    found = atlas.counterparts(ends[alike][..., :1] + away * factor, drawn.take(near), factor, slack)
    hits = (found >= 0).sum(2)
    best = np.unravel_index(np.argsort(-hits, axis=None, kind="stable")[: 10 * MOST_SEEDS], hits.shape)
    return [
        (near[pair, 0][hit], atlas.shapes.centre[found[pair, rank][hit]])
        for pair, rank in zip(*best, strict=True)
        if (hit := found[pair, rank] >= 0).sum() >= 4
    ]


def grow(seed: Array, matrix: Array, drawn: Shapes, atlas: Atlas) -> Fit:
    """Refit over ever wider circles of some of the shapes, then test on the rest."""
    usable = np.arange(len(drawn)) % (2 if len(drawn) > 150 else 4) == 0
    usable[seed] = True
    distance = abs(drawn.centre - drawn.centre[seed].mean())
    radius, passes = distance[seed].max(), 0
    while (passes := passes + bool(radius > distance.max())) < 4:
        part = drawn.take(usable & (distance <= (radius := radius * 1.7)))
        found = atlas.counterparts(terms(part.centre) @ matrix, part, turn_and_scale(matrix), 1.5 * (passes < 2))
        if len(np.unique(found)) < 5 or (found >= 0).mean() < LEAST_SHARE / 2:
            break
        matrix = fit_matrix(part.centre[found >= 0], atlas.shapes.centre[found[found >= 0]])
    return verify(matrix, drawn.take(~usable), atlas)


def verify(matrix: Array, unused: Shapes, atlas: Atlas) -> Fit:
    """Count the shapes that find their like, and how many would by chance: when moved a few houses away."""
    places, factor = terms(unused.centre) @ matrix, turn_and_scale(matrix)
    hit = atlas.counterparts(places, unused, factor) >= 0
    if hit.sum() < max(FEWEST_HITS, LEAST_SHARE * len(unused)):
        return Fit(matrix, int(hit.sum()), len(unused), 1.0, 0.0)
    moves = np.linspace(15, 60, 8)[:, None] * np.exp(2.4j * np.arange(8))[:, None]
    chance = (
        atlas.counterparts(places + moves, unused.take(np.arange(len(unused))[None].repeat(8, 0)), factor) >= 0
    ).sum()
    # The hits must lie all over the drawing, and not in one estate that some other town has too.
    spreads = np.linalg.eigvals(np.linalg.pinv(np.cov(plane(places).T)) @ np.cov(plane(places[hit]).T)).real
    return Fit(matrix, int(hit.sum()), len(unused), (chance + 2) / 8, float(np.sqrt(max(spreads.min(), 0))))


def align(drawn: Shapes, atlas: Atlas, progress: Progress) -> list[Fit]:
    """Return the different convincing fits, best first."""
    fits: list[Fit] = []
    tried = 0
    for seed, true in seeds(drawn, atlas) if len(drawn) >= 2 * FEWEST_HITS else []:
        progress.check()
        if any(np.median(abs(fit(drawn.centre[seed]) - true)) < 2 * SLACK_M for fit in fits):
            continue
        if (tried := tried + 1) > MOST_SEEDS:
            break
        if (
            len(np.unique(true)) >= 4
            and (fit := grow(seed, fit_matrix(drawn.centre[seed], true), drawn, atlas)).convincing
        ):
            fits.append(fit)
    distinct: list[Fit] = []
    for fit in sorted(fits, key=lambda fit: -fit.hits / fit.tested):
        if all(np.median(abs(fit(drawn.centre) - better(drawn.centre))) > 2 * SLACK_M for better in distinct):
            distinct.append(fit)
    return distinct
