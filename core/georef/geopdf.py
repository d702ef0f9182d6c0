"""Read a PDF page's own georeferencing, in both encodings: ISO 32000 viewports and the OGC's LGIDict."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.crs import ProjectedCRS
from pyproj.exceptions import ProjError

from ..boxes import Array
from ..sheets.pdf import PdfPage
from .transform import Transform, apply_matrix, fit

DATUMS = {"WGE": 4326, "WE": 4326, "WGS84": 4326, "NAR": 4269, "NAS": 4267, "EUR": 4230, "OGB": 4277, "GDS": 4283}
CONE = "+lat_1={StandardParallelOne} +lat_2={StandardParallelTwo} +lat_0={OriginLatitude} +lon_0={CentralMeridian}"
METHODS = {
    "TC": "+proj=tmerc +lat_0={OriginLatitude} +lon_0={CentralMeridian} +k={ScaleFactor}",
    "MC": "+proj=merc +lat_ts={OriginLatitude} +lon_0={CentralMeridian} +k={ScaleFactor}",
    "PH": "+proj=poly +lat_0={OriginLatitude} +lon_0={CentralMeridian}",
    "CS": "+proj=cass +lat_0={OriginLatitude} +lon_0={CentralMeridian}",
    "LE": f"+proj=lcc {CONE}",
    "AC": f"+proj=aea {CONE}",
}
UNITS = {"M": ("m", 1.0), "FT": ("ft", 0.3048), "USSF": ("us-ft", 1200 / 3937)}
UNUSABLE = (ProjError, LookupError, ValueError, TypeError, AttributeError, np.linalg.LinAlgError)


@dataclass
class Viewport:
    """A part of a page that declares its own place. `transform` is None if what it declares can't be used."""

    outline: shapely.Polygon
    transform: Transform | None
    problem: str = ""


def plain(value: Any) -> Any:
    return value.get_object() if hasattr(value, "get_object") else value


def numbers(values: Any) -> Array:
    return np.array([float(plain(value)) for value in plain(values)])


def text(value: Any) -> str:
    value = plain(value)
    return (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip("/\0 ")


def shared_crs(world: Array, earlier: list[Viewport]) -> CRS | None:
    """Return the CRS of the map that shows these coordinates. ArcMap names none for a frame that was given none."""
    for viewport in earlier:
        if (transform := viewport.transform) and shapely.contains_xy(
            viewport.outline, *transform.to_page(world).T
        ).all():
            return transform.crs
    return None


def measure_transform(measure: Any, box: Array, page: PdfPage, earlier: list[Viewport]) -> Transform:
    system = measure["/GCS"]
    described = text(system["/WKT"]) if "/WKT" in system else ""
    shares = numbers(measure.get("/LPTS", [0, 0, 0, 1, 1, 1, 1, 0])).reshape(-1, 2)
    latitude, longitude = numbers(measure["/GPTS"]).reshape(-1, 2).T
    try:
        crs = CRS.from_epsg(int(system["/EPSG"]))
    except (KeyError, ProjError):
        unnamed = described.startswith("{") and shared_crs(np.c_[longitude, latitude], earlier)
        crs = unnamed or CRS.from_wkt(described)
    if crs.is_projected and (abs(latitude).max() > 90 or abs(longitude).max() > 360):
        world = np.c_[longitude, latitude]
    else:
        # The points are in degrees, even where the CRS's own angles are not.
        degrees = np.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)  # type: ignore[union-attr]
        project = Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True)
        world = np.c_[project.transform(longitude / degrees, latitude / degrees, errcheck=True)]
    points = apply_matrix(page.user_to_page, box[0] + shares * (box[1] - box[0]))
    return Transform("affine", points, world, crs, "the PDF's own georeferencing")


def lgi_crs(projection: Any) -> CRS:
    if "/WKT" in projection:
        return CRS.from_wkt(text(projection["/WKT"]))
    entries = {name[1:]: plain(value) for name, value in projection.items()}
    if isinstance(datum := entries["Datum"], dict):
        axis, flattening = (float(datum["/Ellipsoid"][name]) for name in ("/SemiMajorAxis", "/InvFlattening"))
        shift = [float(datum["/ToWGS84"][name]) for name in ("/dx", "/dy", "/dz")] if "/ToWGS84" in datum else [0, 0, 0]
        if any(shift):
            raise ValueError("a datum given only by its shift")
        base = CRS.from_proj4(f"+proj=longlat +a={axis} +rf={flattening}")
    else:
        base = CRS.from_epsg(DATUMS[text(datum).upper().split("-")[0]])
    kind = text(entries["ProjectionType"])
    if kind == "GEOGRAPHIC":
        return base
    unit, length = UNITS[text(entries.get("Units", "M")).upper()]
    if kind == "UT":
        method = f"+proj=utm +zone={int(entries['Zone'])}" + " +south" * text(entries["Hemisphere"]).startswith("S")
    else:
        values = {"ScaleFactor": 1, "OriginLatitude": 0} | entries
        east, north = (float(entries.get(name, 0)) * length for name in ("FalseEasting", "FalseNorthing"))
        method = f"{METHODS[kind].format_map(values)} +x_0={east} +y_0={north}"
    flat = CRS.from_proj4(f"{method} +units={unit}")
    return ProjectedCRS(flat.coordinate_operation, f"{base.name} / {kind}", flat.coordinate_system, base)


def lgi_transform(entry: Any, outline: Array, page: PdfPage) -> Transform:
    crs, source = lgi_crs(entry["/Projection"]), "the PDF's own georeferencing"
    if "/CTM" in entry:
        matrix = np.r_[numbers(entry["/CTM"]).reshape(3, 2).T, [[0, 0, 1]]]
        return Transform.from_matrix(matrix @ np.linalg.inv(page.user_to_page), outline, crs, source)
    pairs = np.array([numbers(pair) for pair in entry["/Registration"]])
    kind = "affine" if len(pairs) > 2 else "helmert"
    return Transform(kind, apply_matrix(page.user_to_page, pairs[:, :2]), pairs[:, 2:], crs, source)


def ring(points: Array, page: PdfPage) -> Array:
    """Return a polygon, or the rectangle between two corners, on the page."""
    if len(points) == 2:
        points = np.asarray(shapely.box(*points.ravel()).exterior.coords)[:4]
    return apply_matrix(page.user_to_page, points)


def pdf_viewports(page: PdfPage) -> list[Viewport]:
    found: list[Viewport] = []
    for key in ("/VP", "/LGIDict"):
        listed = plain(page.entries.get(key, []))
        for entry in map(plain, listed if isinstance(listed, list) else [listed]):
            outline = ring(np.reshape(page.page.get_mediabox(), (2, 2)), page)
            try:
                if key == "/LGIDict":
                    outline = (
                        ring(numbers(entry["/Neatline"]).reshape(-1, 2), page) if "/Neatline" in entry else outline
                    )
                    transform = lgi_transform(entry, outline, page)
                elif "/Measure" in entry and entry["/Measure"].get("/Subtype") == "/GEO":
                    outline = ring(box := numbers(entry["/BBox"]).reshape(2, 2), page)
                    transform = measure_transform(entry["/Measure"], box, page, found)
                else:
                    continue
                fit(transform.kind, transform.page, transform.world)
                found.append(Viewport(shapely.MultiPoint(outline).convex_hull, transform))
            except UNUSABLE as error:
                problem = f"{type(error).__name__}: {str(error)[:80]}"
                found.append(Viewport(shapely.MultiPoint(outline).convex_hull, None, problem))
        if any(viewport.transform for viewport in found):
            break
    return [viewport for viewport in found if viewport.outline.area > 0]
