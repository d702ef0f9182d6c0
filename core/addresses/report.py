"""Write the HTML report: one file, with its pictures inside."""

import base64
from pathlib import Path
from typing import Any

import geopandas as gpd
import jinja2
import numpy as np

from ..boxes import HEIGHT, LENGTH, Array
from ..progress import Progress
from ..survey import Survey
from .pictures import encoded, row_boxes, upright

SHEET_PIXELS, MOST_PICTURES = 2400, 2000


def data_url(pixels: Array) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(encoded(pixels, ".jpg")).decode("ascii")


def page_section(survey: Survey, rows: gpd.GeoDataFrame, progress: Progress) -> dict[str, Any]:
    page, doubtful = survey.page, rows[rows["needs_review"]].sort_values("confidence", kind="stable")
    cards: list[dict[str, Any]] = []
    for row, box in zip(doubtful[:MOST_PICTURES].itertuples(), row_boxes(doubtful), strict=False):
        progress.reach(len(cards) / len(doubtful))
        digit_pixels = min(24, 140 * box[HEIGHT] / box[LENGTH])
        cards.append({"row": row, "picture": data_url(upright(page, box, digit_pixels, (168, 72)))})
    sheet = data_url(page.picture(min(SHEET_PIXELS / max(page.size), 4)).pixels)
    page.close()
    radius = min(float(np.median(rows["height"])) * 0.9 if len(rows) else np.inf, max(page.size) / 250)
    return {
        "survey": survey,
        "rows": list(rows.itertuples()),
        "sheet": sheet,
        "radius": max(radius, max(page.size) / 700),
        "cards": cards,
        "unshown": len(doubtful) - len(cards),
    }


def write_report(
    path: Path, surveys: list[Survey], rows: gpd.GeoDataFrame, operations: set[str], progress: Progress, numbers: bool
) -> None:
    """Report on placement, and on the styles and rows too if `numbers` were asked for."""
    sections = [
        page_section(
            survey, rows[rows["page"] == survey.page.number], progress.part(i / len(surveys), (i + 1) / len(surveys))
        )
        for i, survey in enumerate(surveys)
    ]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    facts = {"name": surveys[0].page.path.name, "rows": rows, "operations": sorted(operations), "numbers": numbers}
    html = templates.get_template("report.html").render(sections=sections, warnings=progress.warnings, **facts)
    path.write_text(html, encoding="utf-8", errors="replace")
