"""Draw varied sheets with known answers, in fonts that no network was trained on.

usage: python -m cartoglyph.benchmarks.draw_sheets FONT_FOLDER OUT_FOLDER [--seed N] [--count N]
"""

import argparse
import json
import random
import re
from dataclasses import replace
from pathlib import Path

from ..models.training.fonts import HELD_OUT
from ..sample_data.editions import save_geopdf, save_picture, truth
from ..sample_data.sheet import Look, Sheet
from ..sample_data.town import CRS, invent_town

LOOKS = {
    "red": Look(fill="#d9d6d0"),
    "one_ink": Look(ink="#000000", fill=None, size=5.5),
    "grey_level": Look(ink="#606060", fill="#f5e3bd", along=False, inset=True),
    "halo": Look(ink="#151515", fill="#a8948c", halo="#ffffff"),
    "parcels": Look(ink="#1040b0", parcels=True),
    "hatched": Look(ink="#000000", fill="#ffffff", hatched=True, size=5.5),
    "aerial": Look(ink="#ffe800", fill="#77706c", aerial=True, along=False, size=5.5),
    "one_ink_parcels": Look(ink="#000000", fill=None, parcels=True),
}


def draw(folder: Path, look: Look, seed: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    town = invent_town(look.page[0] * look.scale / 2000, seed)
    (folder / "text.pdf").write_bytes(pdf := (sheet := Sheet(town, look)).draw())
    (folder / "outlined.pdf").write_bytes(outlined := Sheet(town, replace(look, outlined=True)).draw())
    save_geopdf(sheet, pdf, folder / "geo.pdf")
    save_picture(sheet, outlined, folder / "raster.png", folder / "raster.points")
    save_picture(sheet, outlined, folder / "scan.jpg", folder / "scan.points")
    truth(sheet).to_crs(4326).to_file(folder / "truth.geojson")
    left, bottom, right, top = sheet.views[0].box.bounds
    area = [left / sheet.width, 1 - top / sheet.height, right / sheet.width, 1 - bottom / sheet.height]
    about = {"font": look.font.stem, "size": look.size, "page": look.page, "along": look.along, "inset": look.inset}
    (folder / "sheet.json").write_text(json.dumps(about | {"crs": CRS, "map_area": area}), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=len(LOOKS))
    options = parser.parse_args()
    rng = random.Random(options.seed)
    unusual = re.compile("hairline|thin|black|heavy|extra|light|italic", re.IGNORECASE)
    fonts = sorted(
        path for path in options.fonts.rglob("*.ttf") if HELD_OUT.search(path.name) and not unusual.search(path.name)
    )
    for index in range(options.count):
        name, look = list(LOOKS.items())[index % len(LOOKS)]
        look = replace(
            look, font=rng.choice(fonts), size=round(look.size * rng.uniform(0.85, 1.15), 1), page=(420, 297)
        )
        draw(options.out / f"{name}_{options.seed}_{index}", look, rng.randrange(10**6))
