import re
import shutil
import subprocess
import sys

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest

from cartoglyph import CartoglyphError, extract_addresses
from cartoglyph.core.choices import DRIVERS

from drawing import SAMPLES, SCAN, TOWN, geopdf


@pytest.mark.parametrize("suffix", DRIVERS)
def test_each_format_keeps_every_row_with_or_without_a_place(tmp_path, suffix):
    points = extract_addresses(geopdf(tmp_path, frames=1, inset=True)[0], output=tmp_path / f"out{suffix}")
    saved = gpd.read_file(tmp_path / f"out{suffix}")
    assert list(saved["number"]) == list(points["number"])
    assert saved.geometry.isna().sum() == points.geometry.isna().sum() > 0
    assert set(saved["sheet_path"]) == {"sheet.pdf"}


def test_other_layers_of_a_geopackage_survive(tmp_path):
    shutil.copy(SAMPLES / "reference.gpkg", target := tmp_path / "town.gpkg")
    for _ in range(2):
        points = extract_addresses(TOWN, output=target, output_labels=f"{target}|layername=labels")
    assert set(pyogrio.list_layers(target)[:, 0]) == {"buildings", "roads", "town", "labels"}
    assert len(gpd.read_file(target, layer="town")) == len(points)


def test_a_failure_in_a_later_output_leaves_the_earlier_files_whole(tmp_path):
    (layer := tmp_path / "out.geojson").write_text("earlier work")
    (tmp_path / "report.html").mkdir()
    with pytest.raises(CartoglyphError, match="folder"):
        extract_addresses(TOWN, output=layer, report=tmp_path / "report.html")
    assert layer.read_text() == "earlier work"


def test_the_sheet_is_never_overwritten(tmp_path):
    shutil.copy(TOWN, sheet := tmp_path / "town.pdf")
    with pytest.raises(CartoglyphError, match="also an input"):
        extract_addresses(sheet, report=sheet)


def test_a_file_name_stays_text_in_a_spreadsheet_and_in_the_report(tmp_path):
    shutil.copy(TOWN, sheet := tmp_path / "=1+1<script>.pdf")
    extract_addresses(sheet, output=tmp_path / "out.csv", report=tmp_path / "report.html")
    assert set(pd.read_csv(tmp_path / "out.csv")["source"]) == {"'=1+1<script>.pdf"}
    assert "<script>" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_report_is_one_file_with_a_picture_of_each_doubtful_label(tmp_path):
    points = extract_addresses(SCAN, review_below=1, report=tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert html.count("<figure>") == points["needs_review"].sum() > 0
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    assert "Residual" in html


def test_the_command_line_needs_no_qgis(tmp_path):
    done = subprocess.run(
        ["cartoglyph", "extract", TOWN, "-o", "out.gpkg", "--ink", "red"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Took red-" in done.stderr
    assert len(gpd.read_file(tmp_path / "out.gpkg")) == len(gpd.read_file(SAMPLES / "truth.geojson"))
    failed = subprocess.run(
        ["cartoglyph", "extract", "no.pdf", "-o", "out.gpkg"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    script = f"import cartoglyph, sys; cartoglyph.extract_addresses({str(TOWN)!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert not {"qgis", "osgeo", "PyQt5"} & set(loaded)
