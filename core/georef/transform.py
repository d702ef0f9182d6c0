"""The one transform type: page coordinates to the world, fitted to pairs of points."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from pyproj import CRS, Proj
from pyproj.exceptions import ProjError

from ..boxes import Array
from ..errors import PlacementError

Mapping = Callable[[Array], Array]
FEWEST = {"helmert": 2, "affine": 3, "projective": 4, "polynomial2": 6, "polynomial3": 10, "spline": 3}
DEGREE = {"affine": 1, "polynomial2": 2, "polynomial3": 3}
MATCHED = "outlines matched to REFERENCE"
FLATTEST = 0.01
"""Points whose spread across their line is less than this share of that along it count as collinear."""


def terms(points: Array, degree: int) -> Array:
    x, y = points.T
    return np.stack([x**i * y**j for i in range(degree + 1) for j in range(degree + 1 - i)], axis=1)


def solve(system: Array, values: Array) -> Array:
    solution, _, rank, _ = np.linalg.lstsq(system, values, rcond=1e-6)
    if rank < system.shape[1]:
        raise np.linalg.LinAlgError
    return solution


def fit_normalised(kind: str, source: Array, target: Array) -> Mapping:
    if kind == "helmert":
        # The page's y runs down and the world's up, so the similarity includes a mirror.
        factor = solve(source @ [[1], [-1j]], target @ [1, 1j])[0]
        return lambda points: points @ [[factor.real, factor.imag], [factor.imag, -factor.real]]
    if kind == "projective":
        flat, none = np.c_[source, np.ones(len(source))], np.zeros((len(source), 3))
        system = np.block([[flat, none, -target[:, :1] * source], [none, flat, -target[:, 1:] * source]])
        matrix = np.append(solve(system, target.T.ravel()), 1).reshape(3, 3)
        return lambda points: apply_matrix(matrix, points)
    if kind == "spline":
        from scipy.interpolate import RBFInterpolator

        return RBFInterpolator(source, target, kernel="thin_plate_spline")
    coefficients = solve(terms(source, DEGREE[kind]), target)
    return lambda points: terms(points, DEGREE[kind]) @ coefficients


def apply_matrix(matrix: Array, points: Array) -> Array:
    """Send points (n, 2) through a 3 by 3 matrix."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return np.asarray(moved[:, :2] / moved[:, 2:])


def fit(kind: str, source: Array, target: Array, crs: CRS | None = None) -> Mapping:
    """Return the least-squares mapping of a kind, or raise LinAlgError if the points do not fix one."""
    if crs and crs.is_geographic and len(target):
        # A degree of longitude is shorter than one of latitude, which a similarity must not be left to absorb.
        latitude = np.radians(np.median(target[:, 1]))
        aspect = np.array([np.cos(latitude) * (1 + 0.0067 * np.cos(latitude) ** 2), 1])
        flat = fit(kind, source, target * aspect)
        return lambda points: flat(points) / aspect
    start, end = source.mean(0), target.mean(0)
    unit, reach = np.linalg.norm(source - start, axis=1).mean(), np.linalg.norm(target - end, axis=1).mean()
    if len(source) < FEWEST[kind] or not unit or not reach:
        raise np.linalg.LinAlgError
    for points in (source - start, target - end) if kind != "helmert" else ():
        long, wide = np.linalg.svd(points, compute_uv=False)
        if wide < FLATTEST * long:
            raise np.linalg.LinAlgError
    inner = fit_normalised(kind, (source - start) / unit, (target - end) / reach)
    return lambda points: inner((points - start) / unit) * reach + end


@lru_cache(64)
def ground_metres(crs: CRS, x: float, y: float) -> float:
    """Return the length on the ground of one unit of a CRS near a point. Web Mercator's can be half a metre."""
    unit = crs.axis_info[0].unit_conversion_factor
    if crs.is_projected:
        with suppress(ProjError):
            projection = Proj(crs)
            scale = projection.get_factors(*projection(x, y, inverse=True), errcheck=True).areal_scale
            return float(unit / np.sqrt(scale)) if 0.01 < scale < 1000 else unit
    return unit


def metres(a: Array, b: Array, crs: CRS) -> Array:
    """Return the distances between world points."""
    if crs.is_geographic and (geod := crs.get_geod()):
        return np.array([geod.inv(*start, *end)[2] for start, end in zip(a.tolist(), b.tolist(), strict=True)])
    return np.asarray(np.hypot(*(a - b).T) * ground_metres(crs, *np.round(b[0], -3) if len(b) else (0, 0)))


def held_out_errors(kind: str, page: Array, world: Array, crs: CRS) -> Array:
    """Return how far, in metres, each point is from a fit to the others. It is infinite where those fix no fit."""
    errors = np.full(len(page), np.inf)
    for index in range(len(page)):
        try:
            guess = fit(kind, np.delete(page, index, 0), np.delete(world, index, 0), crs)(page[[index]])
            errors[index] = metres(guess, world[[index]], crs)[0]
        except np.linalg.LinAlgError:
            continue
    return np.nan_to_num(errors, nan=np.inf, posinf=np.inf)


@dataclass(frozen=True, eq=False)
class Transform:
    """A mapping of one kind through pairs of points (n, 2). `source` says where they came from.

    Points that are not `used` were too far from the others to be believed.
    """

    kind: str
    page: Array
    world: Array
    crs: CRS
    source: str
    rows: Array = field(default_factory=lambda: np.empty(0, int))
    rejected: tuple[int, ...] = ()

    @classmethod
    def from_points(cls, kind: str, page: Array, world: Array, crs: CRS, source: str, rows: Array) -> "Transform":
        """Fit control points, which are the `rows` of `source`. `auto` takes the simplest kind that fits them."""
        needed = "affine" if kind == "auto" else kind
        if len(page) < FEWEST[needed]:
            raise PlacementError(
                f"Too few control points: {source} has {len(page)} enabled on this map, and TRANSFORM={kind} needs "
                f"{FEWEST[needed]}. Add more, spread over the map, or choose a simpler TRANSFORM."
            )
        transform = cls(needed, page, world, crs, source, rows).without_blunders()
        try:
            fit(needed, page[transform.used], world[transform.used], crs)
        except np.linalg.LinAlgError as error:
            raise PlacementError(
                f"The control points in {source} are collinear, repeated or too regular to fix TRANSFORM={kind}. "
                "Add points away from their line, near the corners of the map."
            ) from error
        return transform.simplest() if kind == "auto" else transform

    @classmethod
    def from_matrix(cls, matrix: Array, corners: Array, crs: CRS, source: str) -> "Transform":
        """Wrap a 3 by 3 affine matrix from page to world, which holds within `corners` (n, 2)."""
        return cls("affine", corners, apply_matrix(matrix, corners), crs, source)

    @cached_property
    def used(self) -> Array:
        return np.delete(np.arange(len(self.page)), self.rejected)

    @cached_property
    def to_world(self) -> Mapping:
        return fit(self.kind, self.page[self.used], self.world[self.used], self.crs)

    def to_page(self, world: Array) -> Array:
        """Invert the mapping, by refining an affine guess."""
        centre, reach = self.page.mean(0), np.ptp(self.page, axis=0).max()
        base, *steps = self.to_world(centre + reach * np.array([[0, 0], [0.1, 0], [0, 0.1]]))
        linear = 0.1 * reach * np.linalg.inv(np.array(steps) - base)
        page = centre + (world - base) @ linear
        for _ in range(0 if self.is_affine else 12):
            page = np.clip(page + (world - self.to_world(page)) @ linear, centre - 5 * reach, centre + 5 * reach)
        return np.asarray(page)

    @property
    def is_matched(self) -> bool:
        """Whether the points are the centres of outlines that were matched to a reference."""
        return self.source == MATCHED

    @property
    def is_affine(self) -> bool:
        return self.kind in ("helmert", "affine")

    @cached_property
    def residuals(self) -> Array:
        """Metres from each point to the fit. A spline passes through them all, so each is left out of its own."""
        residuals = metres(self.to_world(self.page), self.world, self.crs)
        if self.kind == "spline":
            errors = held_out_errors(self.kind, self.page[self.used], self.world[self.used], self.crs)
            residuals[self.used] = np.where(np.isfinite(errors), errors, 0)
        return residuals

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.residuals[self.used] ** 2)))

    @cached_property
    def metres_per_unit(self) -> float:
        """The length on the ground of one unit of the page."""
        ends = self.to_world(self.page.mean(0) + np.array([[0, 0], [0.6, 0.8]]))
        return float(metres(ends[:1], ends[1:], self.crs)[0])

    @property
    def noise(self) -> float:
        """Metres that careful clicking can't beat: a three-thousandth of the points' extent."""
        return float(np.hypot(*np.ptp(self.page, axis=0)) * self.metres_per_unit / 3000)

    def without_blunders(self) -> "Transform":
        """Leave out, one by one, points that are far from a fit on which all the others agree closely."""
        base = replace(self, kind="affine" if self.kind == "spline" else self.kind)
        while FEWEST[base.kind] + 2 <= len(base.used) <= 200 and len(base.rejected) < len(self.page) / 4:
            trials = [replace(base, rejected=(*base.rejected, int(index))) for index in base.used]
            best = min(trials, key=Transform.rmse_if_any)
            if np.isinf(best.rmse_if_any()) or best.residuals[best.rejected[-1]] <= 12 * max(best.rmse, best.noise):
                break
            base = best
        return replace(base, kind=self.kind)

    def rmse_if_any(self) -> float:
        try:
            return self.rmse if np.isfinite(self.rmse) else np.inf
        except np.linalg.LinAlgError:
            return np.inf

    def simplest(self) -> "Transform":
        """Return the kind with the fewest parameters that predicts left-out points about as well as any."""
        page, world = self.page[self.used], self.world[self.used]
        similar = replace(self, kind="helmert")
        kinds = [kind for kind in ("helmert", "affine", "projective", "polynomial2") if len(page) > 1.3 * FEWEST[kind]]
        errors = {kind: np.sqrt(np.mean(held_out_errors(kind, page, world, self.crs) ** 2)) for kind in kinds}
        if not np.isfinite(errors.get("affine", np.inf)):
            return similar if similar.rmse < self.noise / 3 else self
        enough = 1.3 * min(errors.values()) + self.noise / 30
        return replace(self, kind=next(kind for kind in kinds if errors[kind] <= enough))
