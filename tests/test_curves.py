import numpy as np
import pytest

from cartoglyph import extract_addresses
from cartoglyph.core.glyphs.pieces import match_shapes
from cartoglyph.sample_data.sheet import Look, Sheet
from cartoglyph.sample_data.town import Town

from drawing import FORMS, UNSEEN_FONT, geopdf, scored, texts


@pytest.mark.parametrize(
    "look", [{}, {"halo": "#ffffff"}, {"fill": None, "parcels": True}, {"inset": True, "along": False}]
)
def test_an_outlined_sheet_is_read_exactly(tmp_path, look):
    path, sheet = geopdf(tmp_path, outlined=True, **look)
    points = extract_addresses(path)
    assert scored(points, sheet).f1 == 1
    assert set(points["method"]) == {"curves"}
    assert points["needs_review"].mean() < 0.02


def test_every_form_is_read_at_any_turn_and_size(tmp_path):
    sheet, wanted = Sheet(Town(), Look(font=UNSEEN_FONT, outlined=True)), [*FORMS, "69", "96", "86", "98"] * 3
    for index, text in enumerate(wanted):
        sheet.write(text, (40 + index % 9 * 60, 50 + index // 9 * 70), index * 23, 5 + index % 4, "black")
    sheet.canvas.save()
    (tmp_path / "forms.pdf").write_bytes(sheet.buffer.getvalue())
    assert texts(tmp_path / "forms.pdf") == sorted(wanted)


def test_a_turned_and_scaled_copy_is_the_same_shape_and_a_mirrored_one_is_not():
    outline = np.array([0, 3, 3 + 1j, 1 + 1j, 1 + 5j, 5j])
    outline -= outline.mean()
    points = np.r_[outline, outline * 2j, outline.conj()]
    shape, pose, _ = match_shapes(points, np.ones(18, bool), np.array([0, 6, 12]), np.full(3, 6))
    assert shape[0] == shape[1] != shape[2]
    assert pose[1] / pose[0] == pytest.approx(2j)
