import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProject, QgsVectorLayer

from cartoglyph import CartoglyphError, extract_addresses
from cartoglyph.core.outlines.shapes import Shapes
from cartoglyph.sample_data.editions import in_world, save_picture, truth
from cartoglyph.sample_data.town import invent_town

from drawing import SAMPLES, SCAN, TOWN, drawn, geopdf, scored

BUILDINGS = f"{SAMPLES / 'reference.gpkg'}|layername=buildings"


def surveyed(town, merged=False):
    """Return a town's footprints as another survey has them: some missing, the rest displaced and simplified."""
    rng, outlines = np.random.default_rng(1), [house.outline for house in town.houses]
    if merged:
        outlines = shapely.get_parts(shapely.union_all(shapely.buffer(outlines, 0.2, join_style="mitre")))
    kept = [shapely.affinity.translate(o.simplify(0.8), *rng.normal(0, 0.6, 2)) for o in outlines if rng.random() > 0.2]
    return in_world(kept, id=[f"b{index}" for index in range(len(kept))]).to_crs(4326)


def bare(folder, **look):
    sheet, pdf = drawn(**look)
    (folder / "bare.pdf").write_bytes(pdf)
    return folder / "bare.pdf", sheet


def worst_error(points, sheet):
    return points.to_crs(truth(sheet).crs).distance(truth(sheet).union_all()).quantile(0.95)


def test_moments_of_a_turned_rectangle_and_of_two_halves_merged():
    corners = np.array([0, 4, 4 + 2j, 2j]) * np.exp(0.3j)
    halves = Shapes.from_rings(np.r_[corners, corners + corners[1]], np.repeat([0, 1], 4))
    whole = halves.merged(np.array([0, 0]))
    # A bar of 8 by 2 has second moments of 64 / 12 and 4 / 12.
    assert (whole.area[0], whole.fullness[0]) == pytest.approx((16, 1))
    assert whole.elongation[0] == pytest.approx(60 / 68 * np.exp(0.6j))


@pytest.mark.parametrize(
    ("look", "merged"), [({}, False), ({}, True), ({"outlined": True}, False), ({"fill": None}, False)]
)
def test_a_sheet_is_placed_by_its_outlines_alone(tmp_path, look, merged):
    path, sheet = bare(tmp_path, **look)
    points = extract_addresses(path, reference=surveyed(sheet.town, merged))
    assert scored(points, sheet).f1 == 1
    assert worst_error(points, sheet) < 1
    assert points.crs.to_epsg() == 32619


def test_a_scan_and_its_inset_are_each_placed(tmp_path):
    sheet, pdf = drawn(inset=True, page=(297, 210))
    save_picture(sheet, pdf, tmp_path / "scan.jpg", tmp_path / "unused.points")
    points = extract_addresses(
        tmp_path / "scan.jpg", reference=surveyed(sheet.town).to_crs(3857), report=tmp_path / "r.html"
    )
    assert set(points["frame"]) == {0, 1}
    assert points.geometry.notna().all()
    assert worst_error(points, sheet) < 1.5
    assert 'class="footprints" d="M' in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_another_town_and_a_town_given_twice_are_refused(tmp_path):
    path, sheet = bare(tmp_path)
    own = surveyed(sheet.town)
    twice = pd.concat([own, own.set_geometry(own.translate(0.05, 0))])
    for reference, cause in ((surveyed(invent_town(200, seed=12)), "match no place"), (twice, "two places")):
        with pytest.raises(CartoglyphError, match=cause):
            extract_addresses(path, reference=reference, output=tmp_path / "out.gpkg")
    assert not (tmp_path / "out.gpkg").exists()


def test_georeferencing_that_the_reference_contradicts_is_flagged_with_the_offset(tmp_path):
    path, sheet = geopdf(tmp_path)
    reference = surveyed(sheet.town).to_crs(32619)
    assert not extract_addresses(path, reference=reference)["needs_review"].any()
    for move in (6, 30):
        points = extract_addresses(path, reference=reference.translate(move, 0))
        assert points["reason"].str.contains(f"is {move} m from").all()
        assert set(points["ref_id"]) == {""}


def test_ref_id_names_the_building_and_is_empty_where_that_is_missing(tmp_path):
    path, sheet = geopdf(tmp_path)
    reference = surveyed(sheet.town).to_crs(32619)
    points = extract_addresses(path, reference=reference)
    under = points.sjoin(reference, how="left").groupby(level=0)["id"].first().fillna("")
    assert (points["ref_id"] == under).mean() > 0.98
    assert 0.7 < (points["ref_id"] != "").mean() < 0.9


def test_an_openstreetmap_extract_is_a_reference(qgis, tmp_path):
    path, sheet = bare(tmp_path)
    nodes, ways = [], []
    for way, outline in enumerate(surveyed(sheet.town).explode().geometry, 1):
        ids = [len(nodes) + 1 + index for index in range(len(outline.exterior.coords) - 1)]
        nodes += [
            f'<node id="{i}" lon="{x}" lat="{y}"/>' for i, (x, y) in zip(ids, outline.exterior.coords, strict=False)
        ]
        refs = "".join(f'<nd ref="{i}"/>' for i in [*ids, ids[0]])
        ways.append(f'<way id="{way}">{refs}<tag k="building" v="yes"/></way>')
    (extract := tmp_path / "town.osm").write_text("\n".join(['<osm version="0.6">', *nodes, *ways, "</osm>"]))
    values = {"INPUT": str(path), "REFERENCE": str(extract), "OUTPUT": str(tmp_path / "out.gpkg")}
    points = gpd.read_file(qgis.run("cartoglyph:extractaddresses", values)["OUTPUT"])
    assert scored(points, sheet).f1 == 1
    assert points["ref_id"].str.startswith("way/").mean() > 0.7


def test_the_toolbox_sources_work_and_the_points_found_feed_back(qgis, tmp_path):
    (scan := tmp_path / "scan.jpg").write_bytes(SCAN.read_bytes())
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(BUILDINGS, "buildings"))
    layer.selectByIds(list(range(1, layer.featureCount(), 1))[5:])
    files = {"OUTPUT": str(tmp_path / "map.tif"), "OUTPUT_GCPS": str(tmp_path / "found.points")}
    for reference in (BUILDINGS, QgsProcessingFeatureSourceDefinition(layer.id(), True)):
        assert qgis.run("cartoglyph:georeference", {"INPUT": str(scan), "REFERENCE": reference} | files)["RMSE_M"] < 0.5
    known = extract_addresses(TOWN).union_all()
    assert extract_addresses(scan, gcps=files["OUTPUT_GCPS"]).distance(known).quantile(0.95) < 0.5
    assert extract_addresses(files["OUTPUT"]).distance(known).quantile(0.95) < 0.5
