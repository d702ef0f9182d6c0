import geopandas as gpd
import numpy as np
import pytest
import shapely

from cartoglyph import CartoglyphError, extract_addresses
from cartoglyph.core.label import Label
from cartoglyph.core.labels.context import settle_all

from drawing import TOWN, geopdf, page, points_file, scored


def placed_page(folder, draw):
    path = page(folder, draw, (600, 400))
    points_file(folder / "page.pdf.points", [(50, 50), (1200, 50), (1200, 800), (50, 800)])
    return path


def street(canvas, y, colour, values):
    canvas.setFillColor(colour)
    for place, value in enumerate(values):
        canvas.drawString(20 + place % 18 * 31, y + place // 18 * 60, str(value))


def test_house_numbers_are_taken_over_parcel_numbers_and_the_margin(tmp_path):
    path, sheet = geopdf(tmp_path, parcels=True)
    points = extract_addresses(path)
    assert scored(points, sheet).f1 == 1
    assert not points["needs_review"].any()


def test_each_hint_selects_the_parcel_numbers(tmp_path):
    path, _ = geopdf(tmp_path, parcels=True)
    extract_addresses(path, output_labels=tmp_path / "labels.gpkg")
    labels = gpd.read_file(tmp_path / "labels.gpkg")
    parcels = labels[labels["text"].str.fullmatch(r"4\d{3}")]
    for hint in ({"examples": ", ".join(parcels["text"][:3])}, {"ink": "#303030"}, {"style": parcels["style"].iloc[0]}):
        points = extract_addresses(path, **hint)
        assert sorted(points["number"]) == sorted(parcels["text"])
        assert not points["needs_review"].any()


def test_two_likely_styles_flag_every_row_and_name_the_remedy(tmp_path, caplog):
    path = placed_page(
        tmp_path, lambda c: (street(c, 20, "red", range(1, 100, 2)), street(c, 220, "blue", range(102, 200, 2)))
    )
    assert extract_addresses(path)["needs_review"].all()
    assert "STYLE=red-" in caplog.text
    assert "STYLE=blue-" in caplog.text
    assert not extract_addresses(path, ink="blue")["needs_review"].any()


def test_contour_heights_alone_are_all_flagged(tmp_path):
    points = extract_addresses(placed_page(tmp_path, lambda c: street(c, 20, "brown", [100, 105, 110, 115, 120] * 12)))
    assert len(points) == 60
    assert set(points["reason"]) == {"no label style behaves like building numbers"}


def test_a_scale_bar_a_road_number_and_a_lone_suffix(tmp_path):
    def draw(canvas):
        street(canvas, 100, "black", [*range(1, 120, 2), "/3"])
        canvas.drawString(300, 50, "Route 16")
        for place, text in enumerate(["0", "50", "100", "150 m"]):
            canvas.drawCentredString(30 + 50 * place, 20, text)

    points = extract_addresses(placed_page(tmp_path, draw))
    assert set(points["number"]) == {*map(str, range(1, 120, 2)), "/3"}
    assert list(points[points["needs_review"]]["number"]) == ["/3"]


def test_pattern_and_area_filter_and_ids_stay():
    everything = extract_addresses(TOWN)
    west, south, east, north = everything.total_bounds
    area = gpd.GeoSeries([shapely.box(west - 1, south - 1, (west + east) / 2, north + 1)], crs=everything.crs)
    wanted = everything[everything.within(area[0]) & everything["number"].str.fullmatch(r"\d\d")]
    some = extract_addresses(TOWN, pattern=r"\d\d", area=area.to_crs(4326), target_crs=3857)
    assert 0 < len(some) < len(everything)
    assert list(some["label_id"]) == list(wanted["label_id"])
    assert everything["label_id"].is_unique


@pytest.mark.parametrize(
    "option",
    [
        {"pattern": "(12"},
        {"ink": "reddish"},
        {"ink": "green"},
        {"style": "teal-9"},
        {"examples": "99999"},
        {"review_below": 70},
        {"transform": "cubic"},
        {"target_crs": "EPSG:0"},
        {"area": "missing.gpkg"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(CartoglyphError, match=next(iter(option)).upper()):
        extract_addresses(TOWN, **option)


def read_as(readings, x, angle=0.0):
    box = np.array([x, 0, 20, 10, angle])
    count = len(readings[0][0])
    return Label(readings, box, np.tile(box, (count, 1)), np.ones(count), np.zeros(3), "pixels")


def row(values, angle=0.0):
    return [read_as([(str(value), 1.0)], 30 * place, angle) for place, value in enumerate(values)]


def reversible(text, turned, x, angle):
    label = read_as([(text, 0.5)], x, angle)
    label.turned = label.upside_down(turned)
    return label


def test_a_lone_six_or_nine_follows_the_way_its_neighbours_are_set():
    label = reversible("9", "6", 45, -np.pi / 2)
    settle_all([*row(range(120, 400, 10), np.pi / 2), label])
    assert label.text == "6"
    assert label.confidence > 0.9


def test_86_or_98_follows_the_sequence_where_labels_face_both_ways():
    label = reversible("98", "86", 75, np.pi / 2)
    settle_all([*row([80, 82, 84], np.pi / 2), *row([78, 76, 74, 88], -np.pi / 2)[1:], label])
    assert label.text == "86"


def test_with_nothing_to_go_by_a_reversible_label_stays_doubtful():
    label = reversible("9", "6", 0, np.pi / 2)
    settle_all([label])
    assert label.confidence < 0.7


def test_the_sequence_decides_close_readings_and_leaves_clear_ones():
    close, clear = read_as([("81", 0.55), ("31", 0.45)], 440), read_as([("87", 0.998), ("37", 0.002)], 530)
    settle_all([*row(value for value in range(1, 80, 2) if value not in (31, 37)), close, clear])
    assert (close.text, clear.text) == ("31", "87")


def test_numbers_shrunk_to_fit_are_taken_with_the_rest(tmp_path):
    def draw(canvas):
        for place in range(72):
            canvas.setFont("Helvetica", 6.5 if place % 7 == 3 else 8)
            canvas.drawString(20 + place % 18 * 31, 40 + place // 18 * 90, str(101 + 2 * place))

    points = extract_addresses(placed_page(tmp_path, draw))
    assert sorted(points["number"]) == [str(value) for value in range(101, 245, 2)]
    assert not points["needs_review"].any()


def test_odd_forms_in_the_chosen_style_are_kept_and_flagged(tmp_path):
    odd = ["9 Rear", "555-0142"]
    points = extract_addresses(
        placed_page(tmp_path, lambda c: street(c, 20, "black", [*range(1, 107, 2), odd[0], odd[1]]))
    )
    assert set(points[points["needs_review"]]["number"]) == set(odd)


def test_examples_from_one_page_choose_the_same_look_on_another(tmp_path):
    def draw(canvas):
        for houses, parcels in ((range(101, 173, 2), range(901, 937)), (range(501, 573, 2), range(100, 136))):
            street(canvas, 20, "red", houses)
            street(canvas, 220, "blue", parcels)
            canvas.showPage()
            canvas.setFont("Helvetica", 8)

    path = page(tmp_path, draw, (600, 400))
    for number in (1, 2):
        points_file(tmp_path / f"page.pdf.p{number}.points", [(50, 50), (1200, 50), (1200, 800), (50, 800)])
    points = extract_addresses(path, examples="101,103")
    assert sorted(map(int, points["number"])) == [*range(101, 173, 2), *range(501, 573, 2)]
