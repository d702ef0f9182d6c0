"""Measure placement by REFERENCE alone: accuracy, time, growth with the reference, and refusal of other towns.

usage: python -m cartoglyph.benchmarks.placement FOLDER [--forms ...] [--cross]

Each sub-folder is as for benchmarks/run.py, with the layer `buildings` in reference.gpkg.
"""

import argparse
import logging
import time
from itertools import permutations
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from .. import CartoglyphError, extract_addresses
from .run import FORMS, WARM_UP, options_for
from .scoring import score


def timed(sheet: Path, **options: Any) -> tuple[gpd.GeoDataFrame | None, float]:
    start = time.perf_counter()
    try:
        return extract_addresses(sheet, **options), time.perf_counter() - start
    except CartoglyphError:
        return None, time.perf_counter() - start


def tenfold(reference: gpd.GeoDataFrame) -> gpd.GeoSeries:
    """Add nine mirrored and rescaled copies alongside: as many look-alikes as a county has, and no true match."""
    own = reference.to_crs(reference.estimate_utm_crs()).geometry
    west, south, east, north = own.total_bounds
    copies = [
        own.scale(-factor, factor, origin=(west, south)).translate(
            (east - west) * 1.3 * (step % 3 + 1), (north - south) * 1.3 * (step // 3 + 1)
        )
        for step, factor in enumerate(np.linspace(0.85, 1.15, 9))
    ]
    return pd.concat([own, *copies])


def main(options: argparse.Namespace) -> None:
    logging.disable(logging.WARNING)
    extract_addresses(WARM_UP)
    references = {
        path.parent: gpd.read_file(path, layer="buildings") for path in sorted(options.folder.glob("*/reference.gpkg"))
    }
    print(
        "| sheet | form | footprints | F1 | 95th percentile error (m) | seconds added | with ten times the footprints |"
    )
    print("|---" * 7 + "|")
    for folder, reference in references.items():
        for sheet in [folder / form for form in options.forms if (folder / form).exists()]:
            plain = timed(sheet, **options_for(sheet))[1]
            (points, seconds), (among_more, longer) = (
                timed(sheet, reference=r) for r in (reference, tenfold(reference))
            )
            result = points is not None and score(points, gpd.read_file(folder / "truth.geojson"), insets=True)
            figures = f"{result.f1:.4f} | {result.error:.2f}" if result else "refused | "
            more = "refused" if among_more is None else f"{longer - plain:.1f}"
            print(
                f"| {folder.name} | {sheet.name} | {len(reference)} | {figures} | {seconds - plain:.1f} | {more} |",
                flush=True,
            )
    if options.cross:
        middles = {folder: reference.total_bounds[:2] for folder, reference in references.items()}
        pairs = [(a, b) for a, b in permutations(references, 2) if abs(middles[a] - middles[b]).max() > 0.3]
        sheets = [(a / form, b) for a, b in pairs for form in options.forms[:1] if (a / form).exists()]
        accepted = [
            (sheet, other.name) for sheet, other in sheets if timed(sheet, reference=references[other])[0] is not None
        ]
        print(f"\nAgainst another town's reference: {len(accepted)} of {len(sheets)} accepted", *accepted)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=["text.pdf", "outlined.pdf", "scan.jpg"])
    parser.add_argument("--cross", action="store_true", help="try the first form against each other town")
    main(parser.parse_args())
