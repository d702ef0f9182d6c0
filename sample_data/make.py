"""Draw the files of sample_data/.

usage: python3 scripts/dev.py run python -m cartoglyph.sample_data.make
"""

from pathlib import Path

import shapely

from .editions import in_world, save_geopdf, save_picture, truth
from .sheet import Look, Sheet
from .town import invent_town

if __name__ == "__main__":
    folder, town = Path(__file__).resolve().parent, invent_town(reach=170, seed=3)
    pdf = (sheet := Sheet(town, Look())).draw()
    save_geopdf(sheet, pdf, folder / "town.pdf")
    save_picture(sheet, pdf, folder / "town_scan.jpg", folder / "town_scan.jpg.points")
    truth(sheet).to_crs(4326).to_file(folder / "truth.geojson", COORDINATE_PRECISION=7)
    shown = shapely.transform(sheet.views[0].box, sheet.views[0].to_town)
    (reference := folder / "reference.gpkg").unlink(missing_ok=True)
    in_world([house.outline for house in town.houses if house.outline.intersects(shown)]).to_file(
        reference, layer="buildings"
    )
    roads, names = map(list, zip(*[road for road in town.roads if road[0].intersects(shown)], strict=True))
    in_world(roads, name=names).to_file(reference, layer="roads")
