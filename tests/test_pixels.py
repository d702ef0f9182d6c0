import numpy as np
import pypdf
import pytest
from PIL import Image, ImageDraw, ImageFont

from cartoglyph import extract_addresses
from cartoglyph.core.glyphs.detector import TILE
from cartoglyph.core.glyphs.pixels import read_words
from cartoglyph.core.progress import Progress
from cartoglyph.sample_data.editions import save_geopdf, save_picture

from drawing import FORMS, UNSEEN_FONT, drawn, page, points_file, scored, texts


def picture(folder, name, dpi=300, **look):
    sheet, pdf = drawn(**look)
    save_picture(sheet, pdf, folder / name, folder / f"{name}.points", dpi)
    return folder / name, sheet


@pytest.mark.parametrize(
    ("name", "dpi", "look", "least"),
    [
        ("clean.png", 300, {}, 0.99),
        ("scan.jpg", 300, {}, 0.98),
        ("coarse.png", 210, {}, 0.98),
        ("fine.png", 800, {}, 0.99),
        ("one_ink.jpg", 300, {"ink": "#000000", "fill": None}, 0.95),
        ("halo.png", 300, {"ink": "#101010", "fill": "#a09088", "halo": "#ffffff"}, 0.98),
        ("hatched.png", 300, {"ink": "#000000", "fill": "#ffffff", "hatched": True}, 0.95),
        ("aerial.png", 300, {"ink": "#ffe800", "fill": "#77706c", "aerial": True}, 0.95),
    ],
)
def test_a_picture_in_an_unseen_font_is_read(tmp_path, name, dpi, look, least):
    path, sheet = picture(tmp_path, name, dpi, **look)
    result = scored(extract_addresses(path), sheet)
    assert result.f1 >= least
    assert result.silent <= 1
    assert result.flagged <= 0.1


def test_every_form_is_read_at_any_angle(tmp_path):
    image, font = Image.new("RGB", (900, 600), "white"), ImageFont.truetype(UNSEEN_FONT, 24)
    for index, text in enumerate(FORMS):
        cell = Image.new("RGB", (200, 200), "white")
        ImageDraw.Draw(cell).text((100, 100), text, "black", font, anchor="mm")
        image.paste(cell.rotate(index * 33, Image.BICUBIC, fillcolor="white"), (index % 4 * 200, index // 4 * 200))
    image.save(tmp_path / "forms.png")
    points_file(tmp_path / "forms.png.points", [(9, 9), (890, 9), (890, 590), (9, 590)])
    assert sorted(extract_addresses(tmp_path / "forms.png", examples="1412")["number"]) == sorted(FORMS)


def test_no_label_is_cut_or_doubled_at_a_seam():
    # Digits of 14.8 pixels are searched at half size, so the first seam is at twice the tile's side.
    image, font = Image.new("RGB", (1400, 1700), "white"), ImageFont.truetype(UNSEEN_FONT, 21)
    wanted = [str(2345 + 7 * step) for step in range(29)]
    for step, text in enumerate(wanted):
        ImageDraw.Draw(image).text((2 * TILE - 42 + 3 * step, 2 * TILE + 40 * (step - 20)), text, "black", font, "mm")
    assert sorted(label.text for label in read_words(np.asarray(image), Progress(), height=14.8)[0]) == wanted


def test_digits_under_ten_pixels_are_flagged_with_advice(tmp_path, caplog):
    points = extract_addresses(picture(tmp_path, "small.png", 165)[0])
    assert len(points) > 50
    assert points["reason"].str.contains("rescan").all()
    assert "Rescan" in caplog.text


def test_a_scan_in_a_pdf_is_read_from_its_pixels_and_not_from_its_ocr_layer(tmp_path):
    image, sheet = picture(tmp_path, "clean.png")

    def draw(canvas):
        canvas.drawImage(image, 0, 0, sheet.width, sheet.height)
        for _, place, _ in sheet.printed:
            canvas.drawString(*sheet.views[0].to_page(place.coords[0]), "777", mode=3)

    save_geopdf(sheet, page(tmp_path, draw, (sheet.width, sheet.height)).read_bytes(), tmp_path / "scan.pdf")
    points = extract_addresses(tmp_path / "scan.pdf")
    assert scored(points, sheet).f1 >= 0.99
    assert set(points["method"]) == {"pixels"}


def test_text_curves_and_pixels_mix_on_one_page(tmp_path):
    image, sheet = picture(tmp_path, "clean.png")
    size = (sheet.width, sheet.height)
    writer = pypdf.PdfWriter(
        clone_from=page(tmp_path, lambda c: c.drawImage(image, 0, 2 * size[1], *size), (size[0], 3 * size[1]))
    )
    for row, outlined in enumerate([False, True]):
        (tmp_path / "part.pdf").write_bytes(drawn(outlined=outlined)[1])
        writer.pages[0].merge_translated_page(pypdf.PdfReader(tmp_path / "part.pdf").pages[0], 0, row * size[1])
    writer.write(tmp_path / "mixed.pdf")
    found = texts(tmp_path / "mixed.pdf")
    assert sum(text[0].isdigit() for text in found) >= 3 * len(sheet.printed)
    assert found.count("555-0142") == 3


def test_blank_paper_gives_an_empty_layer(tmp_path):
    path, _ = picture(tmp_path, "blank.png")
    Image.new("RGB", Image.open(path).size, "white").save(path)
    points = extract_addresses(path, output=tmp_path / "out.gpkg", report=tmp_path / "report.html")
    assert points.empty
    assert "number" in points


def test_a_scan_with_a_few_typed_numbers_over_it_is_still_read(tmp_path):
    image, sheet = picture(tmp_path, "clean.png")

    def draw(canvas):
        canvas.drawImage(image, 0, 0, sheet.width, sheet.height)
        for step in range(12):
            canvas.drawString(60 + 30 * step, 60 + 25 * step, str(9001 + step))

    found = texts(page(tmp_path, draw, (sheet.width, sheet.height)))
    assert "9012" in found
    assert sum(text in found for text, *_ in sheet.printed) > 0.95 * len(sheet.printed)
