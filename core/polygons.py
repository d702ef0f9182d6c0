"""Read the polygon layers that users give: AREA and REFERENCE."""

import os
import warnings
from typing import Any

import geopandas as gpd
import pyogrio

from .errors import OptionError

ID_FIELDS = ("ref_id", "osm_id", "id", "ref")


def read_file(source: str) -> gpd.GeoDataFrame:
    """Read `file` or `file|layername=name`. Of an OpenStreetMap extract, read the buildings."""
    path, _, layer = source.partition("|layername=")
    if path.lower().endswith((".pbf", ".osm")):
        rows = gpd.read_file(path, layer="multipolygons", where="building IS NOT NULL AND building <> 'no'")
        return rows.assign(osm_id=("way/" + rows["osm_way_id"]).fillna("relation/" + rows["osm_id"]))
    if not layer:
        polygons = [
            name for name, kind in pyogrio.list_layers(path) if kind and ("Polygon" in kind or kind == "Unknown")
        ]
        if len(polygons) > 1:
            raise RuntimeError(f"it has several polygon layers: name one, as in {path}|layername={polygons[0]}")
        layer = "".join(polygons)
    return gpd.read_file(path, layer=layer or None, fid_as_index=True, on_invalid="ignore")


def read_polygons(source: Any, name: str) -> gpd.GeoSeries:
    """Return the polygons of a file, a GeoDataFrame or a GeoSeries, indexed by their id field if they have one."""
    if isinstance(source, str | os.PathLike):
        try:
            with warnings.catch_warnings(action="ignore"):
                source = read_file(os.fspath(source))
        except RuntimeError as error:
            raise OptionError(f"{name} can't be read ({error}). Give a polygon layer.") from error
    shapes = source.geometry if isinstance(source, gpd.GeoDataFrame | gpd.GeoSeries) else gpd.GeoSeries()
    if isinstance(source, gpd.GeoDataFrame):
        fields = {
            str(field).lower(): field
            for field in source.columns
            if source[field].notna().all() and source[field].is_unique
        }
        if field := next((fields[wanted] for wanted in ID_FIELDS if wanted in fields), None):
            shapes = shapes.set_axis(source[field])
    shapes = shapes[(shapes.geom_type.isin(["Polygon", "MultiPolygon"]) & ~shapes.is_empty).to_numpy()]
    if shapes.empty or shapes.crs is None:
        raise OptionError(f"{name} has no {'polygons' if shapes.empty else 'CRS'}. Give a polygon layer with a CRS.")
    return shapes
