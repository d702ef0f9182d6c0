import numpy as np
import pypdf
import pytest
import rasterio
from osgeo import gdal
from PIL import Image
from pyproj import CRS

from cartoglyph import CartoglyphError, extract_addresses
from cartoglyph.core.georef.transform import FEWEST, Transform, metres
from cartoglyph.sample_data.editions import dictionary, floats, save_picture, truth
from cartoglyph.sample_data.town import ORIGIN

from drawing import TOWN, drawn, geopdf, points_file, scored

gdal.UseExceptions()
UTM = CRS("EPSG:32619")
GRID = np.array([(x, y) for x in (0, 300, 700, 1000) for y in (0, 200, 500, 800)], float)


def fitted(kind, world, page=GRID):
    return Transform.from_points(kind, page, world, UTM, "test.points", np.arange(len(page)) + 1)


def similar(page):
    return page @ [[0.8, 0.6], [0.6, -0.8]] + ORIGIN


@pytest.mark.parametrize("kind", FEWEST)
def test_each_transform_reproduces_a_similarity_both_ways(kind):
    transform, elsewhere = fitted(kind, similar(GRID)), np.array([[123.0, 456.0]])
    assert transform.to_world(elsewhere) == pytest.approx(similar(elsewhere), abs=1e-4)
    assert transform.to_page(similar(elsewhere)) == pytest.approx(elsewhere, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "bent"),
    [
        ("helmert", GRID),
        ("affine", GRID * [1.03, 1]),
        ("projective", GRID / (1 + GRID[:, :1] / 9000)),
        ("polynomial2", GRID + GRID[:, ::-1] ** 2 / 20_000),
    ],
)
def test_auto_takes_the_simplest_kind_that_fits(kind, bent):
    noise = np.random.default_rng(0).normal(0, 0.1, GRID.shape)
    assert fitted("auto", similar(bent) + noise).kind == kind


def test_a_mistyped_point_does_not_bend_the_fit():
    world = similar(GRID)
    world[5, 0] += 900
    transform = fitted("auto", world)
    assert transform.rejected == (5,)
    assert transform.rmse < 1e-3


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        ([], "Too few"),
        ([(9, 9), (900, 700)], "Too few"),
        ([(9, 9), (200, 200), (400, 400), (800, 800)], "collinear"),
        ([(9, 9), (2400, 9), (9, 1700)], "GCP_DPI"),
    ],
)
def test_useless_control_points_are_refused(tmp_path, pixels, cause):
    with pytest.raises(CartoglyphError, match=cause):
        extract_addresses(TOWN, gcps=points_file(tmp_path / "few.points", np.reshape(pixels, (-1, 2))))


def test_a_sheet_with_no_georeferencing_is_refused_with_the_ways_to_supply_it(tmp_path):
    (tmp_path / "bare.pdf").write_bytes(drawn()[1])
    with pytest.raises(CartoglyphError, match=r"GCPS.*GeoPDF.*world file.*REFERENCE"):
        extract_addresses(tmp_path / "bare.pdf")


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_turned_and_cropped_geopdf_agrees_with_the_truth(tmp_path, turn):
    path, sheet = geopdf(tmp_path)
    writer = pypdf.PdfWriter(clone_from=path)
    writer.pages[0].rotate(turn).cropbox = pypdf.generic.RectangleObject([9.5, 7.25, 580, 412])
    writer.write(path)
    points = extract_addresses(path)
    assert scored(points, sheet).f1 == 1
    assert points.distance(truth(sheet).union_all()).median() < 0.2


def test_positions_agree_with_gdal_and_so_do_points_picked_on_its_rendering(tmp_path):
    points, matrix = extract_addresses(TOWN), np.reshape(gdal.Open(TOWN).GetGeoTransform(), (2, 3))
    pixels = points[["page_x", "page_y"]].to_numpy() * 150 / 72
    theirs = pixels @ matrix[:, 1:].T + matrix[:, 0]
    assert abs(points.get_coordinates().to_numpy() - theirs).max() < matrix[0, 1]
    picked = extract_addresses(TOWN, gcps=points_file(tmp_path / "picked.points", pixels[::15], theirs[::15] + 100))
    assert abs(picked.get_coordinates().to_numpy() - theirs - 100).max() < 0.01


def test_the_ogc_encoding(tmp_path):
    sheet, pdf = drawn()
    (tmp_path / "bare.pdf").write_bytes(pdf)
    writer, view, text = (
        pypdf.PdfWriter(clone_from=tmp_path / "bare.pdf"),
        sheet.views[0],
        pypdf.generic.TextStringObject,
    )
    zone = pypdf.generic.NumberObject(19)
    projection = dictionary(ProjectionType=text("UT"), Zone=zone, Hemisphere=text("N"), Datum=text("WGE"))
    matrix = floats([1 / view.points_per_metre, 0, 0, 1 / view.points_per_metre, *view.to_town((0, 0)) + ORIGIN])
    writer.pages[0].update(
        dictionary(LGIDict=dictionary(CTM=matrix, Projection=projection, Neatline=floats(view.box.bounds)))
    )
    writer.write(tmp_path / "ogc.pdf")
    assert scored(extract_addresses(tmp_path / "ogc.pdf"), sheet).f1 == 1


def test_an_inset_has_no_place_until_it_has_its_own(tmp_path):
    path, sheet = geopdf(tmp_path, frames=1, inset=True)
    in_inset = sum(frame for *_, frame in sheet.printed)
    points = extract_addresses(path)
    unplaced = points[points.geometry.isna()]
    assert len(unplaced) == in_inset > 5
    assert unplaced["needs_review"].all()
    save_picture(*drawn(inset=True), tmp_path / "sheet.png", tmp_path / "both.points", frames=2)
    for points in (
        extract_addresses(path, gcps=tmp_path / "both.points", gcp_dpi=300),
        extract_addresses(geopdf(tmp_path, inset=True)[0]),
    ):
        assert scored(points, sheet).right.all()
        assert (points["frame"] == 1).sum() == in_inset


def test_an_inset_is_found_on_a_skewed_scan(tmp_path):
    sheet, pdf = drawn(inset=True)
    save_picture(sheet, pdf, tmp_path / "scan.jpg", tmp_path / "scan.jpg.points")
    points = extract_addresses(tmp_path / "scan.jpg")
    assert points.geometry.isna().sum() == pytest.approx(sum(frame for *_, frame in sheet.printed), abs=1)


def test_pages_have_their_own_points_and_a_number_on_two_is_one_point(tmp_path):
    (writer := pypdf.PdfWriter()).append(TOWN)
    writer.append(TOWN)
    writer.write(book := tmp_path / "book.pdf")
    count = len(extract_addresses(TOWN))
    assert len(extract_addresses(book)) == count
    points_file(tmp_path / "book.pdf.p2.points", [(50, 50), (900, 50), (900, 800), (50, 800)])
    assert list(extract_addresses(book)["page"].value_counts()) == [count, count]
    with pytest.raises(CartoglyphError, match="one page"):
        extract_addresses(book, gcps=tmp_path / "book.pdf.p2.points")


def test_our_geotiff_and_a_world_file_are_read_back(tmp_path):
    path, sheet = geopdf(tmp_path)
    extract_addresses(path, output_raster=tmp_path / "map.tif", target_crs=3857)
    assert scored(extract_addresses(tmp_path / "map.tif"), sheet).f1 > 0.98
    with rasterio.open(tmp_path / "map.tif") as source:
        a, _, west, _, e, north = source.transform[:6]
    Image.open(tmp_path / "map.tif").save(tmp_path / "plain.png")
    (tmp_path / "plain.pgw").write_text("\n".join(map(str, [a, 0, 0, e, west + a / 2, north + e / 2])))
    with pytest.raises(CartoglyphError, match="GCP_CRS"):
        extract_addresses(tmp_path / "plain.png")
    points = extract_addresses(tmp_path / "plain.png", gcp_crs=3857)
    assert points.geom_equals_exact(extract_addresses(tmp_path / "map.tif").geometry, 0.01).all()


def test_residuals_in_web_mercator_are_metres_on_the_ground():
    # At 60° north, Web Mercator doubles every length.
    ends = np.array([[0, 8_399_738.0], [100, 8_399_738.0]])
    assert metres(ends[:1], ends[1:], CRS("EPSG:3857")) == pytest.approx([50], rel=0.01)
