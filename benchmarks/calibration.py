"""Measure how often pixel readings of each confidence are right.

usage: python -m cartoglyph.benchmarks.calibration FOLDER... [--plot curve.svg]
"""

import argparse
import logging
from itertools import pairwise
from pathlib import Path

import geopandas as gpd
import numpy as np

from .. import extract_addresses
from ..core.boxes import Array
from .run import options_for
from .scoring import score

BANDS = [0, 0.4, 0.55, 0.7, 0.85, 0.95, 0.99, 1.001]


def outcomes(folder: Path) -> Array:
    """Return the confidence of each row read from the folder's pictures, and whether it was right (n, 2)."""
    found = []
    for sheet in sorted([*folder.glob("*/raster.png"), *folder.glob("*/scan.jpg")]):
        points = extract_addresses(sheet, **options_for(sheet))
        result = score(points, gpd.read_file(sheet.with_name("truth.geojson")))
        found.append(np.c_[points["confidence"], result.right][result.counted])
    return np.concatenate(found)


def plot(curves: dict[str, Array], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(4.8, 4.2), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for name, (stated, share, count) in curves.items():
        axes.errorbar(stated, share, np.sqrt(share * (1 - share) / count), fmt="o-", capsize=2, label=name)
    axes.set(xlabel="confidence", ylabel="share right, with its standard error")
    axes.legend()
    axes.figure.savefig(path)  # type: ignore[union-attr]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path)
    options, curves = parser.parse_args(), {}
    logging.disable(logging.WARNING)
    for folder in options.folders:
        confidence, right = outcomes(folder).T
        bands = [(confidence >= low) & (confidence < high) for low, high in pairwise(BANDS)]
        curves[folder.name] = np.array([(confidence[b].mean(), right[b].mean(), b.sum()) for b in bands if b.any()]).T
        print(folder.name)
        for stated, share, count in curves[folder.name].T:
            print(f"  confidence {stated:.4f}: {share:.4f} right of {count:.0f}")
    if options.plot:
        plot(curves, options.plot)
