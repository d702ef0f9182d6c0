import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pyproj import CRS, Transformer

from cartoglyph import CartoglyphError, extract_addresses
from cartoglyph.core.georef.control_points import read_control_points

from drawing import SCAN, TOWN, points_file

UTM = CRS("EPSG:32619")
SIZE = np.array([210, 148]) / 25.4 * 150
PIXELS = np.array([(80, 70), (900, 60), (950, 800), (60, 820), (500, 400)], float)


def world(pixels):
    return pixels @ [[0.24, 0.18], [0.18, -0.24]] + [523_000, 7_069_000]


WORLD = world(PIXELS)
DEGREES = np.c_[Transformer.from_crs(UTM, 4326, always_xy=True).transform(*WORLD.T)]


def table(*columns, header="", separator=","):
    return header + "\n".join(separator.join(map(str, row)) for row in np.column_stack(columns).tolist())


def aux_xml():
    source, target = ("".join(f"<Double>{v}</Double>" for v in xy.ravel()) for xy in ((PIXELS - 0.5) * [1, -1], WORLD))
    points = f"<SourceGCPs>{source}</SourceGCPs><TargetGCPs>{target}</TargetGCPs>"
    return f"<PAMDataset><WKT>{UTM.to_wkt('WKT1_ESRI')}</WKT>{points}</PAMDataset>"


def annotation(key="resourceCoords", mask="0,0 2480,0 2480,1748 0,1748", move=0.0):
    features = [
        {"properties": {key: (2 * pixel).tolist()}, "geometry": {"coordinates": (place + move).tolist()}}
        for pixel, place in zip(PIXELS, DEGREES, strict=True)
    ]
    svg = f'<svg width="{2 * SIZE[0]}" height="{2 * SIZE[1]}"><polygon points="{mask}" /></svg>'
    return {"target": {"source": "town", "selector": {"value": svg}}, "body": {"features": features}}


QGIS = "mapX,mapY,sourceX,sourceY\n"
SAVED = {
    "old QGIS": table(WORLD, PIXELS * [1, -1], np.ones(5), header="mapX,mapY,pixelX,pixelY,enable\n") + "\n1,2,3,-4,0",
    "spreadsheet": "\ufeffMy points\r\n"
    + table(WORLD, -PIXELS * [-1, 1], header="MAPX;MAPY;SOURCEX;SOURCEY\r\n", separator=";").replace(".", ","),
    "link table": table((PIXELS - 0.5) * [1, -1], WORLD, separator="\t"),
    "link table in inches": table((PIXELS * [1, -1] + [0, SIZE[1]]) / 150, WORLD, separator="\t"),
    "aux.xml": aux_xml(),
    "Allmaps": json.dumps(annotation()),
    "older Allmaps": json.dumps({"items": [annotation("pixelCoords")]}),
    "world file": "\n".join(map(str, [0.24, 0.18, 0.18, -0.24, *world(np.array([0.5, 0.5]))])),
    "plain CSV": table(PIXELS, WORLD, header="col,row,x,y\n"),
    "swapped axes": table(WORLD[:, ::-1], PIXELS * [1, -1], header=QGIS),
    "a point at 0, 0": table(np.r_[WORLD, [[0, 0]]], np.r_[PIXELS, [[300, 600]]] * [1, -1], header=QGIS),
    "y from the foot": table(WORLD, PIXELS * [1, -1] + [0, SIZE[1]], header=QGIS),
    "a blunder": table(np.r_[WORLD, [[523_900, 7_069_000]]], np.r_[PIXELS, [[300, 600]]] * [1, -1], header=QGIS),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_points_gives_the_same_places(tmp_path, name):
    (path := tmp_path / "points.txt").write_text(SAVED[name], encoding="utf-8")
    points = extract_addresses(TOWN, gcps=path, gcp_crs=UTM, target_crs=UTM)
    expected = world(points[["page_x", "page_y"]].to_numpy() * 150 / 72)
    assert abs(points.get_coordinates().to_numpy() - expected).max() < 0.03
    assert not points["needs_review"].any()


def test_longitude_and_latitude_columns_need_no_crs(tmp_path):
    (path := tmp_path / "points.csv").write_text(table(PIXELS, DEGREES[:, ::-1], header="X,Y,Lat,Lon\n"))
    [points] = read_control_points(path, None)
    assert (points.crs, points.world.tolist()) == (CRS("EPSG:4326"), DEGREES.tolist())


def test_each_map_of_an_annotation_page_keeps_its_own_points(tmp_path):
    halves = [
        annotation(mask="0,0 1100,0 1100,1748 0,1748"),
        annotation(mask="1100,0 2000,0 2000,1748 1100,1748", move=0.1),
    ]
    (path := tmp_path / "maps.json").write_text(json.dumps({"items": halves}))
    points = extract_addresses(TOWN, gcps=path)
    assert list(points.geometry.y > DEGREES[:, 1].mean() + 0.05) == list(points["page_x"] > 550 * 72 / 150)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(WORLD, PIXELS * [1, -1], header=QGIS), "GCP_CRS"),
        (QGIS + "#N/A,2,3,-4", "Point 1"),
        ("#CRS: nowhere\n" + QGIS, "#CRS line"),
        ('{"body": 3}', "not a control point file"),
        ("<PAMDataset/>", "0 sets"),
        ("", "not a control point file"),
        ("#CRS: EPSG:4326\n" + table(abs(DEGREES), PIXELS * [1, -1], header=QGIS), "x has the wrong sign or"),
    ],
)
def test_a_file_that_cannot_be_read_one_way_names_the_cause(tmp_path, text, cause):
    (path := tmp_path / "points.txt").write_text(text)
    with pytest.raises(CartoglyphError, match=cause):
        extract_addresses(TOWN, gcps=path)


def test_a_resolution_that_is_too_high_flags_every_row(tmp_path):
    points = extract_addresses(TOWN, gcps=points_file(tmp_path / "town.points", PIXELS), gcp_dpi=300)
    assert points["reason"].str.contains("GCP_DPI").all()


def test_the_points_in_use_are_never_overwritten(tmp_path):
    for path in (SCAN, Path(f"{SCAN}.points")):
        shutil.copy(path, tmp_path)
    with pytest.raises(CartoglyphError, match="also an input"):
        extract_addresses(tmp_path / SCAN.name, report=tmp_path / f"{SCAN.name}.points")


def test_a_similarity_in_degrees_keeps_shapes_true(tmp_path):
    (path := tmp_path / "two.csv").write_text(table(PIXELS[:2] * [1, -1], DEGREES[:2], header="x,y,lon,lat\n"))
    points = extract_addresses(TOWN, gcps=path, transform="helmert", target_crs=UTM)
    expected = world(points[["page_x", "page_y"]].to_numpy() * 150 / 72)
    assert abs(points.get_coordinates().to_numpy() - expected).max() < 0.1
