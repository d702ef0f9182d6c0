"""Give each map frame of a page its own transform, or none."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..boxes import Array
from ..errors import PlacementError
from ..options import Options
from ..progress import Progress
from ..sheets.frames import frame_of, overlap
from ..sheets.page import Page
from .control_points import ControlPoints, read_control_points
from .embedded import viewports
from .geopdf import Viewport
from .projection import implausible
from .transform import Transform, apply_matrix, metres

WORST_RMSE_M = 5.0


@dataclass
class Frame:
    """A map on a page. `doubt` is a reason to flag all its numbers."""

    outline: shapely.Polygon
    transform: Transform | None = None
    doubt: str = ""


@dataclass
class Evidence:
    """What is known of a page's place before it is read. `on_page` (n, 2) is where its control points are."""

    viewports: list[Viewport]
    points: ControlPoints | None
    on_page: Array

    @property
    def enough(self) -> bool:
        return self.points is not None or any(viewport.transform for viewport in self.viewports)


def sidecar(page: Page, alone: bool) -> Path | None:
    """Return the control point file beside a sheet. One with no page in its name serves a run of one page."""
    numbered, general = (Path(f"{page.path}{page_part}.points") for page_part in (f".p{page.number}", ""))
    if numbered.is_file():
        return numbered
    if general.is_file() and not alone:
        raise PlacementError(
            f"{general.name} can serve only one page, and several are being read. "
            f"Choose that page with PAGES, or name one file for each, such as {numbered.name}."
        )
    return general if general.is_file() else None


def locate(points: ControlPoints, page: Page, own: list[Viewport], dpi: float | None) -> Array:
    """Return where control points lie on the page.

    The Georeferencer saves pixels with y negative, or map coordinates if the sheet had some georeferencing already.
    """
    pixels = points.source * [1, -1 if points.source[:, 1].sum() < 0 else 1]
    candidates = [apply_matrix(page.stored_to_page(dpi), pixels)]
    placed = [viewport for viewport in own if viewport.transform]
    if placed and (transform := max(placed, key=lambda viewport: viewport.outline.area).transform):
        candidates.insert(0, transform.to_page(points.source))
    for found in candidates:
        if (abs(found / page.size - 0.5) < 0.53).all():
            return found
    remedy = "Check that they were made for this very image, at this size."
    if page.unit == "pt":
        least = (abs(pixels) / page.size).max() * 72
        remedy = f"Give the resolution at which they were picked as GCP_DPI: it was at least {least:.0f}."
    raise PlacementError(f"Some control points in {points.name} lie outside {page.path.name}. {remedy}")


def gather(page: Page, options: Options, alone: bool) -> Evidence:
    """Read and check a page's georeferencing, so that a mistake in it is reported before the slow work."""
    if options.gcps and not alone:
        raise PlacementError(
            "GCPS serves one page, and several are being read. Choose that page with PAGES, "
            f"or put a file for each beside the sheet, such as {page.path.name}.p{page.number}.points."
        )
    path = Path(options.gcps) if options.gcps else sidecar(page, alone)
    own = viewports(page, options.gcp_crs)
    if path is None:
        return Evidence(own, None, np.empty((0, 2)))
    points = read_control_points(path, options.gcp_crs)
    evidence = Evidence(own, points, locate(points, page, own, options.gcp_dpi))
    fit_points(points, evidence.on_page, np.arange(len(points.rows)), options.transform)
    return evidence


def refusal(page: Page, evidence: Evidence) -> PlacementError:
    problems = "; ".join(viewport.problem for viewport in evidence.viewports)
    cause = f"has georeferencing that can't be used ({problems})" if problems else "has no georeferencing"
    return PlacementError(
        f"{page.path.name} {cause}. Pick control points in QGIS's Georeferencer and give them as GCPS, or save them "
        f"beside the sheet as {page.path.name}.points; or use a GeoPDF, a GeoTIFF, or an image with a world file."
    )


def fit_points(points: ControlPoints, on_page: Array, which: Array, kind: str) -> Transform:
    return Transform.from_points(kind, on_page[which], points.world[which], points.crs, points.name, points.rows[which])


def apply_viewports(frames: list[Frame], own: list[Viewport]) -> None:
    """Give each viewport to the frame that it outlines. One that outlines none becomes a frame."""
    for viewport in sorted(own, key=lambda viewport: -viewport.outline.area):
        box = viewport.outline
        free = [frame for frame in frames if frame.transform is None]
        same = [frame for frame in free if min(overlap(box, frame.outline), overlap(frame.outline, box)) > 0.8]
        around = [frame for frame in free[:1] if frame is frames[0] and overlap(frame.outline, box) > 0.9]
        if same or around:
            frame = (same or around)[0]
            # QGIS gives the whole page the georeferencing of one of its maps, by default the largest.
            if not same and any(other.outline.area > 0.7 * frame.outline.area for other in frames[1:]):
                frame.doubt = "the page's georeferencing may belong to its other map"
        elif frames[0].transform is None and box.area > max(
            0.3 * frames[0].outline.area, *(v.outline.area - 1e-6 for v in own)
        ):
            (frame := frames[0]).outline = box
        else:
            frames.append(frame := Frame(box))
        frame.transform = viewport.transform


def apply_points(frames: list[Frame], points: ControlPoints, on_page: Array, kind: str, progress: Progress) -> None:
    """Fit each frame to the points that lie in it. Those on the main map's border or in the margin serve that."""
    inner = [frames[0].outline, *(frame.outline.buffer(0.002 * frame.outline.length) for frame in frames[1:])]
    owner = np.maximum(frame_of(on_page, inner), 0)
    try:
        main = fit_points(points, on_page, np.flatnonzero(owner == 0), "auto")
        agrees = metres(main.to_world(on_page), points.world, points.crs) < 4 * max(main.rmse, main.noise)
    except PlacementError:
        agrees = np.zeros(len(owner), bool)
    for index, frame in list(enumerate(frames))[:0:-1]:
        own = np.flatnonzero((owner == index) & ~agrees)
        well_inside = shapely.contains_xy(frame.outline.buffer(-0.01 * frame.outline.length), *on_page.T)
        if not len(own) and well_inside.any() and frame.transform is None:
            del frames[index]
        elif len(own):
            try:
                frame.transform, frame.doubt = fit_points(points, on_page, own, kind), ""
            except PlacementError as error:
                progress.warn(f"An inset is not placed. {error}")
    own = np.flatnonzero((owner == 0) | agrees)
    if len(own):
        frames[0].transform, frames[0].doubt = fit_points(points, on_page, own, kind), ""


def place(
    page: Page, outlines: list[shapely.Polygon], evidence: Evidence, kind: str, progress: Progress
) -> list[Frame]:
    """Return the page's frames, the main one first. Control points overrule embedded georeferencing."""
    frames = [Frame(outline) for outline in outlines]
    apply_viewports(frames, evidence.viewports)
    if evidence.points:
        apply_points(frames, evidence.points, evidence.on_page, kind, progress)
    for index, frame in enumerate(frames):
        if transform := frame.transform:
            for point in transform.rejected:
                progress.warn(
                    f"Point {transform.rows[point]} of {transform.source} is {transform.residuals[point]:.0f} m "
                    "from where the others put it, and was left out."
                )
            if transform.rmse > max(WORST_RMSE_M, 3 * transform.noise):
                frame.doubt = f"the georeferencing misses its own points by {transform.rmse:.0f} m"
            frame.doubt = frame.doubt or implausible(transform)
            if frame.doubt:
                progress.warn(f"Page {page.number}, frame {index}: {frame.doubt}. Check it, or give other GCPS.")
    return frames
