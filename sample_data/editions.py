"""Save a drawn sheet as towns publish theirs: GeoPDF, picture or scan, with control points and the true numbers."""

import io
from pathlib import Path

import cv2
import geopandas as gpd
import numpy as np
import pypdf
import pypdfium2
import shapely
from PIL import Image
from pypdf.generic import ArrayObject, DictionaryObject, FloatObject, NameObject, NumberObject, TextStringObject
from pyproj import CRS as System
from pyproj import Transformer

from ..core.boxes import Array
from ..core.georef.control_points import write_control_points
from .sheet import Sheet
from .town import CRS, ORIGIN

SHARES = np.array([(0.45, 0.1), (0.93, 0.08), (0.9, 0.92), (0.07, 0.9), (0.1, 0.55), (0.55, 0.6)])
"""Where control points are put in a frame, from its bottom left."""


def dictionary(**entries: object) -> DictionaryObject:
    return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})


def floats(values: object) -> ArrayObject:
    return ArrayObject(FloatObject(value) for value in np.ravel(np.asarray(values)))


def save_geopdf(sheet: Sheet, pdf: bytes, path: Path, frames: int = 2) -> None:
    """Save with an ISO 32000 viewport for each of the first `frames` frames."""
    writer, system = pypdf.PdfWriter(clone_from=io.BytesIO(pdf)), System(CRS)
    shares, viewports = np.array([(0, 0), (0, 1), (1, 1), (1, 0)]), ArrayObject()
    for view in sheet.views[:frames]:
        low, high = np.reshape(view.box.bounds, (2, 2))
        world = view.to_town(low + shares * (high - low)) + ORIGIN
        degrees = np.c_[Transformer.from_crs(CRS, 4326).transform(*world.T)]
        wkt, code = TextStringObject(system.to_wkt("WKT1_ESRI")), NumberObject(system.to_epsg())
        gcs = dictionary(Type=NameObject("/PROJCS"), WKT=wkt, EPSG=code)
        measure = dictionary(Type=NameObject("/Measure"), Subtype=NameObject("/GEO"), GCS=gcs)
        measure |= dictionary(Bounds=floats(shares), LPTS=floats(shares), GPTS=floats(degrees))
        viewports.append(dictionary(Type=NameObject("/Viewport"), BBox=floats(view.box.bounds), Measure=measure))
    writer.pages[0][NameObject("/VP")] = viewports
    writer.write(path)


def scanned(pixels: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return a picture as an office scanner gives it, and the 2 by 3 matrix by which it has moved."""
    size = pixels.shape[1::-1]
    matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.uniform(-1.2, 1.2), 0.985)
    soft = cv2.GaussianBlur(cv2.warpAffine(pixels, matrix, size, borderValue=(255,) * 3), (0, 0), rng.uniform(0.6, 1))
    light = cv2.resize(rng.uniform(0.8, 0.93, (3, 4)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    lit = soft * light[..., None] * np.array([1, 0.98, 0.93], np.float32) + 14
    return np.clip(lit + 4 * rng.standard_normal(lit.shape, np.float32), 0, 255).astype(np.uint8), matrix


def save_picture(sheet: Sheet, pdf: bytes, path: Path, points: Path, dpi: float = 300, frames: int = 1) -> None:
    """Save a clean PNG or a scanned JPEG, with control points on the first `frames` frames."""
    image = pypdfium2.PdfDocument(pdf)[0].render(scale=dpi / 72).to_pil().convert("RGB")
    scale, matrix = np.divide(image.size, (sheet.width, sheet.height)), np.eye(2, 3)
    if path.suffix == ".jpg":
        pixels, matrix = scanned(np.asarray(image), np.random.default_rng(len(pdf)))
        image = Image.fromarray(pixels)
    image.save(path, quality=70, dpi=(dpi, dpi))
    on_page, world = [], []
    for view in sheet.views[:frames]:
        low, high = np.reshape(view.box.bounds, (2, 2))
        on_page.append(low + SHARES * (high - low))
        world.append(view.to_town(on_page[-1]) + ORIGIN)
    pixel = (np.concatenate(on_page) * [1, -1] + [0, sheet.height]) * scale @ matrix[:, :2].T + matrix[:, 2]
    write_control_points(
        points, pixel.round(2), np.concatenate(world).round(3), 0 * pixel, np.ones(len(pixel)), System(CRS)
    )


def in_world(shapes: list[shapely.Geometry], **columns: object) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(columns, geometry=gpd.GeoSeries(shapes).translate(*ORIGIN), crs=CRS)


def truth(sheet: Sheet) -> gpd.GeoDataFrame:
    numbers, places, frames = map(list, zip(*sheet.printed, strict=True))
    return in_world(places, number=numbers, frame=frames)
