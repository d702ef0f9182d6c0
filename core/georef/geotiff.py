"""Write a page's main map as a north-up GeoTIFF at the sheet's own resolution."""

from pathlib import Path

import cv2
import numpy as np
import rasterio
import shapely
from pyproj import CRS
from rasterio.features import geometry_mask
from rasterio.transform import Affine

from ..boxes import Array
from ..errors import PlacementError
from ..progress import Progress
from ..sheets.page import MOST_PIXELS, Page
from .placement import Frame, main_transform
from .projection import page_to_crs, reproject

BLOCK, KNOT = 512, 16


def write_geotiff(path: Path, page: Page, frames: list[Frame], crs: CRS | None, progress: Progress) -> None:
    """Warp the main frame. Insets and the margin belong elsewhere, so they are white and transparent."""
    transform = main_transform(page, frames)
    target, picture = crs or transform.crs, page.full_picture()
    shown = frames[0].outline.difference(shapely.union_all([frame.outline for frame in frames[1:]]))
    footprint = shapely.transform(shown.segmentize(shown.length / 200), lambda xy: page_to_crs(xy, transform, target))
    west, south, east, north = footprint.bounds
    size = np.sqrt(footprint.area / shown.area) / picture.scale
    width, height = (max(round(length / size), 1) for length in (east - west, north - south))
    if width * height > 3 * MOST_PIXELS:
        raise PlacementError("The transform stretches the sheet beyond reason. Choose a simpler TRANSFORM.")
    grid = Affine(size, 0, west, 0, -size, north)

    def source_pixels(left: int, top: int) -> Array:
        """Return where each pixel of a block is in the picture: exactly at knots, and linearly between them."""
        knots = (np.arange(BLOCK // KNOT + 2) - 0.5) * KNOT
        world = np.stack(np.meshgrid(west + (left + knots) * size, north - (top + knots) * size), -1)
        on_page = transform.to_page(reproject(world.reshape(-1, 2), target, transform.crs)[0])
        coarse = (on_page * picture.scale - 0.5).reshape(world.shape).astype(np.float32)
        return cv2.resize(coarse, None, fx=KNOT, fy=KNOT)[KNOT:-KNOT, KNOT:-KNOT]

    profile = {"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK, "compress": "deflate", "zlevel": 3}
    profile |= {"photometric": "RGB", "alpha": "YES", "bigtiff": "IF_SAFER", "num_threads": "ALL_CPUS"}
    with rasterio.open(path, "w", "GTiff", width, height, 4, target.to_wkt(), grid, "uint8", **profile) as out:
        for (row, _), window in out.block_windows(1):
            progress.reach(row * BLOCK / height)
            corner = Affine(size, 0, west + window.col_off * size, 0, -size, north - window.row_off * size)
            inside = geometry_mask([footprint], (window.height, window.width), corner, invert=True)
            block = np.full((*inside.shape, 4), 255, np.uint8)
            if inside.any():
                where = source_pixels(window.col_off, window.row_off)[: window.height, : window.width]
                last = np.array(picture.pixels.shape[1::-1]) - 1
                x0, y0 = np.clip(where.min((0, 1)) - 2, 0, last).astype(int)
                x1, y1 = np.clip(where.max((0, 1)) + 3, 0, last).astype(int) + 1
                where = where - np.array([x0, y0], np.float32)
                part = picture.pixels[y0:y1, x0:x1]
                block[..., :3] = cv2.remap(
                    part, where[..., 0], where[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
                )
            block[~inside] = (255, 255, 255, 0)
            out.write(np.moveaxis(block, -1, 0), window=window)
