"""Change coordinates from one CRS to another, and notice those that make no sense in theirs."""

import warnings
from collections.abc import Iterator

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError
from pyproj.transformer import TransformerGroup

from ..boxes import Array
from ..errors import PlacementError
from .transform import Transform

DEGREES_OUTSIDE = 12


def transformers(source: CRS, target: CRS) -> Iterator[Transformer]:
    """Yield PROJ's own choice, and then each operation that it knows, best first."""
    yield Transformer.from_crs(source, target, always_xy=True)
    with warnings.catch_warnings(action="ignore"):
        group = TransformerGroup(source, target, always_xy=True)
    yield from group.transformers


def reproject(points: Array, source: CRS, target: CRS) -> tuple[Array, str]:
    """Return points (n, 2) in the target CRS, all finite, and the name of the operation used.

    PROJ returns infinity when it may fetch a datum grid but can't, so the next best operation is then tried.
    """
    if source == target or not len(points):
        return points, ""
    try:
        for transformer in transformers(source, target):
            moved = np.c_[transformer.transform(*points.T.tolist())]
            if np.isfinite(moved).all():
                chosen_late = "unavailable until" in transformer.description
                return moved, (transformer.get_last_used_operation() if chosen_late else transformer).description
    except ProjError as error:
        raise PlacementError(f"{source.name} can't be converted to {target.name}. Check both CRSs.") from error
    raise PlacementError(f"The sheet lies outside what {target.name} can show. Check its CRS, and TARGET_CRS.")


def page_to_crs(points: Array, transform: Transform, crs: CRS) -> Array:
    """Return page points (n, 2) in any CRS."""
    return reproject(transform.to_world(points), transform.crs, crs)[0]


def implausible(transform: Transform) -> str:
    """Return why a transform can't be a real map's, or nothing."""
    crs, area = transform.crs, transform.crs.area_of_use
    origin, right, below = transform.to_world(transform.page.mean(0) + np.array([[0, 0], [1, 0], [0, 1]]))
    if (
        all(axis.direction in ("east", "north") for axis in crs.axis_info)
        and np.linalg.det([right - origin, below - origin]) > 0
    ):
        return "the georeferencing mirrors the sheet, so x and y may be swapped"
    if crs.geodetic_crs is None:
        return ""
    longitude, latitude = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform(*origin)
    outside = not np.isfinite([longitude, latitude]).all()
    if area and not outside:
        span = (area.east - area.west) % 360 or 360
        outside = not area.south - DEGREES_OUTSIDE < latitude < area.north + DEGREES_OUTSIDE
        outside |= (longitude - area.west + DEGREES_OUTSIDE) % 360 > span + 2 * DEGREES_OUTSIDE
    if outside:
        return f"the georeferencing puts the sheet far outside the area of {crs.name}"
    return "the georeferencing puts the sheet at 0° N, 0° E" if max(abs(longitude), abs(latitude)) < 0.5 else ""
