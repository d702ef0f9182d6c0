import pypdf
import pytest
from pypdf.generic import ArrayObject, NameObject, StreamObject, TextStringObject

from cartoglyph import extract_addresses
from cartoglyph.sample_data.editions import dictionary, floats

from drawing import FORMS, drawn, geopdf, labels, page, scored, texts


def one_by_one(canvas, x, y, text):
    for character in text:
        canvas.drawString(x, y, character)
        x += canvas.stringWidth(character)
    return x


@pytest.mark.parametrize("write", [one_by_one, lambda canvas, *place: canvas.drawString(*place)])
def test_every_form_is_one_label(tmp_path, write):
    path = page(tmp_path, lambda canvas: [write(canvas, 20, 10 + 15 * row, text) for row, text in enumerate(FORMS)])
    assert texts(path) == sorted(FORMS)


def test_labels_that_abut_are_split(tmp_path):
    def draw(canvas):
        for row in range(12):
            one_by_one(canvas, 150, 10 + 14 * row, str(700 + row))
        one_by_one(canvas, one_by_one(canvas, 20, 50, "724"), 50.3, "725")

    assert {"724", "725"} < set(texts(page(tmp_path, draw)))


def test_a_halo_of_shifted_copies_counts_once(tmp_path):
    def draw(canvas):
        canvas.setFillColor("grey")
        canvas.rect(0, 0, 300, 200, fill=1)
        for colour, dx, dy in [("white", x, y) for x in (-0.5, 0, 0.5) for y in (-0.5, 0.5)] + [("red", 0, 0)]:
            canvas.setFillColor(colour)
            canvas.drawString(50 + dx, 50 + dy, "118")

    [label] = labels(page(tmp_path, draw))
    assert (label.text, list(label.ink)) == ("118", [255, 0, 0])


def test_what_a_reader_cannot_see_is_left_out(tmp_path):
    def draw(canvas):
        canvas.drawString(20, 20, "11")
        canvas.drawString(20, 50, "22")
        canvas.setFillColor("white")
        canvas.rect(10, 40, 40, 30, stroke=0, fill=1)
        canvas.drawString(20, 80, "33")
        canvas.setFillColor("black")
        canvas.drawString(400, 80, "44")
        canvas.saveState()
        canvas.drawString(20, 110, "55", mode=3)
        canvas.restoreState()
        (clip := canvas.beginPath()).rect(100, 0, 100, 100)
        canvas.clipPath(clip, stroke=0)
        canvas.drawString(220, 50, "66")

    assert texts(page(tmp_path, draw)) == ["11"]


def test_a_partly_covered_number_is_flagged(tmp_path):
    def draw(canvas):
        canvas.drawString(20, 50, "1234")
        canvas.setFillColor("white")
        canvas.rect(33, 40, 40, 30, stroke=0, fill=1)

    [label] = labels(page(tmp_path, draw))
    assert label.doubts == ["partly hidden on the sheet"]


def test_a_layer_that_is_off_is_left_out(tmp_path):
    def draw(canvas):
        canvas.drawString(20, 20, "11")
        canvas.addLiteral("/OC /old BDC")
        canvas.drawString(20, 50, "22")
        canvas.addLiteral("EMC")

    writer = pypdf.PdfWriter(clone_from=page(tmp_path, draw))
    layer = writer._add_object(dictionary(Type=NameObject("/OCG"), Name=TextStringObject("old")))
    writer.pages[0]["/Resources"].update(dictionary(Properties=dictionary(old=layer)))
    switches = dictionary(OCGs=ArrayObject([layer]), D=dictionary(OFF=ArrayObject([layer])))
    writer.root_object.update(dictionary(OCProperties=switches))
    writer.write(tmp_path / "layers.pdf")
    assert texts(tmp_path / "layers.pdf") == ["11"]


def test_text_inside_a_turned_form_keeps_its_place(tmp_path):
    def draw(canvas):
        canvas.beginForm("inner")
        canvas.setFont("Helvetica", 4)
        canvas.drawCentredString(10, 0, "808")
        canvas.endForm()
        canvas.transform(0, 2, -2, 0, 100, 50)
        canvas.doForm("inner")

    [label] = labels(page(tmp_path, draw))
    # Half of a 5.7 pt digit to the left of x = 100, and 20 pt above y = 50 on a 200 pt page.
    assert label.box[[0, 1, 4]] == pytest.approx([97.15, 130, 1.571], abs=0.2)


@pytest.mark.parametrize("code", [lambda c: 0xE000 + c, lambda c: 48 + (c + 3) % 10, lambda c: 97 + c % 26])
def test_a_font_with_a_useless_unicode_map_is_read_by_its_shapes(tmp_path, code):
    path, sheet = geopdf(tmp_path)
    writer = pypdf.PdfWriter(clone_from=path)
    pairs = "".join(f"<{c:02X}> <{code(c):04X}>\n" for c in range(33, 127))
    (cmap := StreamObject()).set_data(
        f"begincmap 1 begincodespacerange <00> <FF> endcodespacerange 94 beginbfchar {pairs} endbfchar endcmap".encode()
    )
    for font in writer.pages[0]["/Resources"]["/Font"].values():
        font.get_object()[NameObject("/ToUnicode")] = writer._add_object(cmap)
    writer.write(path)
    points = extract_addresses(path)
    assert scored(points, sheet).f1 == 1
    assert set(points["method"]) == {"curves"}


@pytest.mark.parametrize(
    "look", [{}, {"halo": "#ffffff"}, {"fill": None}, {"aerial": True, "ink": "#ffffff", "fill": "#555555"}]
)
def test_a_text_sheet_is_read_exactly(tmp_path, look):
    points = extract_addresses(geopdf(tmp_path, **look)[0])
    assert scored(points, drawn(**look)[0]).f1 == 1
    assert set(points["method"]) == {"text"}
    assert not points["needs_review"].any()


def test_a_bent_label_and_widely_spaced_ones_stay_whole(tmp_path):
    def draw(canvas):
        for row in range(10):
            canvas.drawString(20, 10 + 18 * row, str(700 + row), charSpace=4)
        canvas.setFont("Courier", 8)
        for row in range(10):
            one_by_one(canvas, 100, 10 + 18 * row, str(800 + row))
        canvas.translate(200, 100)
        for digit in "406":
            canvas.drawString(0, 0, digit)
            canvas.translate(canvas.stringWidth(digit), 0)
            canvas.rotate(7)

    assert texts(page(tmp_path, draw)) == ["406", *map(str, [*range(700, 710), *range(800, 810)])]


def test_numbers_typed_on_in_a_viewer_are_read(tmp_path):
    writer = pypdf.PdfWriter(clone_from=page(tmp_path, lambda canvas: canvas.drawString(20, 20, "11")))
    (look := StreamObject()).set_data(b"BT /F1 8 Tf 2 3 Td (13) Tj ET")
    look.update(
        dictionary(
            Subtype=NameObject("/Form"),
            BBox=floats([0, 0, 20, 12]),
            Resources=dictionary(Font=writer.pages[0]["/Resources"]["/Font"]),
        )
    )
    note = dictionary(
        Subtype=NameObject("/FreeText"), Rect=floats([60, 60, 80, 72]), AP=dictionary(N=writer._add_object(look))
    )
    writer.add_annotation(0, note)
    writer.write(tmp_path / "notes.pdf")
    assert texts(tmp_path / "notes.pdf") == ["11", "13"]
