"""Work out where on a page control points lie, whichever units, signs and axis order their maker used."""

from dataclasses import replace

import numpy as np
from pyproj import CRS
from scipy.spatial import KDTree

from ..boxes import Array
from ..errors import PlacementError
from ..progress import Progress
from ..sheets.page import Page
from .control_points import ControlPoints
from .geopdf import Viewport
from .projection import implausible
from .transform import Transform, apply_matrix, metres

INCHES = 120
"""ArcGIS measures a picture that has a resolution in inches, and no sheet is this many across."""


def on_page(points: Array, page: Page) -> bool:
    return bool((abs(points / page.size - 0.5) < 0.53).all())


def from_pixels(pixels: Array, points: ControlPoints, page: Page, dpi: float | None) -> Array:
    """Return pixels with y down as page coordinates."""
    if points.size is None:
        return apply_matrix(page.stored_to_page(dpi), pixels)
    scale = page.size / points.size
    if abs(scale[0] / scale[1] - 1) > 0.01:
        raise PlacementError(
            f"{points.name} was made for a picture of another shape than {page.path.name}. Check both."
        )
    return np.asarray(pixels * scale)


def readings(points: ControlPoints, page: Page, own: list[Viewport], dpi: float | None) -> list[Array]:
    """Return the ways that source coordinates can lie on the page, the usual one first."""
    source, placed = points.source, [viewport for viewport in own if viewport.transform]
    # A sheet that had some georeferencing already is picked in its map coordinates.
    if placed and (transform := max(placed, key=lambda viewport: viewport.outline.area).transform):
        found = transform.to_page(source)
        if on_page(found, page):
            return [found]
    if points.maker == "arcgis" and source.min(initial=0) > -1 and source.max(initial=0) < INCHES < max(page.size):
        if page.unit == "px" and not dpi:
            raise PlacementError(f"{points.name} measures the picture in inches. Give its resolution as GCP_DPI.")
        return [source * [1, -1] * (dpi if page.unit == "px" and dpi else 72) + [0, page.size[1]]]
    downwards = source[:, 1].sum() >= 0
    # ArcGIS counts from the middle of the first pixel.
    found = from_pixels(source * [1, 1 if downwards else -1] + 0.5 * (points.maker == "arcgis"), points, page, dpi)
    return [found, found * [1, -1] + [0, page.size[1]]] if downwards and points.maker != "iiif" else [found]


def distortion(transform: Transform) -> float:
    """Return by what share a transform stretches the page more one way than another, on the ground."""
    turns = np.radians([0, 45, 90, 135])
    ends = transform.to_world(transform.page.mean(0) + np.c_[np.cos(turns), np.sin(turns)])
    lengths = metres(ends, transform.to_world(np.tile(transform.page.mean(0), (4, 1))), transform.crs)
    return float(lengths.max() / lengths.min() - 1)


def is_mirrored(source: Array, world: Array, crs: CRS) -> bool:
    """Say whether most small triangles of points turn the wrong way. Large ones may span a map and its inset."""
    if len(source) < 3 or any(axis.direction in ("west", "south") for axis in crs.axis_info):
        return False
    near = KDTree(source).query(source, min(4, len(source)))[1]
    turns = []
    for xy in (source, world):
        sides = (xy[near[:, 1:]] - xy[near[:, :1]]) @ [1, 1j]
        turns.append(np.sin(np.angle(sides * np.roll(sides, 1, axis=1).conj())))
    # The page's y runs down and the world's up, so true triangles turn opposite ways.
    return bool((turns[0] * turns[1]).mean() > 0.01)


def locate(
    points: ControlPoints, page: Page, own: list[Viewport], dpi: float | None, progress: Progress
) -> ControlPoints:
    """Return the points with their source coordinates on the page, and their axes in the right order."""
    ways = readings(points, page, own, dpi)
    if not on_page(ways[0], page):
        remedy = "Check that they were made for this very image, at this size."
        if page.unit == "pt":
            least = (abs(points.source) / page.size).max() * 72
            remedy = f"Give the resolution at which they were picked as GCP_DPI: it was at least {least:.0f}."
        raise PlacementError(f"Some control points in {points.name} lie outside {page.path.name}. {remedy}")
    as_given = replace(points, source=ways[0])
    # One mistyped point must not decide how all are read.
    sound = Transform("affine", ways[0], points.world, points.crs, points.name).without_blunders().used

    def fitted(way: ControlPoints) -> Transform | None:
        """Return a reading's fit, if it is one that a real map could have."""
        transform = Transform("affine", way.source[sound], way.world[sound], way.crs, way.name)
        if way.crs.is_geographic and abs(transform.world[:, 1]).max() > 90:
            return None
        return None if np.isinf(transform.rmse_if_any()) or implausible(transform) else transform

    off_the_globe = points.crs.is_geographic and abs(points.world[sound, 1]).max(initial=0) > 90
    if not off_the_globe and not is_mirrored(ways[0][sound], points.world[sound], points.crs):
        return as_given
    remedies = {"its map x and y are swapped": replace(as_given, world=points.world[:, ::-1])}
    if len(ways) > 1:
        remedies["its y counts up from the foot of the page"] = replace(points, source=ways[1])
    area = points.crs.area_of_use
    for axis, signs in enumerate(([-1, 1], [1, -1])):
        if not area or area.east - area.west > 90 or points.world[sound, axis].max() < 0:
            remedies[f"its map {'xy'[axis]} has the wrong sign"] = replace(as_given, world=points.world * signs)
    possible = {name: distortion(transform) for name, way in remedies.items() if (transform := fitted(way))}
    possible = {name: own for name, own in possible.items() if own < min(possible.values()) + 0.04}
    if len(possible) == 1:
        [name] = possible
        progress.warn(f"As saved, {points.name} would mirror the sheet. It was read knowing that {name}.")
        return remedies[name]
    raise PlacementError(
        f"{points.name} would mirror the sheet: {' or '.join(possible) or 'some points are wrong or exchanged'}. "
        "Save it with the easting or longitude as mapX, and with sourceY negative, from the top of the page."
    )
