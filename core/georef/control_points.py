"""Read control points as QGIS, ArcGIS, Allmaps and spreadsheets save them, and write them as QGIS does."""

import csv
import html
import json
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyproj import CRS

from ..boxes import Array
from ..errors import PlacementError
from ..options import parse_crs

LARGEST_FILE, MOST_POINTS = 5_000_000, 1000
WGS84 = "EPSG:4326"
# Header names, in lower case with only their letters. A bare x and y are whichever pair has no other name.
WORLD = [("mapx", "mapy"), ("xmap", "ymap"), ("worldx", "worldy"), ("easting", "northing")]
DEGREES = [("lon", "lat"), ("lng", "lat"), ("long", "lat"), ("longitude", "latitude")]
SOURCE = [("sourcex", "sourcey"), ("pixelx", "pixely"), ("xsource", "ysource"), ("imagex", "imagey"), ("px", "py")]
SOURCE += [("col", "row"), ("column", "row"), ("pixel", "line")]


@dataclass
class ControlPoints:
    """The enabled points of one map: `source` and `world` coordinates (n, 2), and which point of the file each is.

    `maker` is the program whose conventions the source coordinates follow. A file may say how large its picture was
    (`size`), and outline the map in it (`mask`).
    """

    name: str
    source: Array
    world: Array
    rows: Array
    crs: CRS
    maker: str = "qgis"
    size: Array | None = None
    mask: Array | None = None


def checked(name: str, table: list[list[float]] | Array, crs: CRS | None, maker: str) -> ControlPoints:
    """Make control points of rows of source x and y, world x and y, and the point's number."""
    found = np.array(table, float).reshape(-1, 5)
    found = found[np.sort(np.unique(found[:, :4], axis=0, return_index=True)[1])]
    if len(found) > MOST_POINTS:
        raise PlacementError(f"{name} has {len(found):,} points, over the limit of {MOST_POINTS:,}. Keep fewer.")
    if crs is None:
        raise PlacementError(f"{name} names no CRS. Give that of its map coordinates as GCP_CRS, such as EPSG:3857.")
    if not np.isfinite(found).all() or (crs.is_geographic and (abs(found[:, 2:4]) > 360).any()):
        raise PlacementError(f"The points in {name} are not coordinates in {crs.name}. Check the CRS.")
    return ControlPoints(name, found[:, :2], found[:, 2:4], found[:, 4].astype(int), crs, maker)


def numbered(source: Array, world: Array) -> Array:
    return np.c_[source, world, np.arange(len(source)) + 1]


def from_annotations(text: str, name: str) -> list[ControlPoints]:
    """Read IIIF georeference annotations, as Allmaps saves them: one for each map in a picture."""
    document, maps, pictures = json.loads(text), [], set()
    for annotation in document.get("items", [document]):
        features, target = annotation["body"]["features"], annotation["target"]
        pixels = [point["properties"].get("resourceCoords") or point["properties"]["pixelCoords"] for point in features]
        world = [point["geometry"]["coordinates"][:2] for point in features]
        maps.append(points := checked(name, numbered(np.array(pixels), np.array(world)), CRS(WGS84), "iiif"))
        pictures.add(json.dumps(target.get("source", target.get("id"))) if isinstance(target, dict) else target)
        svg = target.get("selector", {}).get("value", "") if isinstance(target, dict) else ""
        if size := re.search(r'<svg[^>]* width="([\d.]+)"[^>]* height="([\d.]+)"', svg):
            points.size = np.array(size.groups(), float)
        if ring := re.search(r'points="([^"]+)"', svg):
            points.mask = np.array(ring[1].replace(",", " ").split(), float).reshape(-1, 2)
    if len(pictures) != 1:
        raise PlacementError(f"{name} describes {len(pictures)} pictures. Save the annotation of this sheet alone.")
    return maps


def from_aux_xml(text: str, name: str, crs: CRS | None) -> ControlPoints:
    """Read ArcGIS's or GDAL's points. Only flat runs of numbers are wanted, so no XML parser is exposed to the file."""
    system = re.search(r'<WKT>(.+?)</WKT>|<GCPList[^>]* Projection="([^"]+)"', text, re.DOTALL)
    crs = parse_crs(html.unescape(system[1] or system[2]), f"The CRS in {name}") if system else crs
    if gdal := re.findall(r"<GCP ([^>]+)>", text):
        points = [dict(re.findall(r'(\w+)="([^"]*)"', attributes)) for attributes in gdal]
        table = np.array([[point[key] for key in ("Pixel", "Line", "X", "Y")] for point in points], float)
        return checked(name, numbered(table[:, :2], table[:, 2:]), crs, "iiif")
    lists = [re.findall(rf"<{tag}\b(.*?)</{tag}>", text, re.DOTALL) for tag in ("SourceGCPs", "TargetGCPs")]
    if [len(found) for found in lists] != [1, 1]:
        raise PlacementError(
            f"{name} has {len(lists[0])} sets of control points, not one. Export its link table instead."
        )
    source, world = (np.array(re.findall("<Double>(.*?)<", found), float).reshape(-1, 2) for (found,) in lists)
    return checked(name, numbered(source, world), crs, "arcgis")


def from_numbers(lines: list[str], name: str, crs: CRS | None) -> ControlPoints:
    """Read a world file, or an ArcGIS link table: source x and y, then map x and y, with no header."""
    rows = [[float(cell.replace(",", ".")) for cell in line.split()] for line in lines if line]
    if [len(row) for row in rows] == [1] * 6:
        pixels = np.array([[0, 0], [1, 0], [0, 1]])
        return checked(name, numbered(pixels + 0.5, np.c_[pixels, np.ones(3)] @ np.reshape(rows, (3, 2))), crs, "world")
    table = np.array(rows)
    table = table[:, 1:] if table.shape[1] in (5, 6, 8) and (np.diff(table[:, 0]) == 1).all() else table
    return checked(name, numbered(table[:, :2], table[:, [2, 3]]), crs, "arcgis")


def named_crs(lines: list[str], delimiter: str, name: str) -> CRS | None:
    """Return the CRS of a `#CRS:` line, which a spreadsheet may have cut into quoted cells."""
    for line in lines:
        if line.lstrip('"').upper().startswith("#CRS"):
            if line.startswith('"') or delimiter != "," or '""' in line:
                line = ",".join(next(csv.reader([line], delimiter=delimiter)))
            return parse_crs(line[4:].strip(": ,"), f"The #CRS line of {name} (delete it and give GCP_CRS instead)")
    return None


def header_names(line: str) -> list[str]:
    return [re.sub("[^a-z]", "", cell) for cell in re.split("[,;\t]", line.lower())]


def coordinate_names(header: list[str]) -> tuple[str, ...] | None:
    """Return the names of the source x and y and the world x and y, if a header has them."""
    source, world = ([pair for pair in pairs if set(pair) <= set(header)] for pairs in (SOURCE, WORLD + DEGREES))
    bare = [("x", "y")] if {"x", "y"} <= set(header) else []
    return (*(source or bare)[0], *(world or bare)[0]) if bool(source) + bool(world) + bool(bare) >= 2 else None


def from_table(lines: list[str], top: int, name: str, crs: CRS | None) -> ControlPoints:
    """Read QGIS's points, or any CSV whose header is at line `top`."""
    delimiter, header = max(",;\t", key=lines[top].count), header_names(lines[top])
    wanted = coordinate_names(header) or ()
    if any(header.count(column) > 1 for column in wanted):
        raise PlacementError(f"{name} has two columns for one coordinate. Delete one of them.")
    table = [[cell.strip() for cell in row] for row in csv.reader(lines[top + 1 :], delimiter=delimiter)]
    table = [row for row in table if any(row) and not row[0].startswith("# ") and header_names(",".join(row)) != header]
    points = []
    for number, row in enumerate(table, 1):
        cells = dict(zip(header, row, strict=False))
        if cells.get("enable", cells.get("enabled", "1")).lower() in ("0", "0.0", "false", "no"):
            continue
        try:
            values = [float(cells[column].replace(",", ".").replace("\u2212", "-")) for column in wanted]
        except (ValueError, KeyError):
            values = [np.nan]
        if not np.isfinite(values).all() or any(row[len(header) :]):
            raise PlacementError(
                f"Point {number} of {name} is not four plain numbers: {delimiter.join(row)[:80]!r}. "
                "Correct it or delete it."
            )
        points.append([*values, number])
    crs = named_crs(lines[:top], delimiter, name) or crs or (CRS(WGS84) if wanted[2:] in DEGREES else None)
    return checked(name, points, crs, "arcgis" if "xsource" in wanted else "qgis")


def read_control_points(path: Path, crs: CRS | None) -> list[ControlPoints]:
    """Return the points of each map in a file. `crs` serves a file that names none."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise PlacementError(f"{path.name} is too large for a control point file. Give the .points file as GCPS.")
        text = path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise PlacementError(f"The control points {path} can't be opened ({error.strerror}). Check GCPS.") from error
    lines = [line.strip(" ") for line in text.splitlines()]
    try:
        if text.startswith("{"):
            return from_annotations(text, path.name)
        if text.startswith("<"):
            return [from_aux_xml(text, path.name, crs)]
        top = next((index for index, line in enumerate(lines) if coordinate_names(header_names(line))), None)
        return [from_numbers(lines, path.name, crs) if top is None else from_table(lines, top, path.name, crs)]
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error) as error:
        raise PlacementError(
            f"{path.name} is not a control point file of QGIS, ArcGIS or Allmaps, a world file, or a UTF-8 CSV with "
            "the header mapX,mapY,sourceX,sourceY. Save the points in one of those forms."
        ) from error


def write_control_points(path: Path, pixels: Array, world: Array, misses: Array, enabled: Array, crs: CRS) -> None:
    """Write points as QGIS does, with y negative, and with how far in pixels the fit misses each."""
    table = np.c_[world, pixels * [1, -1], enabled, misses * [1, -1], np.hypot(*misses.T)]
    header = f"#CRS: {crs.to_wkt()}\nmapX,mapY,sourceX,sourceY,enable,dX,dY,residual"
    np.savetxt(path, table, "%.15g", ",", header=header, comments="", encoding="utf-8")
