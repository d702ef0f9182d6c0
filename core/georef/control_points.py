"""Read and write the control point files of QGIS's Georeferencer."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyproj import CRS

from ..boxes import Array
from ..errors import PlacementError
from ..options import parse_crs

COLUMNS = [("mapx",), ("mapy",), ("sourcex", "pixelx"), ("sourcey", "pixely")]
LARGEST_FILE = 5_000_000


@dataclass
class ControlPoints:
    """The enabled points of a file: their `source` and `world` coordinates (n, 2), and which point of it each is."""

    name: str
    source: Array
    world: Array
    rows: Array
    crs: CRS


def named_crs(lines: list[str], delimiter: str, name: str) -> CRS | None:
    """Return the CRS of a `#CRS:` line, which a spreadsheet may have cut into quoted cells."""
    for line in lines:
        if line.lstrip('"').upper().startswith("#CRS"):
            if line.startswith('"') or delimiter != "," or '""' in line:
                line = ",".join(next(csv.reader([line], delimiter=delimiter)))
            return parse_crs(line[4:].strip(": ,"), f"The #CRS line of {name} (delete it and give GCP_CRS instead)")
    return None


def read_control_points(path: Path, default_crs: CRS | None) -> ControlPoints:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise PlacementError(f"{path.name} is too large for a control point file. Give the .points file as GCPS.")
        lines = [line.strip() for line in path.read_text(encoding="utf-8-sig", errors="replace").splitlines()]
    except OSError as error:
        raise PlacementError(f"The control points {path} can't be opened ({error.strerror}). Check GCPS.") from error
    top = next((index for index, line in enumerate(lines) if "mapx" in line.lower() and "mapy" in line.lower()), None)
    if top is None:
        raise PlacementError(
            f"{path.name} has no header with mapX, mapY, sourceX and sourceY. "
            "Save the points from QGIS's Georeferencer, or as CSV in UTF-8."
        )
    delimiter = max(",;\t", key=lines[top].count)
    header, *table = ([cell.strip() for cell in row] for row in csv.reader(lines[top:], delimiter=delimiter))
    header = [name.lower() for name in header]
    columns = [[index for index, name in enumerate(header) if name in names] for names in COLUMNS]
    if any(len(found) != 1 for found in columns):
        raise PlacementError(
            f"{path.name} needs one column each of mapX, mapY, sourceX and sourceY. Correct its header."
        )
    table = [row for row in table if any(row) and not row[0].startswith("#") and [c.lower() for c in row] != header]
    points = []
    for number, row in enumerate(table, 1):
        if dict(zip(header, row, strict=False)).get("enable", "1").lower() in ("0", "0.0", "false", "no"):
            continue
        try:
            values = [float(row[index].replace(",", ".")) for (index,) in columns]
        except (ValueError, IndexError):
            values = [np.nan]
        if not np.isfinite(values).all() or any(row[len(header) :]):
            raise PlacementError(
                f"Point {number} of {path.name} is not four plain numbers: {delimiter.join(row)[:80]!r}. "
                "Correct it or delete it."
            )
        points.append([*values, number])
    found = np.array(points).reshape(-1, 5)
    found = found[np.sort(np.unique(found[:, :4], axis=0, return_index=True)[1])]
    crs = named_crs(lines[:top], delimiter, path.name) or default_crs
    if crs is None:
        raise PlacementError(f"{path.name} names no CRS. Give that of its mapX and mapY as GCP_CRS, such as EPSG:3857.")
    if crs.is_geographic and (abs(found[:, :2]) > [360, 90]).any():
        raise PlacementError(
            f"The points in {path.name} are not longitudes and latitudes, as {crs.name} needs. "
            "Check the CRS, and that mapX is the longitude."
        )
    return ControlPoints(path.name, found[:, 2:4], found[:, :2], found[:, 4].astype(int), crs)


def write_control_points(path: Path, pixels: Array, world: Array, misses: Array, enabled: Array, crs: CRS) -> None:
    """Write points as QGIS does, with y negative, and with how far in pixels the fit misses each."""
    table = np.c_[world, pixels * [1, -1], enabled, misses * [1, -1], np.hypot(*misses.T)]
    header = f"#CRS: {crs.to_wkt()}\nmapX,mapY,sourceX,sourceY,enable,dX,dY,residual"
    np.savetxt(path, table, "%.15g", ",", header=header, comments="", encoding="utf-8")
